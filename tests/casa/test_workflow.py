"""What a pipeline does around tclean, with CASA's own tasks."""

import json
import os
import shutil
import subprocess
import sys
from functools import partial
from pathlib import Path

import casatasks
import casatools
import numpy as np
import pytest
import viclean
from products import difference, flux, read, suffixes
from viclean.casa import deconvolve, tclean

GRID = {"imsize": 128, "cell": "4arcsec", "weighting": "briggs"}
DEEP = {"niter": 5000, "threshold": "3mJy"}


def column(path, name):
    table = casatools.table()
    table.open(path)
    try:
        return table.getcol(name)
    finally:
        table.close()


def test_casas_image_tasks_take_our_cube(data):
    call = {"imsize": 100, "cell": "0.1arcsec", "specmode": "cube", "restfreq": "372.67249GHz"}
    call |= {"start": "-4km/s", "width": "1km/s", "nchan": 9, "niter": 10000, "threshold": "40mJy"}
    measured = {}
    for name, task in ("ours", tclean), ("theirs", casatasks.tclean):
        task(data("disc"), imagename=name, restoringbeam="common", pbcor=True, **call)
        casatasks.immoments(f"{name}.image", [0, 1], includepix=[0.3, 100], outfile=f"{name}_m")
        casatasks.impbcor(f"{name}.image", f"{name}.pb", f"{name}_corrected")
        measured[name] = [
            casatasks.imstat(f"{name}.image", box="35,35,65,65")["flux"][0],
            casatasks.imstat(f"{name}_m.integrated")["max"][0],
            casatasks.imstat(f"{name}_m.weighted_coord", box="40,50,48,58")["mean"][0],
        ]
    assert measured["ours"] == pytest.approx(measured["theirs"], rel=0.01, abs=0.03)
    assert difference("ours.image.pbcor", "ours_corrected") < 1e-6

    casatasks.exportfits("ours.image", "exported.fits")
    exported, ours = viclean.read_image("exported.fits"), viclean.read_image("ours.image.fits")
    assert np.array_equal(exported, ours, equal_nan=True)
    assert exported.frequencies == pytest.approx(ours.frequencies, rel=1e-12)
    assert exported.beam == pytest.approx(ours.beam)


def test_gaincal_finds_known_phases_from_our_model_column(own_copy):
    vis = own_copy("wideband")
    call = GRID | {"vis": vis, "imagename": "a", "deconvolver": "mtmfs", "scales": [0, 4, 12]}
    tclean(**call, **DEEP)
    phases = np.random.default_rng(2).normal(0, 0.5, 27)
    turned = np.exp(1j * (phases[column(vis, "ANTENNA1")] - phases[column(vis, "ANTENNA2")]))
    table = casatools.table()
    table.open(vis, nomodify=False)
    table.putcol("DATA", table.getcol("DATA") * turned)
    table.close()

    residual = read("a.residual.tt0").pixels
    tclean(**call, niter=0, calcres=False, calcpsf=False, savemodel="modelcolumn")
    assert np.array_equal(read("a.residual.tt0").pixels, residual, equal_nan=True)
    assert np.all(column(vis, "MODEL_DATA")[0] != 0)
    casatasks.gaincal(vis, "gains", solint="inf", combine="scan", calmode="p", refant="A00")
    solved = column("gains", "CPARAM")[0, 0]
    assert abs(np.angle(solved * np.exp(-1j * (phases - phases[0])))).max() < 0.01


@pytest.mark.parametrize("first, second", [("ours", "ours"), ("CASA", "ours"), ("ours", "both")])
def test_a_run_carries_on_from_an_earlier_one(first, second, data):
    tasks = {"ours": tclean, "CASA": casatasks.tclean, "both": partial(tclean, psfcutoff=0.5)}
    call = GRID | {"vis": data("wideband"), "imagename": "a"}
    before = tasks[first](**call, niter=20, mask="circle[[64pix, 64pix], 10pix]")
    after = tasks[second](**call, niter=1)
    fluxes = [r["summaryminor"][0][0][0]["modelFlux"][-1] for r in (before, after)]
    assert fluxes[1] - fluxes[0] == pytest.approx(0.1 * 0.9**20, rel=0.2)
    assert read("a.mask").pixels.sum() == pytest.approx(317, abs=12)


def test_a_fresh_start_is_by_removal_or_under_a_new_name(data):
    call = GRID | {"vis": data("wideband"), "imagename": "new/a", "niter": 10}
    tclean(**call)
    model = read("new/a.model").pixels
    casatasks.rmtables("new/a.*")
    for name, restart in ("a", True), ("a_2", False), ("a_3", False):
        tclean(**call, restart=restart)
        assert np.array_equal(read(f"new/{name}.model").pixels, model)


def test_our_deconvolvers_and_their_options_are_on_offer(data):
    call = GRID | DEEP | {"vis": data("wideband"), "spw": "0:7~8"}
    casatasks.tclean(imagename="theirs", **call)
    returned = tclean(imagename="ours", deconvolver="vicddpm", steps=6, **call)
    assert returned["iterdone"] >= 6 and ".std" in suffixes("ours")
    assert json.loads(Path("ours.summary.json").read_text())["parameters"]["steps"] == "6"
    assert flux("ours.image") == pytest.approx(flux("theirs.image"), rel=0.02)


@pytest.mark.parametrize(
    "lacking, method",
    [
        ({"gridder": "mosaic", "conjbeams": True, "spw": "0:8"}, "hogbom"),
        ({"imsize": 125, "specmode": "cube", "start": 6, "nchan": 2}, "clark"),
        ({"weighting": "briggsabs", "noise": "1mJy", "scales": [0, 4, 12]}, "mtmfs"),
        ({"projection": "TAN", "spw": "0:7~8", "nmajor": 2}, "vicddpm"),
    ],
)
def test_casa_grids_what_we_cannot_and_we_deconvolve(lacking, method, data):
    call = GRID | DEEP | {"vis": data("wideband"), "deconvolver": method} | lacking
    # CASA's own minor cycle runs away on this odd size.
    plain = {"imsize": 128} | (
        {"deconvolver": "clark", "nmajor": -1} if method == "vicddpm" else {}
    )
    casatasks.tclean(imagename="theirs", **call | plain)
    returned = tclean(imagename="ours", **call)
    image = ".image" + ".tt0" * (method == "mtmfs")
    assert suffixes("ours") >= suffixes("theirs") - {".mask"} and Path(f"ours{image}.fits").exists()
    assert flux(f"ours{image}") == pytest.approx(flux(f"theirs{image}"), rel=0.02)
    assert returned["nmajordone"] > 2 and (returned["stopcode"] == 2 or method == "vicddpm")


def test_the_idioms_of_pipelines_are_understood(data):
    idioms = {"interactive": 0, "pblimit": -1, "pbcor": True, "restoration": False, "niter": 1e1}
    idioms |= {"cyclefactor": 0, "uvtaper": [], "mask": [""], "field": 0, "weighting": "Briggs"}
    assert tclean(data("wideband"), imagename="a", cell="30arcsec", **idioms)["iterdone"] == 10
    assert np.isfinite(read("a.residual").pixels).all() and ".image" not in suffixes("a")


def test_deconvolve_is_casas_minor_cycle(data):
    casatasks.tclean(data("wideband"), imagename="theirs", restoration=False, **GRID)
    for suffix in suffixes("theirs"):
        shutil.copytree(f"theirs{suffix}", f"ours{suffix}")
    for _ in range(2):
        call = {"niter": 40, "mask": "box[[20pix, 20pix], [110pix, 110pix]]"}
        theirs, ours = casatasks.deconvolve("theirs", **call), deconvolve("ours", **call)
        shutil.rmtree("theirs.mask")
    assert ours.keys() >= theirs.keys() and suffixes("ours") - {".mask"} == suffixes("theirs")
    for key in "iterdone", "stopcode", "nmajordone":
        assert ours[key] == theirs[key]
    for suffix in ".model", ".residual", ".image":
        assert difference(f"ours{suffix}", f"theirs{suffix}", peak=1) < 0.01


def test_the_task_speaks_in_casas_log(data):
    casatasks.casalog.setlogfile("casa.log")
    tclean(data("wideband"), imagename="a", **GRID)
    with pytest.raises(RuntimeError, match="absent.ms"):
        tclean("absent.ms", imagename="b")
    log = Path("casa.log").read_text()
    assert log.count("Begin Task: tclean") == log.count("End Task: tclean") == 2
    assert "Beam " in log and "SEVERE" in log and "imsize=128" in log


def test_inp_and_go_work_in_casas_shell(data):
    pytest.importorskip("casashell")
    typed = f"""from viclean.casa import tclean as vtclean
default(vtclean)
vis, imagename, imsize, niter = {data("wideband")!r}, "a", 48, 7
inp(vtclean)
print("did", go()["iterdone"])
"""
    shell = [sys.executable, "-m", "casashell", "--nologger", "--nogui", "--nologfile"]
    at_home = os.environ | {"HOME": os.getcwd()}
    shown = subprocess.check_output(shell, input=typed, env=at_home, text=True)
    assert "Number of pixels" in shown and "did 7" in shown
    assert viclean.read_image("a.image.fits").data.shape == (48, 48)

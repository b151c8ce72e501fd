"""The Python package, as `make python-package` lays it out."""

import dataclasses
import gc
import inspect
import multiprocessing
import os
import pickle
import re
import signal
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import pytest
from astropy import units
from astropy.io import fits
from casacore import tables
from program import PROGRAM, pixels

PACKAGE = PROGRAM.with_name("python")
IS_BUILT = (PACKAGE / "viclean").exists()
pytestmark = pytest.mark.skipif(not IS_BUILT, reason="needs a build without sanitizers")
if IS_BUILT:
    sys.path.insert(0, str(PACKAGE))
    import viclean as vic

GRID = {"imsize": 64, "cell": 1, "quiet": True}
DIRTY = GRID | {"niter": 0}
ARCSEC = np.radians(1 / 3600)


@pytest.fixture(autouse=True)
def empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def point_source(east, north, seed=0, **others):
    """2 Jy, seen by 6 stations."""
    random = np.random.default_rng(seed)
    u, v = random.normal(0, 2e4, (2, 300))
    data = 2 * np.exp(2j * np.pi * (u * east + v * north) * ARCSEC)
    names = np.array([random.permutation(list("ABCDEF"))[:2] for _ in u]).T
    ends = {"station1": names[0], "station2": names[1], "time": 5e9 + 10.0 * np.arange(len(u))}
    return vic.Visibilities.from_uv(u, v, data, 0.01, frequency=1e9, **ends, **others)


def test_each_command_is_a_function_with_the_programs_options(viclean):
    for command in "image", "info", "simulate", "train", "deconvolve", "compare", "test-structure":
        function = getattr(vic, command.replace("-", "_"))
        options = re.findall(
            r"^  --(?:\[no-\])?([a-z][\w-]*)", viclean(command, "--help").stdout, re.M
        )
        names = inspect.signature(function).parameters
        assert options and {o.replace("-", "_") for o in options} - {"help"} <= set(names)
        assert all(f"\n{name}\n" in inspect.getdoc(function) for name in names)


def test_the_arrays_are_the_programs_products(viclean, observed):
    viclean("image", observed / "jet.ms", "--imagename cli --imsize 64,32 --cell 1 --steps 2")
    result = vic.image(observed / "jet.ms", imsize=(64, 32), cell=1 * units.arcsec, steps=2)
    for name in "image", "model", "residual", "dirty", "psf", "std":
        assert np.array_equal(getattr(result, name), pixels(f"cli.{name}.fits"))
    image, header = result.images["image"], fits.getheader("cli.image.fits")
    assert image.unit == "Jy/beam" and image.cell_arcsec == pytest.approx((1, 1))
    assert (image.ra_deg, image.dec_deg) == pytest.approx((header["CRVAL1"], header["CRVAL2"]))
    assert image.beam == pytest.approx(
        (header["BMAJ"] * 3600, header["BMIN"] * 3600, header["BPA"])
    )
    assert result.summary["flux"] == pytest.approx(result.model.sum(), rel=1e-5)
    with pytest.raises(AttributeError, match="no alpha, only: .*psf"):
        _ = result.alpha


def test_unnamed_products_go_with_the_result_and_named_ones_stay(observed):
    result = vic.image(observed / "jet.ms", **DIRTY)
    folder = result.files[".png"].parent
    assert os.listdir() == [] and folder.exists()
    copy = pickle.loads(pickle.dumps(result))
    del result
    gc.collect()
    assert not folder.exists() and copy.psf.max() == pytest.approx(1, abs=1e-3)

    natural = vic.image(observed / "jet.ms", imagename="kept", **DIRTY)
    uniform = vic.image(observed / "jet.ms", imagename="kept", weighting="uniform", **DIRTY)
    assert np.array_equal(uniform.psf, pixels("kept.psf.fits"))
    assert np.array_equal(natural.psf, copy.psf)


def test_large_products_are_read_late_and_never_from_another_run(observed, monkeypatch):
    monkeypatch.setattr(vic.results, "_EAGER_BYTES", 0)
    first = vic.image(observed / "jet.ms", imagename="x", **DIRTY)
    assert np.array_equal(first.psf, pixels("x.psf.fits"))
    vic.image(observed / "jet.ms", imagename="x", weighting="uniform", **DIRTY)
    with pytest.raises(vic.InputError, match="replaced"):
        _ = first.dirty


def test_a_cube_has_its_channels_first(observed):
    cube = vic.image(observed / "jet.ms", specmode="cubedata", **DIRTY).images["dirty"]
    one = vic.image(observed / "jet.ms", spw="0:2", **DIRTY).images["dirty"]
    assert cube.data.shape == (4, 64, 64) and len(set(cube.beams)) == 4
    assert cube.frequencies == pytest.approx([1.425e9, 1.475e9, 1.525e9, 1.575e9])
    assert np.allclose(cube.data[2], one, atol=1e-4)


@pytest.mark.parametrize("seed", range(3))
def test_arrays_give_a_source_where_their_convention_puts_it(seed):
    east, north = np.random.default_rng(seed).integers(-20, 20, 2)
    result = vic.image(point_source(east, north, seed, ra_deg=10, dec_deg=-40), **DIRTY)
    assert np.unravel_index(result.dirty.argmax(), (64, 64)) == (32 + north, 32 - east)
    assert result.dirty.max() == pytest.approx(2, rel=1e-3)
    assert result.images["dirty"].dec_deg == pytest.approx(-40)


def test_arrays_know_their_stations_and_masks():
    vis = point_source(3, 4)
    uses_a = (vis.antenna1 == 0) | (vis.antenna2 == 0)
    assert vic.image(vis, antenna="A", **DIRTY).summary["data"]["visibilities"] == uses_a.sum()
    spoilt = np.ma.masked_array(np.where(uses_a, 1e3, vis.data.ravel()), uses_a)
    result = vic.image(dataclasses.replace(vis, data=spoilt), **DIRTY)
    assert result.dirty.max() == pytest.approx(2, rel=1e-3)


def test_visibilities_are_read_as_stored_and_image_as_their_file(observed):
    (vis,) = vic.read_visibilities(observed / "jet.ms")
    with tables.table(str(observed / "jet.ms"), ack=False) as ms:
        for name in "uvw", "data", "time", "antenna1", "antenna2":
            assert np.array_equal(getattr(vis, name), ms.getcol(name.upper()))
    assert vis.correlations == ("RR", "LL") and vis.stations[0].diameter == 25
    assert np.array_equal(
        vic.image(vis, **DIRTY).dirty, vic.image(observed / "jet.ms", **DIRTY).dirty
    )
    with pytest.raises(vic.ParameterError, match="field='3C286'"):
        vic.read_visibilities(observed / "jet.uvfits", field="3C286")


def test_several_fields_come_apart_and_make_a_mosaic_again(corpus):
    path = corpus("alma_antennae_4fields.ms.tar.gz")
    fields = vic.read_visibilities(path)
    assert [vis.field for vis in fields] == [6, 7, 11, 12]
    options = DIRTY | {"cell": 0.4, "gridder": "mosaic", "field": "*"}
    assert np.allclose(
        vic.image(fields, **options).dirty, vic.image(path, **options).dirty, atol=1e-4
    )


def test_arrays_serve_as_skies_masks_and_models():
    sky = np.zeros((32, 32))
    sky[10, 20], sky[22, 8] = 1, 0.5
    observation = {"array": "vla-b", "frequency": "1.5GHz", "channels": 1, "integration": "20min"}
    vis = vic.simulate(sky=sky, cell=2, noise=1e-4, quiet=True, **observation).visibilities
    clean = {"imsize": 32, "cell": 2, "deconvolver": "hogbom", "quiet": True}
    masked = vic.image(vis, mask=sky > 0, **clean)
    assert np.allclose(masked.model, sky, atol=2e-3)
    for model in sky, masked.images["model"]:
        assert abs(vic.image(vis, startmodel=model, niter=1, **clean).residual).max() < 3e-3


def test_an_image_survives_its_file():
    data = np.random.default_rng(1).normal(size=(2, 3, 5, 4)).astype(np.float32)
    data[1, 2, 3, 0] = np.nan
    beams = [vic.Beam(3 + k, 2, 10 * k) for k in range(6)]
    axes = {"frequencies": (1e9, 1.1e9, 1.2e9), "stokes": ("I", "V"), "beams": beams}
    vic.Image(data, "Jy/beam", (0.5, 0.25), 200, -30, "ICRS", **axes).write("a.fits")
    back = vic.read_image("a.fits")
    assert np.array_equal(fits.getdata("a.fits"), data, equal_nan=True)
    assert np.array_equal(back, data, equal_nan=True) and np.allclose(back.beams, beams)
    assert (*back.cell_arcsec, back.ra_deg, back.dec_deg) == pytest.approx((0.5, 0.25, 200, -30))
    assert (back.frame, back.stokes, back.frequencies) == ("ICRS", ("I", "V"), axes["frequencies"])
    with pytest.raises(vic.OutputError, match="a.fits"):
        back.write("a.fits")


@pytest.mark.parametrize(
    ("attempt", "kind", "words"),
    [
        (lambda vis: vic.image("absent.ms"), OSError, "absent.ms"),
        (lambda vis: vic.image(), ValueError, "no file"),
        (lambda vis: vic.image("a\0.ms"), ValueError, "null"),
        (lambda vis: vic.image(vis, gain=7), ValueError, "gain must be at most 1"),
        (lambda vis: vic.image(vis, cell=3 * units.Jy), ValueError, "cell"),
        (lambda vis: vic.run("image", vis=vis, imsise=64), ValueError, "did you mean --imsize"),
        (lambda vis: vic.run("imagine"), ValueError, "imagine"),
        (lambda vis: vic.image(vis, mask=np.ones((3, 3)), **GRID), OSError, "3"),
        (lambda vis: dataclasses.replace(vis, data=np.ones(7)), OSError, "data has shape"),
        (lambda vis: dataclasses.replace(vis, time=np.ones(7)), OSError, "time is"),
        (lambda vis: vic.info(dataclasses.replace(vis, antenna1=9)), OSError, "antenna 9"),
        (lambda vis: vic.info(dataclasses.replace(vis, correlations=["Z"])), OSError, "'Z'"),
    ],
)
def test_failures_are_exceptions_that_name_the_cause(attempt, kind, words):
    with pytest.raises(vic.Error, match=words) as caught:
        attempt(point_source(0, 0))
    assert isinstance(caught.value, kind) and os.listdir() == []


def test_progress_reaches_a_function_or_a_bar(observed, capsys):
    seen = []
    vic.image(observed / "jet.ms", progress=lambda *step: seen.append(step), steps=2, **GRID)
    assert len({stage for stage, _ in seen}) > 2 and all(0 <= f <= 1 for _, f in seen)
    assert capsys.readouterr().err == ""
    pytest.importorskip("tqdm")
    result = vic.image(observed / "jet.ms", niter=0, progress=True)
    shown = capsys.readouterr().err
    assert "%|" in shown and result.notes and all(note in shown for note in result.notes)


def test_ctrl_c_stops_a_run_and_leaves_python_usable(observed):
    script = f"""if True:
        import viclean
        vis = {str(observed / "jet.ms")!r}
        try:
            viclean.image(vis, imagename="x", imsize=256, nsamples=1000, quiet=True,
                          progress=lambda stage, fraction: print(stage, flush=True))
        except KeyboardInterrupt:
            print("then", viclean.image(vis, niter=0, quiet=True).psf.max().round(2))
    """
    with subprocess.Popen(
        [sys.executable, "-c", script],
        env=os.environ | {"PYTHONPATH": str(PACKAGE)},
        stdout=subprocess.PIPE,
        text=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.default_int_handler),
    ) as child:
        child.stdout.readline()
        time.sleep(0.3)
        child.send_signal(signal.SIGINT)
        assert child.communicate(timeout=120)[0].endswith("then 1.0\n")
    assert child.returncode == 0 and os.listdir() == []


def dirty_peak(east):
    return vic.image(point_source(east, 0), threads=2, **DIRTY).dirty.max()


def test_forked_workers_can_image_after_their_parent():
    result = vic.image(point_source(0, 0), threads=2, **DIRTY)
    with multiprocessing.get_context("fork").Pool(2) as pool:
        assert pool.map_async(dirty_peak, [1, 2]).get(120) == pytest.approx([2, 2], rel=1e-3)
    assert result.files[".png"].exists()


def test_a_result_shows_itself(observed):
    result = vic.image(observed / "jet.ms", imagename="<b>", **DIRTY)
    page = result._repr_html_()
    assert "Beam" in repr(result) and "&lt;b&gt;" in page and "<b>" not in page
    assert "data:image/png;base64,iVBORw0KGgo" in page and Path("<b>.png").exists()


def test_tclean_needs_casa_only_for_what_it_passes_on(observed, monkeypatch):
    from viclean.casa import tclean

    monkeypatch.setitem(sys.modules, "casatasks", None)
    monkeypatch.setenv("OMPI_COMM_WORLD_SIZE", "4")  # as under mpicasa
    files = [observed / "jet.ms", observed / "jet.uvfits"]
    returned = tclean(files, imagename="a", imsize=64, spw=["0:1", ""], niter=10.0)
    cycles = returned["summaryminor"][0][0][0]
    assert (returned["iterdone"], returned["stopDescription"]) == (10, "iteration limit")
    assert cycles["modelFlux"][-1] == pytest.approx(vic.read_image("a.model").data.sum())
    with pytest.raises(vic.ParameterError, match="gridder='awproject' is left to CASA"):
        tclean(files, imagename="b", gridder="awproject")

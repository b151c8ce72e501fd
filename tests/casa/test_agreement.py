"""The same call, to CASA's tclean and to ours."""

import casatasks
import numpy as np
import pytest
from products import beam_difference, difference, flux, read, suffixes
from viclean.casa import tclean

WIDE = {"vis": "wideband", "imsize": 256, "cell": "4arcsec"}
BRIGGS = WIDE | {"weighting": "briggs", "robust": 0.5}
CUBE = {"vis": "disc", "imsize": 160, "cell": "0.1arcsec", "specmode": "cube", "nchan": 6}
LINE = CUBE | {"restfreq": "372.67249GHz", "start": "-1km/s", "width": "1km/s"}
MOSAIC = {"vis": "mosaic", "imsize": 256, "cell": "0.7arcsec", "gridder": "mosaic"}
ANTENNAE = MOSAIC | {"vis": "antennae_4fields", "imsize": 600, "cell": "0.2arcsec"}
DEEP = {"niter": 5000, "threshold": "3mJy"}

DIRTY = {
    "natural": WIDE,
    "uniform": WIDE | {"weighting": "uniform"},
    "briggs": BRIGGS | {"imsize": [240, 160], "cell": ["4arcsec", "5arcsec"]},
    "superuniform": WIDE | {"weighting": "superuniform", "cell": "2.5arcsec"},
    "taper on the sky": WIDE | {"uvtaper": ["30arcsec", "20arcsec", "30deg"]},
    "taper in uv": BRIGGS | {"uvtaper": ["4klambda"]},
    "selection": WIDE | {"spw": "0:2~9", "uvrange": "0.2~2km", "antenna": "!3", "scan": "1~3"},
    "phase centre": WIDE | {"phasecenter": "J2000 11h00m05.0 +30d01m00"},
    "stokes": BRIGGS | {"stokes": "IQUV"},
    "cube by velocity": LINE | {"weighting": "briggsbwtaper"},
    "cube by channel": CUBE | {"start": 240, "width": 4, "weighting": "briggs"},
    "cube in another frame": LINE | {"outframe": "BARY", "interpolation": "nearest"},
    "mosaic": MOSAIC,
    "antennae": ANTENNAE | {"phasecenter": 12},
}
CLEANED = {
    "hogbom": BRIGGS | DEEP | {"pbcor": True},
    "multiscale": BRIGGS | DEEP | {"deconvolver": "multiscale", "scales": [0, 4, 12]},
    "automatic mask": BRIGGS | DEEP | {"usemask": "auto-multithresh"},
    "mtmfs": BRIGGS | DEEP | {"deconvolver": "mtmfs", "scales": [0, 4, 12]},
    "cube": LINE | {"niter": 10000, "threshold": "40mJy", "restoringbeam": "common"},
    "mosaic": MOSAIC | DEEP | {"pbcor": True},
}


def run_both(call, data, monkeypatch):
    call = call | {"vis": data(call["vis"])}
    theirs = casatasks.tclean(imagename="theirs", **call)
    monkeypatch.delattr(casatasks, "tclean")  # so that none of ours is CASA's work
    return tclean(imagename="ours", **call), theirs


def assert_same_products(first):
    assert suffixes("ours") == suffixes("theirs")
    ours, theirs = read(f"ours.image{first}"), read(f"theirs.image{first}")
    assert (ours.pixels.shape, ours.unit) == (theirs.pixels.shape, theirs.unit)
    assert ours.frames == theirs.frames
    assert np.allclose(ours.world[:, :3], theirs.world[:, :3], rtol=0, atol=1e-10)
    assert np.allclose(
        ours.world[:, 3], theirs.world[:, 3], rtol=1e-9 if ours.pixels.shape[3] > 1 else 1e-5
    )
    assert np.mean(np.isnan(ours.pixels) != np.isnan(theirs.pixels)) < 0.01
    assert beam_difference(f"ours.image{first}", f"theirs.image{first}") < 0.02


@pytest.mark.parametrize("case", DIRTY)
def test_dirty_images_agree(case, data, monkeypatch):
    ours, theirs = run_both(DIRTY[case], data, monkeypatch)
    assert_same_products("")
    # tclean's own aliasing passes 1e-3 at the very edge, and its mosaic kernel is cut short.
    limit = {"mosaic": 2e-3, "antennae": 3e-2}.get(case, 1e-3)
    assert difference("ours.residual", "theirs.residual", border=8) < limit
    assert difference("ours.psf", "theirs.psf", border=8) < limit
    for key in "stopcode", "stopDescription", "iterdone", "nmajordone":
        assert ours[key] == theirs[key]


@pytest.mark.parametrize("case", CLEANED)
def test_cleaned_images_agree(case, data, monkeypatch):
    ours, theirs = run_both(CLEANED[case] | {"fullsummary": True}, data, monkeypatch)
    first = ".tt0" * (case == "mtmfs")
    assert_same_products(first)
    assert flux(f"ours.image{first}") == pytest.approx(flux(f"theirs.image{first}"), rel=0.01)
    if first:
        bright = read("theirs.image.tt0").pixels > 0.1
        assert abs(read("ours.alpha").pixels - read("theirs.alpha").pixels)[bright].max() < 0.02

    assert ours.keys() == theirs.keys()
    assert ours["stopDescription"] == theirs["stopDescription"]
    for key in (
        "stopcode",
        "niter",
        "threshold",
        *["maxpsfsidelobe"] * (case not in ("cube", "mosaic")),
    ):
        assert ours[key] == pytest.approx(theirs[key], rel=0.05)
    assert ours["summarymajor"][-1] == ours["iterdone"]
    assert len(ours["summarymajor"]) == ours["nmajordone"]
    assert ours["summaryminor"][0].keys() == theirs["summaryminor"][0].keys()
    cycles, their_cycles = (returned["summaryminor"][0][0][0] for returned in (ours, theirs))
    assert cycles.keys() == their_cycles.keys()
    assert cycles["modelFlux"][-1] == pytest.approx(their_cycles["modelFlux"][-1], rel=0.03)
    assert cycles["startPeakResNM"][0] == pytest.approx(their_cycles["startPeakResNM"][0], rel=0.01)

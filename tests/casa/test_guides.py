"""Two of ALMA's CASA guides, "First Look at Imaging" and "First Look at Line Imaging", with the
non-interactive parameters of the University of Victoria's 2024 workshop (J. Speedie). A simulated
disc, with the same fields, channels and frequency, stands in for TW Hya."""

import os

import casatasks
import numpy as np
import observations
import pytest
import viclean.casa
from casatasks import impbcor, imstat, split, uvcontsub
from products import beam_difference, read

SHARED = {
    "gridder": "standard",
    "deconvolver": "hogbom",
    "imsize": [250, 250],
    "robust": 0.5,
    "niter": 5000,
    "interactive": False,
    "nmajor": 1,
    "usemask": "auto-multithresh",
    "noisethreshold": 4.25,
    "sidelobethreshold": 2.0,
    "lownoisethreshold": 1.5,
    "minbeamfrac": 0.3,
    "negativethreshold": 15.0,
    "verbose": True,
    "fastnoise": False,
}


def continuum(tclean, vis):
    split(vis=vis, field="5", width="8", outputvis="smoothed.ms", datacolumn="data")
    selection = {"vis": "smoothed.ms", "field": "0", "spw": "", "specmode": "mfs"}
    imaging = {"cell": ["0.1arcsec"], "weighting": "briggs", "threshold": "0mJy"}
    return tclean(imagename="twhya", **selection, **imaging, **SHARED)


def line(tclean, vis):
    uvcontsub(vis=vis, field="5", fitspec="0:0~239;281~383", fitorder=0, outputvis="line.ms")
    selection = {"vis": "line.ms", "field": "5", "spw": "0", "specmode": "cube"}
    axis = {"nchan": 15, "start": "0.0km/s", "width": "0.5km/s", "restfreq": "372.67249GHz"}
    imaging = {"cell": "0.1arcsec", "weighting": "briggsbwtaper", "perchanweightdensity": True}
    others = {"outframe": "LSRK", "restoringbeam": "common"}
    return tclean(imagename="twhya", **selection, **axis, **imaging, **others, **SHARED)


@pytest.fixture(scope="module")
def vis(tmp_path_factory):
    return str(observations.disc(tmp_path_factory.mktemp("guide") / "twhya.ms", 12, fields=6))


@pytest.mark.parametrize("recipe", [continuum, line])
def test_a_guide_gives_the_same_with_only_the_import_changed(recipe, vis, tmp_path):
    results = []
    for module in viclean.casa, casatasks:
        os.makedirs(tmp_path / module.__name__)
        os.chdir(tmp_path / module.__name__)
        returned = recipe(module.tclean, vis)
        impbcor(imagename="twhya.image", pbimage="twhya.pb", outfile="twhya.pbcor.image")
        # After one major cycle, our fainter planes are cleaned deeper than tclean's.
        figures = imstat("twhya.pbcor.image", box="105,105,145,145", chans="0")
        results.append([figures["flux"][0], figures["max"][0], returned["stopcode"]])
    assert results[0] == pytest.approx(results[1], rel=0.01)
    assert beam_difference("../viclean.casa/twhya.image", "twhya.image") < 0.02
    ours, theirs = read("../viclean.casa/twhya.mask").pixels, read("twhya.mask").pixels
    assert np.sum(ours != theirs) < 0.1 * theirs.sum()

"""viclean test-structure, on a jet with a source planted beside it."""

import json
import shutil
from pathlib import Path

import numpy as np
import pytest
from astropy.io import fits
from program import BAD_INPUT, BAD_PARAMETER, Viclean, pixels

PLANTED = 0.05
GRID = "--imsize 64 --cell 1arcsec"
CRTF = """#CRTFv0
circle[[12pix, 50pix], 5pix], label='planted'
circle[[52pix, 10pix], 5pix], label='empty'
circle[[500pix, 10pix], 5pix], label='beyond'
"""


@pytest.fixture(scope="module")
def planted(observed, tmp_path_factory):
    folder = tmp_path_factory.mktemp("planted")
    sky, header = fits.getdata(observed / "jet.sky.fits", header=True)
    sky[..., 50, 12] += PLANTED
    fits.writeto(folder / "sky.fits", sky, header)
    viclean = Viclean(folder)
    viclean(
        "simulate in.uvfits --array vla-b --frequency 1.5GHz --duration 4h --integration 20min",
        "--sky sky.fits --noise 0.1mJy --seed 2",
    )
    viclean("image in.uvfits --imagename sara --deconvolver sara --weighting briggs", GRID)
    (folder / "regions.crtf").write_text(CRTF)
    return folder


@pytest.fixture
def here(viclean, planted):
    shutil.copytree(planted, ".", dirs_exist_ok=True)
    return viclean


def regions(name):
    return json.loads(Path(f"{name}.structure.json").read_text())["regions"]


@pytest.mark.parametrize(
    "options", ["sara", "mem", "sparse --framework synthesis", "vicddpm --nsamples 8"]
)
def test_a_planted_source_is_supported_and_empty_sky_is_not(here, options):
    here("image in.uvfits --imagename run --weighting briggs", GRID, "--deconvolver", options)
    said = here("test-structure run --regions regions.crtf").stdout
    assert "planted is supported" in said and "empty is inconclusive" in said
    source, empty, beyond = regions("run")
    y, x = np.indices((64, 64))
    flux = pixels("sky.fits")[np.hypot(x - 12, y - 50) <= 5].sum()
    assert flux / 2 < source["flux"]["low"] < flux < source["flux"]["high"] < 1.5 * flux
    assert empty["flux"]["high"] < PLANTED / 2 and beyond["verdict"] == "off the image"
    removed = pixels("run.model.fits") - pixels("run.surrogate.fits")
    assert removed[45:56, 7:18].sum() == pytest.approx(PLANTED, rel=0.25)
    assert np.abs(removed[20:40]).max() < 1e-8
    assert Path("run.structure.png").read_bytes().startswith(b"\x89PNG")


def test_noise_that_a_weak_prior_fitted_is_not_supported(here):
    weak = "--deconvolver sparse --dictionary dirac --regularisation 0.02 --sky signed"
    here("image in.uvfits --imagename run --noise 0.1mJy", GRID, weak)
    corner = pixels("run.model.fits")[4:16, 44:60]
    y, x = np.unravel_index(corner.argmax(), corner.shape)
    assert corner.max() > 1e-4
    here("test-structure run --regions", f"'circle[[{44 + x}pix, {4 + y}pix], 2pix]'")
    assert regions("run")[0]["verdict"] == "inconclusive"


def test_a_bright_neighbour_does_not_ring_into_the_surrogate(here):
    here("test-structure sara --regions 'circle[[20pix, 28pix], 4pix]'")
    near = np.s_[21:36, 13:28]
    assert (
        pixels("sara.surrogate.fits")[24:33, 16:25].max() <= pixels("sara.model.fits")[near].max()
    )
    assert regions("sara")[0]["verdict"] == "inconclusive"


def test_ds9_regions_and_a_masks_islands_agree_with_crtf(here):
    Path("ds9.reg").write_text("# Region file format: DS9\nimage\ncircle(13,51,5) # text={knot}\n")
    y, x = np.indices((64, 64))
    mask = (np.hypot(x - 12, y - 50) <= 5) | (np.hypot(x - 52, y - 10) <= 5)
    fits.writeto("mask.fits", np.float32(mask)[None, None], fits.getheader("sara.model.fits"))
    here(
        "test-structure sara.image.fits --regions regions.crtf --regions ds9.reg",
        "--regions mask.fits",
    )
    source, empty, _, knot, first, second = regions("sara")
    assert [knot["label"], first["label"], second["label"]] == ["knot", "island 1", "island 2"]
    assert source["rise"] == knot["rise"] == second["rise"] and empty["rise"] == first["rise"]


def test_what_cannot_be_tested_is_refused(here):
    def refusal(arguments, code):
        return here.refuses("test-structure", arguments, code=code)

    here("image in.uvfits --imagename clean --deconvolver hogbom --niter 5", GRID)
    assert "--nsamples" in refusal("clean --regions regions.crtf", BAD_INPUT)
    assert "none.summary.json" in refusal("none --regions regions.crtf", BAD_INPUT)
    assert "--regions" in refusal("sara", BAD_PARAMETER)
    assert "--plane" in refusal("sara --regions regions.crtf --plane 1", BAD_PARAMETER)
    assert "pixel" in refusal("sara --regions 'circle[[500pix, 9pix], 5pix]'", BAD_INPUT)
    path = Path("sara.summary.json")
    path.write_text(path.read_text().replace('"posterior_format": 1', '"posterior_format": 2'))
    assert "posterior_format" in refusal("sara --regions regions.crtf", BAD_INPUT)

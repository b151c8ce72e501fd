"""Regions, several masks at once, and the automatic mask."""

from pathlib import Path

import numpy as np
import pytest
from astropy.io import fits
from astropy.wcs import WCS
from program import BAD_INPUT, pixels, summary

GRID = "--imsize 64 --cell 1arcsec --imagename out"
QUICK = "--deconvolver hogbom --niter 20"


def test_masks_of_every_kind_are_joined(viclean, observed):
    sky = WCS(fits.getheader(observed / "jet.sky.fits")).celestial.pixel_to_world(20, 40)
    Path("a.reg").write_text(f'galactic\ncircle({sky.galactic.l.deg},{sky.galactic.b.deg},6.5")\n')
    expected = np.zeros((64, 64), "f4")
    expected[50:, 60:] = 1
    fits.writeto("b.fits", expected)
    box = "'box[[30pix,28pix],[36pix,35pix]]'"
    viclean("image --mask a.reg", observed / "jet.ms", GRID, QUICK, "--mask b.fits --mask", box)
    y, x = np.mgrid[:64, :64]
    expected[28:36, 30:37] = expected[np.hypot(x - 20, y - 40) < 6.5] = 1
    np.testing.assert_array_equal(pixels("out.mask.fits"), expected)


def test_a_cube_takes_its_mask_channel_by_channel(viclean, observed):
    region = "'circle[[32pix,32pix],20pix], range=[1.46GHz,1.51GHz]'"
    cube = observed / "jet.ms", GRID, QUICK, "--specmode cube"
    viclean("image", *cube, "--mask", region)
    masks = pixels("out.mask.fits")
    assert [bool(mask.any()) for mask in masks] == [False, True, True, False]
    assert summary("out")["planes"][0]["stopcode"] == 7
    Path("out.mask.fits").rename("earlier.fits")
    viclean("image", *cube, "--start 2 --nchan 2 --mask earlier.fits")
    np.testing.assert_array_equal(pixels("out.mask.fits"), masks[2:])


@pytest.mark.parametrize("method", ["hogbom", "mtmfs", "vicddpm"])
def test_the_automatic_mask_holds_the_source(viclean, observed, method):
    options = "--usemask auto-multithresh --sidelobethreshold 1.5 --deconvolver"
    viclean("image", observed / "jet.ms", GRID, options, method)
    mask, model = pixels("out.mask.fits") > 0, pixels("out.model.fits")
    assert pixels(observed / "jet.sky.fits")[mask].sum() > 0.97 and mask.mean() < 0.6
    assert not model[~mask].any() and model.sum() == pytest.approx(1, abs=0.05)


def test_mistakes_in_regions_are_refused(viclean, observed):
    Path("bad.crtf").write_text("#CRTFv0\ncircle[[1pix,1pix],5]\n")
    assert "bad.crtf, line 2" in viclean.refuses("image absent.ms --mask bad.crtf", code=BAD_INPUT)
    away = "--mask 'circle[[0deg,-80deg],1arcsec]'"
    assert "selects nothing" in viclean.refuses("image", observed / "jet.ms", GRID, QUICK, away)

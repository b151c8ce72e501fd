"""Starting models, restarts, the restoring beam, and tclean's names for the products."""

import os
import shutil
from pathlib import Path

import numpy as np
import pytest
from astropy.io import fits
from casacore import images, tables
from program import BAD_INPUT, BAD_PARAMETER, at_the_beam, pixels, summary

GRID = "--imsize 64 --cell 1arcsec"
HOGBOM = f"{GRID} --deconvolver hogbom --imagename x"


def casa_pixels(path):
    return np.squeeze(images.image(path).getdata())


def folders():
    return sorted(name for name in os.listdir() if os.path.isdir(name))


@pytest.mark.parametrize("grid", [GRID, "--imsize 120 --cell 0.6arcsec"])
def test_the_true_sky_as_a_start_leaves_little(viclean, observed, grid):
    sky = observed / "jet.sky.fits"
    viclean("image", observed / "jet.ms", grid, "--niter 0 --imagename x --startmodel", sky)
    assert pixels("x.model.fits").sum() == pytest.approx(1, rel=1e-4)
    limit = 5e-4 if grid == GRID else 0.05 * pixels("x.dirty.fits").max()
    assert np.abs(pixels("x.residual.fits")).max() < limit


def test_a_start_in_janskys_per_beam_is_converted(viclean, observed):
    sky, header = fits.getdata(observed / "jet.sky.fits", header=True)
    header.update(BUNIT="Jy/beam", BMAJ=3 / 3600, BMIN=2 / 3600, BPA=0)
    fits.writeto("beam.fits", at_the_beam(sky.squeeze(), header)[None, None], header)
    viclean("image", observed / "jet.ms", GRID, "--niter 0 --imagename x --startmodel beam.fits")
    assert summary("x")["flux"] == pytest.approx(1, rel=1e-3)
    fits.setval("beam.fits", "BUNIT", value="counts")
    said = viclean.refuses("image", observed / "jet.ms", "--startmodel beam.fits", code=BAD_INPUT)
    assert "'counts'" in said


def test_only_a_restart_goes_on(viclean, observed):
    run = "image", observed / "jet.ms", HOGBOM
    viclean(*run, "--niter 40")
    whole = pixels("x.model.fits")
    viclean(*run, "--niter 20")
    assert pixels("x.model.fits").sum() < 0.8 * whole.sum()
    viclean(*run, "--niter 20 --restart")
    np.testing.assert_allclose(pixels("x.model.fits"), whole, atol=1e-4)
    assert "is an input" in viclean.refuses(*run, "--startmodel x.model.fits", code=BAD_PARAMETER)
    shutil.copy("x.model.fits", "start.fits")
    said = viclean.refuses(*run, "--restart --startmodel start.fits", code=BAD_PARAMETER)
    assert "x.model.fits" in said


def test_a_restart_goes_by_the_casa_model_and_mask(viclean, observed):
    run = "image", observed / "jet.ms", HOGBOM, "--format both --restart"
    viclean(*run, "--niter 20 --mask 'box[[20pix, 20pix], [32pix, 40pix]]'")
    mask, first = casa_pixels("x.mask"), casa_pixels("x.model")
    viclean(*run, "--niter 0")
    np.testing.assert_array_equal(casa_pixels("x.model"), first)
    viclean(*run, "--niter 200")
    assert casa_pixels("x.model").sum() > 1.5 * first.sum()
    assert not casa_pixels("x.model")[mask == 0].any()
    shutil.rmtree("x.model")
    viclean(*run, "--niter 20")
    np.testing.assert_array_equal(casa_pixels("x.model"), first)


def test_an_automatic_mask_grows_across_restarts(viclean, observed):
    run = "image", observed / "jet.ms", HOGBOM, "--restart --usemask auto-multithresh"
    viclean(*run, "--niter 10 --sidelobethreshold 2")
    first = pixels("x.mask.fits")
    viclean(*run, "--niter 3000 --sidelobethreshold 2")
    assert (pixels("x.mask.fits") >= first).all() and pixels("x.mask.fits").sum() > first.sum() > 0


def test_casa_images_have_tcleans_names(viclean, observed):
    run = "image", observed / "jet.ms", GRID, "--imagename x --format casa"
    viclean(*run, "--deconvolver mtmfs --niter 20 --pbcor")
    terms = {"image": 2, "model": 2, "residual": 2, "psf": 3, "sumwt": 3, "pb": 1}
    names = [f"{stem}.tt{term}" for stem, count in terms.items() for term in range(count)]
    names += ["alpha", "alpha.error", "image.tt0.pbcor", "mask"]
    assert folders() == sorted(f"x.{name}" for name in names)
    viclean(*run, "--niter 0 --no-restoration")
    assert folders() == ["x.model", "x.pb", "x.psf", "x.residual", "x.sumwt"]


def test_taylor_terms_restart_and_take_a_beam(viclean, observed):
    run = "image", observed / "jet.ms", GRID, "--imagename x --deconvolver mtmfs"
    viclean(*run, "--threshold 1mJy")
    slope, residual = pixels("x.model.tt1.fits"), pixels("x.residual.tt1.fits")
    viclean(*run, "--niter 0 --restart --restoringbeam 8arcsec --pbcor")
    np.testing.assert_array_equal(pixels("x.model.tt1.fits"), slope)
    np.testing.assert_allclose(pixels("x.residual.tt1.fits"), residual, atol=2e-5)
    image = pixels("x.image.tt0.fits")
    truth = at_the_beam(pixels(observed / "jet.sky.fits"), fits.getheader("x.image.fits"))
    np.testing.assert_allclose(image, truth, atol=0.02 * truth.max())
    np.testing.assert_allclose(pixels("x.image.pbcor.fits") * pixels("x.pb.fits"), image, 1e-5)
    assert np.abs(pixels("x.alpha.fits")[image > 0.5 * image.max()]).max() < 0.2


def test_a_narrow_beam_leaves_the_residual_alone(viclean, observed):
    said = viclean("image", observed / "jet.ms", HOGBOM, "--niter 50 --restoringbeam 2").stdout
    assert "narrower than the PSF" in said
    model = at_the_beam(pixels("x.model.fits"), fits.getheader("x.image.fits"))
    np.testing.assert_allclose(pixels("x.image.fits"), model + pixels("x.residual.fits"), atol=1e-5)
    for beam in "wide", "1arcsec,2arcsec", "0":
        said = viclean.refuses("image", observed / "jet.ms", "--restoringbeam", beam)
        assert "--restoringbeam" in said


def test_a_primary_beam_is_read_from_an_image(viclean, observed):
    """The pattern is off the image's centre, coarser, and of twice the frequency."""
    north, west = np.mgrid[-20:31, -25:20] * 2.0
    header = fits.getheader(observed / "jet.sky.fits")
    header.update(CRPIX1=26, CRPIX2=21, CDELT1=-2 / 3600, CDELT2=2 / 3600, CRVAL1=10, CRVAL3=3e9)
    fits.writeto("pb.fits", 3 * np.exp(-(north**2) / 400 - west**2 / 900)[None, None], header)
    viclean("image", observed / "jet.ms", GRID, "--niter 0 --imagename x --pbimage pb.fits")
    north, west = np.mgrid[-32:32, -32:32] / 2
    expected = np.exp(-(north**2) / 400 - west**2 / 900)
    np.testing.assert_allclose(pixels("x.pb.fits"), expected, atol=0.01)


@pytest.mark.parametrize("kind", ["--nterms 2", "--specmode cubedata", "--gridder mosaic"])
def test_a_model_is_saved_with_the_images_or_afterwards(viclean, observed, kind):
    shutil.copytree(observed / "jet.ms", "jet.ms")
    save = f"image jet.ms --imagename x --savemodel modelcolumn {kind}"
    method = "--deconvolver mtmfs" if "nterms" in kind else "--deconvolver multiscale"
    later = save, method, GRID if "mosaic" in kind else "", "--niter 0 --restart --no-calcres"
    assert "--no-calcres" in viclean.refuses(*later, code=BAD_PARAMETER)
    viclean(save, method, GRID)
    with tables.table("jet.ms", readonly=False, ack=False) as ms:
        data, model, sigma = ms.getcol("DATA"), ms.getcol("MODEL_DATA"), ms.getcol("SIGMA")
        ms.putcol("MODEL_DATA", 0 * model)
    assert np.std((data - model).real / sigma[:, None]) == pytest.approx(1, abs=0.1)
    before = {path: path.stat().st_mtime_ns for path in Path().glob("x.*")}
    viclean(*later)
    assert before == {path: path.stat().st_mtime_ns for path in Path().glob("x.*")}
    with tables.table("jet.ms", ack=False) as ms:
        np.testing.assert_allclose(ms.getcol("MODEL_DATA"), model, atol=2e-4)

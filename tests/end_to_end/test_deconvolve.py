"""viclean deconvolve, on images with and without the names that other imagers give them."""

import shutil
import subprocess
from pathlib import Path

import numpy as np
import pytest
from astropy.io import fits
from program import BAD_INPUT, BAD_PARAMETER, Viclean, at_the_beam, pixels, snr, summary, tool

GRID = "--imsize 96 --cell 1arcsec --gridder standard"
POINTS = "--deconvolver hogbom --threshold 2mJy"


@pytest.fixture(scope="module")
def dirty(observed, tmp_path_factory):
    """Dirty images and PSFs of the jet: plain.*, casa.*, cube.* and terms.*"""
    folder = tmp_path_factory.mktemp("dirty")
    for name, options in {
        "plain": "",
        "casa": "--format casa",
        "cube": "--specmode cube",
        "terms": "--deconvolver mtmfs",
    }.items():
        only = "--niter 0 --no-restoration --imagename"
        Viclean(folder)("image", observed / "jet.ms", GRID, only, name, options)
    return folder


def take(dirty, name):
    for path in dirty.glob(f"{name}.*"):
        (shutil.copytree if path.is_dir() else shutil.copy)(path, path.name)


def response(model, psf):
    """The model convolved by as much of the PSF as has a mirror image."""
    ny, nx = model.shape
    psf = psf[1 - len(psf) % 2 :, 1 - psf.shape[1] % 2 :]
    psf = (psf + psf[::-1, ::-1]) / 2
    shape = ny + len(psf), nx + psf.shape[1]
    whole = np.fft.irfft2(np.fft.rfft2(model, shape) * np.fft.rfft2(psf, shape), shape)
    return whole[len(psf) // 2 :, psf.shape[1] // 2 :][:ny, :nx]


def assert_is_residual(name, start, psf):
    left = start - response(pixels(f"{name}.model.fits"), psf)
    np.testing.assert_allclose(pixels(f"{name}.residual.fits"), left, atol=2e-6)


@pytest.mark.parametrize("method", ["multiscale", "vicddpm", "mem", "sara"])
def test_every_kind_of_method_finds_the_sky(viclean, dirty, observed, method):
    take(dirty, "plain")
    viclean("deconvolve plain --deconvolver", method)
    header = fits.getheader("plain.image.fits")
    model, truth = pixels("plain.model.fits"), np.pad(pixels(observed / "jet.sky.fits"), 16)
    assert snr(at_the_beam(model, header), at_the_beam(truth, header)) > 20
    assert model.sum() == pytest.approx(1, abs=0.15)
    assert_is_residual("plain", pixels("plain.dirty.fits"), pixels("plain.psf.fits"))
    restored = at_the_beam(model, header) + pixels("plain.residual.fits")
    np.testing.assert_allclose(pixels("plain.image.fits"), restored, atol=1e-5)


def test_a_second_run_adds_to_the_model_in_either_format(viclean, dirty):
    fluxes = []
    for name in "plain", "casa":
        take(dirty, name)
        viclean("deconvolve", name, "--deconvolver hogbom --niter 20 --no-restoration")
        assert summary(name)["stop_reason"] == "niter" and not list(Path().glob(f"{name}.image*"))
        viclean("deconvolve", name, POINTS)
        (start, *_) = summary(name)["planes"][0]["rounds"]
        assert start["start"]["model_flux"] > 0.05
        fluxes.append(summary(name)["flux"])
    assert fluxes[0] == pytest.approx(fluxes[1], rel=1e-3)
    assert Path("casa.image").is_dir() and not Path("casa.image.fits").exists()
    assert_is_residual("plain", pixels("plain.dirty.fits"), pixels("plain.psf.fits"))


def test_planes_are_cleaned_apart_and_empty_ones_survive(viclean, dirty):
    take(dirty, "cube")
    for kind in "psf", "residual":
        with fits.open(f"cube.{kind}.fits", "update") as file:
            file[0].data[0, 1] = 0
    region = "circle[[48pix,48pix],40pix] range=[0chan,2chan]"
    viclean("deconvolve cube", POINTS, "--restoringbeam common", f"--mask '{region}'")
    planes = summary("cube")["planes"]
    assert [p.get("stop_reason") for p in planes] == ["threshold", None, "threshold", "empty mask"]
    model, start, psf = (pixels(f"cube.{kind}.fits") for kind in ("model", "dirty", "psf"))
    assert not model[[1, 3]].any()
    left = start[2] - response(model[2], psf[2])
    np.testing.assert_allclose(pixels("cube.residual.fits")[2], left, atol=2e-6)


@pytest.mark.parametrize("method", ["mtmfs --threshold 1mJy", "vicddpm"])
def test_taylor_terms(viclean, dirty, method):
    take(dirty, "terms")
    viclean("deconvolve terms --deconvolver", method)
    models = [pixels(f"terms.model.tt{k}.fits") for k in range(2)]
    assert models[0].sum() == pytest.approx(1, abs=0.15)
    for k in range(2):
        left = pixels(f"terms.dirty.tt{k}.fits")
        for j in range(2):
            left -= response(models[j], pixels(f"terms.psf.tt{j + k}.fits"))
        np.testing.assert_allclose(pixels(f"terms.residual.tt{k}.fits"), left, atol=2e-6)
    assert abs(pixels("terms.alpha.fits").flat[pixels("terms.image.tt0.fits").argmax()]) < 0.2
    assert "mtmfs" in viclean.refuses("deconvolve terms --deconvolver clark", code=BAD_PARAMETER)


def test_bare_arrays_of_odd_size_with_blanks(viclean, dirty):
    start, psf = pixels(dirty / "plain.dirty.fits")[3:, :91], pixels(dirty / "plain.psf.fits")
    start[:5] = np.nan
    fits.writeto("a.fits", start)
    fits.writeto("b.fits", psf[1:, 1:])
    viclean("deconvolve out --residual a.fits --psf b.fits", POINTS)
    assert summary("out")["stop_reason"] == "threshold"
    assert_is_residual("out", start, psf)
    assert "CTYPE1" not in fits.getheader("out.model.fits")
    np.testing.assert_array_equal(pixels("a.fits"), start)


def test_wscleans_files_are_only_read(viclean, observed):
    options = ["-size", "96", "96", "-scale", "1asec", "-name", "ws", observed / "jet.ms"]
    subprocess.run([tool("wsclean"), "-make-psf", *options], check=True, capture_output=True)
    before = {path: path.read_bytes() for path in Path().glob("ws-*")}
    for threshold in "20mJy", "2mJy":
        viclean("deconvolve ws --deconvolver hogbom --threshold", threshold)
    assert before == {path: path.read_bytes() for path in before}
    assert_is_residual("ws", pixels("ws-dirty.fits"), pixels("ws-psf.fits"))


def test_an_earlier_mask_holds_and_only_grows(viclean, dirty):
    take(dirty, "plain")
    mask = np.zeros((96, 96), "f4")
    mask[40:50, :48] = 1
    fits.writeto("plain.mask.fits", mask)
    viclean("deconvolve plain.residual.fits --deconvolver hogbom --niter 50")
    assert not pixels("plain.model.fits")[mask == 0].any()
    viclean("deconvolve plain", POINTS, "--usemask auto-multithresh --sidelobethreshold 1")
    grown = pixels("plain.mask.fits")
    assert (grown >= mask).all() and grown.sum() > mask.sum() + 100


def test_what_cannot_be_done_changes_nothing(viclean, dirty):
    assert "absent-dirty.fits" in viclean.refuses("deconvolve absent", code=BAD_INPUT)
    take(dirty, "plain")
    assert "residual.tt0" in viclean.refuses("deconvolve plain --deconvolver mtmfs")
    assert "plain.pb" in viclean.refuses("deconvolve plain --usemask pb")
    fits.writeto("corner.fits", np.fft.fftshift(pixels("plain.psf.fits")))
    assert "centre" in viclean.refuses("deconvolve plain --psf corner.fits")
    assert "is an input" in viclean.refuses(
        "deconvolve plain --residual plain.residual.fits", POINTS
    )
    fits.writeto("plain.model.fits", np.zeros((8, 8), "f4"))
    assert "8 x 8" in viclean.refuses("deconvolve plain", code=BAD_INPUT)
    assert "exists" in viclean.refuses("deconvolve plain --startmodel plain.dirty.fits")

"""VIC-DDPM as published: a tiny network is trained, and then images a sky that it has not seen."""

import numpy as np
import pytest
from astropy.io import fits
from program import BAD_PARAMETER, Viclean, pixels, snr, summary

SIDE = 16
TINY = f"--recipe paper --width 16 --imsize {SIDE}"


def blob(x, y):
    rows, columns = np.mgrid[:SIDE, :SIDE]
    return np.exp(-((columns - x) ** 2 + (rows - y) ** 2) / 8).astype("f4")


@pytest.fixture(scope="module")
def trained(tmp_path_factory):
    """net.safetensors knows single blobs, and blob.uvfits observes the one in blob.sky.fits."""
    folder = tmp_path_factory.mktemp("paper")
    viclean = Viclean(folder)
    places = np.random.default_rng(1).uniform(3, 12, (64, 2))
    fits.writeto(folder / "blobs.fits", np.array([blob(*place) for place in places]))
    viclean("train net.safetensors", TINY, "--skies blobs.fits --steps 250 --batch 4")
    viclean("simulate grid.uvfits --array eht-paper --sky point --cell 6uas --imsize", SIDE)
    header = fits.getheader(folder / "grid.sky.fits")
    fits.writeto(folder / "given.fits", blob(10.3, 5.2)[None, None], header)
    viclean("simulate blob.uvfits --array eht-paper --sky given.fits --flux 3Jy")
    return folder


def imaging(trained):
    return "image", trained / "blob.uvfits", "--network", trained / "net.safetensors"


def test_the_mean_of_five_samples_recovers_the_sky_in_janskys(viclean, trained):
    viclean(*imaging(trained), "--steps 20")
    truth, model = pixels(trained / "blob.sky.fits"), pixels("blob.model.fits")
    assert fits.getval("blob.model.fits", "CDELT2") == pytest.approx(6e-6 / 3600)
    assert snr(model, truth) > 7
    samples = pixels("blob.samples.fits")
    assert samples.shape == (5, SIDE, SIDE)
    assert np.allclose(model, samples.mean(0), atol=1e-7)
    assert np.allclose(pixels("blob.std.fits"), samples.std(0, ddof=1), atol=1e-7)


def test_the_model_keeps_to_the_mask_and_its_residual_is_exact(viclean, trained):
    mask = np.zeros((1, 1, SIDE, SIDE), "f4")
    mask[..., :10, 6:] = 1
    fits.writeto("mask.fits", mask, fits.getheader(trained / "blob.sky.fits"))
    viclean(*imaging(trained), "--steps 10 --nsamples 2 --mask mask.fits --weighting uniform")
    assert not pixels("blob.samples.fits")[:, mask[0, 0] == 0].any()

    viclean("simulate model.uvfits --array eht-paper --sky blob.model.fits --noise 0")
    viclean(f"image model.uvfits --niter 0 --weighting uniform --cell 6uas --imsize {SIDE}")
    dirty = pixels("blob.dirty.fits")
    expected = dirty - pixels("model.dirty.fits")
    assert np.allclose(pixels("blob.residual.fits"), expected, atol=3e-4 * dirty.max())


def test_the_default_is_a_thousand_steps_and_one_sample_has_no_spread(viclean, trained):
    assert "from 1000 steps" in viclean(*imaging(trained), "--nsamples 1").stdout
    assert summary("blob")["parameters"]["steps"] == "1000"
    assert not (viclean.folder / "blob.std.fits").exists()
    # At the flux that fits best, the model explains nothing more of the residual.
    model, residual, dirty = (
        pixels(f"blob.{kind}.fits") for kind in ("model", "residual", "dirty")
    )
    assert abs(np.vdot(model, residual)) < 1e-4 * np.vdot(model, dirty)


def test_another_image_size_works_and_is_noted(viclean, trained):
    result = viclean(*imaging(trained), "--steps 3 --imsize 22,18")
    assert "trained for 16 x 16 pixels of 6 uas" in result.stdout
    assert pixels("blob.model.fits").shape == (18, 22)


@pytest.mark.parametrize(
    ("ablation", "sees_the_data"),
    [
        ("--no-visibilities", True),
        ("--no-dirty-image", True),
        ("--no-dirty-image --no-visibilities", False),
    ],
)
def test_an_ablation_is_kept_with_the_weights(viclean, trained, ablation, sees_the_data):
    viclean("train cut.safetensors", TINY, "--steps 8 --batch 2", ablation)
    options = "--network cut.safetensors --steps 5 --nsamples 1 --imagename"
    viclean("image", trained / "blob.uvfits", options, "a")
    viclean("simulate other.uvfits --array eht-paper --sky double --cell 6uas --imsize", SIDE)
    viclean("image other.uvfits", options, "b")
    a, b = pixels("a.model.fits"), pixels("b.model.fits")
    assert np.allclose(a / a.max(), b / b.max(), atol=1e-6) != sees_the_data


@pytest.mark.parametrize(
    ("option", "words"),
    [
        ("--sky signed", "does not apply"),
        ("--nsamples 0", "at least 1 sample"),
        ("--steps 1", "from 2 to 1000 steps"),
    ],
)
def test_what_the_recipe_cannot_do_is_refused(viclean, trained, option, words):
    assert words in viclean.refuses(*imaging(trained), option, code=BAD_PARAMETER)

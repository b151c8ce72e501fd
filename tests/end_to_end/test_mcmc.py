"""viclean image --deconvolver mcmc. tests/unit/mcmc checks the samplers themselves."""

import signal
import subprocess
import time
from pathlib import Path

import numpy as np
import pytest
from astropy.io import fits
from program import BAD_PARAMETER, command_line, mpirun, pixels, snr, summary
from test_cubes import images_of

UNCONVERGED = 10
BRIEF = "--imsize 32 --cell 2arcsec --deconvolver mcmc --burnin 1024 --niter 1024 --nsamples 8"


def test_converged_bands_hold_the_sky(viclean):
    viclean(
        "simulate sky.ms --array vla-b --channels 1 --integration 20min --sky galaxy",
        "--imsize 48 --cell 1arcsec --flux 1Jy --noise 0.3mJy --seed 2",
    )
    viclean("image sky.ms --imagename out --imsize 48 --cell 1arcsec --deconvolver mcmc")
    truth, mean, std = pixels("sky.sky.fits"), pixels("out.model.fits"), pixels("out.std.fits")
    lower, upper = pixels("out.lower.fits"), pixels("out.upper.fits")
    assert 0.8 < np.mean(((lower <= truth) & (truth <= upper))[truth > 0.01 * truth.max()]) < 0.995
    assert lower.min() >= 0 and snr(mean, truth) > 10 and mean.sum() == pytest.approx(1, abs=0.03)

    samples, figures = pixels("out.samples.fits"), summary("out")
    assert samples.shape == (100, 48, 48) and samples.min() >= 0
    assert np.median(samples.std(axis=0) / std) == pytest.approx(1, abs=0.05)
    assert np.mean((lower <= samples) & (samples <= upper)) == pytest.approx(0.9, abs=0.01)
    assert figures["rhat"] <= 1.05 and 400 <= figures["ess"] <= pixels("out.ess.fits").min() + 1e-3
    # U's spread is about the root of the number of pixels.
    assert 0.6 < (figures["hpd_threshold"] - figures["mean_potential"]) / (1.28 * 48) < 1.2
    header = fits.getheader("out.std.fits")
    assert header["RHAT"] == pytest.approx(figures["rhat"]) and "VICWARN" not in header
    assert Path("out.chains.png").read_bytes().startswith(b"\x89PNG")
    assert not list(Path().glob("*checkpoint*"))


@pytest.mark.parametrize("sampler", ["pmala", "myula", "skrock", "gibbs"])
def test_a_short_run_says_that_it_has_not_converged(viclean, observed, sampler):
    options = f"--imagename out --sampler {sampler} --niter 1 --chains 2 --confidence 0.5"
    options += " --imsize 16 --cell 4arcsec" * (sampler == "gibbs")  # whose draws are slow
    result = viclean.run("image", observed / "jet.ms", BRIEF.replace("--niter 1024", options))
    assert result.returncode == UNCONVERGED and "have not converged" in result.stdout
    assert fits.getheader("out.model.fits")["VICWARN"] == "unconverged"
    assert summary("out")["unconverged"] and summary("out")["credible_level"] == 0.5
    assert (pixels("out.samples.fits").min() < 0) == (sampler == "gibbs")
    assert sampler != "pmala" or 0.35 < summary("out")["acceptance"] < 0.65


def test_a_killed_run_goes_on_exactly(viclean, observed):
    arguments = "image", observed / "jet.ms", BRIEF
    viclean.run(*arguments, "--imagename whole")
    words = command_line(*arguments, "--imagename killed --save-every 0 --quiet")
    with subprocess.Popen(words) as process:
        while not Path("killed.checkpoint").exists() and process.poll() is None:
            time.sleep(0.005)
        process.kill()
    assert process.returncode == -signal.SIGKILL
    assert "going on from" in viclean.run(*arguments, "--imagename killed").stdout
    assert len(images_of("whole")) == 10 and images_of("killed") == images_of("whole")
    assert not Path("killed.checkpoint.partial").exists()


def test_ranks_give_the_products_of_one_process(viclean, observed):
    arguments = observed / "jet.uvfits", BRIEF, "--chains 2"
    viclean.run("image", *arguments, "--imagename one")
    viclean.run("image", *arguments, "--imagename longer --niter 1500")
    result = mpirun(*[("image", *arguments, "--imagename ranks")] * 3)  # so one has no chain
    assert result.returncode == UNCONVERGED and images_of("ranks") == images_of("one")
    result = mpirun(*[("image", *arguments, "--imagename ranks --niter 1500")] * 2)
    assert "going on from" in result.stdout and images_of("ranks") == images_of("longer")


def test_masks_and_signed_planes(viclean, observed):
    options = "--imagename out --stokes IV --mask 'box[[8pix,8pix],[23pix,23pix]]'"
    viclean.run("image", observed / "jet.ms", BRIEF, options)
    inside = np.pad(np.ones((16, 16), bool), 8)
    model, std = pixels("out.model.fits"), pixels("out.std.fits")
    assert not model[:, ~inside].any() and not std[:, ~inside].any() and std[:, inside].all()
    assert model[0].min() >= 0 > model[1].min()
    assert np.mean(np.abs(model[1]) <= 2 * std[1]) > 0.95  # the sky is not polarised


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ("--sampler gibbs --sky positive", "--sky signed"),
        ("--sky filled", "no prior"),
        ("--pooling band --regularisation 2", "--regularisation"),
        ("--chains 1", "--chains"),
        ("--rhat 1", "--rhat"),
    ],
)
def test_bad_settings_are_refused(viclean, observed, options, words):
    arguments = observed / "jet.ms", "--deconvolver mcmc", options
    assert words in viclean.refuses("image", *arguments, code=BAD_PARAMETER)

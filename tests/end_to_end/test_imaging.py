"""Simulated data go in, and the true sky comes out."""

import numpy as np
import pytest
from astropy.io import fits
from program import UNCALIBRATED, at_the_beam, contents, pixels, snr, summary

GRID = "--imsize 64 --cell 1arcsec"
NOISE = 1e-4


@pytest.mark.parametrize("extension", ["ms", "uvfits"])
@pytest.mark.parametrize(
    "deconvolver, least_snr", [("vicddpm", 35), ("multiscale", 30), ("clark", 30), ("hogbom", 30)]
)
def test_round_trip(viclean, observed, extension, deconvolver, least_snr):
    viclean("image", observed / f"jet.{extension}", GRID, "--deconvolver", deconvolver)
    truth = at_the_beam(pixels(observed / "jet.sky.fits"), fits.getheader("jet.image.fits"))
    assert snr(pixels("jet.image.fits"), truth) > least_snr
    assert snr(pixels("jet.dirty.fits"), truth) < 15
    assert pixels("jet.model.fits").sum() == pytest.approx(1, rel=0.05)
    assert summary("jet")["noise"] == pytest.approx(NOISE, rel=0.1)
    assert summary("jet")["chi_squared"] == pytest.approx(1, rel=0.1)


def test_a_file_alone_is_enough(viclean, tmp_path_factory):
    data = tmp_path_factory.mktemp("data") / "jet.ms"
    viclean("simulate", data, "--array eht2017 --sky jet --flux 1Jy")
    result = viclean("image", data)
    products = ["dirty", "image", "model", "psf", "residual", "std"]
    assert {path.name for path in contents(".")} == {
        "jet.png",
        "jet.summary.json",
        *(f"jet.{product}.fits" for product in products),
    }
    assert summary("jet")["deconvolver"] == "vicddpm"
    assert summary("jet")["flux"] == pytest.approx(1, rel=0.05)
    assert result.stdout.endswith("jet.png\n")


@pytest.mark.parametrize("deconvolver", ["vicddpm", "multiscale"])
def test_oblong_images_and_pixels(viclean, observed, deconvolver):
    options = "--imsize 90,54 --cell 0.8arcsec,1.2arcsec --deconvolver"
    viclean("image", observed / "jet.uvfits", options, deconvolver)
    header = fits.getheader("jet.image.fits")
    assert pixels("jet.image.fits").shape == (54, 90)
    assert [3600 * header["CDELT1"], 3600 * header["CDELT2"]] == pytest.approx([-0.8, 1.2])
    assert summary("jet")["flux"] == pytest.approx(1, rel=0.05)


def test_samples_scatter_about_the_mean(viclean, observed):
    for seed in 1, 2:
        options = f"--nsamples 2 --seed {seed} --imagename seed{seed}"
        viclean("image", observed / "jet.uvfits", GRID, options)
    one, other = pixels("seed1.samples.fits"), pixels("seed2.samples.fits")
    mean, std = pixels("seed1.model.fits"), pixels("seed1.std.fits")
    assert one.shape == (2, 64, 64)
    assert not np.array_equal(one[0], one[1]) and not np.array_equal(one, other)
    assert 0.2 < np.sqrt(np.mean((one - mean) ** 2) / np.mean(std**2)) < 5


@pytest.mark.parametrize(
    "options", ["--nsamples 1 --seed 7", "--deconvolver multiscale --weighting briggs"]
)
def test_products_do_not_depend_on_the_thread_count(viclean, observed, options):
    runs = []
    for threads in 1, 3:
        viclean("image", observed / "jet.ms", GRID, options, "--threads", threads)
        runs.append({path: data for path, data in contents(".").items() if path.suffix != ".json"})
    assert len(runs[0]) >= 6 and runs[0] == runs[1]


@pytest.mark.parametrize("deconvolver", ["vicddpm", "hogbom", "clark", "multiscale"])
def test_the_model_stays_inside_a_mask(viclean, observed, deconvolver):
    mask = np.zeros((64, 64), "f4")
    mask[8:56, 12:40] = 1
    fits.writeto("box.fits", mask)
    viclean("image", observed / "jet.uvfits", GRID, "--mask box.fits --deconvolver", deconvolver)
    model = pixels("jet.model.fits")
    assert model[mask == 1].sum() > 0.1
    assert not model[mask == 0].any()


def test_pure_noise_stays_empty(viclean):
    viclean("simulate noise.uvfits --array vla-b --sky empty --noise 1mJy --integration 20min")
    viclean("image noise.uvfits --imsize 64")
    model = at_the_beam(pixels("noise.model.fits"), fits.getheader("noise.image.fits"))
    assert np.abs(model).max() < 2e-3
    assert summary("noise")["residual_rms"] == pytest.approx(1e-3, rel=0.2)


def test_clean_stops_where_it_is_told(viclean, observed):
    def clean(options):
        viclean("image", observed / "jet.uvfits", GRID, "--deconvolver hogbom", options)
        return summary("jet"), np.abs(pixels("jet.residual.fits")).max()

    result, _ = clean("--niter 1 --gain 0.25")
    assert (result["stop_reason"], result["iterations"]) == ("niter", 1)
    assert result["flux"] == pytest.approx(0.25 * pixels("jet.dirty.fits").max(), rel=1e-3)

    result, peak = clean("--threshold 5mJy")
    assert result["stop_reason"] == "threshold" and 4e-3 < peak < 5.05e-3

    result, peak = clean("--nsigma 5")
    assert result["stop_reason"] == "nsigma" and peak < 5.5 * result["residual_rms"]


@pytest.mark.parametrize(
    "base, change",
    [
        ("", "--steps 3"),
        ("--steps 3", "--sky signed"),
        ("--steps 3", "--sky filled"),
        ("--steps 3", "--noise 5mJy"),
        ("--steps 3", "--weighting uniform"),
        ("--deconvolver clark --niter 300", "--cyclefactor 3"),
        ("--deconvolver multiscale --niter 50", "--scales 0,3"),
        ("--niter 0 --weighting briggs", "--robust -1"),
        ("--niter 0", "--uvtaper 10arcsec"),
        ("--niter 0", "--accuracy 1e-2"),
        ("--niter 0", "--uvrange '<10klambda'"),
        ("--niter 0", "--spw 0:0~1"),
    ],
)
def test_an_option_changes_the_image(viclean, observed, base, change):
    viclean("image", observed / "jet.uvfits", GRID, base, "--imagename before")
    viclean("image", observed / "jet.uvfits", GRID, base, change, "--imagename after")
    assert not np.array_equal(pixels("before.image.fits"), pixels("after.image.fits"))


def test_a_taper_in_wavelengths_is_a_half_width(viclean, observed):
    """exp(-ln 2 (u / h)^2) transforms to a Gaussian whose full width is 2 ln 2 / (pi h)."""
    narrow, wide = (np.degrees(2 * np.log(2) / (np.pi * h)) * 3600 for h in (20e3, 5e3))
    tapers = {"uv": "20klambda,5klambda,30deg", "sky": f"{wide}arcsec,{narrow}arcsec,120"}
    for name, taper in tapers.items():
        options = f"--niter 0 --uvtaper {taper} --imagename {name}"
        viclean("image", observed / "jet.uvfits", GRID, options)
    np.testing.assert_allclose(pixels("uv.psf.fits"), pixels("sky.psf.fits"), atol=1e-5)
    assert fits.getval("sky.psf.fits", "BPA") % 180 == pytest.approx(120, abs=10)


def test_files_of_both_formats_combine(viclean, observed):
    viclean("image", observed / "jet.ms", GRID, "--niter 0 --imagename one")
    viclean("image", observed / "jet.ms", observed / "jet.uvfits", GRID, "--niter 0")
    assert summary("jet")["data"]["visibilities"] == 2 * summary("one")["data"]["visibilities"]
    np.testing.assert_allclose(pixels("jet.dirty.fits"), pixels("one.dirty.fits"), atol=1e-4)
    assert all(name in summary("jet")["parameters"]["vis"] for name in ("jet.ms", "jet.uvfits"))


def test_scrambled_phases_are_refused_unless_the_check_is_off(viclean):
    viclean("simulate raw.uvfits --array vlba --sky jet --gain-phase 180deg --gain-time 0")
    image = "image raw.uvfits --imsize 32 --deconvolver hogbom --niter 10"
    assert "not calibrated" in viclean.refuses(image, code=UNCALIBRATED)
    assert "not calibrated" in viclean("info raw.uvfits").stdout
    viclean(image, "--no-phasecheck")
    assert summary("raw")["iterations"] == 10


@pytest.mark.parametrize("sky, seed", [("jet", 0), ("random", 3)])
def test_clean_does_not_take_the_sidelobes_of_few_stations_for_noise(viclean, sky, seed):
    observation = "--array vlba --imsize 128 --integration 600s --noise 10uJy"
    viclean("simulate in.uvfits", observation, "--sky", sky, "--seed", seed)
    cell = f"{fits.getheader('in.sky.fits')['CDELT2']}deg"
    viclean("image in.uvfits --imsize 128 --deconvolver multiscale --cell", cell)
    assert summary("in")["chi_squared"] < 1.5

"""viclean compare."""

import base64
import json
import re
from html.parser import HTMLParser
from pathlib import Path

import numpy as np
import pytest
from astropy.io import fits
from program import BAD_PARAMETER, pixels, snr, summary


def scores(name="jet"):
    record = json.loads(Path(f"{name}.compare.json").read_text())
    return {row["deconvolver"]: row for row in record["scores"]}


def test_scores_are_those_of_scikit_image_and_of_the_image_command(viclean, observed):
    metrics = pytest.importorskip("skimage.metrics")
    sky = observed / "jet.sky.fits"
    said = viclean("compare", observed / "jet.ms", "--truth", sky, "--deconvolvers clark,vicddpm")
    truth = pixels(sky)
    for name, row in scores().items():
        model, span = pixels(f"jet.compare.{name}.fits"), np.ptp(truth)
        psnr = metrics.peak_signal_noise_ratio(truth, model, data_range=span)
        assert row["psnr"] == pytest.approx(psnr, abs=1e-3)
        ssim = metrics.structural_similarity(truth, model, data_range=span)
        assert row["ssim"] == pytest.approx(ssim, abs=1e-5)
        assert row["snr"] == pytest.approx(snr(model, truth), abs=1e-3)
        assert re.search(rf"^{name} .* {psnr:.1f} ", said.stdout, re.MULTILINE)
        viclean("image", observed / "jet.ms", f"--imsize 64 --cell 1 --deconvolver {name}")
        assert np.array_equal(model, pixels("jet.model.fits"))
        assert row["chi_squared"] == pytest.approx(summary("jet")["chi_squared"])
    assert scores()["vicddpm"]["withheld_chi_squared"] == pytest.approx(1, abs=0.1)


def test_withheld_data_show_a_model_that_fits_only_what_it_saw(viclean):
    viclean("simulate eht.uvfits --sky crescent --integration 30min --noise 0.1mJy")
    viclean("compare eht.uvfits --truth eht.sky.fits --deconvolvers hogbom,vicddpm --withhold 0.2")
    clean, ours = scores("eht")["hogbom"], scores("eht")["vicddpm"]
    assert clean["withheld_chi_squared"] > 2 * clean["chi_squared"]
    assert clean["withheld_chi_squared"] > ours["withheld_chi_squared"]


def test_the_page_holds_everything_and_keeps_names_as_text(viclean, observed):
    name = "<script>'&"
    with fits.open(observed / "jet.uvfits") as file:
        file[0].header["OBJECT"] = name
        file.writeto("<b>.uvfits")
    viclean("compare '<b>.uvfits' --imsize 64 --cell 1 --deconvolvers multiscale --withhold 0")
    tags, texts = {}, []
    parser = HTMLParser()
    parser.handle_starttag = lambda tag, attributes: tags.update({tag: dict(attributes)})
    parser.handle_data = texts.append
    parser.feed(Path("<b>.compare.html").read_text())
    assert not {"script", "link", "a"} & set(tags)
    assert f"{name}: deconvolvers compared" in texts
    assert any("<b>.uvfits" in text for text in texts)
    figure = base64.b64decode(tags["img"]["src"].removeprefix("data:image/png;base64,"))
    assert figure == Path("<b>.compare.png").read_bytes()
    assert scores("<b>")["multiscale"]["withheld_chi_squared"] is None


def test_self_calibration_is_scored_wherever_it_puts_the_source(viclean):
    viclean("simulate eht.uvfits --sky double --gain-phase 180 --gain-amplitude 0.1 --duration 4h")
    viclean("compare eht.uvfits --selfcal vlbi --truth eht.sky.fits --deconvolvers vicddpm")
    row = scores("eht")["vicddpm"]
    assert row["snr_at_beam"] > 15
    assert row["closure_phase_chi_squared"] < 1.5
    assert row["withheld_chi_squared"] < 10


@pytest.mark.parametrize(
    "options, words",
    [
        ("--deconvolvers clean", "multiscale"),
        ("--deconvolvers mem,MEM", "twice"),
        ("--deconvolvers mem --gain 0.2", "--gain has no effect"),
        ("--deconvolvers vicddpm --niter 5", "--niter has no effect"),
        ("--deconvolver mem", "--deconvolvers"),
        ("--gridder mosaic", "mosaic"),
    ],
)
def test_refusals(viclean, observed, options, words):
    assert words in viclean.refuses("compare", observed / "jet.ms", options, code=BAD_PARAMETER)

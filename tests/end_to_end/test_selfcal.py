"""--selfcal, on the EHT's M87 data and on data whose sky and gains are known."""

import csv
import os
import sys
from pathlib import Path

import numpy as np
import pytest
from astropy.io import fits
from program import (
    BAD_INPUT,
    BAD_PARAMETER,
    SOURCE,
    UNCALIBRATED,
    at_the_beam,
    pixels,
    snr,
    summary,
)

sys.path.append(str(SOURCE / "tests" / "bench"))
import vlbi

CLEAN = "--deconvolver multiscale"
VLA = "--array vla-b --duration 1h --channels 1 --imsize 64 --cell 1arcsec --sky jet --noise 50uJy"
VLA_IMAGE = f"--imsize 64 --cell 1arcsec {CLEAN}"
SHORT_EHT = "--duration 6h --integration 2min --imsize 64 --cell 3uas"


@pytest.fixture
def m87(shared):
    return sorted((shared / "m87").glob("*.uvfits"))


@pytest.fixture
def reference(shared):
    return vlbi.central(vlbi.regridded(shared / "m87" / "ehtim_reference.fits"))


def model_of(name):
    return vlbi.regridded(Path(f"{name}.model.fits"))


def visibilities_of(path):
    """The mean of the hands, with each row's time and antennas."""
    groups = fits.getdata(path)
    real, imaginary = groups.data.reshape(len(groups), -1, 3)[:, :2, :2].mean(1).T
    stations = np.divmod(groups.par("BASELINE").astype(int), 256)
    return real + 1j * imaginary, groups.par("DATE") - 2400000.5, *stations


def test_m87_is_the_ring_that_the_eht_found(viclean, m87, reference):
    assert "--selfcal vlbi" in viclean.refuses("image", *m87, code=UNCALIBRATED)
    report = viclean("image", *m87, "--selfcal vlbi --imagename m87").stdout
    diameter, bright_side = vlbi.measure_ring(model_of("m87"))
    assert 39 < diameter < 44 and 135 < bright_side < 225
    assert vlbi.correlation(vlbi.central(model_of("m87")), reference) > 0.95
    found = summary("m87")
    independent = vlbi.closure_phase_chi_squared(m87, Path("m87.model.fits"))
    assert found["closure_phase_chi_squared"] == pytest.approx(independent, rel=0.15)
    assert max(independent, found["closure_amplitude_chi_squared"]) < 1.2
    assert pixels("m87.model.fits").sum() + found["selfcal_extended_flux_jy"] == pytest.approx(
        1.2, rel=0.15
    )
    assert "all show the same image" in report and pixels("m87.starts.fits").ndim == 2
    assert pixels("m87.std.fits").max() > 0


def test_another_day_shows_the_ring_too(viclean, corpus, reference):
    viclean("image", corpus("eht_m87_hops.uvfits"), "--selfcal vlbi --imagename day")
    diameter, bright_side = vlbi.measure_ring(model_of("day"))
    assert 38 < diameter < 45 and 120 < bright_side < 225
    assert vlbi.correlation(vlbi.central(model_of("day")), reference) > 0.9


@pytest.mark.parametrize("shape", vlbi.SHAPES)
def test_other_sources_come_back_as_themselves(viclean, m87, shape):
    damage = vlbi.Damage(scans=slice(1, None, 2), each_integration=shape == "double")
    vlbi.rewrite(m87[0], Path("in.uvfits"), damage, 0.6 * vlbi.draw(shape, angle=1), extended=0.5)
    viclean("image in.uvfits --selfcal vlbi")
    scores = {s: vlbi.correlation(model_of("in"), vlbi.draw(s, angle=1)) for s in vlbi.SHAPES}
    assert scores.pop(shape) > 0.96 and max(scores.values()) < 0.85
    assert pixels("in.model.fits").sum() == pytest.approx(0.6, rel=0.3)


def test_the_user_hears_when_equally_good_fits_disagree(viclean, m87):
    vlbi.rewrite(m87[0], Path("in.uvfits"), vlbi.Damage(scans=slice(3, None, 7)))
    assert "do not settle the image" in viclean("image in.uvfits --selfcal vlbi").stdout
    best, rival = pixels("in.starts.fits")
    assert summary("in")["selfcal_agreement"] < 0.9 and vlbi.correlation(best, rival) < 0.9


def test_data_with_no_closure_phase_are_refused(viclean, m87):
    vlbi.rewrite(m87[0], Path("in.uvfits"), vlbi.Damage(scans=slice(4)))
    assert "closure phase" in viclean.refuses("image in.uvfits --selfcal vlbi", code=BAD_INPUT)


def test_scrambled_phases_give_one_image_on_any_number_of_threads(viclean):
    viclean("simulate in.uvfits --gain-phase 180deg --gain-amplitude 0.15", SHORT_EHT)
    for threads in "1", "3":
        viclean("image in.uvfits --selfcal vlbi --threads", threads, "--imagename", threads)
    assert vlbi.correlation(model_of("1"), vlbi.regridded(Path("in.sky.fits"))) > 0.95
    assert np.array_equal(pixels("1.model.fits"), pixels("3.model.fits"))
    assert Path("1.gains.csv").read_text() == Path("3.gains.csv").read_text()


def test_small_gain_errors_no_longer_ruin_an_eht_image(viclean):
    viclean("simulate in.uvfits --gain-phase 5deg --gain-amplitude 0.08", SHORT_EHT)
    viclean("image in.uvfits --selfcal amplitude --imsize 64 --cell 3uas --nsamples 2")
    truth = pixels("in.sky.fits")
    assert snr(pixels("in.model.fits"), truth) > 15  # in its true place, too
    assert all(snr(sample, truth) > 8 for sample in pixels("in.samples.fits"))


def test_a_vlba_jet_is_found_from_scrambled_phases(viclean):
    grid = "--imsize 128 --cell 0.15mas"
    sky = f"--array vlba --duration 5h --integration 10min --channels 1 {grid}"
    viclean("simulate good.uvfits", sky)
    viclean("simulate bad.uvfits", sky, "--gain-phase 180deg --gain-amplitude 0.1")
    deep = f"--imsize 192 --cell 0.15mas {CLEAN} --threshold 50uJy --niter 100000"
    viclean("image good.uvfits", deep)
    viclean("image bad.uvfits --selfcal vlbi", deep)
    good, bad = pixels("good.image.fits"), pixels("bad.image.fits")
    assert vlbi.correlation(bad, good) > 0.99
    assert np.unravel_index(bad.argmax(), bad.shape) == pytest.approx((96, 96), abs=2)
    assert pixels("bad.residual.fits").std() < 2 * pixels("good.residual.fits").std()


def test_a_vlba_jet_keeps_its_place_if_it_has_one(viclean):
    grid = "--imsize 128 --cell 0.15mas"
    errors = "--gain-phase 15deg --gain-amplitude 0.1"
    viclean(
        "simulate in.uvfits --array vlba --duration 5h --integration 3min --channels 1",
        grid,
        errors,
    )
    viclean("image in.uvfits --selfcal amplitude", grid, CLEAN)
    header = fits.getheader("in.image.fits")
    assert snr(pixels("in.image.fits"), at_the_beam(pixels("in.sky.fits"), header)) > 25


@pytest.mark.parametrize(("mode", "amplitude"), [("phase", 0), ("amplitude", 0.05)])
def test_the_loop_finds_a_connected_arrays_gains(viclean, mode, amplitude):
    viclean("simulate good.uvfits", VLA)
    viclean("simulate bad.uvfits", VLA, "--gain-phase 20deg --gain-amplitude", amplitude)
    viclean("image good.uvfits", VLA_IMAGE)
    viclean("image bad.uvfits", VLA_IMAGE, "--selfcal", mode)
    assert pixels("bad.residual.fits").std() < 1.5 * pixels("good.residual.fits").std()
    assert pixels("bad.model.fits").sum() == pytest.approx(1, rel=0.03)
    assert snr(pixels("bad.image.fits"), pixels("good.image.fits")) > 20

    # The table holds what the data were divided by.
    names = list(fits.getdata("bad.uvfits", "AIPS AN")["ANNAME"])
    raw, time, first, second = visibilities_of("bad.uvfits")
    expected = raw.copy()
    with Path("bad.gains.csv").open() as file:
        for row in csv.DictReader(file):
            gain = float(row["amplitude"]) * np.exp(1j * np.radians(float(row["phase_deg"])))
            now = (time > float(row["start_mjd"]) - 1e-5) & (time < float(row["end_mjd"]) + 1e-5)
            expected[now & (first == names.index(row["station"]) + 1)] /= gain
            expected[now & (second == names.index(row["station"]) + 1)] /= gain.conjugate()
            assert mode == "amplitude" or abs(gain) == pytest.approx(1, abs=1e-5)
    calibrated = visibilities_of("bad.calibrated.uvfits")[0]
    assert calibrated == pytest.approx(expected, abs=1e-4)
    good = visibilities_of("good.uvfits")[0]
    assert np.std(calibrated - good) < 0.2 * np.std(raw - good)
    assert Path("bad.gains.png").read_bytes().startswith(b"\x89PNG")


def test_good_data_are_left_as_they_are(viclean, observed):
    viclean("image", observed / "jet.ms", VLA_IMAGE, "--imagename plain")
    report = viclean("image", observed / "jet.ms", VLA_IMAGE, "--selfcal amplitude").stdout
    assert "no gain errors" in report
    assert np.array_equal(pixels("jet.image.fits"), pixels("plain.image.fits"))
    viclean("image jet.calibrated.uvfits", VLA_IMAGE, "--imagename again")
    assert snr(pixels("again.dirty.fits"), pixels("plain.dirty.fits")) > 70


def test_solint_sets_the_interval(viclean):
    viclean("simulate in.uvfits", VLA, "--gain-phase 10deg --gain-time 1h")
    viclean("image in.uvfits", VLA_IMAGE, "--selfcal phase --solint 20min")
    assert summary("in")["selfcal_interval_seconds"] == 1200
    assert len(Path("in.gains.csv").read_text().splitlines()) == 1 + 3 * 27
    assert "--selfcal" in viclean.refuses("image in.uvfits --solint 30s", code=BAD_PARAMETER)


def test_windows_that_uvfits_cannot_hold_still_give_an_image(viclean, observed):
    report = viclean("image", observed / "jet.ms", VLA_IMAGE, "--selfcal phase --spw '0:0~1;3'")
    assert "UVFITS" in report.stdout and "jet.calibrated.uvfits" not in os.listdir()
    assert {"jet.image.fits", "jet.gains.csv"} < set(os.listdir())


def test_noise_is_not_calibrated_into_a_source(viclean):
    viclean("simulate in.uvfits --sky empty", SHORT_EHT)
    assert "too faint" in viclean.refuses("image in.uvfits --selfcal vlbi", code=BAD_INPUT)
    viclean("simulate vla.uvfits", VLA.replace("jet", "empty"))
    assert "no gain errors" in viclean("image vla.uvfits --selfcal phase", VLA_IMAGE).stdout


def test_a_real_vla_image_comes_down_to_its_noise(viclean, corpus):
    data = corpus("vla_3c161_aips1989.uvfits")
    viclean("image", data, "--imsize 128 --selfcal amplitude --imagename after", CLEAN)
    viclean("image", data, "--imsize 128 --imagename before --deconvolver clark --niter 300")
    before, after = pixels("before.image.fits"), pixels("after.image.fits")
    assert after.max() == pytest.approx(before.max(), rel=0.02)
    assert -after.min() < -before.min() / 3

"""viclean simulate."""

import os
from pathlib import Path

import casacore.tables
import numpy as np
import pytest
from astropy.io import fits
from program import BAD_PARAMETER, CANNOT_WRITE, contents, pixels, summary

SMALL = "--array vla-d --imsize 32 --channels 1 --duration 1h --integration 20min"


def column(path, name):
    with casacore.tables.table(path, ack=False) as table:
        return table.getcol(name)


@pytest.mark.parametrize("array", ["eht2017", "eht-paper", "VLA", "alma", "meerkat"])
def test_each_array_sees_a_point(viclean, array):
    options = "--sky point --flux 2Jy --noise 1mJy --channels 1 --integration 30min --array"
    viclean("simulate point.uvfits", options, array)
    viclean("image point.uvfits --imsize 16 --niter 0")
    assert summary("point")["peak_pixel"] == [8, 8]
    assert summary("point")["peak"] == pytest.approx(2, abs=5e-3)


def test_a_fits_sky_gives_its_fourier_sum(viclean):
    cube = np.zeros((2, 16, 24), "f4")
    cube[1, 11, 5], cube[1, 6, 14] = 2, 0.5
    fits.writeto("cube.fits", cube)
    viclean(
        "simulate out.ms --sky cube.fits --plane 1 --cell 3arcsec --array vla-c --noise 0",
        "--frequency 2GHz --channels 1 --ra 1h30m --dec -10:30:00 --elevation 0,89",
        "--start 2024-01-01T00:00:00 --duration 1h --integration 30min",
    )
    u, v, w = column("out.ms", "UVW").T * 2e9 / 299792458
    exact = 0
    for y, x in np.argwhere(cube[1]):
        east, north = np.radians(3 / 3600) * np.array([12 - x, y - 8])
        up = np.sqrt(1 - east**2 - north**2) - 1
        exact += cube[1, y, x] * np.exp(2j * np.pi * (u * east + v * north + w * up))
    np.testing.assert_allclose(column("out.ms", "DATA")[:, 0, 0], exact, atol=1e-3)
    np.testing.assert_allclose(np.degrees(column("out.ms/FIELD", "PHASE_DIR")), [[[22.5, -10.5]]])
    assert set(np.round(column("out.ms", "TIME") - 60310 * 86400)) == {900, 2700}
    assert np.array_equal(pixels("out.sky.fits"), cube[1])


def test_a_true_sky_can_be_observed_again(viclean):
    viclean("simulate first.ms --sky double --dec 50 --noise 0", SMALL)
    viclean("simulate second.ms --sky first.sky.fits --noise 0", SMALL.replace("--imsize 32", ""))
    np.testing.assert_allclose(column("second.ms", "DATA"), column("first.ms", "DATA"), atol=1e-4)


def test_gain_errors_have_the_size_asked_for(viclean):
    errors = "--gain-amplitude 0.1 --gain-phase 10 --gain-time 0"
    viclean("simulate g.ms --sky point --flux 1 --noise 0", SMALL, errors, "--integration 2min")
    logarithm = np.log(column("g.ms", "DATA")) / np.sqrt(2)
    assert logarithm.real.std() == pytest.approx(0.1, rel=0.15)
    assert np.degrees(logarithm.imag.std()) == pytest.approx(10, rel=0.15)


def test_the_seed_alone_decides_the_noise(viclean):
    files = []
    for options in "--seed 1 --threads 1", "--seed 1 --threads 3", "--seed 2":
        viclean("simulate out.uvfits --overwrite --sefd 300Jy", SMALL, options)
        files.append(Path("out.uvfits").read_bytes())
    assert files[0] == files[1] != files[2]


@pytest.mark.parametrize("name", ["out.ms", "out.uvfits"])
def test_a_data_set_is_replaced_only_on_request(viclean, name):
    viclean("simulate", name, SMALL)
    first = contents(".")
    assert "--overwrite" in viclean.refuses("simulate", name, SMALL, code=CANNOT_WRITE)
    viclean.refuses("simulate", name, SMALL, "--overwrite --dec -89")
    viclean("simulate", name, SMALL, "--overwrite --seed 5")
    assert contents(".").keys() == first.keys() and contents(".") != first


def test_other_things_are_never_replaced(viclean):
    os.mkdir("notes.ms")
    Path("notes.ms/thesis.tex").write_text("precious")
    viclean.refuses("simulate notes.ms --overwrite", SMALL, code=CANNOT_WRITE)
    fits.writeto("m31.sky.fits", np.ones((8, 8), "f4"))
    viclean.refuses("simulate m31.ms", SMALL, code=CANNOT_WRITE)
    for name in "m31.ms", "m31.sky.fits":
        line = viclean.refuses("simulate", name, "--sky m31.sky.fits --overwrite")
        assert "is an input" in line


@pytest.mark.parametrize(
    "options, words",
    [
        ("out.txt", ".ms or .uvfits"),
        ("a.ms b.ms", "one name too many"),
        ("out.ms --noise 1mJy --sefd 100", "leave one out"),
        ("out.ms --gain-time 10s", "no effect"),
        ("out.ms --plane 1", "no effect"),
        ("out.ms --sky x.fits --imsize 64", "its own size"),
        ("out.ms --sky cresent", "crescent"),
        ("out.ms --frequency 1.4", "at least 1 MHz"),
    ],
)
def test_a_bad_option_is_named(viclean, options, words):
    assert words in viclean.refuses("simulate", options, code=BAD_PARAMETER)

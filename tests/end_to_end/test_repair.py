"""Interference and a source outside the image, in memory, streamed and on two ranks."""

from pathlib import Path

import numpy as np
import pytest
from astropy.io import fits
from program import Viclean, at_the_beam, mpirun, pixels, summary

NOISE, GRID = 1e-4, "--imsize 48 --cell 1.2arcsec"


@pytest.fixture(scope="module")
def spoiled(tmp_path_factory):
    path = tmp_path_factory.mktemp("spoiled") / "jet.uvfits"
    observation = "--array vla-b --frequency 1.5GHz --channels 2 --duration 6h --integration 600s"
    Viclean(path.parent)("simulate", path, observation, GRID, "--sky jet --noise", NOISE)
    with fits.open(path, "update") as file:
        groups, rng = file[0].data, np.random.default_rng(1)
        values = groups.data.reshape(len(groups), 2, -1, 3)
        path_seconds = (groups.par(0) * 30 + groups.par(1) * 55) * np.radians(1 / 3600)
        frequency = file[0].header["CRVAL4"] + file[0].header["CDELT4"] * np.arange(2)
        outer = 0.2 * np.exp(2j * np.pi * path_seconds[:, None] * frequency)
        values[..., 0] += outer.real[..., None]
        values[..., 1] += outer.imag[..., None]
        values[rng.integers(len(groups), size=20), 1, 0, 0] += 200  # in one hand
    return path


def image_error(spoiled, name):
    sky = pixels(spoiled.with_suffix(".sky.fits"))
    truth = at_the_beam(sky, fits.getheader(f"{name}.image.fits"))
    return np.std(pixels(f"{name}.image.fits") - truth) / NOISE


@pytest.mark.parametrize("options", ["", "--max-memory 200kB"])
def test_the_image_is_as_good_as_without_them(viclean, spoiled, options):
    before = spoiled.read_bytes()
    said = viclean("image", spoiled, GRID, "--imagename out", options).stdout
    assert "interference" in said and "sources outside" in said
    assert image_error(spoiled, "out") < 6
    assert summary("out")["noise"] == pytest.approx(NOISE, rel=0.15)
    assert summary("out")["flux"] == pytest.approx(1, rel=0.02)
    assert spoiled.read_bytes() == before


def test_repairs_can_be_turned_off(viclean, spoiled):
    viclean("image", spoiled, GRID, "--imagename out --no-repair")
    assert image_error(spoiled, "out") > 30


@pytest.mark.usefixtures("viclean")
def test_ranks_repair_together(spoiled):
    result = mpirun(*[("image", spoiled, GRID, "--threads 1 --imagename", Path("out"))] * 2)
    assert result.returncode == 0, result.stderr
    assert image_error(spoiled, "out") < 6


@pytest.mark.parametrize("options", ["--selfcal phase", "--steps 2", "--deconvolver clark"])
def test_repairs_that_cannot_be_made_are_refused(viclean, spoiled, options):
    assert "--repair" in viclean.refuses("image", spoiled, GRID, "--repair", options)

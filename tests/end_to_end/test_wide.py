"""Mosaics, primary beams and wide bands, on point sources summed directly on the sphere."""

from pathlib import Path

import numpy as np
import pytest
from astropy.io import fits
from foreign import DEC, LIGHT_SPEED, RA, Band, add_rows, edit, write_ms
from program import BAD_INPUT, BAD_PARAMETER, at_the_beam, pixels, summary

SIZE, CELL, DISH, NOISE = 96, np.radians(15 / 3600), 160.0, 1e-4
GRID = f"--imagename out --imsize {SIZE} --cell 15"
POINTINGS = [(0, 0), (13, 2), (-9, 11), (-4, -14)]  # pixels west and north of the centre
SOURCES = {(3, -2): (1.0, -0.7), (16, 7): (0.4, 0.5), (-13, 14): (0.2, -1.5)}  # Jy and index


def axes(ra, dec):
    """East, north and the line of sight."""
    towards = np.array([np.cos(dec) * np.cos(ra), np.cos(dec) * np.sin(ra), np.sin(dec)])
    east = np.array([-np.sin(ra), np.cos(ra), 0])
    return np.array([east, np.cross(towards, east), towards])


def direction(x, y):
    cosines = np.stack([-x * CELL, y * CELL, np.sqrt(1 - (x**2 + y**2) * CELL**2)], -1)
    return cosines @ axes(*np.radians([RA, DEC]))


def angles(vector):
    return np.arctan2(vector[1], vector[0]), np.arcsin(vector[2])


def airy(separation, frequency):
    """By the integral over the aperture's chords, out to the second null."""
    x = np.pi * DISH * frequency / LIGHT_SPEED * np.asarray(separation)
    turn = np.linspace(0, np.pi, 33)[:-1]
    voltage = 2 * np.mean(np.cos(x[..., None] * np.cos(turn)) * np.sin(turn) ** 2, -1)
    return voltage**2 * (x < 7.0156)


def observe(frequency, pointings=((0, 0),), beam=False, spectra=False, rows=300):
    rng = np.random.default_rng(5)
    sigma = NOISE * np.sqrt(2 * rows * len(frequency))
    bands = []
    for pointing in pointings:
        centre = direction(*np.array(pointing, float))
        uvw = rng.normal(size=(rows, 3)) * [260, 260, 100]
        value = np.zeros((rows, len(frequency)), complex)
        for place, (flux, index) in SOURCES.items():
            offset = direction(*np.array(place, float)) - centre
            path = uvw @ axes(*angles(centre)) @ offset
            flux = flux * (frequency / frequency.mean()) ** (index * spectra)
            flux = flux * (airy(np.linalg.norm(offset), frequency) if beam else 1)
            value += flux * np.exp(2j * np.pi * np.outer(path, frequency / LIGHT_SPEED))
        noise = sigma * rng.normal(size=(*value.shape, 2, 2)) @ [1, 1j]
        bands.append(
            Band(frequency, uvw, value[..., None] + noise, np.full(noise.shape, sigma**-2))
        )
    path = write_ms(*bands, fields=list(range(len(bands))))
    with edit(path) as ms:
        ms.putcol("ANTENNA2", np.ones(ms.nrows(), "i4"))
    with edit(path / "ANTENNA") as table:
        add_rows(table, [{"NAME": name, "DISH_DIAMETER": DISH} for name in "ab"])
    with edit(path / "FIELD") as table:
        for row, pointing in enumerate(pointings):
            table.putcell(
                "PHASE_DIR", row, np.array([angles(direction(*np.array(pointing, float)))])
            )
    return bands


def at(image, place):
    return image[SIZE // 2 + place[1], SIZE // 2 + place[0]]


NARROW, WIDE = np.array([1.0e9, 1.001e9]), np.linspace(0.7e9, 1.3e9, 8)


def test_a_mosaics_dirty_image_is_the_sum_with_even_noise(viclean):
    bands = observe(NARROW, POINTINGS, beam=True, rows=40)
    viclean("image in.ms --gridder mosaic --niter 0", GRID)
    north, west = np.indices((SIZE, SIZE)) - SIZE // 2
    total, weight = np.zeros((2, SIZE, SIZE))
    for band, pointing in zip(bands, POINTINGS, strict=True):
        centre = direction(*np.array(pointing, float))
        offset = direction(west, north) - centre
        uvw, value, _ = band.stokes_i()
        pattern = airy(np.linalg.norm(offset, axis=-1), NARROW.mean())
        fringes = np.exp(-2j * np.pi * offset @ axes(*angles(centre)).T @ uvw.T)
        total += pattern * (fringes @ value).real / len(value)
        weight += pattern**2
    beam = np.sqrt(weight / weight.max())
    assert np.abs(pixels("out.pb.fits") - beam).max() < 1e-3
    inside = beam > 0.201
    expected = total[inside] / np.sqrt(weight[inside] * weight.max())
    assert np.abs(pixels("out.dirty.fits")[inside] - expected).max() < 1e-3
    assert not np.nan_to_num(pixels("out.dirty.fits")[beam < 0.199]).any()


@pytest.mark.parametrize(
    "options",
    ["--weighting natural", "--weighting uniform", "--deconvolver clark --weighting briggs"],
)
def test_a_mosaic_gives_true_fluxes(viclean, options):
    observe(np.linspace(0.95e9, 1.05e9, 3), POINTINGS, beam=True)
    viclean("image in.ms --gridder mosaic --pbcor", GRID, options)
    for place, (flux, _) in SOURCES.items():
        assert at(pixels("out.image.pbcor.fits"), place) == pytest.approx(flux, rel=0.01)
    assert summary("out")["chi_squared"] == pytest.approx(1, abs=0.1)
    assert summary("out")["noise"] < 2 * NOISE


def test_one_pointing_is_corrected_by_its_dish_or_by_an_image(viclean):
    observe(NARROW, beam=True)
    viclean("image in.ms --pbcor --pblimit 0.05 --deconvolver clark", GRID)
    assert at(pixels("out.image.pbcor.fits"), (3, -2)) == pytest.approx(1, rel=2e-3)
    assert np.isnan(pixels("out.image.pbcor.fits")[0, 0])
    with fits.open("out.pb.fits") as file:
        file[0].data = np.nan_to_num(file[0].data) ** 2
        file.writeto("narrower.fits")
    beam = pixels("out.pb.fits")
    viclean("image in.ms --pbcor --pbimage narrower.fits --deconvolver clark", GRID)
    corrected = at(pixels("out.image.pbcor.fits"), (3, -2))
    assert corrected == pytest.approx(1 / at(beam, (3, -2)), rel=2e-3)


def test_an_unknown_dish_is_refused_when_the_beam_is_needed(viclean):
    observe(NARROW, rows=20)
    with edit("in.ms/ANTENNA") as table:
        table.putcol("DISH_DIAMETER", np.zeros(2))
    assert "--pbimage" in viclean.refuses("image in.ms --pbcor", GRID, code=BAD_INPUT)


@pytest.mark.parametrize("options, stem", [("--deconvolver mtmfs --nterms 4", ".tt0"), ("", "")])
def test_a_wide_band_gives_fluxes_and_spectral_indices(viclean, options, stem):
    observe(WIDE, spectra=True)
    viclean("image in.ms", GRID, options)
    for place, (flux, index) in SOURCES.items():
        assert at(pixels(f"out.image{stem}.fits"), place) == pytest.approx(flux, rel=5e-3)
        assert at(pixels("out.alpha.fits"), place) == pytest.approx(index, abs=0.03)
        assert 0 < at(pixels("out.alpha.error.fits"), place) < 0.03
    assert summary("out")["residual_rms"] < 1.3 * NOISE


def test_the_default_leaves_no_artefacts_of_a_wide_band(viclean):
    observe(WIDE, spectra=True)
    truth = np.zeros((SIZE, SIZE))
    for (x, y), (flux, _) in SOURCES.items():
        truth[SIZE // 2 + y, SIZE // 2 + x] = flux
    errors = {}
    for options in "", "--nterms 1":
        viclean("image in.ms", GRID, options)
        expected = at_the_beam(truth, fits.getheader("out.image.fits"))
        errors[options] = np.abs(pixels("out.image.fits") - expected)[expected < NOISE].max()
    assert errors[""] < 6 * NOISE < errors["--nterms 1"] / 3


@pytest.mark.parametrize("radius", [30, 57])
def test_a_mask_does_not_upset_the_default_on_sparse_coverage(viclean, radius):
    observe(NARROW[:1], beam=True)
    viclean(f"image in.ms --imsize 128 --cell 15 --mask 'circle[[64pix,64pix],{radius}pix]'")
    assert summary("in")["chi_squared"] < 1.3


def test_a_flat_spectrum_takes_no_terms(viclean):
    observe(WIDE)
    viclean("image in.ms", GRID)
    assert not Path("out.alpha.fits").exists()


def test_too_many_terms_are_refused(viclean):
    observe(NARROW, rows=20)
    said = viclean.refuses("image in.ms --deconvolver mtmfs --nterms 3", GRID, code=BAD_PARAMETER)
    assert "--nterms" in said


def test_a_cubes_plane_knows_its_noise_where_the_sky_hides_it(viclean):
    observe(WIDE)
    viclean("image in.ms --specmode cubedata --niter 0", GRID)
    for plane in summary("out")["planes"]:
        assert plane["noise"] == pytest.approx(NOISE * np.sqrt(len(WIDE)), rel=0.05)

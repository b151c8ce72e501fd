"""Cubes and Stokes planes, in both formats and on several ranks."""

import os
import subprocess
from pathlib import Path

import numpy as np
import pytest
from astropy.io import fits
from astropy.wcs import WCS
from casacore import images, tables
from program import (
    BAD_INPUT,
    BAD_PARAMETER,
    CANNOT_WRITE,
    TOO_LARGE,
    Viclean,
    at_the_beam,
    mpirun,
    pixels,
    summary,
    tool,
)

FREQUENCIES = 1.2e9 + 0.1e9 * (np.arange(6) + 0.5)
SPECTRUM = np.array([0.5, 1, 2, np.nan, 1.5, 0])  # Jy; the fourth channel is flagged
STOKES_V = -0.25  # of Stokes I
X, Y = 19, 26
GRID = "--imsize 48 --cell 1arcsec"
CUBE = f"{GRID} --specmode cubedata --interpolation nearest"
CLEAN = "--deconvolver hogbom --threshold 5mJy"


@pytest.fixture(scope="module")
def line(tmp_path_factory):
    """A polarised point source at pixel (X, Y), by the measurement equation written out."""
    folder = tmp_path_factory.mktemp("line")
    Viclean(folder)(
        "simulate line.ms --array vla-b --frequency 1.5GHz --bandwidth 600MHz --channels 6",
        f"--duration 3h --integration 30min --sky jet {GRID}",
    )
    with tables.table(str(folder / "line.ms"), readonly=False, ack=False) as ms:
        east, north = np.radians(np.array([24 - X, Y - 24]) / 3600)
        delay = ms.getcol("UVW") @ [east, north, np.sqrt(1 - east**2 - north**2) - 1] / 299792458
        value = np.nan_to_num(SPECTRUM) * np.exp(2j * np.pi * np.outer(delay, FREQUENCIES))
        value = value[..., None] * [1 + STOKES_V, 1 - STOKES_V]
        noise = np.random.default_rng(1).normal(0, 0.05, (*value.shape, 2)) @ [1, 1j]
        ms.putcol("DATA", value + noise)
        ms.putcol("FLAG", np.broadcast_to(np.isnan(SPECTRUM)[:, None], value.shape).copy())
    return folder / "line.ms"


def test_each_plane_is_the_image_of_its_channel(viclean, line):
    said = viclean("image", line, CUBE, CLEAN, "--stokes IV --imagename c").stdout
    assert "channel 3 of I and 1 other plane: left blank" in said
    cube, header = fits.getdata("c.image.fits", header=True)
    expected = np.outer([1, STOKES_V], SPECTRUM)
    np.testing.assert_allclose(cube[:, :, Y, X], expected, atol=0.01)
    assert np.isnan(cube[:, 3]).all() and not pixels("c.model.fits")[:, 3].any()
    world = WCS(header).wcs_pix2world(0, 0, np.arange(6), np.arange(6) % 2, 0)
    np.testing.assert_allclose(world[2], FREQUENCIES)
    assert list(world[3][:2]) == [1, 4]
    planes = summary("c")["planes"]
    assert [plane["empty"] for plane in planes] == list(np.isnan(expected).flat)
    assert (planes[8]["stokes"], planes[8]["flux"]) == ("V", pytest.approx(-0.5, abs=0.01))

    viclean("image", line, GRID, CLEAN, "--spw 0:4 --imagename one")
    np.testing.assert_allclose(cube[0, 4], pixels("one.image.fits"), atol=1e-4)
    beam = fits.getdata("c.image.fits", "BEAMS")[4]
    assert beam["BMAJ"] == pytest.approx(3600 * fits.getval("one.image.fits", "BMAJ"), rel=1e-4)
    verified = subprocess.run([tool("fitsverify"), "-qe", "c.image.fits"], capture_output=True)
    assert verified.returncode == 0, verified.stdout


def test_stokes_planes_of_the_continuum_may_be_negative(viclean, line):
    viclean("image", line, GRID, "--spw 0:2 --stokes IV --imagename s")
    np.testing.assert_allclose(pixels("s.image.fits")[:, Y, X], [2, 2 * STOKES_V], atol=0.02)
    assert pixels("s.std.fits").shape == (2, 48, 48)


def test_casacore_reads_the_same_cube(viclean, line):
    viclean("image", line, CUBE, CLEAN, "--stokes IV --imagename c --format both --pblimit 0.999")
    cube, header = fits.getdata("c.image.fits", header=True)
    image = images.image("c.image")
    ours = np.where(image.getmask(), np.nan, image.getdata())
    np.testing.assert_array_equal(ours.swapaxes(0, 1), cube)
    assert 0.01 < np.isnan(cube[0, 4]).mean() < 0.9
    frequency, stokes, dec, ra = image.toworld([2, 1, Y, X])
    expected = WCS(header).wcs_pix2world(X, Y, 2, 1, 0)
    np.testing.assert_allclose(
        [np.degrees(ra) % 360, np.degrees(dec), frequency, stokes], expected, rtol=1e-11
    )
    beam = image.imageinfo()["perplanebeams"]["*8"]["major"]["value"]
    assert beam == pytest.approx(fits.getdata("c.image.fits", "BEAMS")["BMAJ"][8])
    sums = images.image("c.sumwt").getdata()[:, 0, 0, 0]
    assert sums[3] == 0 and sums[0] == pytest.approx(summary("c")["planes"][0]["weight_sum"])
    assert images.image("c.model").unit().strip('"') == "Jy/pixel"


@pytest.mark.parametrize("beam", ["common", "9arcsec,7arcsec,-30deg"])
def test_one_beam_holds_for_the_residual_too(viclean, line, beam):
    """A shallow CLEAN leaves half of the source in the residual."""
    shallow = "--deconvolver hogbom --niter 7 --weighting uniform"
    viclean("image", line, CUBE, shallow, "--imagename c --restoringbeam", beam)
    header, own = fits.getheader("c.image.fits"), fits.getdata("c.residual.fits", "BEAMS")
    assert 3600 * header["BMAJ"] == pytest.approx(
        own["BMAJ"].max() if beam == "common" else 9, 0.01
    )
    offsets = np.fft.fftfreq(96)[:, None], np.fft.fftfreq(96)

    def transform(major, minor, angle):
        north, east = np.cos(np.radians(angle)), np.sin(np.radians(angle))
        along = (offsets[0] * north - offsets[1] * east) * major
        across = (offsets[0] * east + offsets[1] * north) * minor
        return major * minor * np.exp(-(np.pi**2) * (along**2 + across**2) / np.log(16))

    target = transform(3600 * header["BMAJ"], 3600 * header["BMIN"], header["BPA"])
    for channel in 0, 2, 4:
        residual = np.fft.fft2(pixels("c.residual.fits")[channel], (96, 96))
        matched = np.fft.ifft2(residual * target / transform(*tuple(own[channel])[:3])).real
        expected = at_the_beam(pixels("c.model.fits")[channel], header) + matched[:48, :48]
        np.testing.assert_allclose(pixels("c.image.fits")[channel], expected, atol=3e-3)


def test_a_cube_goes_on_from_its_own_planes(viclean, line):
    viclean("image", line, CUBE, "--deconvolver hogbom --niter 5 --imagename c --format casa")
    viclean(
        "image", line, CUBE, "--deconvolver hogbom --niter 5 --imagename c --format casa --restart"
    )
    flux = images.image("c.model").getdata().sum((1, 2, 3))
    np.testing.assert_allclose(flux, np.nan_to_num(SPECTRUM) * (1 - 0.9**10), atol=0.01)


def test_impossible_cubes_are_refused(viclean, line):
    viclean.refuses("image", line, CUBE, "--start 3 --nchan 1", code=BAD_INPUT)
    said = viclean.refuses("image", line, CUBE, "--deconvolver mtmfs", code=BAD_PARAMETER)
    assert "Taylor terms" in said
    huge = "--imsize 4096 --niter 0 --cell 1 --specmode cubedata --nchan 200000 --width 100MHz"
    assert "disk" in viclean.refuses("image", line, huge, code=TOO_LARGE)


def on_ranks(*ranks):
    """Each rank is the arguments of `viclean image`, as a tuple."""
    return mpirun(*(("image", *arguments, "--threads 1") for arguments in ranks))


def images_of(name):
    return {path.name[len(name) :]: path.read_bytes() for path in Path().glob(f"{name}.*.fits")}


def test_threads_and_ranks_give_the_same_cube(viclean, line):
    options = line, "--specmode cubedata --imsize 48 --stokes IV --restoringbeam common", CLEAN
    viclean("image", *options, "--imagename one --threads 1")
    viclean("image", *options, "--imagename two --threads 2")
    assert len(images_of("one")) == 5 and images_of("one") == images_of("two")
    bound = os.environ | {"OMP_PROC_BIND": "true"}
    viclean("image", *options, "--imagename teams --threads 5", env=bound)
    assert images_of("teams") == images_of("one")
    result = on_ranks(*[(*options, "--imagename ranks")] * 3)
    assert result.returncode == 0 and result.stdout.count("Picture") == 1, result.stderr
    assert images_of("ranks") == images_of("one")
    assert summary("ranks")["planes"] == summary("one")["planes"]


def test_ranks_share_the_visibilities_of_one_plane(viclean, line):
    options = line, GRID, CLEAN, "--spw 0:2 --weighting briggs"
    viclean("image", *options, "--imagename one")
    result = on_ranks(*[(*options, "--imagename ranks")] * 2)
    assert result.returncode == 0, result.stderr
    np.testing.assert_allclose(pixels("ranks.image.fits"), pixels("one.image.fits"), atol=1e-3)
    assert summary("ranks")["data"]["visibilities"] == summary("one")["data"]["visibilities"]


def test_ranks_share_the_samples_of_one_plane(viclean, line):
    options = line, GRID, "--spw 0:2 --nsamples 3 --steps 2"
    viclean("image", *options, "--imagename one")
    result = on_ranks(*[(*options, "--imagename ranks")] * 2)
    assert result.returncode == 0, result.stderr
    np.testing.assert_allclose(pixels("ranks.samples.fits"), pixels("one.samples.fits"), atol=1e-4)


def test_ranks_with_different_jobs_do_their_own(viclean, line):
    result = on_ranks(*[(line, GRID, f"--niter 0 --spw 0:{i} --imagename c{i}") for i in (0, 2)])
    assert result.returncode == 0, result.stderr
    assert [summary(f"c{i}")["peak"] for i in (0, 2)] == pytest.approx([0.5, 2], abs=0.01)


def test_a_failing_rank_ends_the_job(viclean, line):
    """Only the first rank writes this product, when the other is already waiting for it."""
    os.mkdir("c.pb.fits")
    result = on_ranks(*[(line, CUBE, "--niter 0 --pblimit 0.2 --imagename c")] * 2)
    assert result.returncode == CANNOT_WRITE and result.stderr.count("viclean: cannot write") == 1
    assert sorted(os.listdir()) == ["c.pb.fits", "c.planes", "c.planes1"]

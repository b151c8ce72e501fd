"""The products, as other programs see them."""

import subprocess
import warnings
from pathlib import Path

import numpy as np
import pytest
from astropy.coordinates import SkyCoord
from astropy.io import fits
from astropy.wcs import WCS
from program import Viclean, pixels, summary, tool

UNITS = {
    "image": "Jy/beam",
    "residual": "Jy/beam",
    "dirty": "Jy/beam",
    "psf": "Jy/beam",
    "model": "Jy/pixel",
    "std": "Jy/pixel",
    "samples": "Jy/pixel",
    "mask": "",
}
GRID = "--imsize 64,48 --cell 1arcsec"


@pytest.fixture(scope="module")
def name(observed, tmp_path_factory):
    """The name of a run that makes every product, from a file with an awkward name."""
    folder = tmp_path_factory.mktemp("products")
    vis = folder / ("η Car's [1] " + "long " * 20 + ".uvfits")
    vis.symlink_to(observed / "jet.uvfits")
    fits.writeto(folder / "region.fits", np.ones((48, 64), np.uint8))
    Viclean(folder)("image", vis, GRID, "--imagename '!a [b]' --nsamples 2 --mask region.fits")
    return folder / "!a [b]"


def open_in_casacore(path, scratch):
    image = pytest.importorskip("casacore.images").image
    copy = scratch / "copy.fits"
    copy.write_bytes(Path(path).read_bytes())
    return image(str(copy))


@pytest.mark.parametrize("product", UNITS)
def test_fitsverify_finds_nothing(name, product, tmp_path):
    (tmp_path / "plain.fits").symlink_to(f"{name}.{product}.fits")
    command = [tool("fitsverify"), "-q", tmp_path / "plain.fits"]
    assert subprocess.run(command, capture_output=True).stdout.startswith(b"verification OK")


@pytest.mark.parametrize("product", UNITS)
def test_astropy_and_casacore_agree(name, product, tmp_path):
    path = f"{name}.{product}.fits"
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        data, header = fits.getdata(path, header=True, memmap=False)
        wcs = WCS(header)
    assert data.shape == (2,) * (product == "samples") + (1, 1, 48, 64)
    assert list(wcs.wcs.ctype)[:4] == ["RA---SIN", "DEC--SIN", "FREQ", "STOKES"]
    assert (header["CRPIX1"], header["CRPIX2"], header["CDELT1"]) == (33, 25, -header["CDELT2"])
    assert header["BUNIT"] == UNITS[product]
    assert ("BMAJ" in header) == (UNITS[product] == "Jy/beam")

    image = open_in_casacore(path, tmp_path)
    np.testing.assert_array_equal(image.getdata(), data)
    *_, stokes, frequency, dec, ra = image.toworld([0] * (data.ndim - 2) + [40, 7])
    place = SkyCoord(ra, dec, unit="rad", frame="fk5")
    assert place.separation(wcs.celestial.pixel_to_world(7, 40)).arcsec < 1e-6
    assert (stokes, frequency) == (1, pytest.approx(1.5e9, rel=0.01))


def test_the_summary_describes_the_images(name, tmp_path):
    report, image = summary(name), pixels(f"{name}.image.fits")
    x, y = report["peak_pixel"]
    assert report["peak"] == pytest.approx(image.max()) == image[y, x]
    assert report["flux"] == pytest.approx(pixels(f"{name}.model.fits").sum(), rel=1e-4)
    written = {path.name.removeprefix(name.name) for path in name.parent.glob("!a*")}
    assert written == set(report["products"]) and len(written) == len(UNITS) + 2

    beam = open_in_casacore(f"{name}.image.fits", tmp_path).imageinfo()["restoringbeam"]
    seen = [beam[axis]["value"] for axis in ("major", "minor", "positionangle")]
    assert seen == pytest.approx(list(report["beam"].values()))


def test_history_holds_the_parameters(name):
    history = "".join(card[9:].ljust(63) for card in fits.getheader(f"{name}.psf.fits")["HISTORY"])
    assert "nsamples = 2" in history and "Car's [1] long" in history


def test_a_mask_from_wsclean_lands_on_the_same_sky(viclean, observed, monkeypatch):
    monkeypatch.setenv("OPENBLAS_NUM_THREADS", "1")
    options = "-size 96 96 -scale 1asec -name peer -no-reorder -no-update-model-required -j 1"
    command = [tool("wsclean"), *options.split(), observed / "jet.ms"]
    subprocess.run(command, check=True, capture_output=True)
    dirty, header = fits.getdata("peer-dirty.fits", header=True)
    region = dirty > 0.3 * dirty.max()
    fits.writeto("region.fits.gz", np.where(region, 1, np.nan), header)
    viclean(
        "image",
        observed / "jet.ms",
        GRID,
        "--imagename out --mask region.fits.gz",
        "--deconvolver hogbom --niter 20",
    )
    mask = pixels("out.mask.fits")
    np.testing.assert_array_equal(mask, region[0, 0, 24:72, 16:80])
    assert not pixels("out.model.fits")[mask == 0].any()

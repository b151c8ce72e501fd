"""Other programs' images are read as WCSLIB and casacore read them."""

import numpy as np
import pytest
from astropy.io import fits
from astropy.wcs import WCS
from casacore import images
from program import pixels, summary

REST, CHANNELS = 1420405752.0, 5
SKY = {"CTYPE1": "RA---SIN", "CRVAL1": 30.0, "CDELT1": -1e-3, "CRPIX1": 17.0}
SKY |= {"CTYPE2": "DEC--SIN", "CRVAL2": 40.0, "CDELT2": 1e-3, "CRPIX2": 17.0}
SPEED = {"CRVAL3": 9e6, "CDELT3": 5e5, "CUNIT3": "m/s"}


def write_cubes(spectral, *tables):
    header = fits.Header(SKY | {"CRPIX3": 2.0, "RESTFRQ": REST} | spectral)
    spot = np.exp(-((np.arange(32) - 16) ** 2) / 8)
    cube = np.tile(np.outer(spot, spot), (CHANNELS, 1, 1)).astype("f4")
    for name in "x.residual.fits", "x.psf.fits":
        fits.HDUList([fits.PrimaryHDU(cube, header), *tables]).writeto(name)
    return header


@pytest.mark.filterwarnings("ignore::astropy.wcs.FITSFixedWarning")
@pytest.mark.parametrize(
    "spectral",
    [
        {"CTYPE3": "FREQ", "CRVAL3": 1.4e9, "CDELT3": 1.0, "PC3_3": 2e6},
        {
            "CTYPE3": "FREQ",
            "CRVAL3": 1.4e9,
            "CDELT3": 1.0,
            "CD3_3": 2e6,
            "CD1_1": -1e-3,
            "CD2_2": 1e-3,
        },
        {"CTYPE3": "VELO"} | SPEED,
        {"CTYPE3": "VOPT-F2W"} | SPEED,
        {"CTYPE3": "FELO-HEL"} | SPEED,
        {"CTYPE3": "VELO-LSR", "VELREF": 1} | SPEED,
        {"CTYPE3": "VELO-LSR", "VELREF": 257} | SPEED,
    ],
)
def test_spectral_axes(viclean, spectral):
    axis = WCS(write_cubes(spectral)).sub([3])
    axis.wcs.sptr("FREQ-???")
    first, last = axis.wcs_pix2world([0, CHANNELS - 1], 0)[0]
    viclean("deconvolve x --niter 0")
    read = summary("x")["spectrum"]
    assert read["start_hz"] == pytest.approx(first, abs=1)
    assert read["width_hz"] == pytest.approx((last - first) / (CHANNELS - 1), abs=1)


def test_a_table_of_beams_has_units(viclean):
    columns = [("BMAJ", 0.3, "arcmin"), ("BMIN", 0.004, "deg"), ("BPA", 0.5, "rad"), ("POL", 0, "")]
    table = [fits.Column(name, "E", unit, array=[x] * CHANNELS) for name, x, unit in columns]
    table += [fits.Column("CHAN", "J", array=range(CHANNELS))]
    spectral = {"CTYPE3": "FREQ", "CRVAL3": 1.4e9, "CDELT3": 1e6}
    write_cubes(spectral, fits.BinTableHDU.from_columns(table, name="BEAMS"))
    viclean("deconvolve x --niter 0")
    assert list(summary("x")["beam"].values()) == pytest.approx([18, 14.4, np.degrees(0.5)])


def test_a_turned_casa_image_with_a_name_like_a_filter(viclean, observed):
    grid = "--imsize 32 --cell 2arcsec --niter 0"
    viclean("image", observed / "jet.ms", grid, "--imagename '!a[1]+2'")
    with open("!a[1]+2.dirty.fits", "rb") as file:
        header = fits.getheader(file)
    header.update(BUNIT="Jy/pixel", PC1_1=0.8, PC1_2=-0.6, PC2_1=0.6, PC2_2=0.8)
    model = np.zeros((1, 1, 32, 32), "f4")
    model[..., 16, 26] = 1
    fits.writeto("turned.fits", model, header)
    images.image("turned.fits").saveas("turned[0].image")
    viclean("image", observed / "jet.ms", grid, "--imagename b --startmodel turned[0].image")
    assert pixels("b.model.fits")[22, 24] == pytest.approx(1)

"""Files from many telescopes and writers, against dirty images from an exact sum."""

import numpy as np
import pytest
from astropy.io import fits
from astropy.wcs import WCS
from program import BAD_INPUT, UNCALIBRATED, pixels, summary

REFUSED = {
    "meerkat_all_flagged.ms.tar.gz": "flagged",
    "paper_miriad_xy_only.uvfits": "XY",
}
IMAGED = [
    "alma_antennae_4fields.ms.tar.gz",
    "alma_antennae_multisource.uvfits",
    "alma_empty_wtspec.ms.tar.gz",
    "atca_miriad_stokesi.uvfits",
    "eht_m87_hops.uvfits",
    "evla_j1008.ms.tar.gz",
    "lofar_bda.ms.tar.gz",
    "lofar_corrected.ms.tar.gz",
    "lofar_dysco.ms.tar.gz",
    "mwa_cotter.ms.tar.gz",
    "mwa_pyuvdata.uvfits",
    "ska_512ant_casacore.uvfits",
    "vla_3c161_aips1989.uvfits",
    "vlba_j0000_pima.uvfits",
    "vlba_m87_mojave.uvfits",
]


def test_every_file_is_listed(expected):
    assert expected.keys() == {*IMAGED, *REFUSED}


@pytest.mark.parametrize("name", IMAGED)
def test_dirty_image(viclean, shared, corpus, expected, name):
    dirty = expected[name]["dirty"]
    options = f"--imagename out --niter 0 --imsize {dirty['npix']} --cell {dirty['cell_arcsec']}"
    viclean("image", corpus(name), options)
    exact = pixels(shared / "visibilities" / "dirty" / f"{name.split('.')[0]}.fits")
    assert np.abs(pixels("out.dirty.fits") - exact).max() <= 3e-4 * np.abs(exact).max()

    data, peak = summary("out")["data"], dirty["peak"]
    assert data["field"] == expected[name]["field_id"]
    assert data["visibilities"] == expected[name]["n_vis"]
    assert data["frequency_hz"] == pytest.approx(expected[name]["freq_weighted_mean_hz"], 1e-6)
    axes = WCS(fits.getheader("out.dirty.fits"), fix=False).celestial
    position = axes.wcs_world2pix(peak["ra_deg"], peak["dec_deg"], 1)
    np.testing.assert_allclose(position, [peak["x"], peak["y"]], atol=0.01)


@pytest.mark.parametrize("name", REFUSED)
def test_refusal(viclean, corpus, name):
    assert REFUSED[name] in viclean.refuses("image", corpus(name), code=BAD_INPUT)
    assert "Problem" in viclean("info", corpus(name)).stdout


@pytest.mark.parametrize("name", IMAGED)
def test_info(viclean, corpus, expected, name):
    text = viclean("info", corpus(name)).stdout
    assert f"{expected[name]['n_vis']} usable" in text and "--imsize" in text


@pytest.mark.parametrize("deconvolver", ["vicddpm", "multiscale"])
def test_uncalibrated_eht_data_are_refused(viclean, corpus, deconvolver):
    image = ["image", corpus("eht_m87_hops.uvfits"), "--deconvolver", deconvolver]
    assert "not calibrated" in viclean.refuses(*image, code=UNCALIBRATED)


@pytest.mark.parametrize("deconvolver", ["vicddpm", "multiscale"])
def test_the_jet_of_m87_runs_west_north_west(viclean, corpus, deconvolver):
    options = "--imagename m87 --imsize 128 --cell 0.3mas --deconvolver"
    viclean("image", corpus("vlba_m87_mojave.uvfits"), options, deconvolver)
    header, model = fits.getheader("m87.model.fits"), pixels("m87.model.fits")
    y, x = np.indices(model.shape) + 1
    east = (x - header["CRPIX1"]) * header["CDELT1"] * 3.6e6
    north = (y - header["CRPIX2"]) * header["CDELT2"] * 3.6e6
    jet = model * (np.abs(np.hypot(east, north) - 9) < 6)
    assert 0.1 < jet.sum() < 1
    assert 280 < np.degrees(np.arctan2(np.sum(jet * east), np.sum(jet * north))) % 360 < 300


def test_days_that_disagree_in_phase_make_no_pedestal(viclean, corpus):
    viclean("image", corpus("alma_antennae_4fields.ms.tar.gz"), "--imagename out")
    result = summary("out")
    assert 2 < result["deconvolver_noise"] / result["noise"] < 5
    assert 7 < result["flux"] < 22  # the shortest baselines see 7 Jy

"""viclean.ehtim, judged by the real eht-imaging."""

import sys

import numpy as np
import pytest
from program import PROGRAM, SOURCE

PACKAGE = PROGRAM.with_name("python")
if not (PACKAGE / "viclean").exists():
    pytest.skip("needs a build without sanitizers", allow_module_level=True)
eh = pytest.importorskip("ehtim", reason="needs ehtim")
sys.path[:0] = str(PACKAGE), str(SOURCE / "tests" / "bench")
import viclean as vic  # noqa: E402
import viclean.ehtim as veh  # noqa: E402
import vlbi  # noqa: E402

UAS = eh.RADPERUAS
POINTS = eh.observing.pulses.deltaPulse2D


@pytest.fixture(scope="module")
def empty():
    """Nine hours on M87, as ehtim itself lays them out for the EHT's stations."""
    (vis,) = vic.simulate(array="eht2017", duration="1h", quiet=True).visibilities
    sites = np.zeros(len(vis.stations), eh.DTARR)
    sites["site"] = [station.name for station in vis.stations]
    sites["x"], sites["y"], sites["z"] = np.transpose([s.position for s in vis.stations])
    sites["sefdr"] = sites["sefdl"] = 4000
    return eh.array.Array(sites).obsdata(12.5137, 12.391, 230e9, 2e9, 60, 600, 0, 9, mjd=57854)


def sky_of(pixels, obs, cell=3, pulse=POINTS):
    return eh.image.Image(pixels, cell * UAS, obs.ra, obs.dec, rf=obs.rf, mjd=obs.mjd, pulse=pulse)


def observe(sky, obs, **errors):
    return sky.observe_same(obs, ttype="direct", seed=4, verbose=False, **errors)


def chi_squared(obs, image, kind="vis"):
    return obs.chisq(image, dtype=kind, ttype="direct")


@pytest.fixture(scope="module")
def jet(empty):
    return sky_of(0.6 * vlbi.central(vlbi.draw("jet", angle=1)), empty)


@pytest.mark.parametrize("shape", [(32, 32), (31, 31), (24, 33)])
def test_points_come_back_in_their_own_pixels(empty, shape):
    pixels = np.zeros(shape)
    pixels[7, 20], pixels[17, 10] = 1, 0.4
    sky = sky_of(pixels, empty, cell=6)
    obs = observe(sky, empty)
    out = veh.Imager(obs, sky, deconvolver="hogbom").make_image_I()
    assert out.imarr() == pytest.approx(pixels, abs=0.02)
    assert chi_squared(obs, out) < 1.3
    assert (out.psize, out.pulse, out.ra, out.dec) == (sky.psize, POINTS, obs.ra, obs.dec)
    assert (out.rf, out.mjd, out.source) == (pytest.approx(obs.rf), obs.mjd, obs.source)


@pytest.mark.parametrize("method", ["vicddpm", "multiscale", "mem", "sara"])
def test_ehtim_finds_that_each_methods_image_fits(empty, jet, method):
    obs = observe(jet, empty)
    out = veh.image(obs.switch_polrep("circ"), 64, jet.fovx(), deconvolver=method)
    assert chi_squared(obs, out) < (3 if method == "multiscale" else 1.3)
    assert out.total_flux() == pytest.approx(0.6, rel=0.02)
    seen, truth = (image.blur_circ(15 * UAS).imvec for image in (out, jet))
    assert np.corrcoef(seen, truth)[0, 1] > 0.95


def test_a_grid_that_viclean_chooses_is_centred_as_ehtims(empty, jet):
    obs = observe(jet, empty)
    assert chi_squared(obs, veh.image(obs, imsize=64)) < 1.3


def test_a_sky_of_triangle_pulses_is_fitted_by_points(empty, jet):
    sky = sky_of(jet.imarr(), empty, pulse=eh.observing.pulses.trianglePulse2D)
    obs = observe(sky, empty)
    assert chi_squared(obs, veh.Imager(obs, sky).make_image_I()) < 1.3


def test_samples_are_a_list_of_images_that_fit(empty, jet):
    obs = observe(jet, empty)
    imager = veh.Imager(obs, eh.image.make_square(obs, 64, jet.fovx()), nsamples=3)
    out = imager.make_image_I()
    samples = imager.samples_last()
    assert len(samples) == 3 and all(chi_squared(obs, sample) < 2 for sample in samples)
    assert not np.allclose(samples[0].imvec, samples[1].imvec)
    assert np.array_equal(imager.out_last().imvec, out.imvec) and imager.obs_last() is obs
    assert imager.std_last().imvec.min() >= 0 and imager.std_last().imvec.max() > 0


def test_flux_and_the_priors_empty_pixels_are_kept(empty, jet):
    obs = observe(jet, empty).flag_uvdist(uv_min=2e9)
    window = np.zeros((64, 64))
    window[4:58, 10:56] = 1
    out = veh.Imager(obs, jet, sky_of(window, obs), flux=0.7).make_image_I()
    assert out.total_flux() == pytest.approx(0.7, rel=0.02)
    assert not out.imarr()[window == 0].any()


@pytest.mark.parametrize("mode", ["vlbi", "amplitude"])
def test_gain_errors_are_solved_for_and_divided_out(empty, jet, mode):
    obs = observe(jet, empty, phasecal=mode != "vlbi", ampcal=False, gainp=0.1, gain_offset=0.02)
    imager = veh.Imager(obs, eh.image.make_square(obs, 64, jet.fovx()))
    out = imager.make_image_I()
    assert imager.result_last().summary["parameters"]["selfcal"] == mode
    assert vlbi.correlation(out.imarr(), jet.imarr()) > 0.97
    assert chi_squared(obs, out, "cphase") < 1.5
    assert chi_squared(imager.calibrated_last(), out) < 2 < 4 < chi_squared(obs, out)


def test_a_script_for_ehtim_images_m87(shared):
    bands = [eh.obsdata.load_uvfits(str(path)) for path in (shared / "m87").glob("*.uvfits")]
    gauss = eh.image.make_square(bands[0], 64, 128 * UAS).add_gauss(0.6, [40 * UAS] * 2 + [0] * 3)
    terms = {"data_term": {"cphase": 1, "logcamp": 1}, "reg_term": {"tv": 1}}
    imager = veh.Imager(bands, gauss, prior_im=gauss, maxit=100, **terms)
    with pytest.warns(UserWarning, match="no use for maxit, reg_term"):
        out = imager.make_image_I(show_updates=False)
    reference = eh.image.load_fits(str(shared / "m87" / "ehtim_reference.fits"))
    assert vlbi.correlation(out.imarr(), reference.imarr()) > 0.95
    with pytest.raises(vic.UncalibratedError, match="selfcal"):
        veh.image(bands)


def test_what_cannot_be_done_is_refused(empty, jet):
    obs = observe(jet, empty)
    for attempt, words in [
        (lambda: veh.Imager(obs, jet).make_image(pol="P"), "Stokes I"),
        (lambda: veh.Imager(obs, jet, data_term={"pvis": 1}).make_image(), "data_term"),
        (lambda: veh.Imager(obs, jet, imsize=32).make_image(), "sets the grid"),
        (lambda: veh.Imager(obs, jet, deconvolvr="mem").make_image(), "deconvolver"),
        (lambda: veh.Imager(obs, jet).out_last(), "make_image_I"),
        (lambda: veh.image(obs, npix=32), "fov"),
        (lambda: veh.image("data.uvfits"), "Obsdata"),
    ]:
        with pytest.raises(vic.Error, match=words):
            attempt()

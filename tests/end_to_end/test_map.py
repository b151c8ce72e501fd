"""mem, sparse and sara: against a convex solver on a small problem, and as users run them."""

import cvxopt
import numpy as np
import pytest
import pywt
from astropy.io import fits
from foreign import Band, write_uvfits
from program import BAD_INPUT, BAD_PARAMETER, at_the_beam, pixels, snr, summary

SIDE, CELL, ROWS = 12, 10.0, 150
PIXELS, NOISE = SIDE**2, 0.01
SMALL = f"image in.uvfits --imagename out --imsize {SIDE} --cell {CELL} --noise {NOISE}"
EXACT = "--accuracy 1e-6 --tolerance 1e-6"
JET = "--imagename out --imsize 64 --cell 1arcsec"

cvxopt.solvers.options["show_progress"] = False


class Small:
    """Visibilities by a direct sum. Images are vectors, in units of the noise."""

    def __init__(self):
        rng = np.random.default_rng(3)
        uv = rng.normal(0, 2500, (ROWS, 2))
        north, west = np.radians((np.indices((SIDE, SIDE)) - SIDE // 2) * CELL / 3600)
        fringes = np.exp(2j * np.pi * uv @ np.stack([-west.ravel(), north.ravel()]))
        y, x = np.indices((SIDE, SIDE))
        sky = 6 * np.exp(-((x - 4) ** 2 + (y - 7) ** 2) / 6)
        sky[3, 9] += 40
        self.operator = np.vstack([fringes.real, fringes.imag]) / np.sqrt(ROWS)
        self.data = self.operator @ sky.ravel() + rng.normal(size=2 * ROWS)
        value = (self.data[:ROWS] + 1j * self.data[ROWS:]) * np.sqrt(ROWS) * NOISE
        value = np.tile(value[:, None, None], (2, 2))
        uvw = np.c_[uv, np.zeros(ROWS)] * 0.299792458
        write_uvfits(Band(np.array([1e9, 2e9]), uvw, value, np.ones(value.shape) * [[1], [0]]))

    def chi_squared(self, x):
        return np.sum((self.operator @ x - self.data) ** 2)

    def least(self, synthesis, analysis, weight, allowed, positive=True):
        """The least chi-squared / 2 + weight |analysis a|_1, for the image synthesis a."""
        count, terms = synthesis.shape[1], len(analysis)
        seen = np.hstack([self.operator @ synthesis, np.zeros((2 * ROWS, terms))])
        image = np.hstack([synthesis, np.zeros((PIXELS, terms))])
        bounds = [np.hstack([sign * analysis, -np.eye(terms)]) for sign in (1, -1)]
        bounds = np.vstack(bounds + [-image[allowed]] * positive)
        linear = np.r_[np.zeros(count), np.full(terms, weight)] - seen.T @ self.data
        parts = [seen.T @ seen, linear, bounds, np.zeros(len(bounds))]
        parts += [image[~allowed], np.zeros(np.sum(~allowed))] * (not allowed.all())
        found = cvxopt.solvers.qp(*map(cvxopt.matrix, parts))
        assert found["status"] == "optimal"
        return found["primal objective"] + self.data @ self.data / 2


@pytest.fixture
def small(viclean):
    return Small()


def analysis_of(names):
    def coefficients(image, name):
        if name == "dirac":
            return image
        first = pywt.dwt2(image, name, "periodization")
        both = [*pywt.dwt2(first[0], name, "periodization"), first[1]]
        return pywt.coeffs_to_array(both)[0]

    units = np.eye(PIXELS).reshape(-1, SIDE, SIDE)
    bases = [np.stack([coefficients(u, name).ravel() for u in units], 1) for name in names]
    return np.vstack(bases) / np.sqrt(len(bases))


def model():
    return pixels("out.model.fits").ravel() / NOISE


def write_like_model(path, values):
    header = fits.getheader("out.model.fits")
    fits.writeto(path, np.float32(values).reshape(1, 1, header["NAXIS2"], -1), header)


@pytest.mark.parametrize(
    ("names", "framework", "sky", "masked"),
    [
        ("dirac", "analysis", "positive", False),
        ("db8", "analysis", "signed", False),
        ("dirac,db3", "analysis", "positive", True),
        ("dirac,db2", "synthesis", "positive", True),
        ("db1,db5", "synthesis", "signed", False),
    ],
)
def test_sparse_reaches_the_minimum_of_a_convex_solver(
    viclean, small, names, framework, sky, masked
):
    allowed = np.arange(PIXELS) % SIDE >= 2 * masked
    mask = "--mask 'box[[2pix, 0pix], [11pix, 11pix]]'" * masked
    prior = f"--dictionary {names} --levels 2 --framework {framework} --sky {sky}"
    viclean(SMALL, EXACT, "--deconvolver sparse --regularisation 1.5", prior, mask)
    analysis, x = analysis_of(names.split(",")), model()
    assert not x[~allowed].any() and (x.min() >= 0) == (sky == "positive")
    if framework == "analysis":
        least = small.least(np.eye(PIXELS), analysis, 1.5, allowed, sky == "positive")
        reached = small.chi_squared(x) / 2 + 1.5 * np.abs(analysis @ x).sum()
        assert reached == pytest.approx(least, rel=1e-4)
    else:
        least = small.least(analysis.T, np.eye(len(analysis)), 1.5, allowed, sky == "positive")
    found = summary("out")
    assert found["objective"] == pytest.approx(least, rel=2e-4)
    margin = allowed.sum() * (1 + np.sqrt(16 * np.log(3 / 0.01) / allowed.sum()))
    assert found["credible_threshold"] == pytest.approx(found["objective"] + margin)


@pytest.mark.parametrize("flux", [None, 1.5])
def test_mem_is_the_entropys_maximum_at_chi_squared_n(viclean, small, flux):
    viclean(SMALL, "--deconvolver mem --niter 1")
    default = np.linspace(0.1, 0.5, PIXELS)
    write_like_model("prior.fits", default * NOISE)
    total = f"--totalflux {flux}Jy" if flux else ""
    viclean(SMALL, EXACT, "--deconvolver mem --priorimage prior.fits", total)
    weight, seen = summary("out")["regularisation"], small.operator

    def objective(x=None, z=None):
        if x is None:
            return 0, cvxopt.matrix(default)
        x = np.ravel(x)
        if x.min() <= 0:
            return None
        value = small.chi_squared(x) / 2 + weight * np.sum(x * np.log(x / default) - x + default)
        slope = cvxopt.matrix(seen.T @ (seen @ x - small.data) + weight * np.log(x / default)).T
        if z is None:
            return value, slope
        return value, slope, z[0] * cvxopt.matrix(seen.T @ seen + np.diag(weight / x))

    sums = {"A": cvxopt.matrix(1.0, (1, PIXELS)), "b": cvxopt.matrix(flux / NOISE)} if flux else {}
    positive = cvxopt.matrix(-np.eye(PIXELS)), cvxopt.matrix(np.zeros(PIXELS))
    best = cvxopt.solvers.cp(objective, *positive, **sums)
    assert summary("out")["objective"] == pytest.approx(best["primal objective"], rel=1e-4)
    assert snr(model(), np.ravel(best["x"])) > 45
    assert small.chi_squared(model()) == pytest.approx(2 * ROWS, rel=0.01)


def test_a_constrained_image_lies_on_the_ball(viclean, small):
    viclean(SMALL, "--deconvolver sparse --constrained --dictionary db2,db4")
    assert small.chi_squared(model()) == pytest.approx(2 * ROWS, rel=0.01)


def test_local_intervals_end_on_the_threshold(viclean, small):
    prior = "--deconvolver sparse --dictionary dirac,db2,db7 --levels 2 --sky signed"
    viclean(SMALL, EXACT, prior, "--intervals 2,5 --confidence 0.95")
    found, analysis = summary("out"), analysis_of(["dirac", "db2", "db7"])
    for side, first in (2, 0), (2, 6), (5, 5), (5, 10):
        for end in "lower", "upper":
            x = model().reshape(SIDE, SIDE)
            block = np.s_[first : first + side, first : first + side]
            x[block] = pixels(f"out.{end}{side}.fits")[block] / NOISE
            penalty = found["regularisation"] * np.abs(analysis @ x.ravel()).sum()
            height = small.chi_squared(x.ravel()) / 2 + penalty
            assert height == pytest.approx(found["credible_threshold"], rel=1e-3)
    assert np.all(pixels("out.lower5.fits") < pixels("out.upper5.fits"))


@pytest.mark.parametrize(("method", "least_snr"), [("sara", 50), ("sparse", 45), ("mem", 38)])
def test_the_defaults_recover_a_jet(viclean, observed, method, least_snr):
    viclean("image", observed / "jet.ms", JET, f"--deconvolver {method} --weighting briggs")
    header, found = fits.getheader("out.image.fits"), summary("out")
    truth = at_the_beam(pixels(observed / "jet.sky.fits"), header)
    assert snr(at_the_beam(pixels("out.model.fits"), header), truth) > least_snr
    assert found["stop_reason"] == "converged" and 0.9 < found["chi_squared"] < 1.1
    assert header["MAPGAMMA"] == pytest.approx(found["credible_threshold"])


def test_threads_do_not_change_the_result(viclean, observed):
    results = []
    for threads in 1, 5:
        viclean(
            "image",
            observed / "jet.ms",
            JET,
            "--deconvolver sara --niter 40 --intervals 16",
            f"--threads {threads}",
        )
        results.append([pixels(f"out.{name}.fits") for name in ("model", "upper16")])
    assert np.array_equal(*results) and summary("out")["iterations"] == 40


def test_a_bright_point_between_pixels_gets_its_lobes(viclean):
    viclean(
        "simulate in.uvfits --array vla-b --frequency 1.5GHz --duration 4h --integration 20min",
        "--sky points --imsize 48 --cell 1arcsec --flux 1Jy --noise 5uJy",
    )
    image = "image in.uvfits --imagename out --imsize 64 --cell 0.87arcsec --deconvolver sara"
    viclean(image, "--sky positive")
    strict = summary("out")["peak_residual"]
    assert pixels("out.model.fits").min() >= 0
    assert "negative pixels" in viclean(image).stdout
    assert summary("out")["peak_residual"] < strict / 5


def test_a_foreign_residuals_sidelobes_are_not_taken_for_noise(viclean, observed):
    wide = "--imagename wide --imsize 128 --cell 1arcsec --niter 0"
    viclean("image", observed / "jet.ms", wide)
    viclean("image", observed / "jet.ms", JET, "--niter 0")
    viclean("deconvolve out --psf wide.psf.fits --deconvolver sara")
    assert summary("out")["deconvolver_noise"] < 3e-4
    assert pixels("out.model.fits").sum() == pytest.approx(1, abs=0.02)


def test_calibration_errors_become_the_noise(viclean, corpus):
    path = corpus("vla_3c161_aips1989.uvfits")
    viclean("image", path, "--imagename out --deconvolver sara")
    found = summary("out")
    assert 3 < found["deconvolver_noise"] / found["noise"] < 15
    assert 15 < found["flux"] < 19 and found["dynamic_range"] > 1000
    assert pixels("out.model.fits").min() >= 0


@pytest.mark.parametrize(
    ("options", "code", "words"),
    [
        ("sparse --dictionary db9", BAD_PARAMETER, "db9"),
        ("sara --dictionary db2", BAD_PARAMETER, "no effect"),
        ("sparse --constrained --regularisation 2", BAD_PARAMETER, "leave out"),
        ("sara --sky filled", BAD_PARAMETER, "filled"),
        ("mem --sky signed --totalflux 1", BAD_PARAMETER, "positive sky"),
        ("mem --priorimage none.fits", BAD_INPUT, "none.fits"),
    ],
)
def test_contradictions_are_refused(viclean, small, options, code, words):
    assert words in viclean.refuses(SMALL, "--deconvolver", options, code=code)

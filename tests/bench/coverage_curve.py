"""Measures how often vicddpm's intervals hold the true sky, and draws the coverage curve.

docs/error-bars.md defines the intervals. `make coverage-curve` runs this.
"""

import argparse
import subprocess
import sys
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from astropy.io import fits
from matplotlib.figure import Figure
from scipy import ndimage, stats
from workbench import Array, print_table

SIDE = 128
POSITIVE, FILLED = 0, 2  # as in vic_sky_prior
GALAXY10_FIELD = 1.4108078120287498e-09  # radians
LEVELS = np.array([0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.68, 0.8, 0.9, 0.95])
FEWEST_PROBLEMS = 8  # for a figure in the table
CURVES = ["pixel, from .std", "pixel", "patch", "source"]


@dataclass(frozen=True)
class Problem:
    prior: int
    truth: Array
    dirty: Array
    psf: Array


@dataclass(frozen=True)
class Solver:
    program: Path
    seed: int
    samples: int

    def call(self, *words: object, given: bytes = b"") -> Array:
        output = subprocess.check_output([self.program, *map(str, words)], input=given)
        return np.frombuffer(output, np.float32)

    def draw(self, index: int) -> Problem:
        values = self.call("draw", SIDE, self.seed, index)
        images = values[1:].reshape(6, SIDE, SIDE)
        return Problem(int(values[0]), images[0], images[1], images[2:].reshape(2 * SIDE, -1))

    def solve(self, problem: Problem, index: int) -> Array:
        """The mean, its standard deviation and the samples."""
        given = np.append(problem.dirty, problem.psf).astype(np.float32).tobytes()
        images = self.call("solve", SIDE, index, problem.prior, self.samples, given=given)
        return images.reshape(-1, SIDE, SIDE)


def through(image: Array, transfer: Array) -> Array:
    return np.fft.irfft2(np.fft.rfft2(image, (2 * SIDE, 2 * SIDE)) * transfer)[:SIDE, :SIDE]


def transfer_of(psf: Array) -> Array:
    return np.fft.rfft2(np.fft.ifftshift(psf)).real.clip(0)


def observe(sky: Array, psf: Array, prior: int, seed: list[int]) -> Problem:
    """With the dirty image's peak at 30 to 10,000 times its noise."""
    random = np.random.default_rng(seed)
    transfer = transfer_of(psf)
    truth = sky * 30 * (1e4 / 30) ** random.uniform() / through(sky, transfer).max()
    noise = through(random.standard_normal(psf.shape), np.sqrt(transfer))
    return Problem(prior, truth, through(truth, transfer) + noise, psf)


def read_sky(path: Path) -> Array:
    sky = np.nan_to_num(np.squeeze(fits.getdata(path)).astype(float)).clip(0)
    shrink = SIDE / max(sky.shape)
    sky = ndimage.zoom(ndimage.gaussian_filter(sky, (1 / shrink - 1) / 2), shrink, order=1)
    return np.pad(sky, [((SIDE - n) // 2, (SIDE - n + 1) // 2) for n in sky.shape])


def eht_psf(shared: Path) -> Array:
    """The VIC-DDPM paper's coverage, with each sample moved to the nearest cell of the uv grid."""
    u, v = np.loadtxt(shared / "coverage/eht_galaxy10_uv.txt").T * 2 * GALAXY10_FIELD
    weights = np.zeros((2 * SIDE, 2 * SIDE))
    np.add.at(weights, (np.rint(v).astype(int), np.rint(u).astype(int)), 1 / len(u))
    return np.fft.fftshift(np.fft.fft2(weights).real)


def sets_of_problems(solver: Solver, shared: Path) -> dict[str, Callable[[int], Problem]]:
    skies = shared / "skies"

    def radio(name: str, stream: int, index: int) -> Problem:
        psf = solver.draw(stream << 20 | index).psf
        sky = read_sky(skies / f"{name}.fits")
        return observe(sky, psf, POSITIVE, [solver.seed, stream, index])

    def galaxy(with_eht: bool, index: int) -> Problem:
        stream = 3 + with_eht
        sky = fits.getdata(skies / "galaxy10_test.fits.gz")[-1 - index].astype(float)
        psf = eht_psf(shared) if with_eht else solver.draw(stream << 20 | index).psf
        return observe(sky, psf, FILLED, [solver.seed, stream, index])

    return {
        "simulated": solver.draw,
        "M31": partial(radio, "M31", 1),
        "W28": partial(radio, "W28", 2),
        "Galaxy10": partial(galaxy, False),
        "Galaxy10, EHT": partial(galaxy, True),
    }


def beam_sigma(psf: Array) -> float:
    """Of the round Gaussian with the main lobe's area at half power, in pixels."""
    lobes = ndimage.label(psf > 0.5)[0]
    return float(np.sqrt(np.sum(lobes == lobes[SIDE, SIDE]) / (2 * np.pi * np.log(2))))


def quantities(mean: Array, std: Array, psf: Array) -> dict[str, Callable[[Array], Array]]:
    """What gets an interval. Nothing here knows the truth."""
    smooth = np.abs(ndimage.gaussian_filter(mean, 3, mode="nearest"))
    on_source = smooth > 0.05 * smooth.max()
    islands = ndimage.label(on_source)[0].ravel()
    detected = on_source & (np.abs(mean) > std)
    beam = beam_sigma(psf)
    return {
        "pixel": lambda image: image[detected],
        "patch": lambda image: ndimage.gaussian_filter(image, beam, mode="constant")[on_source],
        "source": lambda image: np.bincount(islands, image.ravel())[1:],
        "whole image": lambda image: image.sum().reshape(1),
        "other pixels": lambda image: image[~detected],
    }


def held(error: Array, half_widths: Array) -> Array:
    return np.mean(np.abs(error) <= half_widths, axis=1)


def coverages(problem: Problem, images: Array) -> Iterator[tuple[str, Array]]:
    """Each kind of interval, and the share of them that hold the truth at each of LEVELS."""
    mean, std, *samples = images.astype(float)
    upper = (1 + LEVELS[:, None]) / 2
    for name, of in quantities(mean, std, problem.psf).items():
        error = of(problem.truth - mean)
        if not error.size:
            continue
        if "pixel" in name:
            yield f"{name}, from .std", held(error, stats.norm.ppf(upper) * of(std))
        spread = np.sqrt(np.mean([of(sample - mean) ** 2 for sample in samples], axis=0))
        yield name, held(error, stats.t.ppf(upper, len(samples)) * spread)


def checks(problem: Problem, images: Array) -> Iterator[tuple[str, float]]:
    mean, std, *samples = images.astype(float)
    kinds = quantities(mean, std, problem.psf)
    for name in CURVES[1:]:
        values, truth = np.array([kinds[name](s) for s in samples]), kinds[name](problem.truth)
        if truth.size:
            inside = (values.min(0) < truth) & (truth < values.max(0))
            yield f"{name} within the samples' range", inside.mean()
    ratio = kinds["pixel"](np.sqrt(np.mean((samples - mean) ** 2, axis=0)) / std)
    if ratio.size:
        yield "samples' spread over .std", float(np.median(ratio))
    transfer = transfer_of(problem.psf)
    of_mean, of_sample = (
        np.sqrt(np.mean((problem.dirty - through(x, transfer)) ** 2)) for x in (mean, samples[0])
    )
    yield "a sample's residual over the noise, or the mean's", of_sample / max(1, of_mean)


def measure(
    solver: Solver, problems: Callable[[int], Problem], count: int, cache: Path
) -> dict[str, Array]:
    """A row for each problem, under each kind of interval and each check."""
    rows: dict[str, list[Array | float]] = {}
    cache.mkdir(parents=True, exist_ok=True)
    for index in range(count):
        problem, path = problems(index), cache / f"{index}.npy"
        if not path.exists():
            np.save(path, solver.solve(problem, index))
        images = np.load(path)
        for name, shares in coverages(problem, images):
            rows.setdefault(name, []).append(shares)
        for name, value in checks(problem, images):
            rows.setdefault(name, []).append(value)
        print(f"{cache.name}: {index + 1} of {count}", end="\r", file=sys.stderr)
    return {name: np.array(values) for name, values in rows.items()}


def cell(rows: Array | None) -> str:
    """Problems count equally, and the standard error comes from their scatter."""
    if rows is None or len(rows) < FEWEST_PROBLEMS:
        return ""
    if rows.ndim == 1:
        return f"{rows.mean():.2f} ± {stats.sem(rows):.2f}"
    percent = 100 * rows[:, np.isin(LEVELS, [0.68, 0.9])]
    return ", ".join(f"{p.mean():.0f} ± {stats.sem(p):.0f}" for p in percent.T)


def draw_curves(results: dict[str, dict[str, Array]], path: Path) -> None:
    figure = Figure(figsize=(11.5, 2.9), layout="constrained")
    for axes, kind in zip(figure.subplots(1, len(CURVES), sharey=True), CURVES, strict=True):
        axes.fill_between([0, 100], [-5, 95], [5, 105], color="0.88", linewidth=0)
        axes.plot([0, 100], [0, 100], color="0.5", linewidth=0.7)
        for (name, result), marker in zip(results.items(), "os^vD", strict=False):
            axes.plot(100 * LEVELS, 100 * result[kind].mean(0), marker=marker, ms=3, label=name)
        title = kind if ".std" in kind else f"{kind}, from samples"
        axes.set(title=title, xlabel="nominal, %", xlim=(0, 100), ylim=(0, 100))
        axes.set_xticks([0, 25, 50, 68, 90])
    figure.axes[0].set_ylabel("hold the truth, %")
    figure.legend(
        *figure.axes[0].get_legend_handles_labels(), loc="outside right center", frameon=False
    )
    figure.savefig(path, dpi=90)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--build", type=Path, required=True)
    parser.add_argument("--shared", type=Path, required=True, help="holds skies/ and coverage/")
    parser.add_argument("--simulated", type=int, default=160, help="how many problems")
    parser.add_argument("--real", type=int, default=32, help="how many of each real set")
    parser.add_argument("--only", nargs="+", metavar="SET", help="such as simulated or M31")
    parser.add_argument("--samples", type=int, default=9)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--plot", type=Path, default="error-bars.png")
    parser.add_argument("--cache", type=Path, help="keeps the solutions, to resume a run")
    options = parser.parse_args()
    program = options.build.resolve() / "tests/bench/coverage_solver"
    solver = Solver(program, options.seed, options.samples)

    results = {}
    with TemporaryDirectory() as temporary:
        cache = Path(options.cache or temporary) / f"seed{solver.seed}-samples{solver.samples}"
        for name, problems in sets_of_problems(solver, options.shared).items():
            count = options.simulated if name == "simulated" else options.real
            if not options.only or name in options.only:
                results[name] = measure(solver, problems, count, cache / name)
    kinds = next(iter(results.values()))
    in_range = (solver.samples - 1) / (solver.samples + 1)
    print_table(
        f"Coverage of 68% and 90% intervals; the samples' range should hold {in_range:.2f}",
        ["", *results],
        [[kind, *(cell(result.get(kind)) for result in results.values())] for kind in kinds],
    )
    draw_curves(results, options.plot)


if __name__ == "__main__":
    main()

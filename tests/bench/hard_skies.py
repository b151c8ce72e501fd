"""The default deconvolver beside multi-scale CLEAN, on skies and data unlike its training."""

import contextlib
import importlib
import io
import shutil
import sys
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from astropy.io import fits
from workbench import Array, Workbench, pixels, print_table

ARCSEC, LIGHT_SPEED, NOISE = np.radians(1 / 3600), 299792458.0, 1e-5
FREQUENCY = 1.436e9 + 32e6 * (np.arange(4) + 0.5)
WIDTH_PER_SIGMA = np.sqrt(8 * np.log(2))
Spoil = Callable[[Array, Array, np.random.Generator], None]


def station_factors(rng: np.random.Generator, rows: int, stretches: int, spread: float) -> Array:
    """For each row, the logarithms of its two stations' factors; they hold for a stretch."""
    first, second = np.triu_indices(27, 1)
    values = (
        spread * rng.normal(size=(stretches, 27))[np.arange(rows // 351) * stretches * 351 // rows]
    )
    return np.stack([values[:, first].ravel(), values[:, second].ravel()])


def wrong_weights(_: Array, weight: Array, rng: np.random.Generator) -> None:
    weight *= 1e-3 * np.exp(station_factors(rng, len(weight), 1, 1.0).sum(0))[:, None]


def gain_errors(value: Array, _: Array, rng: np.random.Generator) -> None:
    a, b = (station_factors(rng, len(value), 6, 0.03) for _ in range(2))
    value *= np.exp(a.sum(0) + 1j * (b[0] - b[1]))[:, None, None]


def interference(value: Array, _: Array, rng: np.random.Generator) -> None:
    rows, channels = rng.integers(len(value), size=20), rng.integers(len(FREQUENCY), size=20)
    value[rows, channels] += 5 * np.exp(2j * np.pi * rng.random((20, 1)))


def one_baseline(_: Array, weight: Array, __: np.random.Generator) -> None:
    weight[np.arange(len(weight)) % 351 != 7] = 0


@dataclass(frozen=True)
class Case:
    """40 points from 0.1 to 30 mJy, anywhere between the pixels, and whatever is added here."""

    extra: tuple[tuple[float, float, float, float], ...] = ()  # west, north, Jy, sigma; arcsec
    points: int = 40
    size: int = 256
    cell: float = 1
    hours: float = 6
    times: int = 40
    spoil: Spoil | None = None


HARD = {
    "plain": Case(),
    "dynamic range 1e6": Case(extra=((20.3, -11.6, 10, 0),)),
    "2,000 points": Case(points=2000, size=512),
    "0.3 Jy outside the field": Case(extra=((171.2, 60.5, 0.3, 0),)),
    "larger than any baseline sees": Case(extra=((5, 0, 20, 110),)),
    "absorption": Case(extra=((-30.2, 40.4, -0.02, 0), (50, -50, -0.1, 8))),
    "cells 6 times too fine": Case(cell=1 / 6, points=6),
    "cells 4 times too coarse": Case(cell=4),
    "snapshot": Case(hours=0.05, times=2),
    "one baseline": Case(points=1, spoil=one_baseline),
    "wrong weights": Case(spoil=wrong_weights),
    "gain errors of 3%": Case(spoil=gain_errors),
    "interference": Case(spoil=interference),
    "faint halo, 1e6 core": Case(
        extra=((20.3, -11.6, 10, 0), (-20, 10, 0.02, 14), (50, -30, 0.005, 6))
    ),
}


def sources_of(case: Case) -> Array:
    rng = np.random.default_rng(case.points)
    places = rng.uniform(-0.45, 0.45, (case.points, 2)) * case.size * case.cell
    flux = 0.03 * (1 / 300) ** (np.linspace(0, 1, case.points) ** (0.3 if case.points > 99 else 1))
    return np.vstack([np.c_[places, flux, 0 * flux], *case.extra])


def observe(bench: Workbench, name: str) -> Path:
    case, ms = HARD[name], bench.folder / f"hard{list(HARD).index(name)}.ms"
    if (ms / "whole").exists():
        return ms
    shutil.rmtree(ms, ignore_errors=True)
    sys.path.append(str(bench.shared / "tools"))
    vla, tables = importlib.import_module("vla"), importlib.import_module("casacore.tables")
    first, second = np.triu_indices(27, 1)
    x, y, z = (vla.antennas()[second] - vla.antennas()[first]).T
    hour = np.radians(15 * case.hours * np.linspace(-0.5, 0.5, case.times))[:, None]
    along, sine, cosine = np.cos(hour) * x - np.sin(hour) * y, np.sin(vla.DEC), np.cos(vla.DEC)
    parts = (
        np.sin(hour) * x + np.cos(hour) * y,
        cosine * z - sine * along,
        sine * z + cosine * along,
    )
    uvw = np.stack(parts, -1).reshape(-1, 3)
    waves = uvw[:, None] * FREQUENCY[:, None] / LIGHT_SPEED
    sky = np.zeros(waves.shape[:2], complex)
    for west, north, flux, width in sources_of(case):
        place = np.array([-west, north]) * ARCSEC
        fringe = np.exp(2j * np.pi * (waves @ [*place, np.sqrt(1 - place @ place) - 1]))
        lost = (waves[..., :2] ** 2).sum(-1) * 2 * (np.pi * width * ARCSEC) ** 2 if width else 0
        sky += flux * fringe * np.exp(-lost)
    rng, sigma = np.random.default_rng(1), NOISE * np.sqrt(2 * sky.size)
    value = sky[..., None] + sigma * rng.normal(size=(*sky.shape, 2, 2)) @ [1, 1j]
    weight = np.full((len(uvw), 2), sigma**-2)
    if case.spoil:
        case.spoil(value, weight, rng)
    vla.write_ms(str(ms), uvw, FREQUENCY, value.astype("c8"), sigma, case.times)
    with tables.table(str(ms), readonly=False, ack=False) as table:
        table.putcol("WEIGHT", weight)
    (ms / "whole").touch()
    return ms


def points_in(case: Case) -> Array:
    """Column, row and flux."""
    sources = sources_of(case)
    sources[:, :2] = sources[:, :2] / case.cell + case.size // 2
    inside = np.all((sources[:, :2] > 0) & (sources[:, :2] < case.size), 1)
    return np.asarray(sources[inside & (sources[:, 2] > 0) & (sources[:, 3] == 0), :3])


def beam_about(case: Case, header: Any, column: float, row: float, width: float = 0) -> Array:
    """A source of 1 Jy under the beam."""
    axis = np.arange(case.size)
    east, north = (column - axis) * case.cell, (axis[:, None] - row) * case.cell
    angle = np.radians(header["BPA"])
    beam = np.array([header["BMAJ"], header["BMIN"]]) * 3600 / WIDTH_PER_SIGMA
    major, minor = np.hypot(beam, width)
    along = (north * np.cos(angle) + east * np.sin(angle)) / major
    across = (east * np.cos(angle) - north * np.sin(angle)) / minor
    return np.asarray(np.exp(-(along**2 + across**2) / 2) * beam.prod() / (major * minor))


def image_error(case: Case, path: Path) -> float:
    """The rms of the restored image less the true sky under its beam, in units of the noise."""
    error, header, middle = pixels(path), fits.getheader(path), case.size // 2
    for west, north, flux, width in sources_of(case):
        error -= flux * beam_about(
            case, header, west / case.cell + middle, north / case.cell + middle, width
        )
    return float(np.sqrt(np.mean(error**2)) / NOISE)


def catalogue_errors(case: Case, path: Path) -> str:
    """False and missed sources, and the median error of the others' peak brightness."""
    with contextlib.redirect_stdout(io.StringIO()):
        found = importlib.import_module("bdsf").process_image(
            str(path), quiet=True, ncores=1, thresh="hard", group_tol=10
        )
    places = np.array([found.sky2pix(source.posn_sky_max) for source in found.sources]).reshape(
        -1, 2
    )
    peaks = np.array([source.peak_flux_max for source in found.sources])
    truth, reach = points_in(case), max(fits.getheader(path)["BMAJ"] * 3600 / case.cell, 1)
    near = np.linalg.norm(places[:, None] - truth[:, :2], axis=-1) < reach
    single = (near.sum(1, keepdims=True) == 1) & near
    rows, columns = np.nonzero(single)
    error = np.median(np.abs(peaks[rows] / truth[columns, 2] - 1)) if len(rows) else np.nan
    return f"{np.sum(~near.any(1))}, {np.sum(~near.any(0))}, {100 * error:.1f}%"


def honesty(case: Case, folder: Path) -> str:
    """The share of the points whose brightness at the beam lies within 2 sigma of the samples'."""
    samples, header = (
        pixels(folder / "ours.samples.fits"),
        fits.getheader(folder / "ours.image.fits"),
    )
    model, truth, held = pixels(folder / "ours.model.fits"), points_in(case), []
    for column, row, _ in truth[:: max(len(truth) // 40, 1)]:
        true = sum(
            flux
            * beam_about(
                case,
                header,
                west / case.cell + case.size // 2,
                north / case.cell + case.size // 2,
                width,
            )[round(row), round(column)]
            for west, north, flux, width in sources_of(case)
            if width
            or np.hypot(
                west / case.cell + case.size // 2 - column, north / case.cell + case.size // 2 - row
            )
            * case.cell
            < 3 * 3600 * header["BMAJ"]
        )
        beam = beam_about(case, header, round(column), round(row))
        held.append(
            abs(np.sum(model * beam) - true) < 2 * np.std(np.sum(samples * beam, (1, 2)), ddof=1)
        )
    return f"{100 * np.mean(held):.0f}%"


def image(bench: Workbench, name: str, options: str) -> Path:
    grid = "--imsize", HARD[name].size, "--cell", HARD[name].cell
    bench.viclean("image", observe(bench, name), "--imagename", "ours", *grid, *options.split())
    return bench.folder / "ours.image.fits"


def report(bench: Workbench) -> None:
    rows = []
    for name, case in HARD.items():
        row = [name]
        for options in "--deconvolver multiscale", "--nsamples 8":
            path = image(bench, name, options)
            row += [f"{image_error(case, path):.1f}", catalogue_errors(case, path)]
        rows.append([*row, honesty(case, bench.folder)])
    scores = [
        f"{method}: {what}"
        for method in ("multiscale", "vicddpm")
        for what in ("error", "false, missed, flux")
    ]
    print_table("Hard skies", ["case", *scores, "within 2 sigma"], rows)

"""Times viclean's gridder and ducc0's on the same work, and checks both against direct sums.

python3 tests/bench/gridder_peer.py build/tests/bench/gridder X.ms 512 1 [--flat]
"""

import argparse
import json
import os
import subprocess
import tempfile
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import ducc0
import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]

ACCURACY = 1e-4
LIGHT_SPEED = 299792458.0
PROBES = 16  # pixels, and samples, at which sums are taken directly
REPEATS = 3


@dataclass(frozen=True)
class Timing:
    """One direction. Seconds include planning; errors are rms, relative to the exact result."""

    seconds: float
    peer_seconds: float
    error: float
    peer_error: float


@dataclass(frozen=True)
class Comparison:
    """`plan_seconds` is the part of viclean's times that a second call does not spend again."""

    grid: Timing
    degrid: Timing
    plan_seconds: float
    w_planes: int


@dataclass(frozen=True)
class Work:
    """What the C program read and made. Sample arrays are rows by channels."""

    uvw: Array
    per_metre: Array
    weight: Array
    value: Array
    dirty: Array
    predicted: Array
    cell: float
    with_w: bool

    def directions(self, pixels: Array) -> Array:
        """l, m and n - 1 of flat pixel indices, as three rows."""
        size = len(self.dirty)
        y, x = np.divmod(pixels, size)
        east, north = (size // 2 - x) * self.cell, (y - size // 2) * self.cell
        square = (east**2 + north**2) * self.with_w
        return np.stack([east, north, -square / (1 + np.sqrt(1 - square))])


def read_work(folder: Path, size: int, cell: float, with_w: bool) -> Work:
    def read(name: str, dtype: str, columns: int) -> Array:
        return np.fromfile(folder / name, dtype).reshape(-1, columns)

    per_metre = np.fromfile(folder / "per_metre")
    return Work(
        uvw=read("uvw", "f8", 3),
        per_metre=per_metre,
        weight=read("weight", "f4", len(per_metre)),
        value=read("value", "c8", len(per_metre)),
        dirty=read("dirty", "f4", size),
        predicted=read("predicted", "c8", len(per_metre)),
        cell=cell,
        with_w=with_w,
    )


def fringe_sum(turns: Array, amplitude: Array) -> complex:
    """sum amplitude exp(2 pi i turns), good to about 1e-7."""
    angle = (2 * np.pi * (turns - np.rint(turns))).astype("f4")
    return complex(np.sum(amplitude * (np.cos(angle) + 1j * np.sin(angle)), dtype="c16"))


def exact_pixels(work: Work, pixels: Array) -> Array:
    weighted = work.weight * work.value
    paths = (work.uvw @ direction for direction in work.directions(pixels).T)
    return np.array([fringe_sum(-np.outer(path, work.per_metre), weighted).real for path in paths])


def exact_samples(work: Work, samples: Array) -> Array:
    rows, channels = np.divmod(samples, len(work.per_metre))
    directions = work.directions(np.arange(work.dirty.size))
    baselines = work.uvw[rows] * work.per_metre[channels, None]
    return np.array([fringe_sum(uvw @ directions, work.dirty.ravel()) for uvw in baselines])


def best_time(call: Callable[[], Array]) -> tuple[float, Array]:
    times = []
    for _ in range(REPEATS):
        start = time.perf_counter()
        result = call()
        times.append(time.perf_counter() - start)
    return min(times), result


def run_peer(work: Work, threads: int) -> tuple[tuple[float, Array], tuple[float, Array]]:
    """ducc0's time and result for each direction. Its images have x first, and v the other way."""
    size, model = len(work.dirty), np.ascontiguousarray(work.dirty.T)
    common = {
        "uvw": work.uvw * [1, -1, 1],
        "freq": work.per_metre * LIGHT_SPEED,
        "pixsize_x": work.cell,
        "pixsize_y": work.cell,
        "epsilon": ACCURACY,
        "do_wgridding": work.with_w,
        "divide_by_n": False,
        "nthreads": threads,
    }
    data = {"vis": work.value, "wgt": work.weight, "npix_x": size, "npix_y": size}
    predicted = np.empty_like(work.value)
    return (
        best_time(lambda: ducc0.wgridder.vis2dirty(**data, **common).T),
        best_time(lambda: ducc0.wgridder.dirty2vis(dirty=model, vis=predicted, **common)),
    )


def relative_error(result: Array, probes: Array, exact: Array) -> float:
    return float(np.linalg.norm(result.flat[probes] - exact) / np.linalg.norm(exact))


def compare(
    program: str | Path,
    ms: str | Path,
    size: int,
    cell_arcsec: float,
    threads: int,
    with_w: bool = True,
) -> Comparison:
    """Grids `ms`, and degrids its dirty image. `program` is built from gridder.c."""
    with tempfile.TemporaryDirectory() as folder:
        arguments = [program, ms, size, cell_arcsec, "w" if with_w else "flat", folder]
        environment = {**os.environ, "OMP_NUM_THREADS": str(threads)}
        ours = json.loads(subprocess.check_output(list(map(str, arguments)), env=environment))
        work = read_work(Path(folder), size, float(np.radians(cell_arcsec / 3600)), with_w)
    peer_grid, peer_degrid = run_peer(work, threads)

    def timing(
        name: str, mine: Array, peer: tuple[float, Array], at: Array, exact: Array
    ) -> Timing:
        errors = (relative_error(result, at, exact) for result in (mine, peer[1]))
        return Timing(ours["plan"] + ours[name], peer[0], *errors)

    random = np.random.default_rng(0)
    pixels = random.choice(size * size, PROBES)
    samples = random.choice(np.flatnonzero(work.weight), PROBES)
    return Comparison(
        grid=timing("grid", work.dirty, peer_grid, pixels, exact_pixels(work, pixels)),
        degrid=timing("degrid", work.predicted, peer_degrid, samples, exact_samples(work, samples)),
        plan_seconds=ours["plan"],
        w_planes=ours["w_planes"],
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("program")
    parser.add_argument("ms")
    parser.add_argument("size", type=int)
    parser.add_argument("cell_arcsec", type=float)
    parser.add_argument("--threads", type=int, default=2)
    parser.add_argument("--flat", dest="with_w", action="store_false", help="leave the w-term out")
    result = compare(**vars(parser.parse_args()))
    print(f"{result.w_planes} w-planes, planned in {result.plan_seconds:.4f} s")
    for name, timing in ("grid", result.grid), ("degrid", result.degrid):
        print(
            f"{name:6}  {timing.seconds:.4f} s (error {timing.error:.1e})"
            f"  ducc0 {timing.peer_seconds:.4f} s (error {timing.peer_error:.1e})"
            f"  {timing.peer_seconds / timing.seconds:.1f}x"
        )


if __name__ == "__main__":
    main()

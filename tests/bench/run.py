"""Runs viclean beside its peers, and prints the tables of docs/benchmarks.md."""

import argparse
import os
import sys
from collections.abc import Callable
from pathlib import Path

import against_pytorch
import against_tclean
import against_wsclean
import cubes
import gridder_peer
import hard_skies
import map_solvers
import mcmc
import minor_cycles
import paper
import scale
import selfcal
import streaming
from workbench import CASES, Workbench, print_table


def report_gridder(bench: Workbench, cases: list[str]) -> None:
    program, rows = bench.build / "tests/bench/gridder", []
    for case in (case for case in cases if case in ("1M", "10M")):
        for with_w in True, False:
            ms, size = bench.observation(case), CASES[case][0]
            result = gridder_peer.compare(program, ms, size, 1, bench.threads, with_w)
            for name, t in ("grid", result.grid), ("degrid", result.degrid):
                work = [case, f"{name}, {'with' if with_w else 'without'} w"]
                times = [f"{t.seconds:.3f}", f"{t.peer_seconds:.3f}"]
                errors = f"{t.error:.0e}, {t.peer_error:.0e}"
                rows.append([*work, *times, f"{t.peer_seconds / t.seconds:.1f}x", errors])
    print_table("Gridding", ["case", "work", "viclean, s", "ducc0, s", "speed-up", "errors"], rows)


PARTS: dict[str, Callable[[Workbench, list[str]], None]] = {
    "wsclean": against_wsclean.report,
    "scale": lambda bench, _: scale.report(bench),
    "largest": lambda bench, _: scale.report_largest(bench),
    "step": lambda bench, _: against_pytorch.report_steps(bench),
    "quality": lambda bench, _: against_pytorch.report_quality(bench),
    "gridder": report_gridder,
    "tclean": lambda bench, _: against_tclean.report(bench),
    "minor": lambda bench, _: minor_cycles.report(bench),
    "ranks": lambda bench, _: cubes.report(bench),
    "streaming": lambda bench, _: streaming.report(bench),
    "mcmc": lambda bench, _: mcmc.report(bench),
    "map": map_solvers.report,
    "selfcal": lambda bench, _: selfcal.report(bench),
    "paper": lambda bench, _: paper.report(bench),
    "hard": lambda bench, _: hard_skies.report(bench),
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--build", type=Path, default=Path("build"))
    parser.add_argument("--folder", type=Path, help="for data and products; BUILD/bench by default")
    parser.add_argument(
        "--shared", type=Path, default=os.environ.get("VICLEAN_SHARED", "../shared")
    )
    parser.add_argument("--torch-python", default=sys.executable, help="a Python that has PyTorch")
    parser.add_argument("--threads", type=int, default=2)
    parser.add_argument("--parts", nargs="+", choices=list(PARTS), default=list(PARTS))
    parser.add_argument("--cases", nargs="+", choices=list(CASES), default=list(CASES))
    a = parser.parse_args()
    if not (a.shared / "tools/vla.py").exists():
        parser.error(f"the benchmark data are not in {a.shared}")
    folder = (a.folder or a.build / "bench").resolve()
    folder.mkdir(parents=True, exist_ok=True)
    bench = Workbench(a.build.resolve(), a.shared.resolve(), folder, a.torch_python, a.threads)
    for part in a.parts:
        PARTS[part](bench, a.cases)


if __name__ == "__main__":
    main()

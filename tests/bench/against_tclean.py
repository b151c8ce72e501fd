"""The same call to CASA's tclean and to viclean.casa's: time, memory and agreement.

CASA_PYTHON names a Python that has .ci/casa-requirements.txt.
"""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path
from typing import Any

from workbench import Workbench, print_table

HERE = Path(__file__).resolve().parent

# Each case's simulation in tests/casa/observations.py, with its times and channels, and its call.
DEEP = {"weighting": "briggs", "robust": 0.5, "niter": 100000}
WIDE = DEEP | {"cell": "4arcsec", "scales": [0, 4, 12], "threshold": "0.5mJy"}
LINE = DEEP | {"cell": "0.1arcsec", "specmode": "cube", "start": 1, "nchan": 64}
CASES: dict[str, tuple[tuple[str, int, int], dict[str, Any]]] = {
    "mfs": (
        ("wideband", 240, 32),
        WIDE | {"imsize": 1024, "deconvolver": "multiscale", "threshold": "3mJy"},
    ),
    "mtmfs": (("wideband", 240, 32), WIDE | {"imsize": 1024, "deconvolver": "mtmfs"}),
    "cube": (("disc", 200, 66), LINE | {"imsize": 256, "threshold": "10mJy"}),
    "mosaic": (
        ("mosaic", 60, 16),
        DEEP | {"imsize": 512, "cell": "0.4arcsec", "gridder": "mosaic", "threshold": "1mJy"},
    ),
}


def peer(bench: Workbench, *arguments: object) -> Any:
    paths = f"PYTHONPATH={bench.build.resolve() / 'python'}:{HERE.parent / 'casa'}"
    python = os.environ.get("CASA_PYTHON", sys.executable)
    run = bench.run("env", paths, python, "-Wignore", HERE / "tclean_peer.py", *arguments)
    return json.loads(run.output.splitlines()[-1])


def compare(bench: Workbench, case: str) -> list[str]:
    (function, times, channels), call = CASES[case]
    vis = bench.folder / f"{function}_{times}_{channels}.ms"
    if not vis.exists():
        peer(bench, "observe", function, vis, times, channels)
    folder = bench.folder / "tclean"
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir()
    theirs, ours = (
        peer(
            bench,
            "image",
            module,
            json.dumps(call | {"vis": str(vis), "imagename": str(folder / module)}),
        )
        for module in ("casatasks", "viclean.casa")
    )
    first = ".tt0" * (call.get("deconvolver") == "mtmfs")
    apart = peer(bench, "compare", folder / "viclean.casa", folder / "casatasks", first)
    return [
        case,
        *(f"{run['seconds']:.2f}" for run in (theirs, ours)),
        f"{theirs['seconds'] / ours['seconds']:.1f}x",
        *(f"{run['megabytes']:.0f}" for run in (theirs, ours)),
        f"{apart['psf']:.0e}",
        f"{apart['beam']:.1%}",
        f"{apart['flux']:+.2%}",
    ]


def report(bench: Workbench, cases: list[str] | None = None) -> None:
    subprocess.run(["make", "-s", "-C", bench.build, "python-package"], check=True)
    header = ["case", "tclean, s", "viclean, s", "speed-up", "tclean, MB", "viclean, MB"]
    rows = [compare(bench, case) for case in cases or CASES]
    print_table("Beside tclean", [*header, "PSF", "beam", "flux"], rows)

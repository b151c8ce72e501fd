"""The part of against_tclean.py that runs in CASA's Python, with tests/casa on its path.

    tclean_peer.py observe FUNCTION PATH TIMES CHANNELS
    tclean_peer.py image MODULE CALL_AS_JSON
    tclean_peer.py compare OURS THEIRS FIRST_TERM

Each prints JSON on its last line.
"""

import importlib
import json
import resource
import sys
import time
from pathlib import Path
from typing import Any

import offline  # noqa: F401


def observe(function: str, path: str, times: str, channels: str) -> None:
    getattr(importlib.import_module("observations"), function)(
        Path(path), int(times), int(channels)
    )


def image(module: str, call: str) -> dict[str, float]:
    """The time is without the import. The memory is that of Python and its child together."""
    tclean = importlib.import_module(module).tclean
    began = time.perf_counter()
    tclean(**json.loads(call))
    seconds = time.perf_counter() - began
    processes = [resource.RUSAGE_SELF] + [resource.RUSAGE_CHILDREN] * (module != "casatasks")
    kilobytes = sum(resource.getrusage(who).ru_maxrss for who in processes)
    return {"seconds": seconds, "megabytes": kilobytes / 1024}


def compare(ours: str, theirs: str, first: str) -> dict[str, float]:
    products = importlib.import_module("products")
    images = f"{ours}.image{first}", f"{theirs}.image{first}"
    return {
        "psf": products.difference(f"{ours}.psf{first}", f"{theirs}.psf{first}"),
        "beam": products.beam_difference(*images),
        "flux": products.flux(images[0]) / products.flux(images[1]) - 1,
    }


if __name__ == "__main__":
    actions: dict[str, Any] = {"observe": observe, "image": image, "compare": compare}
    print(json.dumps(actions[sys.argv[1]](*sys.argv[2:])))

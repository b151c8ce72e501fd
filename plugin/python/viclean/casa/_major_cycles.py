"""CASA's major cycles around our minor cycle, for what only CASA can grid."""

import glob
import os
from collections.abc import Mapping
from typing import Any

from .._table import TABLE
from ..errors import ParameterError
from ._engine import read_summary, run_engine
from ._log import post
from ._returns import MAJOR_CYCLE_LIMIT, return_dictionary
from ._translate import CLEAN, Call, Translation

# A method that is not CLEAN solves the whole problem in each cycle. The second cycle takes out
# what the PSF, unlike CASA's gridder, got wrong.
_SOLVER_CYCLES = 2
_ITERATION_LIMIT = 1
_CASAS_ALONE = ("imagename", "startmodel", "restoration", "restoringbeam", "niter", "nmajor")
_PRODUCTS = ("image", "model", "residual", "psf", "pb", "sumwt", "weight", "mask", "alpha")


def _import_casa(call: Call, lacking: list[str]) -> Any:
    needs = ", ".join(f"{name}={call[name]!r}" for name in lacking)
    try:
        import casatasks
    except ImportError:
        raise ParameterError(f"{needs} is left to CASA, and casatasks is not installed") from None
    post(f"CASA runs the major cycles, for {needs}")
    return casatasks


def _minor_cycle_options(translation: Translation, defaults: Call) -> dict[str, Any]:
    options = {}
    for name, value in translation.options.items():
        if name in TABLE["deconvolve"] and name not in _CASAS_ALONE:
            options[name] = value
        elif name not in defaults:
            raise ParameterError(f"{name} cannot be used where CASA runs the major cycles")
    return options


def _export(casa: Any, name: str) -> None:
    for product in _PRODUCTS:
        for path in glob.glob(f"{glob.escape(name)}.{product}*"):
            if os.path.isdir(os.path.join(path, "logtable")):
                casa.exportfits(path, f"{path}.fits", overwrite=True)


def alternate(call: Call, defaults: Call, translation: Translation) -> dict[str, Any]:
    options = _minor_cycle_options(translation, defaults)
    casa = _import_casa(call, translation.lacking)
    is_clean = options.get("deconvolver") in CLEAN
    gridding = {name: call[name] for name in defaults} | {
        "deconvolver": "mtmfs" if options.get("deconvolver") == "mtmfs" else "hogbom",
        "usemask": "user",
        "mask": "",
        "niter": 0,
        "nsigma": 0.0,
    }
    passing = gridding | {"restoration": False, "pbcor": False, "savemodel": "none"}
    again = {"startmodel": "", "calcpsf": False}

    summaries: list[Mapping[str, Any]] = []
    cycles = call["nmajor"] if call["nmajor"] >= 0 else None if is_clean else _SOLVER_CYCLES
    left, stopcode = call["niter"], MAJOR_CYCLE_LIMIT
    if left and cycles != 0:
        casa.tclean(**passing)
    while left > 0 and len(summaries) != cycles:
        limits = {"niter": left, "nmajor": 1} if is_clean else {}
        files = {"imagename": call["imagename"], "restoration": False}
        run_engine("deconvolve", options | limits | files)
        summaries.append(summary := read_summary(call["imagename"]))
        options.pop("mask", None)  # it is now NAME.mask
        stopcode, done = summary["stopcode"], sum(p["iterations"] for p in summary["planes"])
        if not done:
            break
        casa.tclean(**passing | again | {"calcres": True})
        left -= done if is_clean else 0
        if is_clean and left <= 0:
            stopcode = _ITERATION_LIMIT

    last = gridding | again | {"calcres": False} if summaries else gridding
    returned: dict[str, Any] = casa.tclean(**last)
    _export(casa, call["imagename"])
    return return_dictionary(call, summaries, stopcode) if summaries else returned

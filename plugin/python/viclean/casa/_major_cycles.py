"""CASA's major cycles around our minor cycle, for what only CASA can grid."""

import glob
import os
import re
import shutil
import tempfile
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from typing import Any

from .._table import TABLE
from ..errors import ParameterError
from ._engine import read_summary, run_engine
from ._log import post
from ._returns import MAJOR_CYCLE_LIMIT, return_dictionary
from ._translate import CLEAN, Call, Translation

# A method that is not CLEAN solves the whole problem in each cycle. The later ones take out
# what the PSF, unlike CASA's gridder, got wrong.
_SOLVER_CYCLES = 3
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


def _casa_images(name: str, products: Iterable[str] = _PRODUCTS) -> list[str]:
    paths = (p for product in products for p in glob.glob(f"{glob.escape(name)}.{product}*"))
    pattern = re.compile(r"\.[a-z]+(\.tt\d)?(\.pbcor|\.error)?")
    return sorted(p for p in paths if pattern.fullmatch(p, len(name)) and os.path.isdir(p))


@contextmanager
def _restart_from_ours(name: str) -> Iterator[tuple[list[str], list[str]]]:
    """CASA restarts only from images whose frequencies are its own to the last digits. So those
    of our gridder, which alone writes a dirty image, are set aside, and come back on a failure.
    Gives their models and mask."""
    dirty = glob.glob(f"{glob.escape(name)}.dirty*.fits")
    if not dirty:
        yield [], []
        return
    aside = os.path.join(tempfile.mkdtemp(dir=os.path.dirname(name) or "."), "earlier")
    moves = [(path, aside + path.removeprefix(name)) for path in _casa_images(name) + dirty]
    for path, moved in moves:
        os.rename(path, moved)
    try:
        yield _casa_images(aside, ["model"]), _casa_images(aside, ["mask"])
    except BaseException:
        for path, moved in moves:
            shutil.rmtree(path, ignore_errors=True)
            os.rename(moved, path)
        os.rmdir(os.path.dirname(aside))
        raise
    shutil.rmtree(os.path.dirname(aside))


def alternate(call: Call, defaults: Call, translation: Translation) -> dict[str, Any]:
    options = _minor_cycle_options(translation, defaults)
    casa = _import_casa(call, translation.lacking)
    with _restart_from_ours(call["imagename"]) as (models, masks):
        if models:
            call = {**call, "startmodel": call["startmodel"] or models}
            call |= {"calcpsf": True, "calcres": True}
        if masks and "usemask" not in options:
            options.setdefault("mask", masks)
        returned = _run_cycles(casa, call, defaults, options)
    for path in _casa_images(call["imagename"]):
        casa.exportfits(path, f"{path}.fits", overwrite=True)
    return returned


def _run_cycles(casa: Any, call: Call, defaults: Call, options: dict[str, Any]) -> dict[str, Any]:
    is_clean = options.get("deconvolver") in CLEAN
    gridding = {name: call[name] for name in defaults} | {
        "deconvolver": "mtmfs" if options.get("deconvolver") == "mtmfs" else "hogbom",
        "usemask": "user",
        "mask": "",
        "niter": 0,
        "nsigma": 0.0,
        "threshold": 0.0,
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
    return return_dictionary(call, summaries, stopcode) if summaries else returned

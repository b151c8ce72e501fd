"""From the parameters of a CASA task to the program's options.

Most have the same name and meaning, and the table of parameters says which and when they apply.
Only the differences are spelt out here.
"""

import logging
import os
import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from numbers import Real
from typing import Any

from .._table import TABLE
from .._values import entries, text_of
from ..errors import ParameterError
from ._log import post

Call = Mapping[str, Any]

CLEAN = ("hogbom", "clark", "multiscale", "mtmfs")

_NEGLIGIBLE = 1e-30  # for a 0 that would mean something else to the program
_PREFIXES = {"": 1.0, "k": 1e3, "m": 1e-3, "u": 1e-6, "n": 1e-9}
_SYNONYMS = {
    "gridder": {
        "ft": "standard",
        "gridft": "standard",
        "wprojectft": "wproject",
        "widefield": "wproject",  # we apply the w-term exactly, and so need no facets
        "mosaicft": "mosaic",
    },
    "specmode": {"cont": "mfs"},
    "deconvolver": {"clarkstokes": "clark"},  # we clean each Stokes parameter by itself
}

# These change how CASA works or what it logs, and not what it makes, or are seen to by the tasks.
_NOT_OPTIONS = {
    *("selectdata", "facets", "wprojplanes", "parallel", "verbose", "fullsummary"),
    *("fusedthreshold", "largestscale"),  # asp's
    "calcpsf",  # we always make the PSF anew
}

# As in CASA, a sub-parameter counts only under these values of its parent. The table of
# parameters has such a rule for most of ours.
_CUBES = ("cube", "cubedata", "cubesource", "mvc")
_A_PROJECTION = ("awproject", "awp2", "awphpg")
_PARENTS = {
    "nchan start width veltype interpolation perchanweightdensity": ("specmode", _CUBES),
    "outframe": ("specmode", ("mfs", "cube", "mvc")),
    "aterm psterm wbawp cfcache computepastep rotatepastep": ("gridder", _A_PROJECTION),
    "pointingoffsetsigdev": ("gridder", _A_PROJECTION),
    "conjbeams usepointing normtype psfphasecenter": ("gridder", ("mosaic", *_A_PROJECTION)),
    "pbcor": ("restoration", ("true",)),
    "nterms": ("deconvolver", ("mtmfs",)),
    "noise": ("weighting", ("briggsabs",)),
}
_PARENT_OF = {name: rule for names, rule in _PARENTS.items() for name in names.split()}

# What we lack is left to CASA's major cycles, unless it is one of these.
_NEVER_PASSED = {"deconvolver", "usemask", "interactive", "outlierfile", "datacolumn"}

_DECONVOLUTION_GROUPS = {"CLEAN", "Masks"}


@dataclass
class Translation:
    options: dict[str, Any] = field(default_factory=dict)
    lacking: list[str] = field(default_factory=list)  # names whose values only CASA has


def _text(value: Any) -> str:
    return "" if value is None else text_of(value, "number")


def is_blank(value: Any) -> bool:
    return not _text(value).strip(", ")


def _same(value: Any, other: Any) -> bool:
    texts = [_text(either).lower() for either in (value, other)]
    first, second = ({"false": "0", "true": "1"}.get(text, text) for text in texts)
    try:
        return float(first) == float(second)
    except ValueError:
        return first == second


def _janskys(threshold: Any) -> float:
    match = re.fullmatch(r"\s*([-+.\de]*)\s*(?:([munk]?)jy(?:/beam)?)?\s*", _text(threshold), re.I)
    try:
        return float(match[1] or 0) * _PREFIXES[(match[2] or "").lower()]  # type: ignore[index]
    except (TypeError, ValueError):
        raise ParameterError(f"threshold={threshold!r} is not a flux such as '5mJy'") from None


def normalise(call: Call) -> dict[str, Any]:
    """Gives one type to the values that the tasks themselves use."""
    if is_blank(call["imagename"]):
        raise ParameterError("imagename is needed: it starts the names of the products")
    for name in {"niter", "nmajor", "cycleniter"} & call.keys():
        if not isinstance(call[name], Real) or call[name] % 1:
            raise ParameterError(f"{name}={call[name]!r} is not a whole number")
    counts = {name: int(call[name]) for name in ("niter", "nmajor", "cycleniter") if name in call}
    imagename = os.path.expanduser(_text(call["imagename"]))
    return {**call, **counts, "imagename": imagename, "threshold": _janskys(call["threshold"])}


def _in_our_words(call: Call) -> dict[str, Any]:
    ours = dict(call)
    for name in _SYNONYMS.keys() & call.keys():
        ours[name] = _SYNONYMS[name].get(str(call[name]).lower(), str(call[name]).lower())
    if is_blank(call["scales"]):
        ours["scales"] = 0
    if _same(call["pbmask"], 0):
        ours["pbmask"] = None
    if _same(call["nsigma"], 0):  # with neither limit, we would stop at the noise
        ours |= {"nsigma": None, "threshold": call["threshold"] or _NEGLIGIBLE}
    if ours["deconvolver"] not in CLEAN and call["niter"] > 0:
        ours["niter"] = None
    if "vis" not in call:
        return ours
    if _same(call["cyclefactor"], 0):
        ours["cyclefactor"] = _NEGLIGIBLE
    if isinstance(call["pblimit"], Real) and call["pblimit"] <= -1:  # the idiom for no blanking
        ours["pblimit"] = -0.2
    # We skip the residual only to save a model.
    ours["calcres"] = bool(call["calcres"] or call["niter"] or _same(call["savemodel"], "none"))
    fields = [_text(entry).strip() or "*" for entry in entries(call["field"])] or ["*"]
    # A list says that the files need not share their pointings.
    ours["field"] = fields * len(entries(call["vis"])) if len(fields) == 1 else fields
    ours["cell"] = "1arcsec" if is_blank(call["cell"]) else call["cell"]
    ours["outframe"] = call["outframe"] or "LSRK"
    if _same(call["datacolumn"], "corrected"):
        ours["datacolumn"] = None  # which falls back on DATA
    if call["wprojplanes"] == 1 and call["facets"] == 1 and ours["gridder"] == "wproject":
        ours["gridder"] = "standard"
    return ours


def _applies(name: str, row: Call, call: Call) -> bool:
    rules = [_PARENT_OF.get(name), row.get("needs") and (row["needs"], row["needed_values"])]
    if call["niter"] == 0 and row.get("group") in _DECONVOLUTION_GROUPS:
        return False
    if call["niter"] == 0 and name == "deconvolver" and call[name] in row["choices"]:
        return bool(call[name] == "mtmfs")  # for its Taylor terms
    return all(
        any(_same(call[parent], value) for value in values)
        for parent, values in filter(None, rules)
        if parent in call
    )


def _we_have(name: str, row: Call, call: Call) -> bool:
    value = call[name]
    if name == "npixels":  # which otherwise sets the size of CASA's grid of weights
        return _same(call["weighting"], "superuniform") and not _same(value, 0)
    if name == "imsize":
        return not re.search(r"[13579](\.0*)?(,|$)", _text(value))
    if name == "noise":  # ours is another thing
        return False
    return bool(row) and (not row["choices"] or any(_same(value, c) for c in row["choices"]))


def _refusal(name: str, value: Any, row: Call) -> ParameterError:
    choices = f": choose from {', '.join(row['choices'])}" if row.get("choices") else ""
    return ParameterError(f"{name}={value!r} is not supported{choices}")


def translate(command: str, call: Call, defaults: Call) -> Translation:
    """`call` and `defaults` have every parameter of the task, and `call` any options of ours."""
    table, result = TABLE[command], Translation()
    ours = _in_our_words(call)
    for name, value in ours.items():
        row = table.get(name, {})
        is_default = name in defaults and _same(call[name], defaults[name])
        if name not in defaults and not row:
            raise TypeError(f"neither CASA's task nor viclean has a parameter {name!r}")
        if name not in defaults:
            result.options[name] = value
        elif name in _NOT_OPTIONS or is_blank(value):
            continue
        elif not _applies(name, row, ours):
            if row.get("group") == "CLEAN" and ours["deconvolver"] not in CLEAN and not is_default:
                post(f"{name} has no effect with {ours['deconvolver']}", logging.WARNING)
        elif _we_have(name, row, ours):
            if not _same(value, row["default"]):
                result.options[name] = value
        elif is_default:
            continue
        elif name in _NEVER_PASSED or command == "deconvolve":
            raise _refusal(name, call[name], row)
        else:
            result.lacking.append(name)
    return result

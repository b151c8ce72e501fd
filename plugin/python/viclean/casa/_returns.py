"""CASA's return dictionary, from the program's summaries."""

import math
from collections.abc import Mapping, Sequence
from itertools import accumulate, zip_longest
from typing import Any

import numpy as np

Json = Mapping[str, Any]

NO_ITERATIONS, MAJOR_CYCLE_LIMIT = 3, 9
_STOP_DESCRIPTIONS = {
    1: "iteration limit",
    2: "threshold",
    NO_ITERATIONS: "Zero iterations performed",
    4: "no change in peak residual across two major cycles",
    7: "zero mask",
    8: "any combination of n-sigma and other valid exit criterion",
    MAJOR_CYCLE_LIMIT: "reached nmajor",
}
_BRIEF = ("iterDone", "peakRes", "modelFlux", "cycleThresh")
_FIGURES = {"peakRes": "peak_residual", "peakResNM": "unmasked_peak", "modelFlux": "model_flux"}


def _rounds(plane: Json) -> Sequence[Json]:
    """A dirty image, and a method that is not CLEAN, count as one round."""
    end = {"peak_residual": plane.get("peak_residual", 0), "model_flux": plane.get("flux", 0)}
    whole = {"iterations": plane.get("iterations", 0), "threshold": 0, "end": end}
    return plane.get("rounds") or [whole | {"start": {} if whole["iterations"] else end}]


def _minor_cycles(runs: Sequence[Json], before: Sequence[int], is_full: bool) -> dict[str, Any]:
    """`runs` are one plane's summaries, and `before` all planes' iterations before each round."""
    rounds = [entry for plane in runs for entry in _rounds(plane)]
    columns = {
        "iterDone": [entry["iterations"] for entry in rounds],
        "cycleThresh": [entry["threshold"] for entry in rounds],
        "startIterDone": before[: len(rounds)],
        "cycleStartIters": before[: len(rounds)],
        "masksum": [entry["end"].get("mask_pixels") for entry in rounds],
        "mpiServer": [0] * len(rounds),
        "stopCode": [2] * (len(rounds) - 1) + [1 if runs[-1].get("stopcode") == 1 else 2],
    }
    for name, key in _FIGURES.items():
        columns[name] = [entry["end"].get(key) for entry in rounds]
        columns[f"start{name[0].upper()}{name[1:]}"] = [entry["start"].get(key) for entry in rounds]
    return {
        name: [math.nan if value is None else float(value) for value in columns[name]]
        for name in (columns if is_full else _BRIEF)
    }


def return_dictionary(call: Json, summaries: Sequence[Json], stopcode: int) -> dict[str, Any]:
    """`summaries` are those of the task's runs of the program, in order."""
    planes = list(zip(*(summary["planes"] for summary in summaries), strict=True))
    work = [[r["iterations"] for plane in runs for r in _rounds(plane)] for runs in planes]
    per_round = [sum(counts) for counts in zip_longest(*work, fillvalue=0)]
    done = [0, *accumulate(per_round)]
    majors = done if done[-1] else [0]

    channels: dict[int, dict[int, Any]] = {}
    for runs in planes:
        by_stokes = channels.setdefault(runs[0]["channel"], {})
        by_stokes[len(by_stokes)] = _minor_cycles(runs, done, call["fullsummary"])
    return {
        "cleanstate": "running",
        "cyclefactor": float(call.get("cyclefactor", 1)),
        "cycleiterdone": 0,
        "cycleniter": call["cycleniter"] if call.get("cycleniter", 0) > 0 else call["niter"],
        "cyclethreshold": max([0.0, *(_rounds(runs[-1])[-1]["threshold"] or 0 for runs in planes)]),
        "interactiveiterdone": done[-1],
        "interactivemode": False,
        "interactiveniter": 0,
        "interactivethreshold": 0.0,
        "iterdone": done[-1],
        "loopgain": float(call["gain"]),
        "maxpsffraction": float(call.get("maxpsffraction", 0.8)),
        "maxpsfsidelobe": max([0.0, *(runs[0].get("sidelobe") or 0 for runs in planes)]),
        "minpsffraction": float(call.get("minpsffraction", 0.05)),
        "niter": call["niter"],
        "nmajordone": len(majors) if "vis" in call else 0,
        "nsigma": float(call["nsigma"]),
        "stopcode": stopcode,
        "stopDescription": _STOP_DESCRIPTIONS[stopcode],
        "summarymajor": np.array(majors if "vis" in call else [], int),
        "summaryminor": {0: channels},
        "threshold": call["threshold"],
    }

"""CLEAN and its masks beside tclean's, and each deconvolver between tclean's major cycles."""

import json
import os
import shutil
import sys
from pathlib import Path
from typing import Any

from casacore import images
from workbench import Workbench, pixels, print_table

TCLEAN = """
import json, sys, time
from casatasks import tclean
for name, settings in json.loads(sys.argv[1]).items():
    began = time.perf_counter()
    result = tclean(imagename=name, **settings)
    with open(name + ".json", "w") as file:
        json.dump([time.perf_counter() - began, int(result.get("iterdone", 0))], file)
"""
GRID = {"imsize": 256, "cell": "1arcsec", "gridder": "standard"}
DEEP = {**GRID, "weighting": "briggs", "threshold": "0.5mJy", "niter": 100000}
SCALES = {"scales": [0, 5, 15]}
AUTOMASK = {"usemask": "auto-multithresh"}
CLEANS: dict[str, dict[str, Any]] = {
    "`hogbom`": {"deconvolver": "hogbom"},
    "`hogbom`, `nmajor` 1": {"deconvolver": "hogbom", "nmajor": 1},
    "`hogbom`, `auto-multithresh`": {"deconvolver": "hogbom", **AUTOMASK},
    "`multiscale`": {"deconvolver": "multiscale", **SCALES},
    "`multiscale`, `auto-multithresh`": {"deconvolver": "multiscale", **SCALES, **AUTOMASK},
    "`mtmfs`": {"deconvolver": "mtmfs", **SCALES},
}
METHODS = "multiscale", "vicddpm", "sara", "mem"
MAJOR_CYCLES = 3


def tclean(bench: Workbench, casa_python: str, runs: dict[str, dict[str, Any]]) -> None:
    vis = str(bench.observation("W28"))
    runs = {name: {"vis": vis, "pblimit": -0.01, **settings} for name, settings in runs.items()}
    bench.run(casa_python, "-c", TCLEAN, json.dumps(runs))


def casa_pixels(path: Path) -> Any:
    return images.image(str(path)).getdata().squeeze()


def compare(bench: Workbench, name: str, settings: dict[str, Any]) -> list[str]:
    options = [f"--{key}={value}" for key, value in settings.items()]
    run = bench.viclean("image", bench.observation("W28"), "--imagename=ours", *options)
    ours = bench.summary("ours")
    seconds, components = json.loads((bench.folder / f"{name}.json").read_text())
    term = ".tt0" if settings["deconvolver"] == "mtmfs" else ""
    flux = casa_pixels(bench.folder / f"{name}.model{term}").sum()
    overlap = ""
    if "usemask" in settings:
        a = pixels(bench.folder / "ours.mask.fits") > 0
        b = casa_pixels(bench.folder / f"{name}.mask") > 0
        overlap = f"{(a & b).sum() / (a | b).sum():.2f}"
    times = f"{run.seconds:.2f}, {seconds:.2f}"
    return [times, f"{ours['iterations']}, {components}", f"{ours['flux'] / flux:.3f}", overlap]


def report_cleans(bench: Workbench, casa_python: str) -> None:
    runs = {f"minor{i}": {**DEEP, **settings} for i, settings in enumerate(CLEANS.values())}
    tclean(bench, casa_python, runs)
    rows = [[label, *compare(bench, *run)] for label, run in zip(CLEANS, runs.items(), strict=True)]
    header = ["settings", "seconds", "components", "flux over tclean's", "masks' overlap"]
    print_table("W28 to 0.5 mJy: viclean, then tclean without its start-up", header, rows)


def report_deconvolve(bench: Workbench, casa_python: str) -> None:
    rows = [[f"`{method}`"] for method in METHODS]
    for cycle in range(MAJOR_CYCLES):
        major = {**GRID, "niter": 0, "restoration": False, "calcpsf": cycle == 0}
        tclean(bench, casa_python, {f"minor_{method}": major for method in METHODS})
        for method, row in zip(METHODS, rows, strict=True):
            name = f"minor_{method}"
            bench.viclean("deconvolve", name, "--deconvolver", method, "--format=both")
            row.append(bench.model_score("W28", bench.folder / f"{name}.model.fits"))
    header = ["deconvolver", *(f"call {cycle + 1}" for cycle in range(MAJOR_CYCLES))]
    title = "W28 by `deconvolve` between tclean's major cycles: SNR, SNR at the beam, flux"
    print_table(title, header, rows)


def report(bench: Workbench) -> None:
    for old in filter(Path.is_dir, bench.folder.glob("minor*.*")):
        shutil.rmtree(old)
    casa_python = os.environ.get("CASA_PYTHON", sys.executable)
    report_cleans(bench, casa_python)
    report_deconvolve(bench, casa_python)

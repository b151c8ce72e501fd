"""tclean and deconvolve, with the signatures of CASA 6.7."""
# ruff: noqa: B006 (CASA's defaults are lists; none is changed)

import glob
import inspect
import os
import re
from collections.abc import Callable, Sequence
from typing import Any, TypeAlias

from .._values import Integers, Number, Numbers, Texts
from ._engine import read_summary, run_engine
from ._log import logged_task
from ._major_cycles import alternate
from ._returns import NO_ITERATIONS, return_dictionary
from ._shell import Task
from ._translate import Call, normalise, translate

Name: TypeAlias = str | os.PathLike[str]
Files: TypeAlias = Name | Sequence[Name]


@Task
def tclean(
    vis: Files = "",
    selectdata: bool = True,
    field: Texts = "",
    spw: Texts = "",
    timerange: Texts = "",
    uvrange: Texts = "",
    antenna: Texts = "",
    scan: Texts = "",
    observation: Texts = "",
    intent: Texts = "",
    datacolumn: str = "corrected",
    imagename: Name = "",
    imsize: Integers = [100],
    cell: Numbers = [],
    phasecenter: Texts = "",
    stokes: str = "I",
    projection: str = "SIN",
    startmodel: Files = "",
    specmode: str = "mfs",
    reffreq: Numbers = "",
    nchan: int = -1,
    start: Texts = "",
    width: Texts = "",
    outframe: str = "LSRK",
    veltype: str = "radio",
    restfreq: Numbers = [],
    interpolation: str = "linear",
    perchanweightdensity: bool = True,
    gridder: str = "standard",
    facets: int = 1,
    psfphasecenter: Texts = "",
    wprojplanes: int = 1,
    vptable: str = "",
    mosweight: bool = True,
    aterm: bool = True,
    psterm: bool = False,
    wbawp: bool = True,
    conjbeams: bool = False,
    cfcache: str = "",
    usepointing: bool = False,
    computepastep: float = 360.0,
    rotatepastep: float = 360.0,
    pointingoffsetsigdev: Numbers = [],
    pblimit: float = 0.2,
    normtype: str = "flatnoise",
    deconvolver: str = "hogbom",
    scales: Numbers = [],
    nterms: int = 2,
    smallscalebias: float = 0.0,
    fusedthreshold: float = 0.0,
    largestscale: int = -1,
    restoration: bool = True,
    restoringbeam: Texts = [],
    pbcor: bool = False,
    outlierfile: str = "",
    weighting: str = "natural",
    robust: float = 0.5,
    noise: str = "1.0Jy",
    npixels: int = 0,
    uvtaper: Numbers = [""],
    niter: int = 0,
    gain: float = 0.1,
    threshold: Number = 0.0,
    nsigma: float = 0.0,
    cycleniter: int = -1,
    cyclefactor: float = 1.0,
    minpsffraction: float = 0.05,
    maxpsffraction: float = 0.8,
    interactive: bool = False,
    nmajor: int = -1,
    fullsummary: bool = False,
    usemask: str = "user",
    mask: Files = "",
    pbmask: float = 0.0,
    sidelobethreshold: float = 3.0,
    noisethreshold: float = 5.0,
    lownoisethreshold: float = 1.5,
    negativethreshold: float = 0.0,
    smoothfactor: float = 1.0,
    minbeamfrac: float = 0.3,
    cutthreshold: float = 0.01,
    growiterations: int = 75,
    dogrowprune: bool = True,
    minpercentchange: float = -1.0,
    verbose: bool = False,
    fastnoise: bool = True,
    restart: bool = True,
    savemodel: str = "none",
    calcres: bool = True,
    calcpsf: bool = True,
    psfcutoff: float = 0.35,
    parallel: bool = False,
    **options: Any,
) -> dict[str, Any]:
    """CASA's tclean, which writes each CASA image with a FITS file beside it.

    `deconvolver` may also be one of viclean's, such as "vicddpm", and `options` any other
    parameters of viclean.image, such as `nsamples`. Any `niter` above 0 runs such a method to its
    end. A value that is not supported raises viclean.ParameterError before anything is written.
    """
    call = _call_of(locals())
    with logged_task("tclean", call):
        call = normalise(call)
        if not call["restart"]:
            call |= {"imagename": _unused_name(call["imagename"]), "restart": True}
        translation = translate("image", call, _defaults(tclean))
        if translation.lacking:
            return alternate(call, _defaults(tclean), translation)
        os.makedirs(os.path.dirname(call["imagename"]) or ".", exist_ok=True)
        # tclean does not refuse data for their phases.
        unasked = {"format": "both", "conventions": "tclean"} | (
            {"phasecheck": False} if call["niter"] else {}
        )
        return _run("image", call, unasked | translation.options)


@Task
def deconvolve(
    imagename: Name = "",
    startmodel: Files = "",
    deconvolver: str = "hogbom",
    scales: Numbers = [],
    nterms: int = 2,
    smallscalebias: float = 0.0,
    fusedthreshold: float = 0.0,
    largestscale: int = -1,
    restoration: bool = True,
    restoringbeam: Texts = [],
    niter: int = 100,
    gain: float = 0.1,
    threshold: Number = 0.0,
    nsigma: float = 0.0,
    interactive: bool = False,
    fullsummary: bool = False,
    fastnoise: bool = True,
    usemask: str = "user",
    mask: Files = "",
    pbmask: float = 0.0,
    sidelobethreshold: float = 3.0,
    noisethreshold: float = 5.0,
    lownoisethreshold: float = 1.5,
    negativethreshold: float = 0.0,
    smoothfactor: float = 1.0,
    minbeamfrac: float = 0.3,
    cutthreshold: float = 0.01,
    growiterations: int = 75,
    dogrowprune: bool = True,
    verbose: bool = False,
    **options: Any,
) -> dict[str, Any]:
    """CASA's deconvolve: a minor cycle on NAME.residual and NAME.psf, which adds to NAME.model.

    `deconvolver` and `options` are as for `tclean`.
    """
    call = _call_of(locals())
    with logged_task("deconvolve", call):
        call = normalise(call)
        return _run(
            "deconvolve", call, translate("deconvolve", call, _defaults(deconvolve)).options
        )


def _call_of(arguments: dict[str, Any]) -> dict[str, Any]:
    options: dict[str, Any] = arguments.pop("options")
    return arguments | options


def _defaults(task: Callable[..., Any]) -> Call:
    parameters = inspect.signature(task).parameters.values()
    return {p.name: p.default for p in parameters if p.default is not p.empty}


def _run(command: str, call: Call, options: Call) -> dict[str, Any]:
    run_engine(command, options)
    if options.get("calcres") is False:  # only the model was saved
        return return_dictionary(call, [], NO_ITERATIONS)
    summary = read_summary(call["imagename"])
    return return_dictionary(
        call, [summary], summary["stopcode"] if call["niter"] else NO_ITERATIONS
    )


def _unused_name(name: str) -> str:
    """As with tclean's restart=False: NAME if it has no products, or else NAME_2, NAME_3..."""
    pattern = re.compile(r"(?:_(\d+))?\.(?:image|residual|model|psf|sumwt)(?:\.tt0)?")
    matches = (pattern.fullmatch(path, len(name)) for path in glob.glob(f"{glob.escape(name)}*"))
    numbers = [int(match[1] or 1) for match in matches if match]
    return f"{name}_{max(numbers) + 1}" if numbers else name

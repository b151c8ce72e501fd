"""The jobs that scale.py times, and their simulated data."""

import shlex
from dataclasses import dataclass

import numpy as np
from astropy.io import fits
from scipy.special import j1
from workbench import Workbench

METHODS = ["vicddpm", "hogbom", "clark", "multiscale", "mtmfs"]
SOLVERS = ["mem", "sparse", "sara"]  # the usual size converges within 1,000 iterations

# Chains take as long as they need to mix, so only a fixed number of iterations can be compared.
SHORT_CHAINS = "chains=2 burnin=1024 niter=256"


@dataclass(frozen=True)
class Job:
    command: str
    options: str  # words of the form NAME=VALUE

    def pairs(self) -> list[list[str]]:
        return [word.split("=", 1) for word in shlex.split(self.options)]

    def texts(self) -> list[str]:
        return [text for pair in self.pairs() for text in pair]

    def words(self) -> list[str]:
        return [self.command, *(f"--{name}={value}" for name, value in self.pairs())]


@dataclass(frozen=True)
class Size:
    name: str
    observation: str  # simulate's options
    side: int
    cell: float  # arcsec
    cube_times: int
    planes: int
    plane_side: int
    mosaic_side: int  # in pointings


MEERKAT = "array=meerkat duration=4h bandwidth=400MHz noise=20uJy"
SIZES = [
    Size("tiny", f"{MEERKAT} integration=2h channels=4", 64, 2, 2, 4, 64, 1),
    Size("usual", f"{MEERKAT} integration=460s channels=16", 512, 2, 16, 32, 256, 2),
    Size("large", f"{MEERKAT} integration=92s channels=32", 1624, 2, 16, 320, 256, 6),
]


def grid(side: int, cell: float) -> str:
    return f"imsize={side} cell={cell}"


def simulated(bench: Workbench, name: str, options: str) -> str:
    if not (bench.folder / name).exists():
        bench.viclean(*Job("simulate", options).words(), name)
    return name


def line_cube(bench: Workbench, times: int, planes: int, side: int) -> str:
    """ALMA, with a disc in every channel."""
    plane = grid(side, 0.04)
    options = f"array=alma duration={times * 225}s integration=225s {plane} noise=30uJy"
    band = f"channels={planes} bandwidth={planes * 0.5}MHz"
    data = simulated(bench, f"cube-{times}-{planes}-{side}.ms", f"{options} {band}")
    return f"vis={data} specmode=cubedata {plane}"


def mosaic(bench: Workbench, side: int) -> str:
    """The VLA's D array on the equator, half a primary beam apart, with a file a pointing."""
    cell, step, reach = 16, 54, 228  # pixels; the primary beam reaches its second null
    width = step * (side - 1) + 2 * reach
    rng = np.random.default_rng(side)
    sky = np.zeros((width, width))
    places = rng.integers(reach - step, width - reach + step, (2, 5 * side**2))
    sky[tuple(places)] = 10 ** rng.uniform(-3, -1.5, places.shape[1])
    radius = np.radians(cell / 3600) * np.hypot(*np.ogrid[-reach:reach, -reach:reach])
    phase = np.pi * 25 / 0.2 * radius + 1e-9
    beam = (2 * j1(phase) / phase) ** 2
    files = []
    for y, x in np.ndindex(side, side):
        seen = sky[y * step :, x * step :][: 2 * reach, : 2 * reach] * beam
        fits.writeto(bench.folder / "pointing.fits", seen, overwrite=True)
        west, north = ((i - (side - 1) / 2) * step * cell / 3600 for i in (x, y))
        place = f"ra={180 - west} dec={north} seed={y * side + x} cell={cell} noise=200uJy"
        options = f"array=vla-d bandwidth=32MHz integration=800s sky=pointing.fits {place}"
        files.append(f"vis={simulated(bench, f'pointing-{side}-{y}-{x}.ms', options)}")
    covered = grid(step * (side + 2), cell)  # to about a tenth of the primary beam
    return f"{' '.join(files)} gridder=mosaic phasecenter='J2000 180deg 0deg' {covered}"


def jobs(bench: Workbench, size: Size) -> dict[str, Job]:
    """`deconvolve` reads the images of `dirty`, which must run before it."""
    observing = f"{size.observation} {grid(size.side, size.cell)}"
    data = f"vis={simulated(bench, f'{size.name}.ms', observing)}"
    drifting = simulated(bench, f"{size.name}-gains.ms", f"{observing} gain-phase=10deg")
    plane = f"{data} {grid(size.side, size.cell)}"
    quarter = grid(size.side // 4, size.cell)
    compact = simulated(bench, f"{size.name}-compact.ms", f"{size.observation} {quarter}")
    cube = line_cube(bench, size.cube_times, size.planes, size.plane_side)
    pointings = mosaic(bench, size.mosaic_side)
    images = {
        **{f"`{method}`": f"{plane} deconvolver={method}" for method in METHODS},
        **{f"`{method}`": f"{plane} deconvolver={method} niter=300" for method in SOLVERS},
        "`mcmc`": f"vis={compact} {quarter} deconvolver=mcmc {SHORT_CHAINS}",
        "Stokes IQ, `multiscale`": f"{plane} stokes=IQ deconvolver=multiscale",
        "cube, `multiscale`": f"{cube} deconvolver=multiscale",
        "cube, `vicddpm`": f"{cube} nchan={max(size.planes // 8, 2)}",
        "mosaic, `multiscale`": f"{pointings} deconvolver=multiscale",
        "mosaic, `vicddpm`": pointings,
        "`--selfcal phase`, `multiscale`": (
            f"vis={drifting} {grid(size.side, size.cell)} selfcal=phase deconvolver=multiscale"
        ),
    }
    residual = f"residual={size.name}.residual.fits psf={size.name}.psf.fits"
    return {
        "`simulate`": Job("simulate", f"output=again.ms overwrite=true {observing}"),
        "`info`": Job("info", data),
        "dirty": Job("image", f"{plane} niter=0 imagename={size.name}"),
        "`deconvolve`, `multiscale`": Job(
            "deconvolve", f"imagename=minor {residual} deconvolver=multiscale"
        ),
        **{name: Job("image", f"{options} imagename=ours") for name, options in images.items()},
    }


def largest_jobs(bench: Workbench) -> dict[str, dict[str, Job]]:
    """Each axis at its extreme, with the others as usual."""
    usual = SIZES[1]
    plane = grid(usual.side, usual.cell)
    many = simulated(bench, "100m.ms", f"{MEERKAT} integration=74s channels=256 {plane}")
    wide = f"{usual.observation} sky=points {grid(8192, 1)}"
    cases = {
        "100M visibilities, 512²": f"vis={many} {plane}",
        "1M visibilities, 8192²": f"vis={simulated(bench, 'wide.ms', wide)} {grid(8192, 1)}",
        "512 planes of 128²": line_cube(bench, usual.cube_times, 512, 128),
    }
    methods = {"dirty": "niter=0", "`multiscale`": "deconvolver=multiscale", "`vicddpm`": ""}
    return {
        case: {
            label: Job("image", f"{options} {method} imagename=ours")
            for label, method in methods.items()
            if method or "8192" not in case  # there, vicddpm takes over eight minutes
        }
        for case, options in cases.items()
    }

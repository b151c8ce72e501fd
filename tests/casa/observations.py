"""Measurement Sets that owe nothing to viclean: CASA's simulator lays them out, and direct sums
fill them."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import casatools
import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]
ARCSEC = np.radians(1 / 3600)
LIGHT_SPEED = 299792458.0


@dataclass(frozen=True)
class Source:
    """A round Gaussian. Angles are in arcseconds, and `spectrum` maps Hz to a factor."""

    east: float
    north: float
    stokes: tuple[float, float, float, float]
    fwhm: float = 0
    spectrum: Callable[[Array], Array] = np.ones_like


@dataclass(frozen=True)
class Setup:
    telescope: str
    layout: str  # among casadata's
    correlations: str
    dec_deg: float
    first_frequency: float
    channel_width: float
    channels: int
    times: int  # for each pointing
    pointings: Sequence[tuple[float, float]] = ((0, 0),)  # arcseconds east and north
    antennas: int = 27
    noise: float = 0.01  # Jy, in each part of each correlation


def _set_array(simulator: Any, setup: Setup) -> float:
    path = Path(casatools.ctsys.resolve(f"alma/simmos/{setup.layout}.cfg"))
    x, y, z, diameter = np.loadtxt(path, usecols=range(4))[: setup.antennas].T
    simulator.setconfig(
        telescopename=setup.telescope,
        x=x,
        y=y,
        z=z,
        dishdiameter=diameter,
        mount=["alt-az"],
        antname=[f"A{i:02}" for i in range(len(x))],
        coordsystem="local" if "coordsys=LOC" in path.read_text() else "global",
        referencelocation=casatools.measures().observatory(setup.telescope),
    )
    return float(diameter[0])


def _lay_out(path: Path, setup: Setup) -> float:
    simulator, measures = casatools.simulator(), casatools.measures()
    simulator.open(str(path))
    diameter = _set_array(simulator, setup)
    simulator.setfeed("perfect R L" if "R" in setup.correlations else "perfect X Y")
    width = f"{setup.channel_width}Hz"
    simulator.setspwindow(
        "band",
        f"{setup.first_frequency}Hz",
        width,
        width,
        "TOPO",
        setup.channels,
        setup.correlations,
    )
    simulator.setauto(0.0)
    fields = len(setup.pointings)
    for field, (east, north) in enumerate(setup.pointings):
        ra = 165 + east / 3600 / np.cos(np.radians(setup.dec_deg))
        direction = measures.direction("J2000", f"{ra}deg", f"{setup.dec_deg + north / 3600}deg")
        simulator.setfield(f"field{field}", direction)
    step = 4 * 3600 / (setup.times * fields)
    simulator.settimes(f"{step}s", True, measures.epoch("UTC", "2020/03/01/00:00:00"))
    scans = min(4, setup.times) * fields
    for scan, start in enumerate(np.linspace(-7200, 7200, scans, endpoint=False)):
        simulator.observe(f"field{scan % fields}", "band", f"{start}s", f"{start + 14400 / scans}s")
    simulator.close()
    return diameter


def _hands(stokes: Sequence[float], correlations: str) -> Array:
    i, q, u, v = stokes
    circular = {"RR": i + v, "RL": q + 1j * u, "LR": q - 1j * u, "LL": i - v}
    linear = {"XX": i + q, "XY": u + 1j * v, "YX": u - 1j * v, "YY": i - q}
    return np.array([(circular | linear)[name] for name in correlations.split()], np.complex64)


def observe(path: Path, setup: Setup, sky: Sequence[Source]) -> Path:
    """The dishes' beam is a Gaussian. Weights vary fourfold, and a row in 20 is flagged."""
    diameter = _lay_out(path, setup)
    table, random = casatools.table(), np.random.default_rng(1)
    table.open(str(path), nomodify=False)
    table.removecols(["CORRECTED_DATA", "MODEL_DATA"])
    frequency = (setup.first_frequency + setup.channel_width * np.arange(setup.channels))[:, None]
    u, v, w = table.getcol("UVW")[:, None, :] * frequency / LIGHT_SPEED
    pointing = np.array(setup.pointings)[table.getcol("FIELD_ID")].T
    weight = random.uniform(0.5, 2, table.nrows()) / setup.noise**2
    shape = (len(setup.correlations.split()), *u.shape)
    noise = random.standard_normal((*shape, 2), np.float32).view(np.complex64)[..., 0]
    data = noise / np.sqrt(weight, dtype=np.float32)
    for source in sky:
        east, north = (source.east - pointing[0]) * ARCSEC, (source.north - pointing[1]) * ARCSEC
        radius2 = east**2 + north**2
        beam = 0.0625 ** (radius2 / (1.13 * LIGHT_SPEED / frequency / diameter) ** 2)
        size = np.exp(-((np.pi * source.fwhm * ARCSEC) ** 2) * (u**2 + v**2) / np.log(16))
        fringe = np.exp(2j * np.pi * (u * east + v * north + w * (np.sqrt(1 - radius2) - 1)))
        value = (source.spectrum(frequency) * beam * size * fringe).astype(np.complex64)
        data += _hands(source.stokes, setup.correlations)[:, None, None] * value
    table.putcol("DATA", data)
    table.putcol("WEIGHT", np.tile(weight, (shape[0], 1)))
    table.putcol("SIGMA", np.tile(weight**-0.5, (shape[0], 1)))
    table.putcol("FLAG", np.broadcast_to(random.random(len(weight)) < 0.05, shape).copy())
    table.close()
    return path


def power_law(index: float, reference: float) -> Callable[[Array], Array]:
    return lambda frequency: (frequency / reference) ** index


def line(centre: float, fwhm: float) -> Callable[[Array], Array]:
    return lambda frequency: 0.0625 ** (((frequency - centre) / fwhm) ** 2)


def wideband(path: Path, times: int = 16, channels: int = 16) -> Path:
    """The VLA's C array from 1.25 to 1.75 GHz, in full polarisation; for 4 arcsec cells."""
    setup = Setup("EVLA", "vla.c", "RR RL LR LL", 30, 1.25e9, 5e8 / channels, channels, times)
    sky = [
        Source(0, 0, (1, 0.1, -0.05, 0.02), 0, power_law(-0.7, 1.5e9)),
        Source(120, -60, (0.4, -0.04, 0.03, 0), 0, power_law(0.5, 1.5e9)),
        Source(-90, 130, (0.8, 0, 0.1, -0.05), 35, power_law(-1, 1.5e9)),
    ]
    return observe(path, setup, sky)


def disc(path: Path, times: int = 8, channels: int = 384, fields: int = 1) -> Path:
    """ALMA on a turning disc, with a line at 372.67 GHz. Image it with 0.1 arcsec cells."""
    width, pointings = 234e6 / channels, [(0.0, 0.0)] * fields
    setup = Setup(
        "ALMA",
        "alma.cycle5.2",
        "XX YY",
        -34.7,
        372.51e9,
        width,
        channels,
        times,
        pointings,
        20,
        0.3,
    )
    turning = [
        Source(0.4 * k, -0.25 * k, (2, 0, 0, 0), 0.8, line(372.6715e9 + 1.5e6 * k, 2.5e6))
        for k in range(-2, 3)
    ]
    return observe(path, setup, [Source(0, 0, (1.5, 0, 0, 0), 1), *turning])


def mosaic(path: Path, times: int = 8, channels: int = 4) -> Path:
    """Seven pointings of ALMA at 100 GHz. Image them with 0.7 arcsec cells."""
    ring = [(28 * np.sin(k * np.pi / 3), 28 * np.cos(k * np.pi / 3)) for k in range(6)]
    setup = Setup(
        "ALMA",
        "alma.cycle5.1",
        "XX YY",
        -30,
        100e9,
        1e8 / channels,
        channels,
        times,
        [(0, 0), *ring],
    )
    sky = [
        Source(0, 0, (1, 0, 0, 0)),
        Source(21, -14, (0.5, 0, 0, 0)),
        Source(-25, 18, (0.8, 0, 0, 0), 5),
    ]
    return observe(path, setup, sky)

"""CASA images as casatools sees them, and how two runs' differ."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import casatools
import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]


@dataclass(frozen=True)
class Product:
    pixels: Array  # [x, y, Stokes, channel], NaN where masked
    unit: str
    beams: Array  # [plane, (major, minor, angle)], in arcseconds and degrees
    world: Array  # of two far corners: [corner, (radians, radians, Stokes, Hz)]
    frames: list[str]


def _beams(image: Any) -> Array:
    found, quanta = image.restoringbeam(), casatools.quanta()
    nested = found.get("beams", {"": {"": found}} if found else {})
    planes = [nested[c][s] for c in sorted(nested, key=lambda c: (len(c), c)) for s in nested[c]]
    units = {"major": "arcsec", "minor": "arcsec", "positionangle": "deg"}
    return np.array([[quanta.convert(b[k], units[k])["value"] for k in units] for b in planes])


def read(path: str | Path) -> Product:
    image = casatools.image()
    image.open(str(path))
    try:
        pixels = np.where(image.getchunk(getmask=True), image.getchunk(), np.nan)
        corners = ([0] * pixels.ndim, [length - 1 for length in pixels.shape])
        world = np.array([image.toworld(corner)["numeric"] for corner in corners])
        frames = list(image.coordsys().referencecode())
        return Product(pixels, image.brightnessunit(), _beams(image), world, frames)
    finally:
        image.close()


def suffixes(name: str | Path) -> set[str]:
    prefix = Path(name)
    images = [path for path in prefix.parent.glob(f"{prefix.name}.*") if path.is_dir()]
    return {path.name.removeprefix(prefix.name) for path in images}


def difference(
    ours: str | Path, theirs: str | Path, peak: float | None = None, border: int = 0
) -> float:
    """The largest, over the peak of theirs, among the pixels that both have."""
    a, b = read(ours).pixels, read(theirs).pixels
    inside = slice(border, -border or None)
    return float(np.nanmax(np.abs(a - b)[inside, inside]) / (peak or np.nanmax(np.abs(b))))


def beam_difference(ours: str | Path, theirs: str | Path) -> float:
    """The largest relative difference in either axis."""
    return float(np.max(np.abs(read(ours).beams[:, :2] / read(theirs).beams[:, :2] - 1)))


def flux(path: str | Path) -> float:
    """Of Stokes I in a restored image, over all channels, where it is above 1% of the peak."""
    image = read(path)
    cell = np.degrees(np.ptp(image.world[:, 1]) / (image.pixels.shape[1] - 1)) * 3600
    beams = image.beams[:: image.pixels.shape[2]] if len(image.beams) > 1 else image.beams
    area = np.pi / np.log(16) * beams[:, 0] * beams[:, 1] / cell**2
    planes = image.pixels[:, :, 0]
    return float(np.sum(np.where(planes > 0.01 * np.nanmax(planes), planes, 0) / area))

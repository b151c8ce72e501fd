"""Skies observed on a real file's coverage with scrambled gains, and scores for their images.

Nothing here comes from viclean. Images are indexed [north, west], with the centre at N / 2.
"""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from astropy.io import fits
from numpy.typing import NDArray

Array = NDArray[Any]

MICROARCSEC = np.radians(1e-6 / 3600)
SIDE = 128
SHAPES = ("disc", "double", "jet", "crescent")


def blurred(image: Array, width: float) -> Array:
    """By a Gaussian of that full width at half maximum, in pixels."""
    f = np.fft.fftfreq(len(image)) * np.pi * width
    taper = np.exp(-(f[:, None] ** 2 + f**2) / (4 * np.log(2)))
    return np.fft.ifft2(np.fft.fft2(image) * taper).real


def draw(shape: str, size: float = 1, angle: float = 0) -> Array:
    """A sky of 1 Jy, on pixels of 2 microarcseconds at the size of the EHT's own test sources."""
    north, west = (np.mgrid[:SIDE, :SIDE] - SIDE // 2) * 2 / size
    x = west * np.cos(angle) + north * np.sin(angle)
    y = north * np.cos(angle) - west * np.sin(angle)
    radius = np.hypot(x, y)

    def blob(flux: float, at_x: float, at_y: float, long: float, wide: float) -> Array:
        square = ((x - at_x) / long) ** 2 + ((y - at_y) / wide) ** 2
        return flux / (long * wide) * 0.0625**square

    sky = {
        "disc": 1.0 * (radius < 35),
        "double": blob(0.55, -15, -6, 20, 20) + blob(0.45, 15, 6, 20, 20),
        "jet": blob(0.5, -20, 0, 12, 12) + blob(0.3, 2, 3, 30, 14) + blob(0.2, 32, 10, 30, 20),
        "crescent": np.exp(-(((radius - 22) / 2) ** 2)) * (1 - 0.6 * y / (radius + 1e-9)),
    }[shape]
    sky = blurred(sky, (2 if shape in ("double", "jet") else 4.5) * size).clip(0)
    return np.asarray(sky / sky.sum())


def visibilities(image: Array, cell: float, u: Array, v: Array) -> Array:
    offsets = (np.arange(len(image)) - len(image) // 2) * cell
    along_v = np.exp(2j * np.pi * np.outer(v, offsets)) @ image
    return np.asarray((along_v * np.exp(-2j * np.pi * np.outer(u, offsets))).sum(1))


@dataclass(frozen=True)
class Damage:
    """What befalls an observation. Each station's phase is uniformly random."""

    seed: int = 0
    amplitude: float = 0.1  # the spread of a station's log gain, from scan to scan and in its mean
    each_integration: bool = False  # gets new phases; otherwise each scan does
    scans: slice | None = None  # that are kept
    without: str = ""  # a station


def scans_of(groups: Any) -> tuple[Array, Array]:
    """Each row's integration and scan."""
    times, integration = np.unique(groups.par("DATE"), return_inverse=True)
    return integration, np.cumsum(np.diff(times, prepend=times[0]) > 61 / 86400)[integration]


def rewrite(
    source: Path, target: Path, damage: Damage, sky: Array | None = None, extended: float = 0
) -> None:
    """Copies a UVFITS file with new gains, and with `sky` and new noise in place of its own."""
    with fits.open(source) as hdus:
        groups, frequency = hdus[0].data, hdus[0].header["CRVAL4"]
        rng = np.random.default_rng([damage.seed, int(frequency)])
        first, second = np.divmod(groups.par("BASELINE").astype(int), 256)
        integration, scan = scans_of(groups)
        cube = groups.data.reshape(len(groups), -1, *groups.data.shape[-2:])
        weight = cube[:, :, :2, 2]
        values = cube[:, :, :2, 0] + 1j * cube[:, :, :2, 1]
        if sky is not None:
            u, v = (groups.par(axis) * frequency for axis in (0, 1))
            model = visibilities(sky, 2 * MICROARCSEC, u, v) + extended * (np.hypot(u, v) < 1e8)
            values = model[:, None, None]

        slot = integration if damage.each_integration else scan
        shape = (second.max() + 1, cube.shape[1], 1)
        mean = np.random.default_rng(damage.seed).normal(size=(shape[0], 1, 1))
        sizes = np.exp(damage.amplitude * (mean + rng.normal(size=(scan.max() + 1, *shape))))
        phases = np.exp(2j * np.pi * rng.random((slot.max() + 1, *shape)))
        size = sizes[scan, first] * sizes[scan, second]
        values = values * size * phases[slot, first] * phases[slot, second].conj()
        if sky is None:
            weight /= size**2
        else:
            noise = rng.normal(size=(*weight.shape, 2)) @ [1, 1j]
            values = values + noise / np.sqrt(np.where(weight > 0, weight, np.inf))
        cube[:, :, :2, 0], cube[:, :, :2, 1] = values.real, values.imag

        antennas = hdus["AIPS AN"].data
        lost = antennas["NOSTA"][antennas["ANNAME"] == damage.without]
        kept = np.arange(scan.max() + 1)[damage.scans or slice(None)]
        weight[np.isin(first, lost) | np.isin(second, lost) | ~np.isin(scan, kept)] = 0
        hdus.writeto(target, overwrite=True, output_verify="ignore")


def regridded(path: Path, cell: float = 2 * MICROARCSEC) -> Array:
    """The first plane of a FITS image in Jy/pixel, on SIDE pixels of `cell` radians."""
    pixels, header = fits.getdata(path, header=True)
    image = pixels.reshape(-1, *pixels.shape[-2:])[0].astype(float)
    turns = np.fft.fftfreq(SIDE) * np.radians(header["CDELT2"]) / cell
    y, x = (
        np.exp(-2j * np.pi * np.outer(turns, np.arange(n) - n // 2)) * (abs(turns[:, None]) <= 0.5)
        for n in image.shape
    )
    return np.fft.fftshift(np.fft.ifft2(y @ image @ x.T).real)


def correlation(image: Array, truth: Array) -> float:
    """The greatest correlation coefficient over shifts by whole pixels."""
    a, b = image - image.mean(), truth - truth.mean()
    products = np.fft.ifft2(np.fft.fft2(a) * np.fft.fft2(b).conj()).real
    return float(products.max() / np.linalg.norm(a) / np.linalg.norm(b))


def central(image: Array) -> Array:
    """The middle half, which is the field of the EHT's own image."""
    return image[SIDE // 4 : -SIDE // 4, SIDE // 4 : -SIDE // 4]


def closure_phase_chi_squared(paths: list[Path], model: Path) -> float:
    """Of scan averages, on the triangles of three sites through each scan's first station."""
    pixels, header = fits.getdata(model, header=True)
    terms = []
    for path in paths:
        groups, frequency = fits.getdata(path), fits.getval(path, "CRVAL4")
        real, imaginary, weight = groups.data.reshape(len(groups), -1, 3)[:, 0].T.astype(float)
        keys, point = np.unique(
            scans_of(groups)[1] << 16 | groups.par("BASELINE").astype(int), return_inverse=True
        )
        total = np.bincount(point, weight)
        columns = real, imaginary, groups.par(0) * frequency, groups.par(1) * frequency
        re, im, u, v = (np.bincount(point, weight * column) / total for column in columns)
        sky = visibilities(np.squeeze(pixels).astype(float), np.radians(header["CDELT2"]), u, v)
        turn, variance = np.angle((re + 1j * im) / sky), 1 / (2 * total * (re**2 + im**2))
        index = {key: k for k, key in enumerate(keys) if np.hypot(u[k], v[k]) > 1e8}
        for key, k in index.items():
            scan, a, b = key >> 16, key >> 8 & 255, key & 255
            through = keys[keys >> 16 == scan][0] & ~255
            if through | a in index and through | b in index:
                i, j = index[through | a], index[through | b]
                misfit = 2 - 2 * np.cos(turn[i] + turn[k] - turn[j])
                terms.append(misfit / variance[[i, j, k]].sum())
    return float(np.mean(terms))


def measure_ring(image: Array) -> tuple[float, float]:
    """Its diameter in microarcseconds, and the position angle of its bright side in degrees.

    The centre is where the radii of the brightest points in each direction differ least.
    """
    angles, radii = np.radians(np.arange(0, 360, 5))[:, None], np.arange(2.5, 25, 0.25)

    def ridge(y: float, x: float) -> tuple[Array, Array]:
        rows, columns = y + radii * np.cos(angles), x - radii * np.sin(angles)
        j, i, dj, di = rows.astype(int), columns.astype(int), rows % 1, columns % 1
        lower, upper = (image[k, i] * (1 - di) + image[k, i + 1] * di for k in (j, j + 1))
        cuts = lower * (1 - dj) + upper * dj
        return radii[cuts.argmax(1)], cuts.max(1)

    near = SIDE // 2 + np.arange(-5, 5.1, 0.5)
    ridges = (ridge(y, x) for y in near for x in near)
    radius, height = min(ridges, key=lambda r: r[0].std() / r[0].mean())
    bright = np.angle(height @ np.exp(1j * angles[:, 0]), deg=True)
    return float(4 * radius.mean()), float(bright % 360)

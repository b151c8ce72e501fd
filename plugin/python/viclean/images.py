"""Images as NumPy arrays."""

import ctypes
import math
import os
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import DTypeLike, NDArray

from . import _native
from ._native import decode, encode
from .errors import InputError

_ARCSEC = math.radians(1 / 3600)
_BEAM_UNITS = np.array([_ARCSEC, _ARCSEC, math.radians(1)])


class Beam(NamedTuple):
    """Full widths at half maximum, and the major axis's angle from north through east."""

    major_arcsec: float
    minor_arcsec: float
    angle_deg: float


@dataclass(frozen=True, eq=False, repr=False)
class Image:
    """Pixels with their place on the sky. NumPy and Matplotlib take it as its `data`.

    `data` is indexed [sample, Stokes, channel, y, x], without the leading axes of length one. As
    in FITS, x grows to the west and y to the north, and blanks are NaN.
    """

    data: NDArray[np.float32]
    unit: str = ""
    cell_arcsec: tuple[float, float] | None = None  # None for pixels that have no coordinates
    ra_deg: float = 0.0  # of pixel [ny // 2, nx // 2]
    dec_deg: float = 0.0
    frame: str = "J2000"
    frequencies: Sequence[float] = (0.0,)  # Hz, evenly spaced; 0 if unknown
    channel_width: float = 0.0  # Hz
    stokes: Sequence[str] = ("I",)
    beams: Sequence[Beam] = ()  # none, or one for each channel of each Stokes parameter
    source: str = ""

    @property
    def beam(self) -> Beam | None:
        """The beam, if all the planes have the same one."""
        return self.beams[0] if len(set(self.beams)) == 1 else None

    def __array__(self, dtype: DTypeLike | None = None, copy: bool | None = None) -> NDArray[Any]:
        return np.array(self.data, dtype) if copy else np.asarray(self.data, dtype)

    def __repr__(self) -> str:
        cell = " of {:.4g} x {:.4g} arcsec".format(*self.cell_arcsec) if self.cell_arcsec else ""
        return f"<Image {np.shape(self.data)}{cell}, {self.unit or 'without a unit'}>"

    def write(self, path: str | os.PathLike[str]) -> None:
        """Makes a new FITS file."""
        if np.ndim(self.data) < 2 or np.iscomplexobj(self.data) or not np.size(self.data):
            raise InputError(f"an image has two or more axes of real numbers, unlike {self}")
        pixels = np.ascontiguousarray(np.ma.filled(self.data, 0), np.float32)
        ny, nx = pixels.shape[-2:]
        channels = len(self.frequencies)
        if len(self.beams) not in (0, channels * len(self.stokes)):
            raise InputError("an image has no beams, or one for each channel and Stokes parameter")
        beams = np.reshape(self.beams, (-1, 3)) * _BEAM_UNITS
        cell_x, cell_y = np.broadcast_to(self.cell_arcsec or 0.0, 2) * _ARCSEC
        step = self.frequencies[1] - self.frequencies[0] if channels > 1 else self.channel_width
        description = _native.ImageInfo(
            nx=nx,
            ny=ny,
            channel_count=channels,
            plane_count=pixels.size // (nx * ny),
            stokes=encode(",".join(self.stokes)),
            cell_x=cell_x,
            cell_y=cell_y,
            ra=math.radians(self.ra_deg),
            dec=math.radians(self.dec_deg),
            frequency=self.frequencies[0],
            channel_width=step,
            beams=beams.ctypes.data_as(ctypes.POINTER(ctypes.c_double)) if len(beams) else None,
            unit=encode(self.unit),
            frame=encode(self.frame),
            source=encode(self.source),
        )
        _native.call("vic_write_image", encode(path), ctypes.byref(description), pixels.ctypes)


def read_image(path: str | os.PathLike[str]) -> Image:
    """Reads a FITS or CASA image whole."""
    with _native.reader("vic_plane_reader", encode(path)) as reader:
        about = _native.library().vic_plane_reader_info(reader).contents
        planes = np.empty((about.plane_count, about.ny, about.nx), np.float32)
        for index, plane in enumerate(planes):
            _native.call("vic_plane_reader_fill", reader, index, plane.ctypes)

        stokes, channels = tuple(decode(about.stokes).split(",")), about.channel_count
        axes = (len(planes) // (len(stokes) * channels), len(stokes), channels)
        beams = about.beams[: 3 * len(stokes) * channels] if about.beams else []
        return Image(
            planes.reshape(*(length for length in axes if length > 1), about.ny, about.nx),
            unit=decode(about.unit),
            cell_arcsec=(about.cell_x / _ARCSEC, about.cell_y / _ARCSEC) if about.cell_x else None,
            ra_deg=math.degrees(about.ra) % 360,
            dec_deg=math.degrees(about.dec),
            frame=decode(about.frame),
            frequencies=tuple(about.frequency + i * about.channel_width for i in range(channels)),
            channel_width=about.channel_width,
            stokes=stokes,
            beams=tuple(map(Beam._make, (np.reshape(beams, (-1, 3)) / _BEAM_UNITS).tolist())),
            source=decode(about.source),
        )

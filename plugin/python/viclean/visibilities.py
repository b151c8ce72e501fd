"""Visibilities as NumPy arrays."""

import ctypes
import math
import os
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import count
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, DTypeLike, NDArray

from . import _native
from ._native import decode, encode
from .errors import InputError, ParameterError

_LIGHT_SPEED = 299792458.0
_ROW_ARRAYS = ("uvw", "time", "antenna1", "antenna2", "data", "weight")


class Station(NamedTuple):
    name: str
    position: tuple[float, float, float] = (0.0, 0.0, 0.0)  # ITRF, metres
    diameter: float = 0.0  # metres; 0 if unknown


def _shaped(name: str, values: Any, shape: tuple[int, ...], dtype: DTypeLike) -> NDArray[Any]:
    """Missing axes are the last ones, so one weight may stand for a whole row."""
    array = np.asarray(values)
    try:
        padded = array.reshape(array.shape + (1,) * (len(shape) - array.ndim))
        spread = padded if padded.shape == shape else np.broadcast_to(padded, shape).copy()
        return spread.astype(dtype, order="C", casting="same_kind", copy=False)
    except (ValueError, TypeError):
        wanted = f"{np.dtype(dtype)} of shape {shape}"
        raise InputError(f"{name} is {array.dtype} of shape {array.shape}, not {wanted}") from None


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class Visibilities:
    """One field in one spectral window. Any function takes this, or a list, for `vis`.

    A source at direction cosines (l, m), east and north, has the value exp(+2 pi i (u l + v m)),
    as in a Measurement Set. Arrays of the types below are used in place, and never changed.
    """

    uvw: NDArray[np.float64]  # [row, 3], metres
    frequency: NDArray[np.float64]  # [channel], Hz
    data: NDArray[np.complex64]  # [row, channel, correlation], Jy; masked values are flagged
    weight: NDArray[np.float32] | None = None  # likewise: 1 / sigma^2, and 0 where flagged
    time: NDArray[np.float64] | None = None  # [row], seconds since MJD 0, UTC
    antenna1: NDArray[np.int32] | None = None  # [row], indices into `stations`
    antenna2: NDArray[np.int32] | None = None
    width: NDArray[np.float64] | None = None  # [channel], Hz
    correlations: Sequence[str] = ("I",)
    stations: Sequence[Station] = ()
    ra_deg: float = 0.0
    dec_deg: float = 0.0
    frame: str = "J2000"
    spectral_frame: str = "TOPOCENT"
    source: str = ""
    telescope: str = ""
    field: int = 0
    spw: int = 0

    def __post_init__(self) -> None:
        if np.shape(self.uvw)[1:] != (3,):
            raise InputError(f"uvw has shape {np.shape(self.uvw)}, not (rows, 3)")
        rows, channels = len(self.uvw), np.size(self.frequency)
        cube = (rows, channels, len(self.correlations))
        if np.size(self.data) != math.prod(cube):
            raise InputError(
                f"data has shape {np.shape(self.data)}, but uvw, frequency and correlations "
                f"call for {cube}"
            )
        if isinstance(self.data, np.ma.MaskedArray) and np.any(self.data.mask):
            weight = _shaped("weight", 1 if self.weight is None else self.weight, cube, np.float32)
            usable = ~np.reshape(self.data.mask, cube)
            object.__setattr__(self, "weight", np.where(usable, weight, 0))
        layout: dict[str, tuple[tuple[int, ...], DTypeLike]] = {
            "uvw": ((rows, 3), np.float64),
            "frequency": ((channels,), np.float64),
            "width": ((channels,), np.float64),
            "data": (cube, np.complex64),
            "weight": (cube, np.float32),
            "time": ((rows,), np.float64),
            "antenna1": ((rows,), np.int32),
            "antenna2": ((rows,), np.int32),
        }
        for name, (shape, dtype) in layout.items():
            if getattr(self, name) is not None:
                object.__setattr__(self, name, _shaped(name, getattr(self, name), shape, dtype))

    @classmethod
    def from_uv(
        cls,
        u: ArrayLike,
        v: ArrayLike,
        data: ArrayLike,
        sigma: ArrayLike | None = None,
        *,
        frequency: float,
        w: ArrayLike = 0.0,
        station1: ArrayLike | None = None,
        station2: ArrayLike | None = None,
        stations: Sequence[Station] = (),
        **others: Any,
    ) -> "Visibilities":
        """Single samples at one frequency in Hz, with u, v and w in wavelengths.

        `sigma` is that of the real or the imaginary part. `station1` and `station2` hold names,
        which `stations` need not list. `others` are attributes, such as `time` and `ra_deg`.
        """
        rows = (np.size(u),)
        axes = [_shaped(name, x, rows, float) for name, x in zip("uvw", (u, v, w), strict=True)]
        if sigma is not None:
            variance = np.square(sigma, dtype=float)
            others["weight"] = 1 / np.where(variance > 0, variance, np.inf)
        if station1 is not None and station2 is not None:
            ends = [np.asarray(names, str).tolist() for names in (station1, station2)]
            unlisted = {*ends[0], *ends[1]} - {station.name for station in stations}
            stations = (*stations, *map(Station, sorted(unlisted)))
            index = {station.name: i for i, station in enumerate(stations)}
            others["antenna1"], others["antenna2"] = ([index[n] for n in end] for end in ends)
        uvw = np.column_stack(axes) * (_LIGHT_SPEED / frequency)
        frequencies = np.array([frequency], float)
        return cls(
            uvw=uvw, frequency=frequencies, data=np.asanyarray(data), stations=stations, **others
        )

    def __repr__(self) -> str:
        rows, channels, _ = self.data.shape
        return (
            f"<Visibilities of field {self.field} {self.source!r}, spw {self.spw}: {rows} rows, "
            f"{channels} channels about {np.mean(self.frequency) / 1e9:.6g} GHz, "
            f"{' '.join(self.correlations)}>"
        )

    def _rows(self) -> _native.Rows:
        arrays = (getattr(self, name) for name in _ROW_ARRAYS)
        return _native.Rows(*(None if array is None else array.ctypes.data for array in arrays))

    def _table(self) -> _native.VisibilityTable:
        doubles = ctypes.POINTER(ctypes.c_double)
        antennas = [
            _native.Antenna(encode(s.name), tuple(s.position), s.diameter) for s in self.stations
        ]
        return _native.VisibilityTable(
            row_count=len(self.uvw),
            channel_count=len(self.frequency),
            antenna_count=len(antennas),
            correlations=encode(",".join(self.correlations)),
            frequency=self.frequency.ctypes.data_as(doubles),
            width=None if self.width is None else self.width.ctypes.data_as(doubles),
            antennas=(_native.Antenna * len(antennas))(*antennas),
            ra=math.radians(self.ra_deg),
            dec=math.radians(self.dec_deg),
            frame=encode(self.frame),
            spectral_frame=encode(self.spectral_frame),
            source=encode(self.source),
            telescope=encode(self.telescope),
            field=self.field,
            window=self.spw,
            rows=self._rows(),
        )


def _allocate(table: _native.VisibilityTable) -> Visibilities:
    correlations = tuple(decode(table.correlations).split(","))
    rows, channels = table.row_count, table.channel_count
    antennas = table.antennas[: table.antenna_count]
    return Visibilities(
        uvw=np.empty((rows, 3)),
        frequency=np.array(table.frequency[:channels]),
        width=np.array(table.width[:channels]),
        data=np.empty((rows, channels, len(correlations)), np.complex64),
        weight=np.empty((rows, channels, len(correlations)), np.float32),
        time=np.empty(rows),
        antenna1=np.empty(rows, np.int32),
        antenna2=np.empty(rows, np.int32),
        correlations=correlations,
        stations=tuple(Station(decode(a.name), tuple(a.position), a.diameter) for a in antennas),
        ra_deg=math.degrees(table.ra) % 360,
        dec_deg=math.degrees(table.dec),
        frame=decode(table.frame),
        spectral_frame=decode(table.spectral_frame),
        source=decode(table.source),
        telescope=decode(table.telescope),
        field=table.field,
        spw=table.window,
    )


def read_visibilities(
    path: str | os.PathLike[str],
    *,
    field: int | str | None = None,
    spw: int | None = None,
    datacolumn: str | None = None,
) -> list[Visibilities]:
    """Reads a Measurement Set or UVFITS file as stored: an entry for each field and window.

    `field` is a number or a name, and `datacolumn` is "data", "corrected" or "model".
    """
    column = encode(datacolumn) if datacolumn else None
    found = []
    with _native.reader("vic_visibility_reader", encode(path), column) as reader:
        for index in map(ctypes.c_size_t, count()):
            pointer = _native.library().vic_visibility_reader_table(reader, index)
            if not pointer:
                break
            table = pointer.contents
            names = (None, table.field, str(table.field), decode(table.source))
            if field in names and spw in (None, table.window):
                found.append(_allocate(table))
                rows = ctypes.byref(found[-1]._rows())
                _native.call("vic_visibility_reader_fill", reader, index, rows)
    if not found:
        raise ParameterError(f"{os.fspath(path)} has no rows with {field=} and {spw=}")
    return found

"""viclean.h, for ctypes."""

import ctypes
import os
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from ctypes import POINTER, c_bool, c_char_p, c_double, c_int, c_size_t, c_void_p
from functools import cache
from pathlib import Path
from typing import Any

from .errors import error_of

FOLDER = Path(__file__).with_name("native")

# The library runs one job at a time, and casacore's tables are not for several threads.
LOCK = threading.RLock()

Advance = ctypes.CFUNCTYPE(c_bool, c_void_p, c_char_p, c_double)
Note = ctypes.CFUNCTYPE(None, c_void_p, c_char_p)


def _members(kind: Any, names: str) -> list[tuple[str, Any]]:
    return [(name, kind) for name in names.split()]


class Failure(ctypes.Structure):
    _fields_ = [("status", c_int), ("message", ctypes.c_char * 1024)]


class Observer(ctypes.Structure):
    _fields_ = [("advance", Advance), ("note", Note), ("context", c_void_p)]


class Antenna(ctypes.Structure):
    _fields_ = [("name", c_char_p), ("position", c_double * 3), ("diameter", c_double)]


class Rows(ctypes.Structure):
    _fields_ = _members(c_void_p, "uvw time antenna1 antenna2 value weight")


class VisibilityTable(ctypes.Structure):
    _fields_ = [
        *_members(c_size_t, "row_count channel_count antenna_count"),
        ("correlations", c_char_p),
        *_members(POINTER(c_double), "frequency width"),
        ("antennas", POINTER(Antenna)),
        *_members(c_double, "ra dec"),
        *_members(c_char_p, "frame spectral_frame source telescope"),
        *_members(c_int, "field window"),
        ("rows", Rows),
    ]


class ImageInfo(ctypes.Structure):
    _fields_ = [
        *_members(c_int, "nx ny channel_count plane_count"),
        ("stokes", c_char_p),
        *_members(c_double, "cell_x cell_y ra dec frequency channel_width"),
        ("beams", POINTER(c_double)),
        *_members(c_char_p, "unit frame source"),
    ]


_RESULTS = {
    "vic_job_report": c_char_p,
    "vic_job_summary": c_char_p,
    "vic_plane_reader_info": POINTER(ImageInfo),
    "vic_visibility_reader_table": POINTER(VisibilityTable),
}


@cache
def library() -> ctypes.CDLL:
    """Loaded on first use, so that viclean.casa keeps our casacore out of CASA's process."""
    loaded = ctypes.CDLL(str(FOLDER / "libviclean.so"))
    for name, result in _RESULTS.items():
        getattr(loaded, name).restype = result
    return loaded


def call(name: str, *arguments: Any) -> None:
    """Calls a function whose last parameter is a vic_error, and raises what that reports."""
    failure = Failure()
    with LOCK:
        status = getattr(library(), name)(*arguments, ctypes.byref(failure))
    if status:
        raise error_of(status, decode(failure.message))


@contextmanager
def reader(kind: str, *arguments: Any) -> Iterator[c_void_p]:
    """A vic_plane_reader or a vic_visibility_reader."""
    handle = c_void_p()
    with LOCK:
        try:
            call(f"{kind}_open", *arguments, ctypes.byref(handle))
            yield handle
        finally:
            getattr(library(), f"{kind}_free")(handle)


def encode(text: str | os.PathLike[str]) -> bytes:
    encoded = os.fsencode(text)
    if b"\0" in encoded:
        raise error_of(1, f"{os.fspath(text)!r} has a null character")
    return encoded


def decode(text: bytes | None) -> str:
    return (text or b"").decode(errors="replace")

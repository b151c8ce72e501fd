"""A vic_job."""

import ctypes
import json
import queue
import threading
import time
import weakref
from collections.abc import Callable
from functools import partial
from typing import Any

from . import _native
from ._native import call, decode, encode, library
from ._progress import Display
from .visibilities import Visibilities

_SECONDS_BETWEEN_UPDATES = 0.1


class Job:
    def __init__(self, command: str) -> None:
        self._handle = ctypes.c_void_p()
        self._borrowed: list[Visibilities] = []
        self.notes: list[str] = []
        call("vic_job_create", encode(command), ctypes.byref(self._handle))
        weakref.finalize(self, library().vic_job_free, self._handle)

    def set(self, name: str, text: str) -> None:
        call("vic_job_set", self._handle, encode(name), encode(text))

    def add(self, name: str, path: str) -> None:
        call("vic_job_add", self._handle, encode(name), encode(path))

    def add_visibilities(self, visibilities: Visibilities) -> None:
        self._borrowed.append(visibilities)
        name = encode(f"<arrays {len(self._borrowed)}>")
        call("vic_job_add_visibilities", self._handle, name, ctypes.byref(visibilities._table()))

    @property
    def report(self) -> str:
        return decode(library().vic_job_report(self._handle))

    @property
    def summary(self) -> dict[str, Any]:
        return dict(json.loads(library().vic_job_summary(self._handle) or "{}"))

    def run(self, display: Display) -> None:
        """The library works on another thread, which leaves this one to draw, and to be
        interrupted: an exception inside a ctypes callback would be lost."""
        events: queue.SimpleQueue[Callable[[], None] | BaseException | None] = queue.SimpleQueue()
        cancelled, finished = threading.Event(), threading.Event()
        last_stage, last_time = b"", 0.0

        def advance(_: object, stage: bytes, fraction: float) -> bool:
            nonlocal last_stage, last_time
            now = time.monotonic()
            if stage != last_stage or now - last_time > _SECONDS_BETWEEN_UPDATES:
                last_stage, last_time = stage, now
                events.put(partial(display.advance, decode(stage), fraction))
            return not cancelled.is_set()

        def note(_: object, text: bytes) -> None:
            self.notes.append(decode(text))
            events.put(partial(display.note, decode(text)))

        def work() -> None:
            observer = _native.Observer(_native.Advance(advance), _native.Note(note))
            library().vic_job_observe(self._handle, observer)
            try:
                call("vic_job_run", self._handle)
                events.put(None)
            except Exception as error:
                events.put(error)
            finally:
                finished.set()

        threading.Thread(target=work, name="viclean").start()
        try:
            while (event := events.get()) is not None:
                if isinstance(event, BaseException):
                    raise event
                event()
        finally:
            cancelled.set()
            finished.wait()

"""From a function's arguments to a finished job."""

import os
import shutil
import tempfile
import weakref
from contextlib import closing
from itertools import count
from pathlib import Path
from typing import Any

import numpy as np

from ._job import Job
from ._progress import Display, Progress
from ._table import TABLE
from ._values import Quantity, entries, text_of
from .errors import ParameterError, UnconvergedError
from .images import Image
from .results import Result
from .visibilities import Visibilities


class Scratch:
    """A temporary folder, made on first use, that goes when its owner does."""

    def __init__(self) -> None:
        self._folder: Path | None = None
        self._numbers = count(1)

    def path(self, name: str) -> str:
        if not self._folder:
            self._folder = Path(tempfile.mkdtemp(prefix="viclean-"))
            weakref.finalize(self, _remove, self._folder, os.getpid())
        return str(self._folder / name)

    def file_for(self, name: str, value: Any) -> str:
        """The library reads images from files."""
        if isinstance(value, np.ndarray) and not isinstance(value, Quantity):
            value = Image(value)
        if not isinstance(value, Image):
            return text_of(value, "path")
        path = self.path(f"{name}-{next(self._numbers)}.fits")
        value.write(path)
        return path


def _remove(folder: Path, owner: int) -> None:
    if os.getpid() == owner:  # and not a forked worker
        shutil.rmtree(folder, ignore_errors=True)


def _set(job: Job, name: str, kind: str, value: Any, scratch: Scratch) -> None:
    if kind == "path":
        job.set(name, scratch.file_for(name, value))
    elif kind != "paths":
        job.set(name, text_of(value, kind))
    else:
        for entry in entries(value):
            if isinstance(entry, Visibilities) and name == "vis":
                job.add_visibilities(entry)
            elif path := scratch.file_for(name, entry):
                job.add(name, path)


def _temporary_output(command: str, given: dict[str, Any], scratch: Scratch) -> dict[str, str]:
    if command == "simulate" and "output" not in given:
        return {"output": scratch.path("simulated.ms")}
    row = TABLE[command].get("imagename")
    # A positional name is also that of the inputs, unless those are given.
    if row and "imagename" not in given and (not row["positional"] or "residual" in given):
        return {"imagename": scratch.path(command)}
    return {}


def _written(summary: dict[str, Any], output: Any) -> dict[str, Path]:
    if "products" in summary:
        name = os.path.abspath(summary["imagename"])
        files = {suffix: Path(name + suffix) for suffix in (*summary["products"], ".summary.json")}
    elif output:  # simulate and train
        path = Path(os.fsdecode(output)).expanduser().absolute()
        beside = (path.suffix, ".sky.fits", ".checkpoint", ".loss.png")
        files = {suffix: path.with_name(path.stem + suffix) for suffix in beside}
    else:
        return {}
    return {suffix: path for suffix, path in files.items() if path.exists()}


def _result(job: Job, given: dict[str, Any], scratch: Scratch) -> Result:
    summary = job.summary
    result = Result(job.report, job.notes, summary, _written(summary, given.get("output")))
    result.images.read_if_small()
    weakref.finalize(result.images, lambda kept_until_now: None, scratch)
    return result


def run(command: str, /, *, progress: Progress = None, **parameters: Any) -> Result:
    """Runs a command by its name. A parameter that is None keeps its default."""
    if command not in TABLE:
        raise ParameterError(f"there is no command {command!r}, only {', '.join(TABLE)}")
    job, scratch = Job(command), Scratch()
    given = {name: value for name, value in parameters.items() if value is not None}
    given |= _temporary_output(command, given, scratch)
    for name, value in given.items():
        # The library refuses any other name, and suggests the nearest.
        row = TABLE[command].get(name, {"name": name, "type": "text"})
        _set(job, row["name"], row["type"], value, scratch)
    try:
        with closing(Display(progress, quiet=bool(given.get("quiet")))) as display:
            job.run(display)
    except UnconvergedError as error:
        error.result = _result(job, given, scratch)
        raise
    return _result(job, given, scratch)

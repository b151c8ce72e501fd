"""The viclean program, as a child process.

casatools brings its own casacore, FFTW, OpenMP and MPI. In one process, the two casacores would
share hundreds of static objects and each other's file locks, and the other libraries would take
the place of ours.
"""

import json
import logging
import os
import signal
import subprocess
from collections.abc import Iterator, Mapping
from typing import Any

from .._native import FOLDER
from .._table import TABLE
from .._values import entries, text_of
from ..errors import Error, error_of
from ._log import post

# Under mpicasa these describe CASA's ranks, among which the child is not.
_LAUNCHER_VARIABLES = ("OMPI_", "PMI_", "PMIX_", "SLURM_STEP_NUM_TASKS")


def _words(command: str, options: Mapping[str, Any]) -> Iterator[str]:
    for name, value in options.items():
        row = TABLE[command][name]
        for entry in entries(value) if row["type"] == "paths" else [value]:
            if text := text_of(entry, row["type"]):
                yield f"--{row['name']}={text}"


def run_engine(command: str, options: Mapping[str, Any]) -> None:
    """Its notes and report go to the log."""
    words = [str(FOLDER / "viclean"), command, *_words(command, options)]
    environment = {k: v for k, v in os.environ.items() if not k.startswith(_LAUNCHER_VARIABLES)}
    message = ""
    with subprocess.Popen(
        words,
        env=environment,
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        errors="replace",
    ) as child:
        try:
            for line in child.stdout or ():
                if line.startswith("viclean: "):
                    message = line.removeprefix("viclean: ").rstrip()
                else:
                    post(line.rstrip(), logging.WARNING if "warning: " in line else logging.INFO)
        except BaseException:
            child.send_signal(signal.SIGINT)
            child.communicate()
            raise
    if child.returncode < 0:
        raise Error(f"viclean was ended by {signal.Signals(-child.returncode).name}")
    if child.returncode:
        raise error_of(child.returncode - 1, message or f"viclean exited with {child.returncode}")


def read_summary(imagename: str) -> dict[str, Any]:
    with open(f"{imagename}.summary.json", "rb") as summary:
        return dict(json.load(summary))

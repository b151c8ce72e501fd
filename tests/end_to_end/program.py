"""Running the program, and reading what it writes."""

import json
import os
import shlex
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pytest
from astropy.io import fits

SOURCE = Path(__file__).resolve().parents[2]
PROGRAM = Path(os.environ.get("VICLEAN", SOURCE / "build" / "viclean")).resolve()

BAD_PARAMETER, BAD_INPUT, CANNOT_WRITE, TOO_LARGE, UNCALIBRATED = 2, 3, 4, 5, 6


def command_line(*arguments):
    """A string is split as a shell would split it; a Path or a number is one word."""
    words = [str(PROGRAM)]
    for argument in arguments:
        words += shlex.split(argument) if isinstance(argument, str) else [str(argument)]
    return words


class Viclean:
    """viclean("image", path, "--niter 0") runs the program in `folder`, and expects success."""

    def __init__(self, folder):
        self.folder = folder

    def run(self, *arguments, **options):
        return subprocess.run(
            command_line(*arguments),
            cwd=self.folder,
            capture_output=True,
            text=True,
            errors="replace",
            timeout=600,
            **options,
        )

    def __call__(self, *arguments, **options):
        result = self.run(*arguments, **options)
        assert (result.returncode, result.stderr) == (0, "")
        return result

    def refuses(self, *arguments, code=None, **options):
        """Expects one line of error, with the folder left as it was, and returns the line."""
        before = contents(self.folder)
        result = self.run(*arguments, **options)
        assert result.returncode in ([code] if code else range(2, 8)), result.stderr
        assert result.stderr.startswith("viclean: ") and result.stderr.count("\n") == 1
        assert contents(self.folder) == before
        return result.stderr


def contents(folder):
    return {path: path.is_file() and path.read_bytes() for path in Path(folder).rglob("*")}


def pixels(path):
    """A FITS image, indexed [y, x], without its axes of length one."""
    return np.squeeze(fits.getdata(path)).astype(float)


def summary(name):
    return json.loads(Path(f"{name}.summary.json").read_text())


def tool(name):
    """The path of another program; the test is skipped without it."""
    return shutil.which(name) or pytest.skip(f"needs {name}")


def mpirun(*ranks):
    """Each rank is the program's arguments, as a tuple."""
    if not any(PROGRAM.parent.glob(".libs/libviclean-mpi.so")):
        pytest.skip("needs a build with MPI")
    words = [tool("mpirun"), "--allow-run-as-root", "--oversubscribe", "--bind-to", "none"]
    words += ["--mca", "pml", "ob1", "--mca", "btl", "self,vader"]
    words += ["--mca", "mpi_yield_when_idle", "1", "--mca", "odls_base_sigkill_timeout", "0"]
    for arguments in ranks:
        words += ["-n", "1", *command_line(*arguments), ":"]
    environment = os.environ | {"ASAN_OPTIONS": "detect_leaks=0"}  # MPI's own
    return subprocess.run(words[:-1], capture_output=True, text=True, timeout=300, env=environment)


def snr(image, truth):
    """In decibels."""
    return 10 * np.log10(np.sum(truth**2) / np.sum((image - truth) ** 2))


def at_the_beam(model, header):
    """Takes Jy/pixel to Jy/beam with the beam of a FITS header."""
    ny, nx = model.shape
    north, west = np.mgrid[-ny:ny, -nx:nx]
    north, east = north * header["CDELT2"], west * header["CDELT1"]
    angle = np.radians(header["BPA"])
    along = (north * np.cos(angle) + east * np.sin(angle)) / header["BMAJ"]
    across = (east * np.cos(angle) - north * np.sin(angle)) / header["BMIN"]
    beam = np.fft.ifftshift(0.5 ** (4 * (along**2 + across**2)))
    return np.fft.irfft2(np.fft.rfft2(model, beam.shape) * np.fft.rfft2(beam))[:ny, :nx]

"""Images from radio-interferometric visibilities.

Each command of the viclean program is a function here, with the same parameters:

    result = viclean.image("data.ms", imsize=512, cell="0.5arcsec")
    result.image, result.std, result.summary["flux"]

`viclean.casa` has replacements for CASA's tclean and deconvolve, and `viclean.ehtim` takes and
returns eht-imaging's objects.
"""

from . import _commands
from ._commands import *  # noqa: F403
from ._run import run
from ._table import VERSION
from .errors import (
    DivergedError,
    Error,
    GpuError,
    InputError,
    OutputError,
    ParameterError,
    TooLargeError,
    UncalibratedError,
    UnconvergedError,
)
from .images import Beam, Image, read_image
from .results import Result
from .visibilities import Station, Visibilities, read_visibilities

__version__ = VERSION
__all__ = [
    "Beam",
    "DivergedError",
    "Error",
    "GpuError",
    "Image",
    "InputError",
    "OutputError",
    "ParameterError",
    "Result",
    "Station",
    "TooLargeError",
    "UncalibratedError",
    "UnconvergedError",
    "Visibilities",
    "read_image",
    "read_visibilities",
    "run",
]
__all__ += _commands.__all__

"""The library's failures. Each message is one line that names the cause."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from .results import Result


class Error(RuntimeError):
    """Any failure of viclean's."""


class ParameterError(Error, ValueError):
    """A value that is malformed, out of range, unsupported or at odds with another."""


class InputError(Error, OSError):
    """A file or array that is missing, foreign, damaged or holds nothing usable."""


class OutputError(Error, OSError):
    """A product that cannot be written."""


class TooLargeError(Error, MemoryError):
    """A job past a stated limit, or the memory."""


class UncalibratedError(Error):
    """No sky fits the phases."""


class DivergedError(Error):
    """The deconvolution ran away."""


class GpuError(Error):
    """The GPU cannot be used, or has failed."""


class UnconvergedError(Error):
    """The products are all written, but must not be trusted."""

    result: "Result | None" = None


_BY_STATUS = {
    1: ParameterError,
    2: InputError,
    3: OutputError,
    4: TooLargeError,
    5: UncalibratedError,
    6: DivergedError,
    7: GpuError,
    9: UnconvergedError,
}


def error_of(status: int, message: str) -> Error:
    """The exception for a vic_status."""
    return _BY_STATUS.get(status, Error)(message)

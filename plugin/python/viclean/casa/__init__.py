"""CASA's tclean and deconvolve, run by viclean.

    from viclean.casa import tclean  # in place of: from casatasks import tclean

CASA itself is needed only for what viclean passes to it, such as the awproject gridder.
"""

from ._tasks import deconvolve, tclean

__all__ = ["deconvolve", "tclean"]

"""CASA's log where CASA is running, and Python's otherwise."""

import logging
import sys
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any

_PRIORITIES = {logging.INFO: "INFO", logging.WARNING: "WARN", logging.ERROR: "SEVERE"}


def post(text: str, level: int = logging.INFO) -> None:
    if casa := sys.modules.get("casatasks"):  # importing it would take seconds
        casa.casalog.post(text, _PRIORITIES[level], "viclean")
    elif level < logging.ERROR:  # the exception says the same
        logging.getLogger("viclean.casa").log(level, text)


@contextmanager
def logged_task(name: str, call: Mapping[str, Any]) -> Iterator[None]:
    """Leaves the marks that CASA's own tasks do, which pipelines search their logs for."""
    if casa := sys.modules.get("casatasks"):
        casa.casalog.origin(name)
    post(f"##### Begin Task: {name:18} #####")
    post(f"{name}( {', '.join(f'{key}={value!r}' for key, value in call.items())} )")
    try:
        yield
    except Exception as error:
        post(f"Task {name} raised {type(error).__name__}: {error}", logging.ERROR)
        raise
    finally:
        post(f"##### End Task: {name:20} #####")

"""What makes a function a task in CASA's shell: inp, go, default, tget and tput."""

import functools
import importlib
import inspect
import sys
from collections.abc import Callable
from typing import Any, Generic, ParamSpec, TypeVar

Parameters = ParamSpec("Parameters")
Returned = TypeVar("Returned")


def _shell_variables() -> dict[str, Any]:
    frames = sys.modules.get("casashell.private.stack_manip")
    return (frames and frames.find_frame()) or {}


class Task(Generic[Parameters, Returned]):
    """The shell keeps a task's inputs in its variables, which CASA's own task of the same name
    shows, resets, saves and restores."""

    def __init__(self, function: Callable[Parameters, Returned]) -> None:
        functools.update_wrapper(self, function)
        self._function = function

    def __call__(self, *values: Parameters.args, **named: Parameters.kwargs) -> Returned:
        if not values and not named:  # as from go()
            variables, names = _shell_variables(), inspect.signature(self._function).parameters
            named.update({name: variables[name] for name in names if name in variables})
            named.pop("options", None)
        return self._function(*values, **named)

    def __reduce__(self) -> str:
        return self._function.__name__

    def _in_shell(self, action: str, *arguments: Any) -> None:
        name = self._function.__name__
        casas_task = getattr(importlib.import_module(f"casashell.private.{name}"), name)
        getattr(casas_task, action)(*arguments)
        # It has made itself the task that go() runs.
        casas_task.set_global_defaults.state["last"] = self

    def inp(self) -> None:
        self._in_shell("inp")

    def set_global_defaults(self) -> None:
        self._in_shell("set_global_defaults")

    def tget(self, savefile: str | None = None) -> None:
        self._in_shell("tget", savefile)

    def tput(self, outfile: str | None = None) -> None:
        self._in_shell("tput", outfile)

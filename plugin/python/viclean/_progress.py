"""Progress bars, on a terminal or in a notebook."""

import sys
from collections.abc import Callable
from typing import Any, TypeAlias

Progress: TypeAlias = bool | Callable[[str, float], object] | None


def _is_watched() -> bool:
    return "ipykernel" in sys.modules or (sys.stderr is not None and sys.stderr.isatty())


class Display:
    """Where a run's progress and notes go."""

    def __init__(self, progress: Progress, quiet: bool) -> None:
        self._callback = progress if callable(progress) else None
        self._bar: Any = None
        if progress is True or (progress is None and not quiet and _is_watched()):
            from tqdm.auto import tqdm  # slow to import, and most scripts draw no bar

            layout = "{percentage:3.0f}%|{bar}| {elapsed} {desc}"
            self._bar = tqdm(total=1, bar_format=layout, leave=False)

    def advance(self, stage: str, fraction: float) -> None:
        if self._callback:
            self._callback(stage, fraction)
        if self._bar is not None:
            self._bar.n = fraction
            self._bar.set_description_str(stage)

    def note(self, text: str) -> None:
        write = print if self._bar is None else self._bar.write
        write(f"viclean: {text}", file=sys.stderr)

    def close(self) -> None:
        if self._bar is not None:
            self._bar.close()

"""What a command returns."""

import base64
import html
import os
from collections.abc import Iterator, Mapping
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .errors import InputError
from .images import Image, read_image
from .visibilities import Visibilities, read_visibilities

# Products up to this size in all are read at once, and so outlive their files.
_EAGER_BYTES = 1 << 28


def _identity(path: Path) -> tuple[int, int] | None:
    return (path.stat().st_ino, path.stat().st_mtime_ns) if path.exists() else None


class Images(Mapping[str, Image]):
    """A run's images by name, such as "psf" or "image.tt0". Large ones are read on first use."""

    def __init__(self, paths: dict[str, Path]) -> None:
        self._files = {name: (path, _identity(path)) for name, path in paths.items()}
        self._read: dict[str, Image] = {}

    def read_if_small(self) -> None:
        paths = [path for path, _ in self._files.values()]
        files = [file for path in paths for file in (path, *path.glob("table.*"))]
        if sum(file.stat().st_size for file in files) <= _EAGER_BYTES:
            self._read = dict(self)

    def __getitem__(self, name: str) -> Image:
        if name not in self._files:
            raise KeyError(f"this run made no {name}, only: {', '.join(self) or 'no images'}")
        if name not in self._read:
            path, identity = self._files[name]
            if _identity(path) != identity:
                raise InputError(f"{path} has been replaced or removed since this run")
            self._read[name] = read_image(path)
        return self._read[name]

    def __contains__(self, name: object) -> bool:
        return name in self._files

    def __iter__(self) -> Iterator[str]:
        return iter(self._files)

    def __len__(self) -> int:
        return len(self._files)


def _is_image(path: Path) -> bool:
    return path.suffix == ".fits" or (path / "logtable").is_dir()


class Result:
    """`result.image`, `.model`, `.residual`, `.std` and so on are arrays, as is
    `result["image.tt0"]`; `result.images` has each with its coordinates and beam.

    Files that were given no name are temporary, and last as long as this does.
    """

    def __init__(
        self, report: str, notes: list[str], summary: dict[str, Any], files: dict[str, Path]
    ) -> None:
        self.report = report  # what the program prints at the end
        self.notes = notes
        self.summary = summary  # NAME.summary.json; empty for commands that have none
        self.name = os.path.abspath(summary["imagename"]) if "imagename" in summary else None
        self.files = files  # by suffix, such as ".image.fits"
        # The FITS files come last, and so stand for any CASA images of the same name.
        suffixes = sorted(files, key=lambda suffix: suffix.endswith(".fits"))
        self.images = Images(
            {s[1:].removesuffix(".fits"): files[s] for s in suffixes if _is_image(files[s])}
        )

    def __getitem__(self, name: str) -> NDArray[np.float32]:
        return self.images[name].data

    def __getattr__(self, name: str) -> NDArray[np.float32]:
        try:
            return vars(self).get("images", {})[name].data  # type: ignore[no-any-return]
        except KeyError as missing:
            raise AttributeError(*missing.args) from None

    def __dir__(self) -> list[str]:
        return [*super().__dir__(), *filter(str.isidentifier, self.images)]

    @cached_property
    def visibilities(self) -> list[Visibilities]:
        """Those that the run wrote, such as a simulation's."""
        written = [
            path for path in self.files.values() if path.suffix.lower() in (".ms", ".uvfits")
        ]
        return [table for path in written for table in read_visibilities(path)]

    def __repr__(self) -> str:
        return self.report.rstrip()

    def _repr_html_(self) -> str:
        parts = [f"<pre>{html.escape(self.report)}</pre>"]
        for path in self.files.values():
            if path.suffix == ".png" and path.exists():
                picture = base64.b64encode(path.read_bytes()).decode()
                parts.append(f'<img src="data:image/png;base64,{picture}" style="max-width:100%">')
        return "\n".join(parts)

"""Python's values as the text that the library reads."""

import os
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, Protocol, TypeAlias, runtime_checkable

import numpy as np
from numpy.typing import NDArray

from .images import Image
from .visibilities import Visibilities


@runtime_checkable
class Quantity(Protocol):
    """As astropy has it."""

    @property
    def value(self) -> Any: ...

    @property
    def unit(self) -> Any: ...


Number: TypeAlias = float | np.number[Any] | str | Quantity
Numbers: TypeAlias = Number | Sequence[Number] | NDArray[Any]
Integers: TypeAlias = int | np.integer[Any] | str | Sequence[int] | NDArray[Any]
Texts: TypeAlias = Number | Sequence[Number]
File: TypeAlias = str | os.PathLike[str] | Image | NDArray[Any]
Files: TypeAlias = File | Visibilities | Sequence[File | Visibilities]


def entries(value: Any) -> list[Any]:
    """Of a parameter that takes several files."""
    return list(value) if isinstance(value, list | tuple) else [value]


def text_of(value: Any, kind: str) -> str:
    """`kind` is the parameter's type in the table."""
    if isinstance(value, str | bytes | os.PathLike):
        return os.fsdecode(value)
    if isinstance(value, Mapping) and {"value", "unit"} <= value.keys():  # CASA's quantity
        return f"{value['value']}{value['unit']}"
    if isinstance(value, Quantity):
        unit = str(value.unit).replace(" ", "").removesuffix("/beam")
        return ",".join(f"{number}{unit}" for number in np.ravel(value.value).tolist())
    if isinstance(value, np.ndarray | np.generic):
        return text_of(value.tolist(), kind)
    if isinstance(value, Iterable):
        items = list(value)
        texts = [text_of(item, kind) for item in items]
        # Several texts are one for each file, where several numbers are one selection.
        is_per_file = kind == "text" and len(items) > 1 and any(isinstance(i, str) for i in items)
        return repr(texts) if is_per_file else ",".join(texts)
    return str(value)

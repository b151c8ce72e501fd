"""Writes the package's two generated modules from the library's table of parameters.

    generate.py PACKAGE_FOLDER

_table.py holds the table, so that viclean.casa need not load the library, and _commands.py has a
typed, documented function for each command.
"""

import ctypes
import keyword
import pprint
import sys
import textwrap
from collections.abc import Callable, Iterator
from itertools import count
from pathlib import Path
from typing import Any

Row = dict[str, Any]
Text, Texts = ctypes.c_char_p, ctypes.POINTER(ctypes.c_char_p)

# In the order of vic_parameter_type, with the annotation of each.
TYPES = {
    "switch": "bool",
    "choice": "Literal{choices}",
    "integer": "Integers",
    "number": "Numbers",
    "text": "Texts",
    "path": "File",
    "paths": "Files",
}
ONLY_FOR_HELP = ("placeholder", "unit", "if_absent", "help")
NOTICE = '"""Written by generate.py from the table of parameters."""\n'
IMPORTS = """
from typing import Literal

from ._progress import Progress
from ._run import run
from ._values import File, Files, Integers, Numbers, Texts
from .results import Result
"""
PROGRESS = """\
    progress
        A function of the stage and the fraction done, or whether to draw a bar. By default there
        is a bar on a terminal and in a notebook."""


class Parameter(ctypes.Structure):
    _fields_ = [
        ("name", Text),
        ("group", Text),
        ("type", ctypes.c_int),
        ("positional", ctypes.c_bool),
        ("placeholder", Text),
        ("unit", Text),
        ("choices", Texts),
        ("default", Text),
        ("if_absent", Text),
        ("help", Text),
        ("needs", Text),
        ("needed_values", Texts),
    ]


class Command(ctypes.Structure):
    _fields_ = [("name", Text), ("brief", Text), ("description", Text)]


def until_null(item_at: Callable[[int], Any]) -> Iterator[Any]:
    for index in count():
        if not (item := item_at(index)):
            return
        yield item


def plain(value: Any) -> Any:
    if isinstance(value, Texts):
        return [text.decode() for text in until_null(value.__getitem__)] if value else []
    return value.decode() if isinstance(value, bytes) else value


def row_of(structure: ctypes.Structure) -> Row:
    return {field[0]: plain(getattr(structure, field[0])) for field in structure._fields_}


def identifier(name: str) -> str:
    return name.replace("-", "_") + "_" * keyword.iskeyword(name)


def read_parameters(library: ctypes.CDLL, command: Any) -> dict[str, Row]:
    pointers = until_null(lambda index: library.vic_parameter_at(command, ctypes.c_size_t(index)))
    rows = [row_of(pointer.contents) for pointer in pointers]
    return {identifier(row["name"]): row | {"type": list(TYPES)[row["type"]]} for row in rows}


def paragraph(text: str, indent: int) -> str:
    text = text.replace("\\", "\\\\").replace('"', '\\"')
    return textwrap.fill(text, 100, initial_indent=" " * indent, subsequent_indent=" " * indent)


def describe(name: str, row: Row) -> str:
    words = [row["help"]]
    if row["unit"]:
        words.append(f"A bare number is in {row['unit']}.")
    if row["needs"]:
        words.append(f"With {identifier(row['needs'])} {', '.join(row['needed_values'])}.")
    if row["default"] or row["if_absent"]:
        words.append(f"Default: {row['default'] or row['if_absent']}.")
    return f"    {name}\n{paragraph(' '.join(words), 8)}"


def function(command: Row, parameters: dict[str, Row]) -> str:
    def declare(positional: bool) -> list[str]:
        return [
            f"    {name}: {TYPES[row['type']].format(**row)} | None = None,"
            for name, row in parameters.items()
            if row["positional"] == positional
        ]

    lines = [
        f"def {identifier(command['name'])}(",
        *declare(positional=True),
        "    *,",
        *declare(positional=False),
        "    progress: Progress = None,",
        ") -> Result:",
        f'    """{command["brief"][0].upper()}{command["brief"][1:]}.\n',
        paragraph(command["description"], 4),
        "\n    Parameters\n    ----------",
        *(describe(name, row) for name, row in parameters.items()),
        PROGRESS,
        '    """',
        f"    return run({command['name']!r}, **locals())\n",
    ]
    return "\n".join(lines)


def main(package: Path) -> None:
    library = ctypes.CDLL(str(package.resolve() / "native" / "libviclean.so"))
    library.vic_version.restype = Text
    library.vic_command_at.restype = ctypes.POINTER(Command)
    library.vic_parameter_at.restype = ctypes.POINTER(Parameter)
    table, functions = {}, []
    for pointer in until_null(lambda index: library.vic_command_at(ctypes.c_size_t(index))):
        command = row_of(pointer.contents)
        parameters = read_parameters(library, pointer)
        functions.append(function(command, parameters))
        table[command["name"]] = {
            name: {key: value for key, value in row.items() if key not in ONLY_FOR_HELP}
            for name, row in parameters.items()
        }

    (package / "_table.py").write_text(
        f"{NOTICE}\nfrom typing import Any\n\nVERSION = {library.vic_version().decode()!r}\n"
        f"TABLE: dict[str, dict[str, dict[str, Any]]] = {pprint.pformat(table, sort_dicts=False)}\n"
    )
    exports = f"__all__ = {[identifier(name) for name in table]}\n"
    (package / "_commands.py").write_text("\n\n".join([NOTICE + IMPORTS, exports, *functions]))


if __name__ == "__main__":
    main(Path(sys.argv[1]))

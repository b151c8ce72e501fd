"""The arrows of docs/architecture.md point one way."""

import re
from collections import defaultdict
from graphlib import TopologicalSorter

from program import SOURCE

LAYERS = {"core": 0, "ms_io": 1, "fits_io": 1, "gpu": 1, "plugin": 2}


def folder_of(path):
    parts = path.relative_to(SOURCE).parts
    return parts[:2] if len(parts) > 2 or path.name == "viclean.h" else parts[:1]


def test_no_folders_include_each_other():
    needs = defaultdict(set)
    for path in (path for top in LAYERS for path in (SOURCE / top).rglob("*.[ch]*")):
        for name in re.findall(rb'#include "(.*)"', path.read_bytes()):
            for header in SOURCE / name.decode(), SOURCE / "core" / name.decode():
                if header.exists() and folder_of(header) != folder_of(path):
                    needs[folder_of(path)].add(folder_of(header))
    assert ("core", "base") in needs["core", "imager"]
    assert all(LAYERS[low[0]] <= LAYERS[high[0]] for high in needs for low in needs[high])
    TopologicalSorter(needs).prepare()  # raises an error that names the cycle

"""Tests beside the real CASA. tests/casa/run starts them."""

import os
import shutil
import tarfile
from pathlib import Path

import offline  # noqa: F401
import pytest

# isort: split
import observations


@pytest.fixture(autouse=True)
def empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture(scope="session")
def data(tmp_path_factory):
    """data(name) is the path of an observation, which must not be changed."""
    folder = tmp_path_factory.mktemp("data")

    def path_of(name):
        path = folder / f"{name}.ms"
        if path.exists():
            return str(path)
        if name != "antennae_4fields":
            return str(getattr(observations, name)(path))
        shared = Path(os.environ.get("VICLEAN_SHARED", Path(__file__).parents[3] / "shared"))
        archive = shared / "visibilities/files/alma_antennae_4fields.ms.tar.gz"
        if not archive.exists():
            pytest.skip("needs the real files of $VICLEAN_SHARED")
        with tarfile.open(archive) as files:
            files.extractall(folder)
        return str(path)

    return path_of


@pytest.fixture
def own_copy(data):
    return lambda name: str(shutil.copytree(data(name), f"{name}.ms"))

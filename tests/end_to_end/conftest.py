"""Fixtures for tests that run the program as a user does.

`make check` sets the environment. By hand: VICLEAN=build/viclean python3 -m pytest tests/end_to_end
"""

import json
import os
import tarfile
from pathlib import Path

import pytest
from program import SOURCE, Viclean

# WSClean refuses to start otherwise.
os.environ["OPENBLAS_NUM_THREADS"] = "1"


@pytest.fixture
def viclean(tmp_path, monkeypatch):
    """The program, run in an empty folder that is also the test's current one."""
    monkeypatch.chdir(tmp_path)
    return Viclean(tmp_path)


@pytest.fixture(scope="session")
def shared():
    """The folder of outside data; a test that needs it is skipped without it."""
    folder = Path(os.environ.get("VICLEAN_SHARED", SOURCE.parent / "shared"))
    if not (folder / "visibilities" / "expected.json").exists():
        pytest.skip("needs the real files of $VICLEAN_SHARED")
    return folder


@pytest.fixture(scope="session")
def expected(shared):
    """What each real file holds, by its name in shared/visibilities/files."""
    return json.loads((shared / "visibilities" / "expected.json").read_text())


@pytest.fixture(scope="session")
def corpus(shared, expected, tmp_path_factory):
    """corpus(name) is the path of a real file, unpacked if need be. Do not change it."""
    unpacked = tmp_path_factory.mktemp("corpus")

    def path_of(name):
        path = shared / "visibilities" / "files" / name
        if "ms_directory" not in expected[name]:
            return path
        folder = unpacked / expected[name]["ms_directory"]
        if not folder.exists():
            with tarfile.open(path) as archive:
                archive.extractall(unpacked)
        return folder

    return path_of


@pytest.fixture(scope="session")
def observed(tmp_path_factory):
    """A small VLA observation of a jet: jet.ms, jet.uvfits and jet.sky.fits. Do not change it.

    The sky has 64 x 64 pixels of 1 arcsec and 1 Jy; the image noise is 0.1 mJy/beam.
    """
    folder = tmp_path_factory.mktemp("observed")
    for name in "jet.ms", "jet.uvfits":
        Viclean(folder)(
            f"simulate {name} --array vla-b --frequency 1.5GHz --bandwidth 200MHz --channels 4",
            "--duration 4h --integration 20min --sky jet --imsize 64 --cell 1arcsec --flux 1Jy",
            "--noise 0.1mJy --seed 1",
        )
    return folder

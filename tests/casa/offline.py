"""Imported before CASA, this keeps it off the network and out of the user's folders."""

import atexit
import os
import shutil
import tempfile
from importlib.util import find_spec
from pathlib import Path


def _configure() -> None:
    folder = Path(tempfile.mkdtemp(prefix="casa-settings-"))
    atexit.register(shutil.rmtree, folder)
    casadata = find_spec("casadata")
    assert casadata and casadata.origin, "casadata is not installed"
    settings = {
        "measurespath": str(Path(casadata.origin).with_name("__data__")),
        "measures_auto_update": False,
        "data_auto_update": False,
        "cachedir": str(folder),
        "logfile": str(folder / "casa.log"),
    }
    lines = (f"{name} = {value!r}\n" for name, value in settings.items())
    (folder / "settings.py").write_text("".join(lines))
    os.environ["CASASITECONFIG"] = str(folder / "settings.py")


_configure()

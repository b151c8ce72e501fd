"""Builds the C library for pip.

VICLEAN_BUILD may name a folder that is already configured, such as ./quickstart's build/.
Otherwise configure runs afresh, and takes CC, NVCC and the like from the environment.
"""

import os
import shutil
import subprocess
import sys
import sysconfig
import tempfile
from pathlib import Path
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface


def configure(source: Path, folder: Path) -> None:
    # Without autoconf's -g, the wheel is a fifth of the size.
    environment = {"CFLAGS": "-O2", "CXXFLAGS": "-O2", **os.environ}
    try:
        if not (source / "configure").exists():
            subprocess.run(["autoreconf", "--install"], cwd=source, check=True)
        command = [str(source / "configure"), "--quiet", "--disable-dependency-tracking"]
        subprocess.run(command, cwd=folder, env=environment, check=True)
    except (OSError, subprocess.CalledProcessError):
        packages = subprocess.check_output([source / "quickstart", "packages"], text=True)
        sys.exit(f"viclean needs its C libraries. On Debian or Ubuntu:\n  apt install {packages}")


class BuildLibrary(BuildHookInterface):  # type: ignore[type-arg,misc,unused-ignore]
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        source = Path(self.root)
        self.scratch = Path(tempfile.mkdtemp(prefix="viclean-build-"))
        if "VICLEAN_BUILD" in os.environ:
            folder = source / os.environ["VICLEAN_BUILD"]
        elif (source / "config.status").exists():
            folder = source  # after ./configure here, autoconf cannot build elsewhere
        else:
            folder = self.scratch
            configure(source, folder)

        package = self.scratch / "wheel" / "viclean"
        jobs = f"-j{len(os.sched_getaffinity(0))}"
        settings = [f"python_package={package}", f"PYTHON={sys.executable}"]
        subprocess.run(["make", "-s", jobs, "python-package", *settings], cwd=folder, check=True)
        platform = sysconfig.get_platform().replace("-", "_").replace(".", "_")
        build_data.update(pure_python=False, tag=f"py3-none-{platform}")
        build_data["force_include"][str(package)] = "viclean"

    def finalize(self, version: str, build_data: dict[str, Any], artifact_path: str) -> None:
        shutil.rmtree(self.scratch)

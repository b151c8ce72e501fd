"""Every block of the manual, run as printed against an installed copy, and every link.

By hand, after `make python-package`: VICLEAN=build/viclean python3 -m pytest tests/manual
"""

import gzip
import os
import shutil
import subprocess
import sys
from importlib.util import find_spec
from pathlib import Path

import pytest
from pages import Block, blocks, commands, dead_links, links, stray_blocks
from stand_ins import SKIES, STAND_INS, stand_in

SOURCE = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ.get("VICLEAN", SOURCE / "build" / "viclean")).resolve().parent
PAGES = sorted(
    str(path.relative_to(SOURCE))
    for folder in (".", "docs", "share")
    for path in (SOURCE / folder).glob("*.md")
)
FIRST_PAGE = "docs/first-image.md"  # its first block makes the practice data

RUN_C = "cc -std=c99 -Wall -Werror -xc - $(pkg-config --cflags --libs viclean) -o block && ./block"
# What a block cannot run without, by a word of it.
NEEDS = {
    "mpirun": shutil.which("mpirun") and (BUILD / "libviclean-mpi.la").exists(),
    "wsclean -": shutil.which("wsclean"),
    "import ehtim": find_spec("ehtim"),
}


class Installed:
    """An installed copy under `root`, and a user's shell beside it."""

    def __init__(self, root):
        self.environment = {name: text for name, text in os.environ.items() if name != "MAKEFLAGS"}
        install = ["make", "-s", "-C", BUILD, "install", f"DESTDIR={root}"]
        subprocess.run(install, env=self.environment, check=True, capture_output=True)
        (self.manual,) = (path.parents[1] for path in root.rglob(FIRST_PAGE))
        (program,) = root.rglob("bin/viclean")
        (description,) = root.rglob("viclean.pc")
        self.environment |= {
            "PATH": f"{program.parent}:{os.environ['PATH']}",
            "PKG_CONFIG_PATH": description.parent,
            "PKG_CONFIG_SYSROOT_DIR": root,
            "LD_LIBRARY_PATH": description.parents[1],
            "PYTHONPATH": BUILD / "python",
            "SOURCE": SOURCE,
            "BUILD": BUILD,
            "OPENBLAS_NUM_THREADS": "1",  # WSClean refuses to start otherwise
            "OMPI_ALLOW_RUN_AS_ROOT": "1",
            "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM": "1",
            "OMPI_MCA_rmaps_base_oversubscribe": "1",
            "OMPI_MCA_mpi_yield_when_idle": "1",
            "OMPI_MCA_pml": "ob1",
            "OMPI_MCA_btl": "self,vader",
        }

    def run(self, block, folder):
        """Returns what the block needs and this machine lacks, if it was not run for that."""
        text = script(block) if block.language == "sh" else block.text
        for word, present in NEEDS.items():
            if word in text and not present:
                return word
        words = {
            "sh": ["bash", "-euo", "pipefail", "-c", text],
            "python": [sys.executable, "-"],
            "c": ["sh", "-c", RUN_C],
        }[block.language]
        ran = subprocess.run(
            words,
            input=text,
            cwd=folder,
            env=self.environment,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            timeout=600,
        )
        assert ran.returncode == 0, f"the block at line {block.line}:\n{text}\n{ran.stdout}"
        return None


def script(block):
    """A shell block as printed, unless it has a command with a stand-in."""
    lines = [(command, *stand_in(command)) for command in commands(block)]
    for command, reason, replacement in lines:
        if reason:
            print(f"\nnot as printed, since it {reason}: {command}\n    ran: {replacement}")
    if any(reason for _, reason, _ in lines):
        return "\n".join(replacement for _, _, replacement in lines)
    return block.text


def runnable(page):
    return [block for block in blocks(SOURCE / page) if block.language != "text"]


@pytest.fixture(scope="module")
def installed(tmp_path_factory):
    return Installed(tmp_path_factory.mktemp("root"))


@pytest.fixture(scope="module")
def practice(installed, tmp_path_factory):
    """The folder in which each page starts."""
    if not (BUILD / "python" / "viclean").exists():
        pytest.skip("needs a build without sanitizers")
    folder = tmp_path_factory.mktemp("practice")
    installed.run(runnable(FIRST_PAGE)[0], folder)
    shutil.copytree(installed.manual / "examples", folder / "examples")
    sky = (folder / "data.sky.fits").read_bytes()
    for name in SKIES:
        (folder / name).write_bytes(gzip.compress(sky) if name.endswith(".gz") else sky)
    return folder


@pytest.mark.parametrize("page", [page for page in PAGES if runnable(page)])
def test_the_blocks_run(page, installed, practice, tmp_path):
    if page != FIRST_PAGE:
        shutil.copytree(practice, tmp_path, dirs_exist_ok=True)
    lacking = [word for block in runnable(page) if (word := installed.run(block, tmp_path))]
    if lacking:
        pytest.skip(f"{page} ran without its blocks that have: {', '.join(lacking)}")


@pytest.mark.parametrize("page", PAGES)
def test_every_block_is_of_a_known_kind(page):
    assert stray_blocks(SOURCE / page) == []
    assert {block.language for block in runnable(page)} <= {"sh", "python", "c"}
    shown = [block.text for block in blocks(SOURCE / page) if block.language == "text"]
    assert not any(text.startswith(("viclean ", "make ", "import ")) for text in shown)


@pytest.mark.parametrize("page", PAGES)
def test_a_page_is_installed_with_all_that_it_links_to(page, installed):
    assert (installed.manual / page).exists(), "list it in Makefile.am"
    assert dead_links(installed.manual / page) == []


def test_the_readme_leads_to_every_page():
    linked = {path for path, _ in links(SOURCE / "README.md")}
    assert {page for page in PAGES if SOURCE / page not in linked} == {"README.md"}


def test_every_stand_in_is_used():
    shell = [block for page in PAGES for block in runnable(page) if block.language == "sh"]
    used = {stand_in(command)[0] for block in shell for command in commands(block)}
    assert used == {None, *(reason for reason, _, _ in STAND_INS)}


def test_faults_in_a_page_are_found(installed, tmp_path):
    page = tmp_path / "page.md"
    page.write_text("# A `b`, c\n\n    indented\n\n[fine](#a-b-c) [no](#d) ![no](gone.png)\n")
    assert stray_blocks(page) == ["    indented"]
    assert dead_links(page) == [f"{page}#d", f"{tmp_path}/gone.png#"]
    for language, text in ("sh", "false\ntrue"), ("python", "1 / 0"), ("c", "int main() { x; }"):
        with pytest.raises(AssertionError, match="the block at line 1"):
            installed.run(Block(1, language, text), tmp_path)

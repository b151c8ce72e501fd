"""An installed copy: the program, the library and the example."""

import os
import re
import shlex
import subprocess

import numpy as np
import pytest
from program import PROGRAM, SOURCE, pixels


def output_of(*command, **options):
    return subprocess.check_output(command, text=True, **options)


@pytest.fixture(scope="module")
def root(tmp_path_factory):
    folder = tmp_path_factory.mktemp("root")
    outside_make = {name: text for name, text in os.environ.items() if name != "MAKEFLAGS"}
    output_of("make", "-C", PROGRAM.parent, "install", f"DESTDIR={folder}", env=outside_make)
    return folder


def find(root, pattern):
    (path,) = root.rglob(pattern)
    return path


def flags(root, *options):
    paths = {"PKG_CONFIG_PATH": find(root, "viclean.pc").parent, "PKG_CONFIG_SYSROOT_DIR": root}
    return shlex.split(output_of("pkg-config", *options, "viclean", env=os.environ | paths))


def test_the_program_runs_from_any_folder(root, observed, tmp_path):
    options = ["--imsize", "32", "--cell", "2arcsec", "--steps", "2"]
    output_of(find(root, "bin/viclean"), "image", observed / "jet.ms", *options, cwd=tmp_path)
    assert pixels(tmp_path / "jet.std.fits").max() > 0
    assert find(root, "man1/viclean.1").is_file() and find(root, "completions/viclean").is_file()


def test_the_example_builds_and_runs(root, observed, tmp_path):
    compiler = [*shlex.split(os.environ.get("CC", "cc")), "-std=c99", "-pedantic", "-Werror"]
    example = tmp_path / "example"
    source = SOURCE / "examples" / "image.c"
    output_of(*compiler, source, *flags(root, "--cflags", "--libs"), "-o", example)
    # Fontconfig keeps its tables by offset, which a leak checker takes for a leak.
    (tmp_path / "leaks").write_text("leak:libfontconfig\n")
    environment = {
        "LD_LIBRARY_PATH": find(root, "libviclean.so").parent,
        "LSAN_OPTIONS": "suppressions=leaks:print_suppressions=0",
    }
    text = output_of(
        example,
        observed / "jet.ms",
        *["imsize", "64,32", "cell", "2arcsec", "steps", "2"],
        cwd=tmp_path,
        env=os.environ | environment,
    )
    peak, x, y = re.search(r"peak (\S+) Jy/beam at x (\d+) y (\d+)", text).groups()
    image = pixels(tmp_path / "jet.image.fits")
    assert (int(y), int(x)) == np.unravel_index(image.argmax(), image.shape)
    assert float(peak) == pytest.approx(image.max(), rel=1e-5)


def test_the_header_is_also_cpp(root):
    compiler = shlex.split(os.environ.get("CXX", "c++"))
    source = "#include <viclean.h>\nconst char *version = vic_version();"
    command = [*compiler, *flags(root, "--cflags"), "-pedantic", "-xc++", "-S", "-o-", "-"]
    assert re.search(r"\bvic_version\b", output_of(*command, input=source))


def test_the_library_exports_the_api_and_nothing_else(root):
    symbols = output_of("nm", "--dynamic", "--defined-only", find(root, "libviclean.so"))
    declared = re.findall(r"^VIC_API .*?(\w+)\(", find(root, "viclean.h").read_text(), re.M)
    assert sorted(line.split()[-1] for line in symbols.splitlines()) == sorted(declared)

"""Faults at chosen system calls, through strace, so that a test never depends on timing.

A test takes a few seeded moments. VICLEAN_FAULTS=N takes up to N of each kind instead.
"""

import json
import os
import random
import re
import shutil
import signal
import subprocess
from collections import Counter
from pathlib import Path

from program import command_line, tool

CHANGES = "write,pwrite64,writev,fallocate,ftruncate,truncate,mkdir,mkdirat,rmdir,unlink,unlinkat"
CHANGES = ",".join(f"?{call}" for call in f"{CHANGES},rename,renameat,renameat2".split(","))
IS_CAMPAIGN = "VICLEAN_FAULTS" in os.environ
# casacore cannot survive a failure in a table's small files, so viclean keeps room for those.
NEEDS_ROOM = r"^(p?write|fallocate|mkdir|rename)(?!.*table\.(dat_tmp|info|f\d+)>)"


def traced(arguments, *options):
    """Returns the finished process, and strace's lines."""
    log = Path.cwd().with_suffix(".trace")
    words = [tool("strace"), f"--output={log}", f"--trace={CHANGES}", "--decode-fds=path", *options]
    result = subprocess.run(
        words + command_line(*arguments, "--threads 1"),
        capture_output=True,
        text=True,
        timeout=600,
        env=os.environ | {"ASAN_OPTIONS": "detect_leaks=0"},  # which cannot run under a tracer
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    )
    return result, log.read_text().splitlines()


def moments(*arguments):
    """Runs the program, and lists its calls that change a file, as (name, count, line)."""
    result, lines = traced(arguments)
    assert result.returncode in (0, 10), result.stderr
    counts, found = Counter(), []
    for line in lines:
        call = line.partition("(")[0]
        counts[call] += 1
        if "(" in line and not re.match(r"\w+\(\d+<(pipe|/dev)", line):
            found.append((call, counts[call], line))
    return found


def about(pattern, all_moments):
    found = [moment for moment in all_moments if re.search(pattern, moment[2])]
    assert found
    return found


def some(all_moments, count, seed=0):
    count = int(os.environ.get("VICLEAN_FAULTS", count))
    return random.Random(seed).sample(all_moments, min(count, len(all_moments)))


def signalled(moment, *arguments, name="KILL"):
    """The call itself is not made if the signal kills."""
    return traced(arguments, "--inject={}:when={}:signal=".format(*moment) + name)[0]


def without_room(moment, *arguments):
    return traced(arguments, "--inject={}:when={}:error=ENOSPC".format(*moment))[0]


def steady(path):
    if path.suffix == ".f0i":  # casacore pads these with whatever is in its memory
        return path.stat().st_size
    if path.suffix == ".html":  # whose table has timings
        return re.sub(r"(?s)<table.*</table>", "", path.read_text())
    if not path.name.endswith((".summary.json", ".compare.json")):
        return path.read_bytes()
    unsteady = dict.fromkeys(["timings", "notes", "scores", "major_cycles"])
    return json.loads(path.read_text(), object_hook=lambda entries: entries | unsteady)


def files(pattern="[!.]*"):
    """The current folder's files and folders, less what differs between two runs of one job."""
    return {
        top.name: [
            (path, steady(path)) for path in [top, *sorted(top.rglob("*"))] if path.is_file()
        ]
        for top in Path().glob(pattern)
    }


class Snapshot:
    """The current folder as it is now, to go back to."""

    def __init__(self):
        self.copy = Path.cwd().with_suffix(".snapshot")
        shutil.rmtree(self.copy, ignore_errors=True)
        shutil.copytree(".", self.copy, symlinks=True)

    def restore(self):
        for path in Path().iterdir():
            shutil.rmtree(path) if path.is_dir() and not path.is_symlink() else path.unlink()
        shutil.copytree(self.copy, ".", symlinks=True, dirs_exist_ok=True)

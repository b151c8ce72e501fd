"""The progress bar, and Ctrl-C."""

import contextlib
import fcntl
import os
import pty
import re
import signal
import struct
import subprocess
import termios

import pytest
from program import command_line, contents


@contextlib.contextmanager
def on_a_terminal(*arguments, columns=80):
    """Gives the process, and a function that reads the screen up to a pattern or to the end."""
    ours, theirs = pty.openpty()
    fcntl.ioctl(theirs, termios.TIOCSWINSZ, struct.pack("4H", 24, columns, 0, 0))
    process = subprocess.Popen(
        command_line(*arguments),
        stdout=theirs,
        stderr=theirs,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    )
    os.close(theirs)

    def read(until=None):
        text = ""
        with contextlib.suppress(OSError):  # which is how a terminal ends
            while not (until and re.search(until, text)) and (more := os.read(ours, 4096)):
                text += more.decode()
        return text

    try:
        yield process, read
    finally:
        process.kill()
        process.wait()
        os.close(ours)


def what_remains(text):
    """The lines on the screen once carriage returns have done their work."""
    lines = []
    for line in text.split("\r\n"):
        shown = ""
        for part in line.split("\r"):
            shown = part + shown[len(part) :]
        lines.append(shown.rstrip())
    return lines


@pytest.mark.parametrize("columns", [80, 30])
def test_the_bar_is_drawn_and_then_erased(viclean, observed, columns):
    image = ["image", observed / "jet.ms", "--imsize 32 --steps 3"]
    with on_a_terminal(*image, columns=columns) as (process, read):
        text = read()
        assert process.wait() == 0
    bars = re.findall(r"\r( *\d+% \[[^\r]*)", text)
    assert len(set(bars)) >= 3 and max(map(len, bars)) < columns
    piped = viclean(*image).stdout
    assert "\r" not in piped
    untimed = [re.sub(r"in \S+ s", "", line) for line in what_remains(text)]
    assert untimed == re.sub(r"in \S+ s", "", piped).split("\n")


@pytest.mark.usefixtures("viclean")
def test_quiet_hides_the_bar(observed):
    with on_a_terminal("image", observed / "jet.ms", "--imsize 16 --niter 0 --quiet") as (_, read):
        assert read() == ""


@pytest.mark.parametrize(
    "long_job, number",
    [
        ("image a.uvfits --imsize 64 --nsamples 1000", signal.SIGINT),
        (
            "simulate a.ms --array meerkat --channels 16 --duration 4h --integration 10",
            signal.SIGTERM,
        ),
    ],
    ids=["image", "simulate"],
)
def test_an_interruption_leaves_everything_as_it_was(viclean, long_job, number):
    viclean("simulate a.uvfits --integration 20min")
    viclean("image a.uvfits --imsize 16 --niter 0")
    before = contents(".")
    with on_a_terminal(long_job) as (process, read):
        text = read(until=r"\] (?!read)\w")
        process.send_signal(number)
        process.send_signal(number)  # as timeout(1) does
        text += read()
        assert process.wait() == -number
    assert what_remains(text)[-2:] == ["viclean: interrupted", ""]
    assert contents(".") == before

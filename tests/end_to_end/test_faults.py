"""Kills, full disks and rival runs: the products under a name are always one run's."""

import os
import signal
import subprocess
from pathlib import Path

import pytest
from faults import (
    IS_CAMPAIGN,
    NEEDS_ROOM,
    Snapshot,
    about,
    files,
    moments,
    signalled,
    some,
    without_room,
)
from program import CANNOT_WRITE, command_line, tool

GRID = "--imsize 32 --cell 2arcsec"
CLEAN = f"image jet.ms --imagename out {GRID} --deconvolver hogbom --no-phasecheck"
DIRTY = f"image jet.ms --imagename out {GRID} --niter 0 --weighting uniform"
SIMULATE = (
    f"--array vla-b --duration 1h --integration 30min --channels 1 --sky jet {GRID} --overwrite"
)
COMPARE = f"compare jet.ms --imagename out {GRID} --niter 5 --withhold 0 --deconvolvers"
SAMPLES = f"image jet.ms --imagename out {GRID} --steps 1 --nsamples 4"
REGION = "test-structure out --regions box.crtf"

# The earlier runs, and the one that meets the fault.
JOBS = {
    "fits": ([f"{CLEAN} --niter 5"], DIRTY),
    "casa": ([f"{DIRTY} --format both"], f"{CLEAN} --niter 5 --format casa"),
    "deconvolve": ([f"{CLEAN} --niter 5"], "deconvolve out --deconvolver hogbom --niter 5"),
    "ms": ([f"simulate out.ms {SIMULATE}"], f"simulate out.ms {SIMULATE} --seed 1"),
    "uvfits": ([f"simulate out.uvfits {SIMULATE}"], f"simulate out.uvfits {SIMULATE} --seed 1"),
    "compare": ([f"{COMPARE} clark"], f"{COMPARE} hogbom"),
    "selfcal": ([DIRTY], f"{CLEAN} --niter 5 --selfcal phase"),
    "structure": ([SAMPLES, f"{REGION} --confidence 0.5"], f"{REGION} --confidence 0.6"),
}
QUICK = JOBS if IS_CAMPAIGN else ["fits", "casa"]


class Job:
    def __init__(self, viclean, observed, name):
        earlier_runs, self.command = JOBS[name]
        Path("jet.ms").symlink_to(observed / "jet.ms")
        Path("box.crtf").write_text("#CRTF\nbox[[12pix, 12pix], [20pix, 20pix]]\n")
        for command in earlier_runs:
            viclean(command)
        self.snapshot = Snapshot()
        self.earlier = files("out*")
        self.moments = moments(self.command)
        self.later = files("out*")


@pytest.fixture(params=QUICK)
def job(viclean, observed, request):
    inputs = observed / "jet.ms"
    times = {path: path.stat().st_mtime_ns for path in inputs.rglob("*")}
    yield Job(viclean, observed, request.param)
    assert times == {path: path.stat().st_mtime_ns for path in inputs.rglob("*")}


def is_part_of(whole):
    return all(whole.get(name) == held for name, held in files("out*").items())


def test_a_kill_leaves_one_runs_products(viclean, job):
    for moment in some(job.moments, 1) + some(about(r"^rename(?!.*_tmp)", job.moments), 2):
        job.snapshot.restore()
        assert signalled(moment, job.command).returncode == -signal.SIGKILL
        assert is_part_of(job.earlier) or is_part_of(job.later), moment
        viclean.run("deconvolve no-such-name")  # any run that would write in the folder tidies it
        assert files("out*") in (job.earlier, job.later) and not files(".*"), moment


@pytest.mark.parametrize("name", ["INT", "TERM"] if IS_CAMPAIGN else ["TERM"])
def test_an_interruption_leaves_all_or_nothing(job, name):
    for moment in some(job.moments, 1, seed=name):
        job.snapshot.restore()
        code = signalled(moment, job.command, name=name).returncode
        assert code in (0, -signal.Signals[f"SIG{name}"])
        assert files("out*") == (job.earlier if code else job.later) and not files(".*"), moment


def test_a_full_disk_is_named_and_leaves_the_earlier_products(job):
    for moment in some(about(NEEDS_ROOM, job.moments), 2):
        job.snapshot.restore()
        result = without_room(moment, job.command)
        if result.returncode:
            assert result.returncode == CANNOT_WRITE, (moment, result.stderr)
            assert result.stderr.count("\n") == 1 and ".viclean-" not in result.stderr
            assert "No space left" in result.stderr or "full" in result.stderr, moment
        assert files("out*") == (job.earlier if result.returncode else job.later), moment
        assert not files(".*"), moment


def test_a_run_outlives_the_reader_of_its_notes(viclean, observed):
    reader, writer = os.pipe()
    os.close(reader)
    words = command_line("image", observed / "jet.ms", "--imagename out --imsize 32 --niter 0")
    assert subprocess.run(words, stdout=writer).returncode == -signal.SIGPIPE
    os.close(writer)
    assert Path("out.summary.json").exists()


def test_the_later_of_two_runs_removes_all_of_the_other(viclean, observed):
    """One run stops itself as it writes, and another comes and goes meanwhile."""
    Path("jet.ms").symlink_to(observed / "jet.ms")
    call, count, _ = about(r"\.fits", moments(DIRTY))[0]
    alone = files("out*")
    stop = ["strace", "-D", "--output=/dev/null", f"--inject={call}:when={count}:signal=STOP"]
    environment = os.environ | {"ASAN_OPTIONS": "detect_leaks=0"}
    with subprocess.Popen(stop + command_line(DIRTY, "--threads 1"), env=environment) as first:
        try:
            os.waitpid(first.pid, os.WUNTRACED)
            viclean(CLEAN, "--niter 5 --format both")
        finally:
            first.send_signal(signal.SIGCONT)
    assert first.returncode == 0 and files("out*") == alone and not files(".*")


@pytest.mark.parametrize("name", ["casa", "ms"])
def test_a_disk_that_really_fills(viclean, observed, name):
    """In a small file system that only this test sees."""
    private = [tool("unshare"), "--map-root-user", "--mount", "sh", "-c"]
    if subprocess.run([*private, "mount -t tmpfs small ."], capture_output=True).returncode:
        pytest.skip("needs leave to mount a private file system")
    words = command_line(JOBS[name][1].replace("jet.ms", str(observed / "jet.ms")))
    for kilobytes in some(range(140, 300, 4), 2):
        script = (
            f'mount -t tmpfs -o size={kilobytes}k small . && cd "$PWD" && ! "$@" --quiet && ls -A'
        )
        result = subprocess.run([*private, script, "sh", *words], capture_output=True, text=True)
        assert (result.returncode, result.stdout) == (0, ""), kilobytes
        assert result.stderr.startswith("viclean: ") and "No space left" in result.stderr

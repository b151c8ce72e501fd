"""Long runs that are killed go on, to the bytes of a run that was not."""

import signal
from pathlib import Path

import pytest
from casacore import tables
from faults import IS_CAMPAIGN, Snapshot, about, files, moments, signalled, some, without_room
from foreign import edit
from program import CANNOT_WRITE, SOURCE, mpirun

GRID = "--imagename out --imsize 32 --cell 2arcsec"
CUBE = f"image in.ms {GRID} --specmode cubedata --deconvolver hogbom --niter 20"
COMMON = f"{CUBE} --restoringbeam common"
CHAINS = "--deconvolver mcmc --chains 2 --burnin 1024 --niter 64 --nsamples 2 --save-every 0"
TRAIN = "train out.safetensors --recipe paper --width 16 --imsize 16 --batch 1 --steps 3"
CAMPAIGN = pytest.mark.skipif(not IS_CAMPAIGN, reason="set VICLEAN_FAULTS")


@pytest.fixture(autouse=True)
def data(viclean, observed):
    with tables.table(str(observed / "jet.ms"), ack=False) as ms:
        ms.copy("in.ms").close()


def stop_after_two_planes(command, name="KILL"):
    """Returns the products of a whole run, and how the stopped one ended."""
    before = Snapshot()
    third = about(r"image\.viclean-pixels>", moments(command))[2]
    whole = files("out*")
    before.restore()
    return whole, signalled(third, command, name=name)


@pytest.mark.parametrize(
    "command",
    [
        COMMON,
        pytest.param(f"{COMMON} --format casa --stokes IV", marks=CAMPAIGN),
        pytest.param(f"image in.ms {GRID} --specmode cubedata --nchan 2 {CHAINS}", marks=CAMPAIGN),
        pytest.param(f"image in.ms {GRID} {CHAINS}", marks=CAMPAIGN),
    ],
)
def test_a_run_killed_twice_at_any_moment_ends_the_same(viclean, command):
    before = Snapshot()
    all_moments = about(r"\.planes|\.checkpoint", moments(command))
    whole = files("out*")
    for first, second in zip(some(all_moments, 2), some(all_moments, 2, seed=1), strict=True):
        before.restore()
        assert signalled(first, command).returncode == -signal.SIGKILL
        signalled(second, command)
        assert viclean.run(command).returncode in (0, 10)
        assert files("out*") == whole and not files(".*"), (first, second)


@CAMPAIGN
def test_training_killed_at_any_moment_ends_the_same(viclean):
    before, command = Snapshot(), f"{TRAIN} --save-every 0"
    all_moments = moments(command)
    whole = Path("out.safetensors").read_bytes()
    for moment in some(all_moments, 1):
        before.restore()
        assert signalled(moment, command).returncode == -signal.SIGKILL
        viclean("train out.safetensors --resume" if files("out.checkpoint") else command)
        assert Path("out.safetensors").read_bytes() == whole and len(files("out*")) == 3, moment


def test_chains_leave_a_training_checkpoint_of_their_name_alone(viclean):
    held = (SOURCE / "tests/unit/diffusion/expected.safetensors").read_bytes()
    Path("out.checkpoint").write_bytes(held)
    said = viclean.run("image in.ms --imagename out --imsize 4 --cell 2arcsec", CHAINS).stdout
    assert "left alone" in said and Path("out.checkpoint").read_bytes() == held


def test_an_interrupted_cube_says_that_it_can_go_on(viclean):
    whole, stopped = stop_after_two_planes(COMMON, name="INT")
    assert stopped.returncode == -signal.SIGINT and "out.planes keeps" in stopped.stdout
    assert list(files("out*")) == ["out.planes"]
    assert "3 of the 4 planes are finished" in viclean(COMMON, "--threads 2").stdout
    assert files("out*") == whole


def test_a_cube_outlasts_a_full_disk(viclean):
    before = Snapshot()
    moment = about(r"residual\.fits>", moments(COMMON))[0]
    whole = files("out*")
    before.restore()
    assert without_room(moment, COMMON).returncode == CANNOT_WRITE
    assert "4 of the 4 planes" in viclean(COMMON).stdout and files("out*") == whole


def test_only_whole_planes_of_the_same_job_are_taken(viclean):
    with tables.table("in.ms", ack=False) as ms:
        ms.query("ANTENNA1 > 0", name="part.ms").close()
    command = CUBE.replace("in.ms", "part.ms")
    whole, _ = stop_after_two_planes(command)
    stopped = Snapshot()
    with open("out.planes/model.viclean-pixels", "r+b") as pixels:
        pixels.write(b"torn")
    assert "1 of the 4 planes" in viclean(command).stdout and files("out*") == whole

    stopped.restore()
    assert "afresh" in viclean(command, "--gain 0.2").stdout

    stopped.restore()
    with edit("in.ms") as ms:
        ms.putcol("DATA", 2 * ms.getcol("DATA"))
    assert "afresh" in viclean(command).stdout and not files("out.planes")


def test_deconvolving_a_cube_goes_on_too(viclean):
    viclean(CUBE, "--niter 0")
    command = "deconvolve out --deconvolver hogbom --niter 20"
    whole, _ = stop_after_two_planes(command)
    assert "2 of the 4 planes" in viclean(command).stdout and files("out*") == whole


@CAMPAIGN
def test_each_rank_goes_on_from_its_own_planes(viclean):
    viclean(COMMON)
    whole = files("out*")
    Path("out.png").unlink()
    ranks = [(COMMON, "--pblimit 0.1 --format casa")] * 2
    Path("out.sumwt").mkdir()  # which is found to be in the way only at the end
    assert mpirun(*ranks).returncode == CANNOT_WRITE and len(files("out.planes*")) == 2
    Path("out.sumwt").rmdir()
    assert "2 of the 4 planes" in mpirun(*ranks).stdout and not files("out.planes*")
    assert mpirun((COMMON,), (COMMON,)).returncode == 0 and files("out*") == whole

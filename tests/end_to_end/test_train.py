"""viclean train: learning, interruptions, what it will not overwrite, and several ranks."""

import contextlib
import json
import os
import re
import signal
import subprocess
from pathlib import Path

import numpy as np
import pytest
from astropy.io import fits
from program import (
    BAD_INPUT,
    BAD_PARAMETER,
    CANNOT_WRITE,
    TOO_LARGE,
    Viclean,
    command_line,
    mpirun,
    pixels,
    snr,
)

DIVERGED = 7
SMALL = "--recipe paper --width 16 --imsize 16 --batch 4 --threads 1"
STEPS = "--steps 12"


def arrays(path):
    """The arrays of a safetensors file."""
    data = Path(path).read_bytes()
    start = 8 + int.from_bytes(data[:8], "little")
    index = json.loads(data[8:start])
    del index["__metadata__"]
    return {
        name: np.frombuffer(
            data[start:][slice(*entry["data_offsets"])],
            {"F16": "<f2", "F32": "<f4"}[entry["dtype"]],
        )
        for name, entry in index.items()
    }


def held_out(result):
    return [float(loss) for loss in re.search(r"from (\S+) to (\S+) on", result.stdout).groups()]


@contextlib.contextmanager
def running_until(words, *arguments):
    """Gives the process once it has printed `words`."""
    with subprocess.Popen(
        command_line(*arguments),
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as process:
        try:
            assert any(words in line for line in process.stdout), process.stderr.read()
            yield process
        finally:
            process.kill()


@pytest.fixture(scope="module")
def trained(tmp_path_factory):
    """The folder of a small run named n, and what it printed. Do not change it."""
    folder = tmp_path_factory.mktemp("trained")
    return folder, Viclean(folder)("train n.safetensors", SMALL, STEPS)


@pytest.fixture
def copied(viclean, trained):
    for path in trained[0].iterdir():
        Path(path.name).write_bytes(path.read_bytes())


def test_it_learns_and_leaves_three_files(trained):
    folder, result = trained
    first, last = held_out(result)
    assert first == pytest.approx(1, abs=0.1) and last < 0.95 * first
    names = sorted(path.name for path in folder.iterdir())
    assert names == ["n.checkpoint", "n.loss.png", "n.safetensors"]
    assert (folder / "n.loss.png").read_bytes().startswith(b"\x89PNG")


def test_a_killed_run_resumes_to_the_same_weights(viclean, trained):
    with running_until("step 3:", "train n.safetensors --save-every 0", SMALL, STEPS):
        assert "another run" in viclean.run("train n.safetensors --resume").stderr
    assert "checkpoint of step" in viclean("train n.safetensors --resume --threads 3").stdout
    assert Path("n.safetensors").read_bytes() == (trained[0] / "n.safetensors").read_bytes()
    assert len(os.listdir()) == 3


def test_a_fine_tune_survives_ctrl_c_and_still_images(viclean, observed):
    data = ["--vis", observed / "jet.ms", "--skies", observed / "jet.sky.fits"]
    options = "--imsize 16,32 --batch 1 --steps 3"
    viclean("train whole.safetensors", options, *data)
    with running_until("training the", "train n.safetensors", options, *data) as process:
        process.send_signal(signal.SIGINT)
        assert process.wait() == -signal.SIGINT
        assert "n.checkpoint holds step" in process.stderr.read()
    assert "other data" in viclean.refuses("train n.safetensors --resume", code=BAD_PARAMETER)
    viclean("train n.safetensors --resume", *data)
    whole, resumed = arrays("whole.checkpoint"), arrays("n.checkpoint")
    assert all(np.array_equal(whole[name], resumed[name]) for name in whole if name != "history")

    viclean("image", observed / "jet.ms", "--imsize 64 --cell 1arcsec --network n.safetensors")
    assert snr(pixels("jet.model.fits"), pixels(observed / "jet.sky.fits")) > 12


@pytest.mark.usefixtures("copied")
def test_a_paper_network_is_tuned_at_its_own_size(viclean, trained):
    result = viclean("train m.safetensors --network n.safetensors --batch 4 --steps 1")
    assert held_out(result)[0] == pytest.approx(held_out(trained[1])[1], abs=0.002)


def test_minutes_end_a_run(viclean):
    result = viclean("train n.safetensors --minutes 0.002 --steps 1e9", SMALL)
    assert int(re.search(r"Training +(\d+)", result.stdout)[1]) < 1000


@pytest.mark.usefixtures("copied")
def test_divergence_leaves_the_last_checkpoint(viclean):
    message = viclean.refuses(
        "train n.safetensors --resume --steps 100 --learning-rate 100 --save-every 0", code=DIVERGED
    )
    assert "diverged" in message and "n.checkpoint holds step 12" in message


@pytest.mark.usefixtures("copied")
@pytest.mark.parametrize(
    ("damage", "words"),
    [
        (lambda data: data[: len(data) // 2], "n.checkpoint"),
        (lambda data: data[:-9] + bytes([data[-9] ^ 1]) + data[-8:], "damaged"),
        (lambda data: data.replace(b'history.steps":"12', b'history.steps":"11'), "damaged"),
        (lambda data: data.replace(b'_checkpoint":"1', b'_checkpoint":"9'), "format 9"),
        (lambda _: Path("n.safetensors").read_bytes(), "not a checkpoint"),
    ],
)
def test_a_bad_checkpoint_is_refused(viclean, damage, words):
    Path("n.checkpoint").write_bytes(damage(Path("n.checkpoint").read_bytes()))
    assert words in viclean.refuses("train n.safetensors --resume", code=BAD_INPUT)


@pytest.mark.usefixtures("copied")
def test_nothing_is_overwritten_unasked(viclean):
    def refusal(arguments):
        return viclean.refuses("train", arguments, code=CANNOT_WRITE)

    assert "--resume or --overwrite" in refusal(f"n.safetensors {SMALL}")
    assert "is an input" in refusal("n.safetensors --network n.safetensors --overwrite")
    assert "No such file" in refusal(f"missing/n.safetensors {SMALL}")
    Path("n.safetensors").write_text("someone else's")
    assert "not from viclean train" in refusal("n.safetensors --resume")
    viclean("train n.safetensors --overwrite --steps 1", SMALL)
    assert arrays("n.safetensors")


@pytest.mark.usefixtures("copied")
@pytest.mark.parametrize(
    ("arguments", "code", "words"),
    [
        ("m.safetensors --resume", BAD_INPUT, "no m.checkpoint"),
        ("n.safetensors --resume --batch 2", BAD_PARAMETER, "--batch 2 is not that of"),
        ("m --network n.safetensors --recipe paper --width 32", BAD_PARAMETER, "--width 32"),
        ("m --width 32", BAD_PARAMETER, "--recipe paper"),
        ("m --imsize 100", BAD_PARAMETER, "multiple of 16"),
        ("m --array vla --vis x.ms", BAD_PARAMETER, "leave one out"),
        ("m --field 1", BAD_PARAMETER, "without --vis"),
        ("m --shares 1,1", BAD_PARAMETER, "without --skies"),
        ("m --batch 65536 --imsize 1024 --device cpu", TOO_LARGE, "GB"),
    ],
)
def test_options_at_odds_are_refused(viclean, arguments, code, words):
    assert words in viclean.refuses("train", arguments, code=code)


def test_skies_come_from_images_and_cubes(viclean):
    cube = np.random.default_rng(1).random((21, 20, 24)).astype("f4")
    fits.writeto("cube.fits.gz", cube)
    fits.writeto("image.fits", (255 * cube[0]).astype("u1"))
    viclean("train --skies cube.fits.gz image.fits --shares 0,2,1 n.safetensors --steps 1", SMALL)

    fits.writeto("dark.fits", -cube)
    assert "no pixel above zero" in viclean.refuses("train m --skies dark.fits", code=BAD_INPUT)
    cube[17, 3, 4] = np.nan
    fits.writeto("holed.fits", cube)
    message = viclean.refuses("train m --skies holed.fits", code=BAD_INPUT)
    assert "holed.fits" in message and "plane 17" in message and "NaN" in message


def test_two_ranks_train_as_one_does(viclean, trained):
    result = mpirun(*[(f"train n.safetensors {SMALL} {STEPS}",)] * 2)
    assert result.returncode == 0, result.stderr
    assert result.stdout.count("on 2 ranks") == 1
    assert held_out(result) == pytest.approx(held_out(trained[1]), abs=0.005)
    ours, alone = (arrays(folder / "n.checkpoint") for folder in (Path(), trained[0]))
    difference = np.linalg.norm(ours["momentum"] - alone["momentum"])
    assert difference < 0.02 * np.linalg.norm(alone["momentum"])
    assert "mpirun -n 2" in viclean.refuses("train n.safetensors --resume", code=BAD_PARAMETER)


@pytest.mark.usefixtures("viclean")
def test_a_failing_rank_ends_the_job():
    result = mpirun(
        (f"train n.safetensors {SMALL}",), (f"train n.safetensors {SMALL} --skies missing.fits",)
    )
    assert result.returncode == BAD_INPUT and "missing.fits" in result.stderr


def test_a_checkpoint_of_format_1_resumes_and_keeps_its_format(viclean):
    """The formats differ in their number alone."""
    first = b'_checkpoint":"1'
    viclean("train n.safetensors --steps 1 --batch 1 --imsize 16")
    path = Path("n.checkpoint")
    assert first not in path.read_bytes()
    path.write_bytes(path.read_bytes().replace(b'_checkpoint":"2', first))
    viclean("train n.safetensors --resume --steps 2")
    assert first in path.read_bytes() and b'history.steps":"2' in path.read_bytes()

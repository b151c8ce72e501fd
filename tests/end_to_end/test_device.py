"""--device, on a machine with a GPU or without."""

import os
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pytest
from program import PROGRAM, TOO_LARGE, pixels

NO_GPU = 8
IMAGE = "--imsize 64 --cell 1arcsec"


def test_gpu_gives_the_image_of_the_cpu_or_the_reason_why_not(viclean, observed):
    result = viclean.run("image", observed / "jet.ms", IMAGE, "--device gpu --imagename gpu")
    if result.returncode:
        message = viclean.refuses("image", observed / "jet.ms", IMAGE, "--device gpu", code=NO_GPU)
        assert any(cause in message for cause in ("driver", "module", "no GPU")), message
        return
    viclean("image", observed / "jet.ms", IMAGE, "--device cpu --imagename cpu")
    difference = pixels("gpu.model.fits") - pixels("cpu.model.fits")
    assert np.linalg.norm(difference) < 0.2 * np.linalg.norm(pixels("cpu.std.fits"))


def test_auto_leaves_a_small_job_to_the_cpu(viclean, observed):
    for device in "auto", "cpu":
        viclean(
            "image", observed / "jet.ms", IMAGE, f"--steps 2 --device {device} --imagename {device}"
        )
    assert np.array_equal(pixels("auto.model.fits"), pixels("cpu.model.fits"))


def test_the_module_is_not_taken_from_the_current_folder(observed, tmp_path):
    (tmp_path / "bin").mkdir()
    program = shutil.copy(PROGRAM, tmp_path / "bin")
    (tmp_path / "libviclean-gpu.so").touch()
    environment = os.environ | {"VICLEAN_GPU_MODULE": "", "LD_LIBRARY_PATH": "."}
    command = [program, "image", observed / "jet.ms", "--device", "gpu"]
    result = subprocess.run(command, cwd=tmp_path, env=environment, capture_output=True, text=True)
    assert result.returncode == NO_GPU and "is missing" in result.stderr


@pytest.mark.parametrize("name", ["viclean", ".libs/libviclean.so"])
def test_nothing_but_the_module_links_cuda(name):
    libraries = subprocess.check_output(["ldd", PROGRAM.parent / name], text=True)
    assert "libfftw3f" in libraries
    assert not any(f"lib{part}" in libraries for part in ("cuda", "cudnn", "cublas", "cufft"))


@pytest.fixture
def failing_after(viclean, observed):
    """failing_after(calls) is an environment whose GPU is tests/support/failing_gpu.c."""
    module = PROGRAM.parent / ".libs" / "libfailing-gpu.so"
    if not module.exists():
        pytest.skip(f"needs {module.name}, which `make check` builds")
    Path("jet.uvfits").symlink_to(observed / "jet.uvfits")
    Path("libcuda.so.1").symlink_to(module)
    places = {"VICLEAN_GPU_MODULE": str(module), "LD_LIBRARY_PATH": str(viclean.folder)}
    return lambda calls: os.environ | places | {"FAILING_GPU_AFTER": str(calls)}


# In the self-test, among the job's buffers, and once it is computing.
@pytest.mark.parametrize("calls", [5, 18, 36])
@pytest.mark.parametrize(
    "command",
    [
        f"image jet.uvfits {IMAGE}",
        f"image jet.uvfits {IMAGE} --deconvolver sparse",
        f"image jet.uvfits {IMAGE} --deconvolver mcmc",
        f"compare jet.uvfits {IMAGE} --deconvolvers vicddpm",
        "deconvolve out --residual dirty.dirty.fits --psf dirty.psf.fits",
        "train n.safetensors --steps 1 --batch 1 --imsize 16",
    ],
)
def test_a_failure_of_the_gpu_is_named_as_the_cause(viclean, failing_after, command, calls):
    if command.startswith("deconvolve"):
        viclean("image jet.uvfits --niter 0 --imagename dirty", IMAGE)
    message = viclean.refuses(command, "--device gpu", code=TOO_LARGE, env=failing_after(calls))
    assert "the failing GPU is full" in message


def test_auto_starts_again_on_the_cpu_when_the_gpu_fails(viclean, failing_after):
    job = "image jet.uvfits --imsize 320 --deconvolver sparse --niter 8 --threads 1 --imagename"
    notes = viclean(job, "auto", env=failing_after(18)).stdout
    assert "computing on the GPU" in notes and "CPU, since the failing GPU is full" in notes
    viclean(job, "cpu --device cpu")
    assert np.array_equal(pixels("auto.model.fits"), pixels("cpu.model.fits"))

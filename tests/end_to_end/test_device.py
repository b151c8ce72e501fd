"""--device, on a machine with a GPU or without."""

import os
import shutil
import subprocess

import numpy as np
import pytest
from program import PROGRAM, pixels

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

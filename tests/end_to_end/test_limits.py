"""Past each limit of docs/limits.md there is a refusal, within a small cap on memory."""

import gzip
import os
import re
import resource
import subprocess
import sys
from pathlib import Path

import pytest
from astropy.io import fits
from program import BAD_PARAMETER, PROGRAM, TOO_LARGE, command_line

CAP = 800 << 20
IMAGE = "image jet.ms --imagename out --threads 1"
SIMULATE = "simulate out.ms --array vla-b --threads 1"

if b"__asan_init" in PROGRAM.read_bytes():
    pytest.skip("the sanitizer cannot start under a cap", allow_module_level=True)


@pytest.fixture(autouse=True)
def data(viclean, observed):
    Path("jet.ms").symlink_to(observed / "jet.ms")


def capped(size=CAP, limit=resource.RLIMIT_AS):
    return {"preexec_fn": lambda: resource.setrlimit(limit, (size, size))}


def refusal(viclean, command, code=TOO_LARGE, **cap):
    before = os.listdir()
    result = viclean.run(command, **capped(**cap))
    assert result.returncode == code and result.stderr.count("\n") == 1, result.stderr
    assert os.listdir() == before
    return result.stderr


def write_blank(path, side):
    """As a sparse file."""
    header = fits.Header({"SIMPLE": True, "BITPIX": 8, "NAXIS": 2, "NAXIS1": side, "NAXIS2": side})
    Path(path).write_text(header.tostring())
    os.truncate(path, 2880 * (2 + side * side // 2880))


@pytest.mark.parametrize(
    "command, code, words",
    [
        (f"{IMAGE} --imsize 16386", BAD_PARAMETER, "16384"),
        (f"{IMAGE} --specmode cube --nchan 1048577", BAD_PARAMETER, "nchan"),
        (f"{IMAGE} --specmode cube --width 10Hz", TOO_LARGE, "1048576"),
        (f"{IMAGE} --nsamples 10001", BAD_PARAMETER, "10000"),
        (f"{IMAGE} --deconvolver mcmc --chains 65", BAD_PARAMETER, "64"),
        (f"{IMAGE} --deconvolver multiscale --scales {'1,' * 16}2", BAD_PARAMETER, "16"),
        (f"{IMAGE} --deconvolver mtmfs --nterms 6", BAD_PARAMETER, "5"),
        (f"{SIMULATE} --channels 4096 --duration 4h --integration 1s", TOO_LARGE, "200 million"),
        (f"{SIMULATE} --duration 300h --integration 1s", TOO_LARGE, "a million"),
        ("train out.safetensors --batch 65537", BAD_PARAMETER, "65536"),
    ],
)
def test_fixed_limits(viclean, command, code, words):
    assert words in refusal(viclean, command, code)


@pytest.mark.parametrize(
    "command",
    [
        *(
            f"{IMAGE} --imsize 4096 --deconvolver {method}"
            for method in [
                "vicddpm",
                "hogbom",
                "clark",
                "multiscale",
                "mtmfs",
                "mem",
                "sparse",
                "sara",
                "mcmc",
            ]
        ),
        f"{IMAGE} --imsize 8192 --niter 0",
        f"{IMAGE} --imsize 256 --nsamples 10000",
        f"{IMAGE} --imsize 256 --deconvolver mcmc --chains 64",
        f"{IMAGE} --imsize 2 --niter 0 --specmode cube --width 2kHz",
        f"{SIMULATE} --imsize 8192 --duration 1h --integration 30min",
        "compare jet.ms --imsize 2600 --deconvolvers hogbom,clark,multiscale --threads 1",
    ],
)
def test_a_job_too_large_for_the_cap_is_refused_by_its_estimate(viclean, command):
    assert re.search(r"needs about [\d.]+ GB of memory, and ulimit -v", refusal(viclean, command))


@pytest.mark.parametrize("option", ["--mask", "--startmodel", "--pbimage"])
def test_images_that_are_read(viclean, option):
    write_blank("wide.fits", 16385)
    write_blank("large.fits", 16384)
    assert "16384 a side" in refusal(viclean, f"{IMAGE} {option} wide.fits")
    said = refusal(viclean, f"{IMAGE} {option} large.fits", limit=resource.RLIMIT_DATA)
    assert "large.fits needs about" in said and "ulimit -d" in said


def test_deconvolving_large_images(viclean):
    for name in "out.residual.fits", "out.psf.fits":
        write_blank(name, 4096)
    assert "needs about" in refusal(viclean, "deconvolve out --deconvolver hogbom")


def test_a_gzipped_file_is_judged_by_its_unpacked_size(viclean):
    packed = gzip.compress(bytes(1 << 20), compresslevel=0)
    Path("in.uvfits.gz").write_bytes(packed[:-4] + (CAP + 1).to_bytes(4, "little"))
    assert "unpacking" in refusal(viclean, "info in.uvfits.gz")


def peak_bytes(command):
    """A child inherits the peak of its parent, so a small one stands between."""
    script = "import os,sys; print(os.wait4(os.spawnv(1, sys.argv[1], sys.argv[1:]), 0)[2][2])"
    words = [sys.executable, "-S", "-c", script, *command_line(command, "--quiet")]
    return 1024 * int(subprocess.run(words, capture_output=True, check=True).stdout.split()[-1])


@pytest.mark.parametrize("method", ["multiscale", "mem"])
def test_an_estimate_is_near_the_peak(viclean, method):
    command = f"{IMAGE} --cell 1arcsec --deconvolver {method} --niter 2 --imsize"
    said = refusal(viclean, f"{command} 16384")
    estimate = float(re.search(r"about (\S+) GB", said)[1]) * 1e9 / 16384**2
    measured = (peak_bytes(f"{command} 1024") - peak_bytes(f"{command} 32")) / 1024**2
    assert 0.4 * estimate < measured < 1.2 * estimate

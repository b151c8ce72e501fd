"""gpu_parity.py VICLEAN: runs every deconvolver and mode on the GPU and on the CPU, in the current
folder, and fails if their restored images differ. It needs only NumPy, as GPU machines may have
no Astropy."""

import math
import os
import re
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

VLA = "--array vla-b --channels 4 --duration 3h --integration 10min --noise 0.1mJy --flux 1"
GRID = "--imsize 128 --cell 1arcsec"
PREPARATIONS = [
    f"simulate vla.ms {VLA} {GRID} --sky jet --bandwidth 500MHz --dec 30",
    f"simulate north.ms {VLA} {GRID} --sky jet --bandwidth 500MHz --dec 30.000001",
    f"simulate gains.ms {VLA} {GRID} --sky double --gain-phase 20",
    "simulate wide.ms --array vla-d --frequency 50MHz --dec -20 --channels 1 --duration 10min "
    "--integration 5min --imsize 128 --cell 6arcmin --sky points --flux 1 --noise 0.1mJy",
    "simulate eht.uvfits --sky crescent --gain-phase 180 --gain-amplitude 0.1",
    "simulate ring.uvfits --array eht-paper",
    f"image vla.ms {GRID} --imagename start --deconvolver multiscale",
    "train paper.safetensors --recipe paper --width 16 --imsize 32 --batch 4 --steps 40",
]
USUAL = f"image vla.ms {GRID}"
MOSAIC = f"image vla.ms north.ms {GRID} --gridder mosaic"
DECONVOLVE = "deconvolve --residual start.dirty.fits --psf start.psf.fits"
DECONVOLVERS = "vicddpm", "hogbom", "clark", "multiscale", "mem", "sparse", "sara"
CASES = {
    "mcmc": f"{USUAL} --deconvolver mcmc",
    "wide snapshot": "image wide.ms --imsize 128 --cell 6arcmin",
    **{name: f"{USUAL} --deconvolver {name}" for name in DECONVOLVERS},
    "mtmfs": f"{USUAL} --deconvolver mtmfs",
    "intervals": f"{USUAL} --deconvolver sparse --intervals 16",
    "samples": f"{USUAL} --nsamples 3",
    "signed": f"{USUAL} --sky signed --weighting briggs",
    "mask": f"{USUAL} --mask circle[[64pix,64pix],60pix]",
    "start model": f"{USUAL} --startmodel start.model.fits",
    "oblong": "image vla.ms --imsize 410,150 --cell 1arcsec",
    "cube": f"{USUAL} --specmode cube",
    "Stokes": f"{USUAL} --stokes IV",
    "Taylor terms": f"{USUAL} --nterms 2",
    "streamed": f"{USUAL} --max-memory 100kB",
    "mosaic": MOSAIC,
    "mosaic by sara": f"{MOSAIC} --deconvolver sara",
    "mosaic by multiscale": f"{MOSAIC} --deconvolver multiscale",
    "selfcal phase": f"image gains.ms {GRID} --selfcal phase",
    "selfcal vlbi": "image eht.uvfits --selfcal vlbi",
    "deconvolve": DECONVOLVE,
    "deconvolve by sara": f"{DECONVOLVE} --deconvolver sara",
    "paper": "image ring.uvfits --network paper.safetensors --steps 10",
}
# The change must be within one of these shares: of the residual's rms, or of the image's own.
TOLERANCES = 0.1, 2e-3


def viclean(command: str, device: str = "") -> str:
    """Returns the error, if any."""
    options = ["--quiet", "--threads", "2", *(["--device", device] if device else [])]
    done = subprocess.run([sys.argv[1], *command.split(), *options], capture_output=True, text=True)
    return f"status {done.returncode}: {done.stderr.strip()}" if done.returncode else ""


def pixels(path: Path) -> NDArray[Any]:
    """Of a FITS file's first image, which is of floats."""
    data = path.read_bytes()
    end = next(at for at in range(0, len(data), 80) if data[at : at + 4] == b"END ")
    count = math.prod(map(int, re.findall(rb"NAXIS\d += +(\d+)", data[:end])))
    values = np.frombuffer(data, ">f4", count, offset=(end // 2880 + 1) * 2880)
    return np.nan_to_num(values.astype(float))


def product(name: str, kind: str) -> NDArray[Any]:
    return np.concatenate([pixels(path) for path in sorted(Path().glob(f"{name}.{kind}*.fits"))])


def compare(case: str) -> tuple[str, bool]:
    cpu, gpu = (f"{case.replace(' ', '_')}-{device}" for device in ("cpu", "gpu"))
    for name, device in (gpu, "gpu"), (cpu, "cpu"):
        if error := viclean(f"{CASES[case]} --imagename {name}", device):
            return f"| {case} | {name}: {error} |", False
    image = product(cpu, "image")
    change = np.std(product(gpu, "image") - image)
    shares = change / np.std(product(cpu, "residual")), change / np.std(image)
    flux = product(gpu, "model").sum() / product(cpu, "model").sum()
    agrees = any(share < most for share, most in zip(shares, TOLERANCES, strict=True))
    verdict = "yes" if agrees else "NO"
    return f"| {case} | {shares[0]:.2g} | {shares[1]:.2g} | {flux:.4f} | {verdict} |", agrees


def main() -> None:
    for command in PREPARATIONS:
        if error := viclean(command):
            sys.exit(error)
    print("| case | rms change, over the residual's | over the image's | flux ratio | agrees |")
    print("|---|---|---|---|---|")
    failures = 0
    with ThreadPoolExecutor(max((os.cpu_count() or 1) // 2, 1)) as pool:
        for row, agrees in pool.map(compare, CASES):
            print(row, flush=True)
            failures += not agrees
    sys.exit(f"{failures} cases differ" if failures else None)


if __name__ == "__main__":
    main()

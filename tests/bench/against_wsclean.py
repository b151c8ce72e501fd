"""File to products beside WSClean: time, memory and the quality of the image."""

from collections.abc import Callable
from functools import partial

import numpy as np
from astropy.io import fits
from scipy.signal import fftconvolve
from workbench import (
    WSCLEAN_DEEP,
    WSCLEAN_THRESHOLD,
    Imaged,
    Workbench,
    middle,
    pixels,
    print_table,
)

BRIGGS = "--weighting briggs --robust 0.5"
MULTISCALE = f"{BRIGGS} --deconvolver multiscale"


def restored_snr(bench: Workbench, case: str, imaged: Imaged) -> float:
    """In dB, against the truth under that image's own beam."""
    truth = pixels(bench.observation(case) / "truth.fits")
    header = fits.getheader(imaged.image)
    north, west = np.mgrid[-30:31, -30:31] * header["CDELT2"]
    angle = np.radians(header["BPA"])
    along = (north * np.cos(angle) - west * np.sin(angle)) / header["BMAJ"]
    across = (north * np.sin(angle) + west * np.cos(angle)) / header["BMIN"]
    expected = fftconvolve(truth, 0.0625 ** (along**2 + across**2), "same")
    error = middle(pixels(imaged.image), len(truth)) - expected
    return float(20 * np.log10(np.linalg.norm(expected) / np.linalg.norm(error)))


def compare(bench: Workbench, case: str) -> list[list[str]]:
    rows: list[list[str]] = []

    def measure(label: str, make: Callable[[], Imaged], peer_seconds: float = 0) -> float:
        imaged = min(
            (make() for _ in range(1 if case == "10M" else 3)), key=lambda i: i.run.seconds
        )
        seconds = imaged.run.seconds
        ratio = f"{peer_seconds / seconds:.1f}x" if peer_seconds else ""
        scores = bench.model_score(case, imaged.model), f"{restored_snr(bench, case, imaged):.1f}"
        rows.append([case, label, f"{seconds:.2f}", ratio, f"{imaged.run.megabytes:.0f}", *scores])
        return seconds

    # WSClean's w-gridder pays only in the large, deep run.
    gridder = " -use-wgridder" * (case == "10M")
    deep = measure("WSClean, deep", partial(bench.wsclean, case, WSCLEAN_DEEP + gridder))
    measure("`vicddpm`", partial(bench.image, case, BRIGGS), deep)
    measure("`multiscale`, to the noise", partial(bench.image, case, MULTISCALE), deep)
    if case in ("1M", "10M"):
        peer = measure("WSClean, 0.1 mJy", partial(bench.wsclean, case, WSCLEAN_THRESHOLD))
        ours = partial(bench.image, case, f"{MULTISCALE} --threshold 1e-4")
        measure("`multiscale`, 0.1 mJy", ours, peer)
    return rows


def report(bench: Workbench, cases: list[str]) -> None:
    header = ["case", "program", "seconds", "speed-up", "MB", "model: SNR, at the beam, flux"]
    rows = [row for case in cases for row in compare(bench, case)]
    print_table("File to products", [*header, "restored SNR"], rows)

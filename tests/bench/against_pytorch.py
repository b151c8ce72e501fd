"""VIC-DDPM beside its PyTorch implementation: the time of a step, and the quality of the image."""

import json
from pathlib import Path

import numpy as np
from astropy.io import fits
from workbench import CASES, Array, Workbench, middle, pixels, print_table

GALAXY_SIDE, GALAXY_CELL, GALAXIES = 128, "2.27344uas", 32


def report_steps(bench: Workbench) -> None:
    rows = []
    for side in 128, 512:
        ours = json.loads(bench.run(bench.build / "tests/bench/step", side).output)["step"]
        peer = json.loads(bench.pytorch("step", side).output)["step"]
        rows.append([f"{side}²", f"{1e3 * ours:.1f}", f"{1e3 * peer:.1f}", f"{peer / ours:.1f}x"])
    print_table("One step", ["size", "viclean, ms", "PyTorch, ms", "speed-up"], rows)


def problem_of(bench: Workbench, data: Path, side: int, cell: str) -> tuple[Array, Array, float]:
    """The dirty image, the double-size PSF and the noise."""
    options = ["--imsize", 2 * side, "--cell", cell, "--niter", 0, "--accuracy", 1e-6]
    bench.viclean("image", data, "--imagename", "wide", *options)
    dirty, psf = (pixels(bench.folder / f"wide.{name}.fits") for name in ("dirty", "psf"))
    return middle(dirty, side), psf, bench.summary("wide")["noise"]


def peer_models(
    bench: Workbench, problems: list[tuple[Array, Array, float]], filled: bool
) -> Array:
    dirty, psf, noise = map(np.array, zip(*problems, strict=True))
    noise = noise[:, None, None]
    np.savez(bench.folder / "in.npz", dirty=dirty / noise, psf=psf, filled=[filled] * len(psf))
    bench.pytorch("solve", "in.npz", "out.npy")
    return np.load(bench.folder / "out.npy") * noise


def vla_row(bench: Workbench, case: str) -> list[str]:
    problem = problem_of(bench, bench.observation(case, flat=True), CASES[case][0], "1arcsec")
    peer = bench.folder / "pytorch.fits"
    fits.writeto(peer, peer_models(bench, [problem], filled=False)[0], overwrite=True)
    ours = [bench.model_score(case, bench.image(case, flat=flat).model) for flat in (True, False)]
    return [case, bench.model_score(case, peer), *ours]


def observe_galaxy(bench: Workbench, plane: int, peak_snr: float) -> Path:
    """With equal weights, and noise set by the dirty image's peak."""
    data = bench.folder / "galaxy.uvfits"
    sky = ["--sky", bench.shared / "skies/galaxy10_test.fits.gz", "--plane", plane, "--flux", 1]
    options = [*sky, "--cell", GALAXY_CELL, "--array", "eht-paper", "--seed", plane, "--overwrite"]
    bench.viclean("simulate", data, *options, "--sefd", 100)
    dirty, _, noise = problem_of(bench, data, GALAXY_SIDE, GALAXY_CELL)
    bench.viclean("simulate", data, *options, "--sefd", 100 * abs(dirty).max() / noise / peak_snr)
    return data


def galaxy_row(bench: Workbench, peak_snr: float) -> list[str]:
    problems, truths, ours = [], [], []
    for plane in range(GALAXIES):
        data = observe_galaxy(bench, plane, peak_snr)
        problems.append(problem_of(bench, data, GALAXY_SIDE, GALAXY_CELL))
        grid = ["--imsize", GALAXY_SIDE, "--cell", GALAXY_CELL]
        bench.viclean("image", data, "--imagename", "ours", *grid, "--sky", "filled")
        truths.append(pixels(bench.folder / "galaxy.sky.fits"))
        ours.append(pixels(bench.folder / "ours.model.fits"))

    def psnr(models: Array) -> str:
        rms = np.sqrt(np.mean((models - truths) ** 2, axis=(1, 2)))
        return f"{np.mean(20 * np.log10(np.max(truths, axis=(1, 2)) / rms)):.2f}"

    return [f"{peak_snr:g}", psnr(peer_models(bench, problems, filled=True)), psnr(np.array(ours))]


def report_quality(bench: Workbench) -> None:
    print_table(
        "Models: SNR, SNR at the beam, flux",
        ["case", "PyTorch, w = 0", "viclean, w = 0", "viclean, with the w-term"],
        [vla_row(bench, case) for case in ("1M", "M31", "W28")],
    )
    print_table(
        f"{GALAXIES} galaxies with the EHT: PSNR in flux",
        ["peak SNR", "PyTorch", "viclean"],
        [galaxy_row(bench, peak_snr) for peak_snr in (1e4, 100)],
    )

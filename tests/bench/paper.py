"""The VIC-DDPM paper's benchmark: Galaxy10 seen by the EHT.

GALAXIES in the environment says how many of the 256 test images to take. EHTIM_PYTHON may name a
Python that has eht-imaging, which is then run too. PAPER_NETWORKS may name a folder of weights
of the paper recipe, which are then scored too.
"""

import json
import os
from collections import defaultdict
from collections.abc import Callable
from pathlib import Path

import matplotlib
import numpy as np
from against_pytorch import GALAXY_CELL, GALAXY_SIDE, observe_galaxy
from astropy.io import fits
from skimage.metrics import peak_signal_noise_ratio, structural_similarity
from workbench import Array, Workbench, pixels, print_table

FIELD, LONGEST = 1.4108078120287498e-09, 8368481300.0  # radians, wavelengths
PUBLISHED = {"dirty image": "10.4, 0.632", "CLEAN": "17.4, 0.713", "VIC-DDPM": "22.6, 0.824"}
METHODS = {
    "dirty image": ("--niter 0", "dirty"),
    "CLEAN": ("--deconvolver hogbom --niter 10000", "image"),
    "multi-scale CLEAN": ("--deconvolver multiscale", "image"),
    "MEM": ("--deconvolver mem", "model"),
    "SARA": ("--deconvolver sara", "model"),
    "VIC-DDPM": ("--sky filled", "model"),
}
FEW, SAMPLES, STEPS = 8, (1, 2, 5, 10), (2, 4, 8, 12, 24)


def picture(image: Array) -> Array:
    """Cut to the longest baseline, stretched from its least to its greatest value, and painted."""
    places = (np.arange(GALAXY_SIDE) - (GALAXY_SIDE - 1) / 2) * FIELD / GALAXY_SIDE
    waves = np.exp(2j * np.pi * np.outer(np.linspace(-LONGEST, LONGEST, GALAXY_SIDE), places))
    low_pass = (waves.conj().T @ waves).real
    seen = low_pass @ image @ low_pass.T
    return np.asarray(matplotlib.colormaps["hot"]((seen - seen.min()) / np.ptp(seen), bytes=True))[
        ..., :3
    ]


def score(image: Array, truth: Array) -> Array:
    """The picture's PSNR and SSIM, and the PSNR in flux."""
    pictures = picture(truth), picture(image)
    psnr: Callable[..., float] = peak_signal_noise_ratio
    ssim: Callable[..., float] = structural_similarity
    return np.array(
        [
            psnr(*pictures),
            ssim(*pictures, channel_axis=2),
            psnr(truth, image, data_range=truth.max()),
        ]
    )


def cells(scores: list[Array]) -> list[str]:
    psnr, ssim, flux = np.mean(scores, 0)
    return [f"{psnr:.1f}, {ssim:.3f}", f"{flux:.1f}"]


def read_visibilities(path: Path) -> tuple[Array, Array, float]:
    """(u, v) in turns a pixel, the values, and the noise of each part."""
    with fits.open(path) as file:
        groups, frequency = file[0].data, file[0].header["CRVAL4"]
        names = [name for name in groups.parnames if name[:2] in ("UU", "VV")]
        uv = np.stack([groups.par(name) for name in names], -1) * frequency * FIELD / GALAXY_SIDE
        real, imaginary, weight = groups.data.reshape(len(uv), -1, 3)[:, :2].astype(float).T
    return uv, np.r_[real.mean(0), imaginary.mean(0)], float(weight.sum(0).mean() ** -0.5)


class LinearEstimate:
    """The best under a stationary Gaussian prior with the training images' mean and spectrum."""

    def __init__(self, training: Array, uv: Array) -> None:
        north, west = (np.indices(training.shape[1:]) - GALAXY_SIDE // 2).reshape(2, -1)
        turns = (np.outer(uv[:, 1], north) - np.outer(uv[:, 0], west)) % 1
        phases = 2 * np.pi * turns.astype("f4")
        self.measure = np.vstack([np.cos(phases), np.sin(phases)])
        self.mean, self.rms = training.mean(0), np.sqrt(np.mean(training**2, (1, 2))).mean()
        self.power = np.mean(np.abs(np.fft.rfft2(training - self.mean)) ** 2, 0) / GALAXY_SIDE**2
        whitened = self.filtered(self.measure, np.sqrt(self.power))
        self.values, self.vectors = np.linalg.eigh(whitened @ whitened.T)

    def filtered(self, rows: Array, response: Array) -> Array:
        images = rows.reshape(-1, GALAXY_SIDE, GALAXY_SIDE)
        return np.array([np.fft.irfft2(np.fft.rfft2(image) * response).ravel() for image in images])

    def __call__(self, values: Array, noise: float, true_rms: float) -> Array:
        level = true_rms / self.rms
        left = values / level - self.measure @ self.mean.ravel().astype("f4")
        weights = self.vectors @ (self.vectors.T @ left / (self.values + (noise / level) ** 2))
        change = self.filtered(np.einsum("i,ij", weights, self.measure), self.power)
        return np.asarray(level * (self.mean + change.reshape(self.mean.shape)))


def run(bench: Workbench, data: Path, options: str, product: str) -> tuple[Array, float]:
    grid = "--imsize", GALAXY_SIDE, "--cell", GALAXY_CELL
    seconds = bench.viclean("image", data, "--imagename", "ours", *grid, *options.split()).seconds
    path = bench.folder / f"ours.{product}.fits"
    image, header = pixels(path), fits.getheader(path)
    if header["BUNIT"] == "Jy/beam":
        image /= np.pi / np.log(16) * header["BMAJ"] * header["BMIN"] / header["CDELT2"] ** 2
    return image, seconds


def report_methods(bench: Workbench, count: int) -> None:
    scores, times, linear = defaultdict(list), defaultdict(list), None
    for peak_snr in 1e4, 100:
        for plane in range(count):
            data = observe_galaxy(bench, plane, peak_snr)
            truth = pixels(bench.folder / "galaxy.sky.fits")
            for name, (options, product) in METHODS.items():
                image, seconds = run(bench, data, options, product)
                scores[name, peak_snr].append(score(image, truth))
                times[name].append(seconds)
            uv, values, noise = read_visibilities(data)
            linear = linear or LinearEstimate(
                pixels(bench.shared / "skies/galaxy10_train.fits.gz"), uv
            )
            image = linear(values, noise, float(np.sqrt(np.mean(truth**2))))
            scores["linear estimate", peak_snr].append(score(image, truth))
    rows = [
        [
            name,
            PUBLISHED.get(name, ""),
            *cells(scores[name, 1e4]),
            *cells(scores[name, 100]),
            f"{np.median(times[name]):.2f}" if times[name] else "",
        ]
        for name in [*list(METHODS)[:-1], "linear estimate", "VIC-DDPM"]
    ]
    header = [
        "method",
        "published picture",
        "picture, SNR 1e4",
        "flux",
        "picture, SNR 100",
        "flux",
        "seconds",
    ]
    print_table(f"{count} galaxies: the picture's PSNR and SSIM, and PSNR in flux", header, rows)


def report_samples_and_steps(bench: Workbench) -> None:
    scores = defaultdict(list)
    for plane in range(FEW):
        data = observe_galaxy(bench, plane, 1e4)
        truth = pixels(bench.folder / "galaxy.sky.fits")
        samples, _ = run(bench, data, f"--sky filled --nsamples {max(SAMPLES)}", "samples")
        for count in SAMPLES:
            scores[f"samples averaged: {count}"].append(score(samples[:count].mean(0), truth))
        for steps in STEPS:
            image, _ = run(bench, data, f"--sky filled --steps {steps}", "model")
            scores[f"posterior mean, {steps} steps"].append(score(image, truth))
    rows = [[name, *cells(values)] for name, values in scores.items()]
    print_table(
        f"Samples and steps, on {FEW} galaxies at SNR 1e4", ["estimate", "picture", "flux"], rows
    )


def report_paper_networks(bench: Workbench, folder: Path, count: int) -> None:
    scores = defaultdict(list)
    for plane in range(count):
        data = observe_galaxy(bench, plane, 1e4)
        truth = pixels(bench.folder / "galaxy.sky.fits")
        for network in sorted(folder.resolve().glob("*.safetensors")):
            image, _ = run(bench, data, f"--network {network} --steps 50", "model")
            scores[network.stem].append(score(image, truth))
    rows = [[name, *cells(values)] for name, values in scores.items()]
    print_table(
        f"The paper recipe, on {count} galaxies at SNR 1e4", ["network", "picture", "flux"], rows
    )


def report_ehtim(bench: Workbench, python: str) -> None:
    """Its weights are tuned on the last two test images, and it is scored on the first."""
    peer, rows = Path(__file__).resolve().with_name("ehtim_imager.py"), []
    for peak_snr in 1e4, 100:
        ours, seconds = [], []
        for plane in 254, 255, *range(FEW):
            data = observe_galaxy(bench, plane, peak_snr)
            truth = pixels(bench.folder / "galaxy.sky.fits")
            if plane < FEW:
                image, taken = run(bench, data, *METHODS["VIC-DDPM"])
                ours.append(score(image, truth))
                seconds.append(taken)
            data.rename(bench.folder / f"galaxy{plane}.uvfits")
            np.save(bench.folder / f"galaxy{plane}.npy", truth)
        tests = [f"galaxy{plane}" for plane in range(FEW)]
        tuned = json.loads(
            bench.run(python, peer, FIELD, "galaxy254", "galaxy255", "--", *tests).output
        )
        theirs = [
            score(
                np.load(bench.folder / f"{name}.ehtim.npy"), np.load(bench.folder / f"{name}.npy")
            )
            for name in tests
        ]
        rows.append(
            [
                f"{peak_snr:g}",
                f"ehtim, {tuned['weights']}",
                *cells(theirs),
                f"{tuned['seconds']:.2f}",
            ]
        )
        rows.append([f"{peak_snr:g}", "`vicddpm`", *cells(ours), f"{np.median(seconds):.2f}"])
    print_table(
        f"Against ehtim, on {FEW} galaxies",
        ["peak SNR", "imager", "picture", "flux", "seconds"],
        rows,
    )


def report(bench: Workbench) -> None:
    count = int(os.environ.get("GALAXIES", 256))
    report_methods(bench, count)
    report_samples_and_steps(bench)
    if "PAPER_NETWORKS" in os.environ:
        report_paper_networks(bench, Path(os.environ["PAPER_NETWORKS"]), count)
    if "EHTIM_PYTHON" in os.environ:
        report_ehtim(bench, os.environ["EHTIM_PYTHON"])

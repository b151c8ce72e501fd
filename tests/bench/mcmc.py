"""mcmc: the time to converged error bars, how often they hold the sky, and an iteration beside
the same one in NumPy, SciPy and PyWavelets. As a program, with NAME and PNG, it draws a run."""

import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import pywt
from scipy import fft
from scipy.ndimage import gaussian_filter
from workbench import CASES, Array, Run, Workbench, pixels, print_table

UNCONVERGED = 10
BEAM_SIGMA = 2.1  # pixels, of the natural beam


def observation(bench: Workbench, case: str, side: int) -> Path:
    ms = bench.folder / f"{case}_{side}.ms".lower()
    if not (ms / "truth.fits").exists():
        options = [word.format(skies=bench.shared / "skies") for word in CASES[case][1].split()]
        bench.vla_tool("make", ms, *options, "--size", side)
    return ms


def sample(bench: Workbench, case: str, side: int, options: str = "") -> Run:
    ms = observation(bench, case, side)
    (bench.folder / "mcmc.checkpoint").unlink(missing_ok=True)
    words = f"--imagename mcmc --imsize {side} --cell 1arcsec --deconvolver mcmc {options}".split()
    began = time.perf_counter()
    try:
        return bench.viclean("image", ms, *words, "--device", "cpu")
    except subprocess.CalledProcessError as failure:
        if failure.returncode != UNCONVERGED:
            raise
        return Run(time.perf_counter() - began, 0, "")


def product(bench: Workbench, name: str) -> Array:
    return pixels(bench.folder / f"mcmc.{name}.fits")


def error_bars(bench: Workbench, case: str) -> list[str]:
    seconds = sample(bench, case, 128).seconds
    truth, figures = pixels(observation(bench, case, 128) / "truth.fits"), bench.summary("mcmc")
    held = (product(bench, "lower") <= truth) & (truth <= product(bench, "upper"))
    shares = [held[truth > level * truth.max()].mean() for level in (0.1, 0.01, 0.001)]
    patches = gaussian_filter(product(bench, "samples"), (0, BEAM_SIGMA, BEAM_SIGMA))
    low, high = np.quantile(patches, [0.05, 0.95], axis=0)
    blurred = gaussian_filter(truth, BEAM_SIGMA)
    shares.append(((low <= blurred) & (blurred <= high))[blurred > 0.01 * blurred.max()].mean())
    return [
        case,
        f"{seconds:.1f}" + " (not converged)" * figures["unconverged"],
        f"{figures['rhat']:.3f}, {figures['ess']:.0f}",
        *(f"{share:.0%}" for share in shares),
        f"{figures['flux'] / truth.sum():.3f}",
    ]


def our_iteration(bench: Workbench, sampler: str) -> float:
    """Seconds of one core, from the difference between a shorter and a longer run."""
    options = f"--sampler {sampler} --chains 2 --threads 2 --burnin 1024 --nsamples 0 --ess 100000"
    short, long = (
        sample(bench, "W28", 256, f"{options} --niter {n}").seconds for n in (2048, 6144)
    )
    return (long - short) / 4096


def peer_iteration(sampler: str, side: int = 256, count: int = 64) -> float:
    """Seconds of one core. The time does not depend on the arrays' values."""
    rng = np.random.default_rng(0)
    x, momentum, dirty, weights, step = 0.1 * rng.random((5, side, side), dtype=np.float32)
    transfer = rng.random((2 * side, side + 1), dtype=np.float32)
    began = time.perf_counter()
    for k in range(count):
        spectrum = fft.fft(fft.rfft(x, 2 * side), 2 * side, axis=0) * transfer
        response = fft.irfft(fft.ifft(spectrum, axis=0)[:side])[:, :side]
        c, bands = pywt.coeffs_to_array(pywt.wavedec2(x, "db4", "periodization", 4))
        slopes = pywt.array_to_coeffs(weights * np.clip(4 * weights * c, -1, 1), bands, "wavedec2")
        kick = step * (response - dirty + pywt.waverec2(slopes, "db4", "periodization"))
        if sampler == "myula":
            x = np.abs(x + step * (0.7 * rng.standard_normal(x.shape, np.float32) - 0.245 * kick))
            continue
        kicked = momentum = momentum - kick
        if k % 8 == 0:
            momentum = 0.8 * kicked + 0.6 * rng.standard_normal(x.shape, np.float32)
        x = x + 0.5 * step * (kicked + momentum)
        momentum, x = momentum * np.sign(x), np.abs(x)
    return (time.perf_counter() - began) / count


def compare_samplers(bench: Workbench) -> None:
    rows = []
    for sampler, iterations in dict(kinetic=8192, skrock=820, myula=8192, pmala=8192).items():
        seconds = sample(bench, "W28", 128, f"--sampler {sampler} --niter {iterations}").seconds
        figures = bench.summary("mcmc")
        rows.append([f"`{sampler}`", f"{seconds:.1f}", f"{figures['rhat']:.2f}"])
    title = "W28 at 128 x 128, after 8,192 gradients in each chain"
    print_table(title, ["sampler", "seconds", "largest R-hat"], rows)


def report(bench: Workbench) -> None:
    held = [f"held: above {level} of the peak" for level in ("10%", "1%", "0.1%")]
    header = ["sky", "seconds", "R-hat, effective samples", *held, "held: at the beam", "flux"]
    rows = [error_bars(bench, case) for case in ("M31", "W28")]
    print_table("Converged 90% bands at 128 x 128", header, rows)
    rows = []
    for sampler in "myula", "kinetic":
        ours, peer = our_iteration(bench, sampler), min(peer_iteration(sampler) for _ in range(3))
        rows.append(
            [f"`{sampler}`", f"{1e3 * ours:.2f}", f"{1e3 * peer:.2f}", f"{peer / ours:.1f}x"]
        )
    header = ["sampler", "viclean, ms", "NumPy, ms", "speed-up"]
    print_table("An iteration at 256 x 256, on one core for each chain", header, rows)
    compare_samplers(bench)


def draw_figure(name: str, path: str) -> None:
    from matplotlib import colors, figure

    page = figure.Figure(figsize=(13.5, 3.9), layout="constrained")
    panels = [
        ("dirty", "Dirty image", "mJy/beam"),
        ("model", "Posterior mean", "mJy/pixel"),
        ("std", "Standard deviation", "mJy/pixel"),
    ]
    for axes, (suffix, title, unit) in zip(page.subplots(1, 3), panels, strict=True):
        image = 1e3 * pixels(Path(f"{name}.{suffix}.fits"))
        stretch = None if suffix == "dirty" else colors.AsinhNorm(image.max() / 1000)
        shown = axes.imshow(image, "inferno", stretch, origin="lower")
        page.colorbar(shown, label=unit, format="%g")
        axes.set(title=title, xticks=[], yticks=[])
    page.savefig(path, dpi=90)


if __name__ == "__main__":
    draw_figure(*sys.argv[1:])

"""viclean's sparse analysis solver in NumPy, SciPy and PyWavelets, in single precision.

It leaves out the longer steps for bright points, which smooth skies do not need.
"""

import time
from pathlib import Path

import numpy as np
import pywt
from scipy import fft
from workbench import Array, pixels

BASES = [f"db{order}" for order in range(1, 9)]
ROUND, MOST_ROUNDS = 16, 60


class Problem:
    """That of a finished run's NAME.posterior.fits, in units of the noise."""

    def __init__(self, posterior: Path, weight: float, threads: int) -> None:
        planes = pixels(posterior)
        self.found, self.weight, self.threads = planes[0], weight, threads
        self.side = len(self.found)
        upper = planes[3:].reshape(self.side, -1)
        psf = np.vstack([0 * upper[:1], np.roll(upper[:0:-1, ::-1], 1, 1), upper])
        self.transfer = fft.rfft2(fft.ifftshift(psf)).real.astype("f4")
        self.dirty = (planes[1] + self.respond(self.found)).astype("f4")
        self.layout = pywt.coeffs_to_array(pywt.wavedec2(self.found, "db1", "periodization", 4))[1]

    def respond(self, image: Array) -> Array:
        spectrum = fft.rfft2(image, (2 * self.side,) * 2, workers=self.threads) * self.transfer
        return fft.irfft2(spectrum, workers=self.threads)[: self.side, : self.side]

    def analyse(self, image: Array) -> Array:
        bands = (pywt.wavedec2(image, basis, "periodization", 4) for basis in BASES)
        return np.stack([image, *(pywt.coeffs_to_array(b)[0] for b in bands)]) / 3

    def synthesise(self, planes: Array) -> Array:
        image = planes[0].copy()
        for basis, plane in zip(BASES, planes[1:], strict=True):
            bands = pywt.array_to_coeffs(plane, self.layout, "wavedec2")
            image += pywt.waverec2(bands, basis, "periodization")
        return image / 3

    def objective(self, image: Array) -> float:
        """Above that of the image that viclean found."""
        step = image.astype(float) - self.found
        data = np.sum(step * (self.respond(self.found + step / 2) - self.dirty))
        norms = [np.abs(self.analyse(x)).sum() for x in (self.found + step, self.found)]
        return float(data + self.weight * (norms[0] - norms[1]))

    def solve(self, within: float) -> tuple[float, int]:
        """The seconds and iterations until the objective is `within` of viclean's."""
        began = time.perf_counter()
        vector = np.random.default_rng(0).standard_normal(self.dirty.shape, "f4")
        for _ in range(12):
            vector = self.respond(vector / np.linalg.norm(vector))
        curvature = 1.05 * float(np.linalg.norm(vector))
        share = 0.5 / curvature**0.5
        stiffness, level = curvature * share, float(self.dirty.max()) / 10
        x = z = pull = np.zeros_like(self.dirty)
        dual = self.analyse(x)
        for rounds in range(MOST_ROUNDS):
            bound = self.weight * max(level / 2**rounds, 1)
            for _ in range(ROUND):
                aim = z + (self.dirty - self.respond(x + share * (z - x))) / stiffness
                dual += self.analyse(np.maximum(stiffness * aim - pull, 0))
                pull = self.synthesise(np.clip(dual, -bound, bound, out=dual))
                z = np.maximum(aim - pull / stiffness, 0)
                x = x + share * (z - x)
            seconds = time.perf_counter() - began
            if self.objective(x) < within:
                return seconds, (rounds + 1) * ROUND
            began = time.perf_counter() - seconds
        raise RuntimeError("the peer did not reach viclean's objective")

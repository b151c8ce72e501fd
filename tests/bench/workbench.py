"""The programs that the benchmarks run, and the data that they share."""

import json
import os
import subprocess
import sys
import time
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from astropy.io import fits
from numpy.typing import NDArray

Array = NDArray[Any]

# Each case's image size, and its options for the independent VLA simulator.
CASES = {
    "1M": (512, ""),
    "10M": (2048, "--times 448 --channels 64"),
    "M31": (256, "--sky {skies}/M31.fits --times 15 --peak-snr 2000"),
    "W28": (256, "--sky {skies}/W28.fits --times 30 --peak-snr 1000"),
}
WSCLEAN = "-scale 1asec -weight briggs 0.5 -niter 1000000 -nmiter 15 -mgain 0.8 -multiscale"
WSCLEAN_DEEP = "-auto-mask 4.5 -auto-threshold 0.5"
WSCLEAN_THRESHOLD = "-threshold 1e-4"


@dataclass(frozen=True)
class Run:
    seconds: float
    megabytes: float
    output: str


@dataclass(frozen=True)
class Imaged:
    run: Run
    model: Path
    image: Path


def pixels(path: Path) -> Array:
    return np.squeeze(fits.getdata(path)).astype(float)


def middle(image: Array, side: int) -> Array:
    first = len(image) // 2 - side // 2
    return image[first : first + side, first : first + side]


def print_table(title: str, header: list[str], rows: list[list[str]]) -> None:
    lines = [header, ["---"] * len(header), *rows]
    print(f"\n{title}\n", *("| " + " | ".join(line) + " |" for line in lines), sep="\n", flush=True)


@dataclass(frozen=True)
class Workbench:
    build: Path
    shared: Path
    folder: Path  # keeps the simulated data between runs
    torch_python: str
    threads: int

    def run(self, *command: object) -> Run:
        environment = {**os.environ, "OMP_NUM_THREADS": str(self.threads)}
        if command[0] == "wsclean":
            environment["OPENBLAS_NUM_THREADS"] = "1"  # it refuses to start otherwise
        memory = self.folder / "memory.txt"
        words = ["time", "--format=%M", f"--output={memory}", *map(str, command)]
        began = time.perf_counter()
        output = subprocess.check_output(words, env=environment, cwd=self.folder, text=True)
        return Run(time.perf_counter() - began, int(memory.read_text()) / 1024, output)

    def viclean(self, *arguments: object) -> Run:
        return self.run(self.build / "viclean", *arguments, "--quiet")

    def summary(self, name: str) -> Any:
        return json.loads((self.folder / f"{name}.summary.json").read_text())

    def pytorch(self, *arguments: object) -> Run:
        peer = Path(__file__).resolve().with_name("pytorch_peer.py")
        return self.run(self.torch_python, peer, self.shared / "prototype", *arguments)

    def vla_tool(self, *arguments: object) -> Run:
        return self.run(sys.executable, self.shared / "tools/vla.py", *arguments)

    def observation(self, case: str, flat: bool = False) -> Path:
        ms = self.folder / f"{case}{'_flat' * flat}.ms".lower()
        if not (ms / "truth.fits").exists():
            options = [word.format(skies=self.shared / "skies") for word in CASES[case][1].split()]
            self.vla_tool("make", ms, *options, *["--flat"] * flat)
        return ms

    def image(self, case: str, options: str = "", flat: bool = False) -> Imaged:
        grid = ["--imsize", CASES[case][0], "--cell", "1arcsec"]
        ms = self.observation(case, flat)
        run = self.viclean("image", ms, "--imagename", "ours", *grid, *options.split())
        return Imaged(run, self.folder / "ours.model.fits", self.folder / "ours.image.fits")

    def wsclean(self, case: str, options: str) -> Imaged:
        size = CASES[case][0]
        words = f"-j {self.threads} -size {size} {size} {WSCLEAN} {options} -name peer".split()
        run = self.run("wsclean", *words, "-no-update-model-required", self.observation(case))
        return Imaged(run, self.folder / "peer-model.fits", self.folder / "peer-image.fits")

    def model_score(self, case: str, model: Path) -> str:
        score = json.loads(self.vla_tool("score", self.observation(case), model).output)
        return f"{score['snr']:.1f}, {score['beam_snr']:.1f}, {score['flux']:.3f}"

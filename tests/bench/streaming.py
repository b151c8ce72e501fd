"""Reading 10M visibilities, held in memory and streamed."""

import argparse
import os
from pathlib import Path

import numpy as np
from workbench import Workbench, pixels, print_table

OPTIONS = "--imsize 512 --cell 1arcsec --weighting briggs --deconvolver hogbom --niter 200"
CASES = {"`mfs`": "", "64-plane cube": "--specmode cube --gridder standard"}


def report(bench: Workbench) -> None:
    rows = []
    for label, mode in CASES.items():
        held = None
        for limit in "1000GB", "100MB":
            words = f"--imagename ours {OPTIONS} {mode} --max-memory {limit}".split()
            run = bench.viclean("image", bench.observation("10M"), *words)
            image = np.nan_to_num(pixels(bench.folder / "ours.dirty.fits"))
            held = image if held is None else held
            difference = f"{np.abs(image - held).max() / held.max():.0e}"
            rows.append([label, limit, f"{run.seconds:.1f}", f"{run.megabytes:.0f}", difference])
    header = ["image", "`--max-memory`", "seconds", "MB", "change of the dirty image"]
    print_table("Streaming 10M visibilities into 512 x 512 pixels", header, rows)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--build", type=Path, default=Path("build"))
    parser.add_argument("--folder", type=Path, help="for data and products; BUILD/bench by default")
    a = parser.parse_args()
    folder = (a.folder or a.build / "bench").resolve()
    folder.mkdir(parents=True, exist_ok=True)
    shared = Path(os.environ.get("VICLEAN_SHARED", "../shared")).resolve()
    report(Workbench(a.build.resolve(), shared, folder, "", threads=2))


if __name__ == "__main__":
    main()

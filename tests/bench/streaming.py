"""Reading 10M visibilities, held in memory and streamed."""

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

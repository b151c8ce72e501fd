"""A 64-plane cube beside tclean, and on one and two ranks."""

import argparse
import os
import shutil
from pathlib import Path

import numpy as np
from astropy.io import fits
from casacore import images
from workbench import Run, Workbench, print_table

SIZE = 512
OPTIONS = f"--imsize {SIZE} --cell 1arcsec --specmode cube --weighting briggs --robust 0.5"
HOGBOM = "--gridder standard --deconvolver hogbom --threshold 2mJy"
TCLEAN = f"""
from casatasks import tclean
tclean("cube.ms", imagename="tclean", imsize={SIZE}, cell="1arcsec", specmode="cube",
       weighting="briggs", robust=0.5, deconvolver="hogbom", threshold="2mJy", niter=10**8)
"""


def ours(bench: Workbench, options: str, *launcher: object) -> Run:
    words = f"image cube.ms --imagename ours --quiet {OPTIONS} {options}".split()
    return bench.run(*launcher, bench.build / "viclean", *words)


def report_tclean(bench: Workbench, casa_python: str) -> None:
    for old in bench.folder.glob("tclean.*"):
        shutil.rmtree(old)
    peer = bench.run(casa_python, "-c", TCLEAN)
    run = ours(bench, f"{HOGBOM} --format both")
    theirs = images.image(str(bench.folder / "tclean.image")).getdata().squeeze()
    image = fits.getdata(bench.folder / "ours.image.fits").squeeze()
    difference = np.median(np.abs(image - theirs).max(axis=(1, 2))) / theirs.max()
    gain = f"{peer.seconds / run.seconds:.1f}x"
    rows = [
        ["tclean, `hogbom`", f"{peer.seconds:.1f}", "", f"{peer.megabytes:.0f}", ""],
        ["`hogbom`", f"{run.seconds:.1f}", gain, f"{run.megabytes:.0f}", f"{difference:.1e}"],
    ]
    header = ["program", "seconds", "speed-up", "MB", "a plane's largest difference, median"]
    print_table(f"A cube of 64 planes of {SIZE} x {SIZE}, from 1M visibilities", header, rows)


def report_ranks(bench: Workbench) -> None:
    rows = []
    mpirun = "mpirun", "--allow-run-as-root", "-n"
    cases = {
        "`hogbom`": HOGBOM,
        "`multiscale`": "--deconvolver multiscale",
        "`vicddpm`, 8 planes": "--start 20 --nchan 8",
    }
    for label, options in cases.items():
        one, two = (ours(bench, f"{options} --threads 1", *mpirun, n).seconds for n in (1, 2))
        rows.append([label, f"{one:.1f}", f"{two:.1f}", f"{one / two:.2f}x"])
    print_table("That cube under mpirun", ["deconvolver", "1 rank, s", "2 ranks, s", "gain"], rows)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--build", type=Path, default=Path("build"))
    parser.add_argument("--folder", type=Path, help="for data and products; BUILD/bench by default")
    parser.add_argument(
        "--shared", type=Path, default=os.environ.get("VICLEAN_SHARED", "../shared")
    )
    parser.add_argument("--casa-python", help="a Python that has CASA; without it, only the ranks")
    a = parser.parse_args()
    folder = (a.folder or a.build / "bench").resolve()
    folder.mkdir(parents=True, exist_ok=True)
    bench = Workbench(a.build.resolve(), a.shared.resolve(), folder, "", threads=2)
    if not (folder / "cube.ms").exists():
        bench.vla_tool("make", "cube.ms", "--times", 45, "--channels", 64)
    if a.casa_python:
        report_tclean(bench, a.casa_python)
    report_ranks(bench)


if __name__ == "__main__":
    main()

"""A 64-plane cube on one rank, two ranks and two threads."""

from workbench import Run, Workbench, print_table

SIZE = 512
OPTIONS = f"--imsize {SIZE} --cell 1arcsec --specmode cube --weighting briggs --robust 0.5"
HOGBOM = "--gridder standard --deconvolver hogbom --threshold 2mJy"


def ours(bench: Workbench, options: str, *launcher: object) -> Run:
    words = f"image cube.ms --imagename ours --quiet {OPTIONS} {options}".split()
    return bench.run(*launcher, bench.build / "viclean", *words)


def report(bench: Workbench) -> None:
    if not (bench.folder / "cube.ms").exists():
        bench.vla_tool("make", "cube.ms", "--times", 45, "--channels", 64)
    rows = []
    mpirun = "mpirun", "--allow-run-as-root", "-n"
    cases = {
        "`hogbom`": HOGBOM,
        "`multiscale`": "--deconvolver multiscale",
        "`vicddpm`, 8 planes": "--start 20 --nchan 8",
    }
    for label, options in cases.items():
        one, two = (ours(bench, f"{options} --threads 1", *mpirun, n).seconds for n in (1, 2))
        threads = ours(bench, f"{options} --threads 2").seconds
        rows.append([label, f"{one:.1f}", *(f"{t:.1f}, {one / t:.2f}x" for t in (two, threads))])
    header = ["deconvolver", "1 rank, s", "2 ranks: s, gain", "2 threads: s, gain"]
    print_table("A cube under mpirun", header, rows)

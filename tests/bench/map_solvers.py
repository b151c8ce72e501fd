"""mem, sparse and sara: quality beside WSClean, and speed beside NumPy and published figures."""

from against_wsclean import BRIGGS, restored_snr
from sparse_peer import Problem
from workbench import WSCLEAN_DEEP, Workbench, print_table

# The peer stops this near to viclean's objective, as a share of it.
NEAR = 1e-4


def deconvolution_seconds(bench: Workbench, case: str, options: str) -> float:
    def once() -> float:
        bench.image(case, options, flat=True)
        return float(bench.summary("ours")["timings"]["deconvolution"])

    return min(once() for _ in range(3))


def quality(bench: Workbench, case: str) -> list[list[str]]:
    rows = []
    for method in "", "sara", "sparse", "mem":
        if method:
            imaged = bench.image(case, f"{BRIGGS} --deconvolver {method}")
        else:
            imaged = bench.wsclean(case, WSCLEAN_DEEP)
        scores = bench.model_score(case, imaged.model), f"{restored_snr(bench, case, imaged):.1f}"
        label = f"`{method}`" if method else "WSClean, deep"
        rows.append([case, label, f"{imaged.run.seconds:.2f}", *scores])
    return rows


def speed(bench: Workbench, case: str) -> list[str]:
    sparse = "--deconvolver sparse"
    ours = deconvolution_seconds(bench, case, sparse)
    found = bench.summary("ours")
    peer = Problem(bench.folder / "ours.posterior.fits", found["regularisation"], bench.threads)
    seconds, iterations = peer.solve(NEAR * found["objective"])
    intervals = deconvolution_seconds(bench, case, f"{sparse} --intervals 8")
    times = f"{ours:.2f} ({found['iterations']})", f"{seconds:.2f} ({iterations})"
    return [case, *times, f"{seconds / ours:.1f}x", f"{intervals:.2f}"]


def report(bench: Workbench, cases: list[str]) -> None:
    cases = [case for case in cases if case in ("M31", "W28")]
    print_table(
        "The most probable image, file to products",
        ["case", "program", "seconds", "model: SNR, at the beam, flux", "restored SNR"],
        [row for case in cases for row in quality(bench, case)],
    )
    print_table(
        "A `sparse` solve over nine bases, in seconds (iterations)",
        ["case", "viclean", "NumPy", "speed-up", "viclean, with 8 x 8 intervals"],
        [speed(bench, case) for case in cases],
    )

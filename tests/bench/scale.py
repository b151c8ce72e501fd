"""Time and peak memory of every method and mode, as the job grows and through each front end."""

import sys

from scale_jobs import SIZES, Job, jobs, largest_jobs
from workbench import Run, Workbench, print_table

# Exit status 10 says that chains which were cut short have not converged.
FORGIVING = "sh", "-c", '"$@" 2>errors.txt || [ $? = 10 ] || ! cat errors.txt >&2', "sh"

# As for the peers, the imports are not timed: a script pays for them once.
PYTHON = """
import contextlib, io, sys, time
sys.path.insert(0, sys.argv[1])
import viclean
parameters = {}
for name, value in zip(sys.argv[3::2], sys.argv[4::2]):
    parameters.setdefault(name, []).append(value)
time.sleep(0.2)  # the threads of NumPy's BLAS spin after its import
began = time.perf_counter()
with contextlib.suppress(viclean.UnconvergedError), contextlib.redirect_stderr(io.StringIO()):
    viclean.run(sys.argv[2], **{k: v if k == "vis" else v[0] for k, v in parameters.items()})
print(time.perf_counter() - began)
"""


def start_afresh(bench: Workbench) -> None:
    """`deconvolve` would go on from its model, and `mcmc` from its checkpoint."""
    for path in *bench.folder.glob("minor.*"), *bench.folder.glob("ours.*checkpoint*"):
        path.unlink()


def by_program(bench: Workbench, job: Job) -> Run:
    start_afresh(bench)
    return bench.run(*FORGIVING, bench.build / "viclean", *job.words())


def by_c(bench: Workbench, job: Job) -> float:
    start_afresh(bench)
    library = f"LD_LIBRARY_PATH={bench.build / '.libs'}"
    program = bench.build / "tests/bench/.libs/scale_job"
    return bench.run("env", library, program, job.command, *job.texts()).seconds


def by_python(bench: Workbench, job: Job) -> float:
    start_afresh(bench)
    script = sys.executable, "-c", PYTHON, bench.build / "python"
    return float(bench.run(*script, job.command, *job.texts()).output)


def cell(run: Run) -> str:
    return f"{run.seconds:.{2 if run.seconds < 10 else 1}f}, {run.megabytes:.0f}"


def report_start(bench: Workbench) -> None:
    tiny = jobs(bench, SIZES[0])["dirty"].words()
    rows = []
    for label, words in ("`--version`", ["--version"]), ("the tiny dirty image", tiny):
        best = min(bench.run(bench.build / "viclean", *words).seconds for _ in range(10))
        rows.append([label, f"{1000 * best:.0f}"])
    print_table("Start-up", ["command", "ms"], rows)


def report(bench: Workbench) -> None:
    report_start(bench)
    tiny, usual, large = (jobs(bench, size) for size in SIZES)
    rows = []
    for name, job in usual.items():
        least, middle, most = (by_program(bench, size[name]) for size in (tiny, usual, large))
        c, python = by_c(bench, job), by_python(bench, job)
        for _ in range(2 if middle.seconds < 1 else 1):  # one run alone drifts by over 5%
            middle = min(middle, by_program(bench, job), key=lambda run: run.seconds)
            c, python = min(c, by_c(bench, job)), min(python, by_python(bench, job))
        growth = f"{most.seconds / middle.seconds:.0f}x, {most.megabytes / middle.megabytes:.0f}x"
        others = [f"{seconds / middle.seconds - 1:+.0%}" for seconds in (c, python)]
        rows.append([name, cell(least), cell(middle), cell(most), growth, *others])
    sizes = [f"{size.name}: s, MB" for size in SIZES]
    print_table("Every job", ["job", *sizes, "growth", "usual, in C", "in Python"], rows)


def report_largest(bench: Workbench) -> None:
    cases = largest_jobs(bench)
    methods = list(next(iter(cases.values())))
    rows = [
        [case, *(cell(by_program(bench, own[m])) if m in own else "not run" for m in methods)]
        for case, own in cases.items()
    ]
    print_table("The largest jobs", ["job", *(f"{method}: s, MB" for method in methods)], rows)

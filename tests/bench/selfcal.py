"""Self-calibration: the EHT's M87 beside its own pipeline, other skies, and ordinary arrays.

The environment variable EHTIM_PYTHON may name a Python that has ehtim, which then scores M87.
"""

import json
import os
from pathlib import Path

import numpy as np
import vlbi
from workbench import Workbench, pixels, print_table

# As published with its image, on one core; that pipeline is not run here.
PIPELINE_SECONDS = "65"
EVERY_THIRD = slice(1, None, 3)


def m87_files(bench: Workbench) -> list[Path]:
    return sorted((bench.shared / "m87").glob("*.uvfits"))


def damaged(
    bench: Workbench, files: list[Path], damage: vlbi.Damage, sky: vlbi.Array | None = None
) -> list[Path]:
    copies = [bench.folder / f"damaged{k}.uvfits" for k in range(len(files))]
    for file, copy in zip(files, copies, strict=True):
        vlbi.rewrite(file, copy, damage, sky, extended=0.5)
    return copies


def image(bench: Workbench, files: list[Path], name: str = "vlbi") -> tuple[vlbi.Array, list[str]]:
    run = bench.viclean("image", *files, "--selfcal", "vlbi", "--imagename", name)
    found = bench.summary(name)
    closures = [found[f"closure_{kind}_chi_squared"] for kind in ("phase", "amplitude")]
    cells = [f"{closures[0]:.2f}, {closures[1]:.2f}", f"{found['selfcal_agreement']:.2f}"]
    return vlbi.regridded(bench.folder / f"{name}.model.fits"), [*cells, f"{run.seconds:.2f}"]


def report_m87(bench: Workbench) -> None:
    files = m87_files(bench)
    reference = vlbi.regridded(bench.shared / "m87/ehtim_reference.fits")

    def row(label: str, model: vlbi.Array, cells: list[str]) -> list[str]:
        diameter, angle = vlbi.measure_ring(model)
        likeness = vlbi.correlation(vlbi.central(model), vlbi.central(reference))
        return [label, f"{diameter:.1f}", f"{angle:.0f}", f"{likeness:.3f}", *cells]

    other_day = bench.shared / "visibilities/files/eht_m87_hops.uvfits"
    rows = [
        row("the EHT's pipeline", reference, ["", "", PIPELINE_SECONDS]),
        row("11 April, both bands", *image(bench, files, "m87")),
        row("one band", *image(bench, files[:1])),
        row("5 April, one band", *image(bench, [other_day])),
    ]
    for label, damage in {
        "7 of the 22 scans": vlbi.Damage(amplitude=0, scans=EVERY_THIRD),
        "no ALMA": vlbi.Damage(amplitude=0, without="AA"),
        "no SMT": vlbi.Damage(amplitude=0, without="AZ"),
        "new phases every 10 s": vlbi.Damage(each_integration=True),
    }.items():
        rows.append(row(label, *image(bench, damaged(bench, files, damage))))
    header = ["data", "ring, µas", "bright side, °", "correlation", "closure χ²", "agreement", "s"]
    print_table("M87", header, rows)


def report_ehtim_scores(bench: Workbench, python: str) -> None:
    models = {
        "viclean": bench.folder / "m87.model.fits",
        "the EHT's pipeline": bench.shared / "m87/ehtim_reference.fits",
    }
    peer = Path(__file__).resolve().with_name("ehtim_peer.py")
    lines = bench.run(python, peer, *m87_files(bench), "--", *models.values()).output.splitlines()
    rows = [
        [label, *(f"{score:.2f}" for score in json.loads(line).values())]
        for label, line in zip(models, lines[-2:], strict=True)
    ]
    header = [
        "image",
        "closure phase χ²",
        "log closure amplitude χ²",
        "ring, µas",
        "bright side, °",
    ]
    print_table("M87, scored by eht-imaging", header, rows)


def report_shapes(bench: Workbench) -> None:
    rows = []
    for seed, shape in enumerate(vlbi.SHAPES):
        row = [shape]
        for size, scans in (1, None), (0.8, None), (1.25, None), (1, EVERY_THIRD):
            sky = 0.6 * vlbi.draw(shape, size, angle=seed + 5 * size)
            damage = vlbi.Damage(seed=100 + seed, scans=scans)
            model, _ = image(bench, damaged(bench, m87_files(bench), damage, sky))
            row.append(f"{vlbi.correlation(model, sky):.3f}, {model.sum() / sky.sum():.2f}")
        rows.append(row)
    header = ["sky", "usual size", "0.8 of it", "1.25 of it", "7 scans"]
    print_table("Skies on M87's coverage with scrambled gains: correlation, flux", header, rows)


def report_ordinary(bench: Workbench) -> None:
    rows = []
    for label, grid, array, errors in [
        ("EHT, 8% and 5°", "64 3uas", "eht2017", "0.08 5deg"),
        ("VLBA, 10% and 15°", "128 0.15mas", "vlba --duration 6h", "0.1 15deg"),
        (
            "VLA, 2.7M, 5% and 10°",
            "256 1arcsec",
            "vla --integration 30s --channels 16",
            "0.05 10deg",
        ),
    ]:
        side, cell = grid.split()
        size = ["--imsize", side, "--cell", cell]
        amplitude, phase = errors.split()
        sky = ["--array", *array.split(), *size, "--overwrite"]
        bench.viclean("simulate", "good.uvfits", *sky)
        bench.viclean(
            "simulate", "bad.uvfits", *sky, "--gain-amplitude", amplitude, "--gain-phase", phase
        )
        row = [label]
        for name, options in ("good", []), ("bad", []), ("bad", ["--selfcal", "amplitude"]):
            run = bench.viclean("image", f"{name}.uvfits", *size, *options)
            truth, model = (pixels(bench.folder / f"{name}.{k}.fits") for k in ("sky", "model"))
            error = vlbi.blurred(model - truth, 3)
            snr = 20 * np.log10(np.linalg.norm(vlbi.blurred(truth, 3)) / np.linalg.norm(error))
            row.append(f"{snr:.1f} dB, {run.seconds:.1f} s")
        rows.append(row)
    header = ["gain errors", "without them", "with them", "with --selfcal amplitude"]
    print_table("vicddpm's model against the sky, both blurred by 3 pixels", header, rows)


def report(bench: Workbench) -> None:
    report_m87(bench)
    if "EHTIM_PYTHON" in os.environ:
        report_ehtim_scores(bench, os.environ["EHTIM_PYTHON"])
    report_shapes(bench)
    report_ordinary(bench)

"""Scores images with eht-imaging: ehtim_peer.py DATA.uvfits... -- MODEL.fits...

Prints a line of JSON for each model. Run it with a Python that has ehtim and SciPy below 1.14.
"""

import contextlib
import json
import sys
import warnings
from typing import Any

import numpy as np
from astropy.io import fits

warnings.simplefilter("ignore")
with contextlib.redirect_stdout(None):
    import ehtim
    from ehtim.features import rex
    from ehtim.observing import pulses

SHORTEST = 0.1e9  # wavelengths


def scan_averages(path: str) -> Any:
    observation = ehtim.obsdata.load_uvfits(path)
    observation.add_scans()
    return observation.avg_coherent(0, scan_avg=True).flag_uvdist(uv_min=SHORTEST)


def load(path: str, like: Any) -> Any:
    pixels, header = fits.getdata(path, header=True)
    north_first = np.squeeze(pixels)[::-1].astype(float)
    cell = np.radians(header["CDELT2"])
    pulse = pulses.trianglePulse2D if "OBSRA" in header and "CRVAL1" not in header else None
    return ehtim.image.Image(
        north_first, cell, like.ra, like.dec, rf=like.rf, pulse=pulse or pulses.deltaPulse2D
    )


def score(path: str, bands: list[Any]) -> dict[str, float]:
    image = load(path, bands[0])
    scores = {
        kind: float(np.mean([b.chisq(image, dtype=kind, ttype="direct") for b in bands]))
        for kind in ("cphase", "logcamp")
    }
    ring = rex.FindProfile(image)
    return {**scores, "diameter": ring.RingSize1[0], "angle": np.degrees(ring.RingAngle1[0]) % 360}


def main() -> None:
    split = sys.argv.index("--")
    with contextlib.redirect_stdout(None):
        bands = [scan_averages(path) for path in sys.argv[1:split]]
        scores = [score(path, bands) for path in sys.argv[split + 1 :]]
    print(*map(json.dumps, scores), sep="\n")


if __name__ == "__main__":
    main()

"""eht-imaging's regularised imager: ehtim_imager.py FIELD TUNING_NAME... -- TEST_NAME...

Each name has NAME.uvfits and its true sky, NAME.npy. The weights that do best on the tuning names
make NAME.ehtim.npy for the others. It is told each sky's true flux. FIELD is in radians.
It takes the direct transform, on pixels twice as large, which still sample every baseline finely.
"""

import contextlib
import json
import sys
import time
import warnings
from typing import Any

import numpy as np
from scipy.ndimage import zoom

warnings.simplefilter("ignore")
with contextlib.redirect_stdout(None):
    import ehtim
    from ehtim.observing import pulses

ITERATIONS = 200


def image(name: str, field: float, weights: dict[str, float]) -> tuple[Any, float, float]:
    """With its PSNR and the seconds that it took."""
    truth, observation = np.load(f"{name}.npy"), ehtim.obsdata.load_uvfits(f"{name}.uvfits")
    side, flux = len(truth), truth.sum()
    # Its origin lies between pixels, half of one to the east and south of ours.
    u, v = observation.data["u"], observation.data["v"]
    observation.data["vis"] *= np.exp(-1j * np.pi * (u - v) * field / side)
    began = time.perf_counter()
    empty = ehtim.image.make_square(observation, side // 2, field, pulse=pulses.deltaPulse2D)
    prior = empty.add_flat(0.6 * flux).add_gauss(0.4 * flux, (field / 3, field / 3, 0, 0, 0))
    imager = ehtim.imager.Imager(
        observation, prior, prior_im=prior, flux=flux, data_term={"vis": 1}, reg_term=weights,
        maxit=ITERATIONS, norm_reg=True, epsilon_tv=1e-10, ttype="direct",
    )  # fmt: skip
    coarse = imager.make_image_I(show_updates=False).imarr()[::-1]
    made = zoom(coarse, 2, grid_mode=True, mode="reflect") / 4
    psnr = 20 * np.log10(truth.max() / np.sqrt(np.mean((made - truth) ** 2)))
    return made, psnr, time.perf_counter() - began


def tune(names: list[str], field: float) -> dict[str, float]:
    """One regulariser after another, each by factors of ten for as long as that helps."""

    def merit(weights: dict[str, float]) -> float:
        return float(np.mean([image(name, field, weights)[1] for name in names]))

    weights = {"tv2": 1.0, "simple": 1.0, "tv": 1.0}
    best = merit(weights)
    for term in list(weights):
        for factor in 10, 0.1:
            start = best
            while (
                tried := merit(other := {**weights, term: weights[term] * factor})
            ) > best + 0.05:
                weights, best = other, tried
            if best > start:
                break
    return weights


def main() -> None:
    field, split, times = float(sys.argv[1]), sys.argv.index("--"), []
    with contextlib.redirect_stdout(None):
        weights = tune(sys.argv[2:split], field)
        for name in sys.argv[split + 1 :]:
            made, _, seconds = image(name, field, weights)
            np.save(f"{name}.ehtim.npy", made)
            times.append(seconds)
    words = ", ".join(f"{term} {weight:g}" for term, weight in weights.items())
    print(json.dumps({"weights": words, "seconds": float(np.median(times))}))


if __name__ == "__main__":
    main()

"""A small survey written without viclean: three fields, two windows, six scans and four hands.

Its uvw and phases come from baselines in space, so it holds the answer for any phase centre.
"""

from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
from casacore import tables
from foreign import LIGHT_SPEED, add_rows, edit

ARCSEC = np.radians(1 / 3600)
SIZE, CELL = 16, 10  # the cell in arcsec
STATIONS, STEP = 7, 600.0  # seconds between times
START = (60000 + 5 / 24) * 86400  # 2023/02/25/05:00:00
SITE = np.array([-1601185.4, -5041977.5, 3554875.9])
FIELDS = {"cal": (180, 30), "north A": (180.005, 30.006), "north B": (179.992, 30.011)}
FREQUENCY = 1.42e9 + 2e4 * np.array([np.arange(12), 40 - np.arange(12)])
INTENTS = ["CALIBRATE_PHASE#ON_SOURCE,CALIBRATE_WVR#ON_SOURCE", "OBSERVE_TARGET#ON_SOURCE"]
FEEDS = {
    "RL": ([5, 6, 7, 8], [[1, 0, 0, 1], [0, 1, 1j, 0], [0, 1, -1j, 0], [1, 0, 0, -1]]),
    "XY": ([9, 10, 11, 12], [[1, 1, 0, 0], [0, 0, 1, 1j], [0, 0, 1, -1j], [1, -1, 0, 0]]),
}


def axes(ra, dec):
    """East, north and forwards, from degrees."""
    ra, dec = np.radians([ra, dec])
    towards = np.array([np.cos(dec) * np.cos(ra), np.cos(dec) * np.sin(ra), np.sin(dec)])
    east = np.array([-np.sin(ra), np.cos(ra), 0])
    return np.array([east, np.cross(towards, east), towards])


@dataclass
class Survey:
    """Columns by row; `stokes` is [row, channel, IQUV], phased to the row's own field."""

    path: Path
    hands: np.ndarray  # [correlation, IQUV]
    columns: dict
    baseline: np.ndarray
    stokes: np.ndarray
    weight: np.ndarray  # [row, channel], of each hand; 0 where flagged
    responses: dict = field(default_factory=dict)

    def __getitem__(self, name):
        return self.columns[name]

    @property
    def frequency(self):
        return FREQUENCY[self["DATA_DESC_ID"]]

    def fringe(self, directions):
        """[row, channel, direction]: the visibilities of 1 Jy at these unit vectors."""
        metres = self.baseline @ np.atleast_2d(directions).T - self["UVW"][:, 2:]
        return np.exp(2j * np.pi * metres[:, None] * self.frequency[..., None] / LIGHT_SPEED)

    def dirty(self, selected=True, centre=FIELDS["cal"], stokes="I"):
        """`selected` is by row, or by row and channel."""
        selected = np.asarray(selected)
        weight = self.weight * (selected[:, None] if selected.ndim == 1 else selected)
        return self.image(weight, self.stokes[..., "IQUV".index(stokes)], centre)

    def image(self, weight, value, centre=FIELDS["cal"]):
        weight = np.broadcast_to(weight, self.weight.shape)
        weight = weight * (self["ANTENNA1"] != self["ANTENNA2"])[:, None]
        sums = np.tensordot(np.conj(weight * value), self.response(centre), 2)
        return sums.real.reshape(SIZE, SIZE) / weight.sum()

    def response(self, centre):
        """[row, channel, pixel]"""
        if centre not in self.responses:
            self.responses[centre] = self.fringe(pixel_directions(centre))
        return self.responses[centre]


def pixel_directions(centre):
    north, west = (np.indices((SIZE, SIZE)).reshape(2, -1) - SIZE // 2) * CELL * ARCSEC
    return np.stack([-west, north, np.sqrt(1 - west**2 - north**2)], -1) @ axes(*centre)


def _lay_out(positions):
    """Autocorrelations too. A scan has two times, and the second observation starts with scan 4."""
    pairs = np.transpose(np.triu_indices(STATIONS))
    step, window, pair = np.indices((12, 2, len(pairs))).reshape(3, -1)
    time, target = START + STEP * step, step // 2 % 3
    first, second = pairs[pair].T
    x, y, z = (positions[second] - positions[first]).T
    turn = 2 * np.pi * (0.779057273264 + 1.00273781191135 * (time / 86400 - 51544.5))
    baseline = np.c_[x * np.cos(turn) - y * np.sin(turn), x * np.sin(turn) + y * np.cos(turn), z]
    frames = np.array([axes(*centre) for centre in FIELDS.values()])
    return baseline, {
        "UVW": np.einsum("rij,rj->ri", frames[target], baseline),
        "TIME": time,
        "TIME_CENTROID": time,
        "INTERVAL": np.full(len(time), STEP),
        "EXPOSURE": np.full(len(time), STEP),
        "ANTENNA1": first,
        "ANTENNA2": second,
        "FIELD_ID": target,
        "DATA_DESC_ID": window,
        "SCAN_NUMBER": 1 + step // 2,
        "OBSERVATION_ID": step // 6,
        "STATE_ID": np.minimum(target, 1),
    }


def _subtables(positions, feeds):
    centres = np.radians(list(FIELDS.values()))[:, None]
    directions = "PHASE_DIR", "DELAY_DIR", "REFERENCE_DIR"
    width = np.gradient(FREQUENCY, axis=1)
    return {
        "ANTENNA": [
            {"NAME": f"ea{i + 1:02}", "STATION": f"{'NEW'[i % 3]}{i}", "MOUNT": "ALT-AZ"}
            | {"POSITION": position, "OFFSET": np.zeros(3), "DISH_DIAMETER": 25.0}
            for i, position in enumerate(positions)
        ],
        "FEED": [
            {"ANTENNA_ID": i, "SPECTRAL_WINDOW_ID": -1, "NUM_RECEPTORS": 2, "INTERVAL": 1e12}
            | {"POLARIZATION_TYPE": list(feeds), "BEAM_OFFSET": np.zeros((2, 2))}
            | {"POL_RESPONSE": np.eye(2, dtype="c8"), "RECEPTOR_ANGLE": np.zeros(2)}
            for i in range(STATIONS)
        ],
        "FIELD": [
            {"NAME": name} | dict.fromkeys(directions, centre)
            for name, centre in zip(FIELDS, centres, strict=True)
        ],
        "SPECTRAL_WINDOW": [
            {"NUM_CHAN": len(f), "CHAN_FREQ": f, "CHAN_WIDTH": w, "MEAS_FREQ_REF": 5}
            | {"EFFECTIVE_BW": abs(w), "RESOLUTION": abs(w), "REF_FREQUENCY": f[0]}
            for f, w in zip(FREQUENCY, width, strict=True)
        ],
        "POLARIZATION": [
            {"NUM_CORR": 4, "CORR_TYPE": np.array(FEEDS[feeds][0], "i4")}
            | {"CORR_PRODUCT": np.array([[0, 0], [0, 1], [1, 0], [1, 1]], "i4")}
        ],
        "DATA_DESCRIPTION": [{"SPECTRAL_WINDOW_ID": i} for i in range(2)],
        "STATE": [{"OBS_MODE": intents} for intents in INTENTS],
        "OBSERVATION": [{"TELESCOPE_NAME": "EVLA", "TIME_RANGE": np.array([START, START])}] * 2,
    }


def write_survey(path, feeds="RL", seed=0):
    """Two polarised points, one with a line, in noise that shows any sample wrongly taken."""
    rng = np.random.default_rng(seed)
    positions = SITE + rng.uniform(-500, 500, (STATIONS, 3))
    baseline, columns = _lay_out(positions)
    shape = len(baseline), FREQUENCY.shape[1]
    weight = rng.uniform(1, 4, shape) * (rng.random(shape) > 0.1)
    weight[rng.random(len(weight)) < 0.1] = 0
    noise = rng.normal(size=(*shape, 4)) + 1j * rng.normal(size=(*shape, 4))
    survey = Survey(Path(path), np.array(FEEDS[feeds][1]), columns, baseline, noise / 4, weight)
    steady, line = survey.fringe(pixel_directions(FIELDS["cal"])[[155, 85]]).transpose(2, 0, 1)
    line *= np.exp(-(((survey.frequency - 1.4201e9) / 4e4) ** 2))
    survey.stokes += steady[..., None] * [1, 0.3, -0.2, 0.1] + line[..., None] * [2, 0, 0.5, -0.4]

    spectrum = np.repeat(np.where(weight > 0, weight, 1)[..., None], 4, -1)
    cells = {"DATA": survey.stokes @ survey.hands.T, "WEIGHT_SPECTRUM": spectrum}
    description = tables.maketabdesc(
        [
            tables.makearrcoldesc(name, 0, 2, valuetype=kind)
            for name, kind in zip(cells, ["complex", "float"], strict=True)
        ]
    )
    cells |= {"FLAG": np.repeat(weight[..., None] == 0, 4, -1), "WEIGHT": spectrum.mean(1)}
    with tables.default_ms(str(path), description) as ms:
        ms.addrows(len(baseline))
        for name, column in (columns | cells | {"SIGMA": cells["WEIGHT"] ** -0.5}).items():
            ms.putcol(name, column)
    for name, records in _subtables(positions, feeds).items():
        with edit(f"{path}/{name}") as subtable:
            add_rows(subtable, records)
    return survey

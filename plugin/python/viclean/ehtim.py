"""viclean for eht-imaging: an `Obsdata` in, an `ehtim.Image` out.

    imager = viclean.ehtim.Imager(obs, init, deconvolver="vicddpm", nsamples=8)
    image = imager.make_image_I()
    imager.std_last(), imager.samples_last()

Images are in Jy/pixel, on ehtim's own grid, with point pixels (`deltaPulse2D`).
"""

import csv
import math
import warnings
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, TypeAlias

import ehtim
import numpy as np
from ehtim.observing.pulses import deltaPulse2D
from numpy.typing import NDArray

from ._run import run
from .errors import InputError, ParameterError
from .results import Result
from .visibilities import Station, Visibilities

__all__ = ["Imager", "image", "to_visibilities"]

Obsdata: TypeAlias = Any
EhtImage: TypeAlias = Any

_ARCSEC = math.radians(1 / 3600)
_DATA_TERMS = {"vis", "bs", "amp", "cphase", "cphase_diag", "camp", "logcamp", "logcamp_diag"}
# Settings of ehtim's optimiser, transform and regularisers.
_WITHOUT_EFFECT = {
    *("reg_term", "maxit", "stop", "ttype", "grads", "blur_frac", "update_interval", "transform"),
    *("norm_reg", "norm_init", "beam_size", "debias", "maxset", "cp_uv_min", "fft_pad_factor"),
    *("systematic_cphase_noise", "major", "minor", "PA", "alpha_A", "epsilon_tv"),
}
_SELECTIONS = {"uvrange", "antenna", "timerange", "spw"}
_FLUX_TOLERANCE = 0.003


def _days(obs: Obsdata) -> NDArray[np.float64]:
    utc = obs if obs.timetype == "UTC" else obs.switch_timetype("UTC")
    return np.asarray(obs.mjd + utc.data["time"] / 24)


def _fringes(obs: Obsdata, east: float, north: float) -> NDArray[np.complex128]:
    return np.asarray(np.exp(2j * np.pi * (obs.data["u"] * east + obs.data["v"] * north)))


def to_visibilities(obs: Obsdata, systematic_noise: float = 0.0) -> Visibilities:
    """Stokes I, for any of viclean's functions. That share of each amplitude adds to its noise."""
    obs = obs if obs.polrep == "stokes" else obs.switch_polrep("stokes")
    rows = obs.data
    sigma = np.hypot(rows["sigma"], systematic_noise * abs(rows["vis"]))
    return Visibilities.from_uv(
        rows["u"],
        rows["v"],
        np.nan_to_num(rows["vis"]),
        np.where(np.isfinite(sigma * rows["vis"]), sigma, 0),
        frequency=obs.rf,
        station1=rows["t1"],
        station2=rows["t2"],
        stations=[Station(str(s["site"]), (s["x"], s["y"], s["z"])) for s in obs.tarr],
        time=86400 * _days(obs),
        width=np.array([obs.bw], float),
        ra_deg=15 * obs.ra,
        dec_deg=obs.dec,
        source=obs.source,
    )


def _zero_spacing(like: Obsdata, flux: float) -> Obsdata:
    row = like.switch_polrep("stokes")
    row.data = row.data[:1].copy()
    row.data["u"] = row.data["v"] = 0
    row.data["vis"], row.data["sigma"] = flux, _FLUX_TOLERANCE * flux
    return row


@dataclass(frozen=True)
class _Grid:
    """ehtim's centre is pixel (N - 1) / 2, and viclean's is N / 2 with N even.

    So along an even axis viclean's centre lies half a pixel off, and an odd one gets a pixel more.
    """

    nx: int
    ny: int
    psize: float

    @property
    def offset(self) -> tuple[float, float]:
        """Of viclean's centre, east and north."""
        return -self.psize / 2 * (1 - self.nx % 2), self.psize / 2 * (1 - self.ny % 2)

    @property
    def parameters(self) -> dict[str, Any]:
        imsize = [self.nx + self.nx % 2, self.ny + self.ny % 2]
        return {"imsize": imsize, "cell": self.psize / _ARCSEC}

    @classmethod
    def of(cls, result: Result) -> "_Grid":
        dirty = result.images["dirty"]
        cell = dirty.cell_arcsec or (0.0, 0.0)
        if not math.isclose(*cell):
            raise ParameterError("ehtim's pixels are square: give one cell")
        return cls(dirty.data.shape[-1], dirty.data.shape[-2], cell[0] * _ARCSEC)

    def to_ehtim(self, pixels: NDArray[Any]) -> NDArray[np.float64]:
        return np.array(pixels[self.ny % 2 :, self.nx % 2 :][::-1], float)

    def from_ehtim(self, pixels: NDArray[Any]) -> NDArray[Any]:
        return np.pad(pixels[::-1], ((self.ny % 2, 0), (self.nx % 2, 0)))


def _baseline_gains(obs: Obsdata, table: list[dict[str, str]]) -> NDArray[np.complex128]:
    """g1 conj(g2) for each row, from the rows of NAME.gains.csv."""
    band = min({row["frequency_hz"] for row in table}, key=lambda hertz: abs(float(hertz) - obs.rf))
    gains, days = np.ones(len(obs.data), complex), _days(obs)
    for site in obs.tarr["site"]:
        own = [r for r in table if (r["station"].strip(), r["frequency_hz"]) == (site, band)]
        if not own:
            continue
        start, size, phase = (
            np.array([float(row[column]) for row in own])
            for column in ("start_mjd", "amplitude", "phase_deg")
        )
        index = np.maximum(np.searchsorted(start, days + 1e-6) - 1, 0)
        gain = (size * np.exp(1j * np.radians(phase)))[index]
        gains *= np.where(obs.data["t1"] == site, gain, 1)
        gains *= np.where(obs.data["t2"] == site, gain.conj(), 1)
    return gains


def _divided(obs: Obsdata, gains: NDArray[np.complex128]) -> Obsdata:
    copy = obs.copy()
    for column in copy.data.dtype.names:
        if column.endswith("vis"):
            copy.data[column] /= gains
        elif column.endswith("sigma"):
            copy.data[column] /= abs(gains)
    return copy


def _selfcal_for(observations: list[Obsdata], data_term: Mapping[str, Any] | None) -> str:
    if data_term is None:
        if not all(obs.phasecal for obs in observations):
            return "vlbi"
        return "none" if all(obs.ampcal for obs in observations) else "amplitude"
    terms = {name for name, weight in data_term.items() if weight}
    if not terms or terms - _DATA_TERMS:
        raise ParameterError(f"data_term takes some of {', '.join(sorted(_DATA_TERMS))}")
    return "none" if "vis" in terms else "vlbi"


def _warn_unused(names: Sequence[str]) -> None:
    if names:
        warnings.warn(f"viclean has no use for {', '.join(sorted(names))}", stacklevel=3)


@dataclass(frozen=True)
class _Imaged:
    observations: list[Obsdata]
    grid: _Grid
    result: Result
    is_recentred: bool

    def wrap(self, pixels: NDArray[Any]) -> EhtImage:
        obs = self.observations[0]
        frequency = self.result.images["dirty"].frequencies[0]
        about = {"rf": frequency, "source": obs.source, "mjd": obs.mjd, "time": obs.tstart}
        north_first = self.grid.to_ehtim(pixels)
        return ehtim.image.Image(
            north_first, self.grid.psize, obs.ra, obs.dec, pulse=deltaPulse2D, **about
        )

    def plane(self, name: str) -> NDArray[np.float32]:
        """With Taylor terms, the first is the sky at the image's frequency."""
        return self.result[f"{name}.tt0" if f"{name}.tt0" in self.result.images else name]


class Imager:
    """Takes the arguments of `ehtim.imager.Imager`, and any of `viclean.image`.

    `obs_in` may be a list of bands. `init_im` gives the grid alone, since no method needs a
    starting image; without it the grid is chosen from the data. Pixels of `prior_im` at or below
    `clipfloor` stay empty. `flux` is the total flux, for calibrated data. A `data_term` without
    "vis" calls for `selfcal="vlbi"`, as does an observation whose `phasecal` is false.
    """

    def __init__(
        self,
        obs_in: Obsdata | Sequence[Obsdata],
        init_im: EhtImage | None = None,
        prior_im: EhtImage | None = None,
        flux: float | None = None,
        data_term: Mapping[str, Any] | None = None,
        reg_term: Mapping[str, Any] | None = None,
        **parameters: Any,
    ) -> None:
        # As in ehtim, these may be changed between runs.
        self.obs_next = obs_in
        self.init_next = init_im
        self.prior_next = prior_im
        self.flux_next = flux
        self.dat_term_next = data_term
        self.reg_term_next = reg_term
        self.parameters = parameters
        self.nruns = 0
        self._last: _Imaged | None = None

    def make_image_I(self, grads: bool = True, niter: int = 1, **parameters: Any) -> EhtImage:
        """Images the total intensity. `niter` is ehtim's count of restarts, and none is needed."""
        _warn_unused(["grads"] * (not grads) + ["restarts (niter)"] * (niter != 1))
        return self.make_image(**parameters)

    def make_image(self, pol: str | None = None, **parameters: Any) -> EhtImage:
        """`parameters` hold for this run alone."""
        if pol not in (None, "I"):
            raise ParameterError(f"viclean.ehtim images Stokes I, and not {pol}")
        given = {"reg_term": self.reg_term_next, **self.parameters, **parameters}
        _warn_unused([name for name in _WITHOUT_EFFECT if given.pop(name, None) is not None])
        given.setdefault("quiet", not given.pop("show_updates", False))
        several = isinstance(self.obs_next, list | tuple)
        observations = list(self.obs_next) if several else [self.obs_next]
        if not observations or not all(isinstance(o, ehtim.obsdata.Obsdata) for o in observations):
            raise InputError("obs_in is an ehtim Obsdata, or a list of them")
        given.setdefault("selfcal", _selfcal_for(observations, self.dat_term_next))
        self._last = self._run(observations, given)
        self.nruns += 1
        return self.out_last()

    def _given_grid(self, given: dict[str, Any]) -> _Grid | None:
        like = self.init_next or self.prior_next
        if like is None:
            return None
        if {"imsize", "cell"} & given.keys() or like.pa:
            raise ParameterError("init_im sets the grid: it takes no imsize, cell or rotation (pa)")
        grid = _Grid(like.xdim, like.ydim, like.psize)
        given |= grid.parameters
        prior, floor = self.prior_next, given.pop("clipfloor", 0)
        if prior is None:
            _warn_unused(["clipfloor without prior_im"] * bool(floor))
            return grid
        if _Grid(prior.xdim, prior.ydim, prior.psize) != grid:
            raise ParameterError("init_im and prior_im are on different grids")
        allowed = prior.imvec.reshape(grid.ny, grid.nx) > floor
        if allowed.any() and not allowed.all():
            given.setdefault("mask", grid.from_ehtim(allowed))
        return grid

    def _run(self, observations: list[Obsdata], given: dict[str, Any]) -> _Imaged:
        grid, systematic = self._given_grid(given), given.pop("systematic_noise", 0)
        snrcut, mode = given.pop("snrcut", 0), given["selfcal"]
        used = [obs.flag_low_snr(snrcut) if snrcut else obs for obs in observations]
        if self.flux_next is not None and mode == "none":
            used.append(_zero_spacing(used[0], self.flux_next))
        elif self.flux_next is not None:
            _warn_unused(["flux while it solves for the gains"])
        tables = [to_visibilities(obs, systematic) for obs in used]
        if mode == "none" and not _SELECTIONS & given.keys():  # ehtim's sigma is to be believed
            weight = sum(float(np.asarray(table.weight, float).sum()) for table in tables)
            given.setdefault("noise", weight**-0.5 if weight else None)

        # vlbi loses the position, so its image may lie on ehtim's grid as it is.
        if mode != "vlbi":
            shape = {name: given.get(name) for name in ("imsize", "cell", *_SELECTIONS)}
            grid = grid or _Grid.of(run("image", vis=tables, niter=0, quiet=True, **shape))
            given |= grid.parameters
            for obs, table in zip(used, tables, strict=True):
                table.data[:, 0, 0] /= _fringes(obs, *grid.offset)
        result = run("image", vis=tables, **given)
        return _Imaged(observations, grid or _Grid.of(result), result, mode == "vlbi")

    @property
    def _imaged(self) -> _Imaged:
        if self._last is None:
            raise ParameterError("no image has been made yet: call make_image_I()")
        return self._last

    def result_last(self) -> Result:
        """viclean's own result, with its notes and summary. Its images are not on ehtim's grid."""
        return self._imaged.result

    def out_last(self) -> EhtImage:
        """The model."""
        return self._imaged.wrap(self._imaged.plane("model"))

    def std_last(self) -> EhtImage:
        """Each pixel's standard deviation, from a method that has a posterior."""
        return self._imaged.wrap(self._imaged.plane("std"))

    def samples_last(self) -> list[EhtImage]:
        """The samples of the posterior that `nsamples` asked for."""
        samples = self._imaged.plane("samples")
        return [self._imaged.wrap(one) for one in samples.reshape(-1, *samples.shape[-2:])]

    def obs_last(self) -> Obsdata | list[Obsdata]:
        """The data as given."""
        observations = self._imaged.observations
        return observations if len(observations) > 1 else observations[0]

    def calibrated_last(self) -> Obsdata | list[Obsdata]:
        """The data over the gains of self-calibration, in every polarisation."""
        imaged = self._imaged
        if ".gains.csv" not in imaged.result.files:
            raise ParameterError("the last image was made without selfcal")
        with imaged.result.files[".gains.csv"].open() as file:
            table = list(csv.DictReader(file))
        offset = imaged.grid.offset if imaged.is_recentred else (0.0, 0.0)
        calibrated = [
            _divided(obs, _baseline_gains(obs, table) / _fringes(obs, *offset))
            for obs in imaged.observations
        ]
        return calibrated if len(calibrated) > 1 else calibrated[0]


def image(
    obs: Obsdata | Sequence[Obsdata],
    npix: int | None = None,
    fov: float | None = None,
    **parameters: Any,
) -> EhtImage:
    """The model of one `Imager` run: `npix` pixels over `fov` radians, or as the data suggest."""
    if (npix is None) != (fov is None):
        raise ParameterError("give both npix and fov, or neither")
    grid = ehtim.image.make_empty(npix, fov, 0, 0) if npix else None
    return Imager(obs, grid, **parameters).make_image()

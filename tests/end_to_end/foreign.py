"""Visibility files written without viclean, and the image that each must give, by a direct sum."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
from astropy.io import fits
from casacore import tables
from program import pixels, summary

LIGHT_SPEED, SIZE, CELL = 299792458.0, 32, 15  # the cell in arcsec
RA, DEC = 201.25, -43.5


@dataclass
class Band:
    """Rows of one window: uvw in metres, and value and weight as [row, channel, correlation]."""

    frequency: np.ndarray
    uvw: np.ndarray
    value: np.ndarray
    weight: np.ndarray
    hands: tuple = (0, 1)

    def __getitem__(self, rows):
        return Band(self.frequency, self.uvw[rows], self.value[rows], self.weight[rows], self.hands)

    def stokes_i(self):
        value, weight = self.value[..., self.hands], self.weight[..., self.hands]
        usable = np.all(np.isfinite(value) & np.isfinite(weight) & (weight > 0), -1)
        rows, channels = np.nonzero(usable)
        uvw = self.uvw[rows] * self.frequency[channels, None] / LIGHT_SPEED
        return uvw, value[usable].mean(-1), len(self.hands) ** 2 / np.sum(1 / weight[usable], -1)


def band(frequency=(1.0e9, 1.1e9, 1.2e9), correlations=2, hands=(0, 1), rows=12, seed=0):
    """Noise with uneven weights, so that any sample misread or misplaced shows in the image."""
    rng = np.random.default_rng(seed)
    shape = rows, len(frequency), correlations
    value = rng.normal(size=shape) + 1j * rng.normal(size=shape)
    uvw = rng.uniform(-900, 900, (rows, 3))
    return Band(np.array(frequency), uvw, value, rng.uniform(1, 9, shape), hands)


def image(viclean, *arguments):
    """Makes the dirty image; returns its header and what the program said."""
    options = f"--imagename out --niter 0 --weighting natural --imsize {SIZE} --cell {CELL}"
    said = viclean("image", *arguments, options).stdout
    return fits.getheader("out.dirty.fits"), said


def assert_image_of(*bands):
    """The last image made is that of exactly these data."""
    uvw, value, weight = map(np.concatenate, zip(*(b.stokes_i() for b in bands), strict=True))
    north, west = np.radians((np.indices((SIZE, SIZE)) - SIZE // 2) * CELL / 3600)
    direction = np.stack([-west, north, np.sqrt(1 - west**2 - north**2) - 1], -1)
    exact = (np.exp(-2j * np.pi * direction @ uvw.T) @ (weight * value)).real / weight.sum()
    assert summary("out")["data"]["visibilities"] == len(value)
    assert np.abs(pixels("out.dirty.fits") - exact).max() < 3e-4 * np.abs(exact).max()


def card(key, value):
    """Bytes go into the header as they are."""
    return (
        f"{key:8}= {value.decode():>20}"
        if isinstance(value, bytes)
        else fits.Card(key, value).image
    )


def table(name, version=1, **columns):
    """An AIPS table; an underscore in a column's name stands for a space."""
    columns = {key.replace("_", " "): np.array(value) for key, value in columns.items()}
    rows = np.rec.fromarrays(
        columns.values(), [(key, c.dtype, c.shape[1:]) for key, c in columns.items()]
    )
    return fits.BinTableHDU(rows, name=f"AIPS {name}", ver=version)


def write_uvfits(
    *ifs,
    path="in.uvfits",
    cards=(),
    parameters=(),
    uvw_names=("UU", "VV", "WW"),
    extensions=(),
    axes=("COMPLEX", "STOKES", "FREQ", "IF", "RA", "DEC"),
    bitpix=-32,
    scale=1.0,
    uvw_scale=1.0,
):
    """The IFs share their uvw. `cards` and `parameters` override; None leaves one out."""
    first, rows = ifs[0], len(ifs[0].uvw)
    cube = np.stack([np.stack([b.value.real, b.value.imag, b.weight], -1) for b in ifs], 1) / scale
    order = ["IF", "FREQ", "STOKES", "COMPLEX"]
    lengths = dict(zip(order, cube.shape[1:], strict=True))
    present = [1 + order.index(name) for name in reversed(axes) if name in order]
    cube = cube.transpose(0, *present, *{1, 2, 3, 4} - {*present}).reshape(rows, -1)

    zero = 0 if uvw_scale == 1 else 1e-6
    columns = {"DATE": 0, "BASELINE": 256 + 2 + np.arange(rows), **dict(parameters)}
    columns |= zip(uvw_names, (first.uvw.T / LIGHT_SPEED - zero) / uvw_scale, strict=True)
    columns = {name: column for name, column in columns.items() if column is not None}
    header = {"SIMPLE": True, "BITPIX": bitpix, "NAXIS": len(axes) + 1, "NAXIS1": 0}
    header |= {f"NAXIS{n}": lengths.get(name, 1) for n, name in enumerate(axes, 2)}
    header |= {"EXTEND": True, "GROUPS": True, "PCOUNT": len(columns), "GCOUNT": rows}
    step = first.frequency[1] - first.frequency[0]
    scales = {
        "STOKES": (-1, -1),
        "FREQ": (first.frequency[0], step),
        "RA": (RA, 1),
        "DEC": (DEC, 1),
    }
    for n, name in enumerate(axes, 2):
        value, delta = scales.get(name, (1, 1))
        header |= {f"CTYPE{n}": name, f"CRVAL{n}": value, f"CDELT{n}": delta, f"CRPIX{n}": 1}
    for n, name in enumerate(columns, 1):
        header[f"PTYPE{n}"] = name
        if name in uvw_names:
            header |= {f"PSCAL{n}": uvw_scale, f"PZERO{n}": zero}
    header |= {"PZERO1": 2460000.5, "BSCALE": scale, "OBJECT": "made", **dict(cards)}

    text = "".join(f"{card(k, v):80}" for k, v in header.items() if v is not None) + "END"
    groups = np.column_stack([*(np.broadcast_to(c, rows) for c in columns.values()), cube])
    kind = f">{'f' if bitpix < 0 else 'i'}{abs(bitpix) // 8}"
    data = (groups if bitpix < 0 else groups.round()).astype(kind).tobytes()
    content = text.encode() + b" " * (-len(text) % 2880) + data + bytes(-len(data) % 2880)
    if extensions:
        fits.HDUList([fits.PrimaryHDU(), *extensions]).writeto(path, overwrite=True)
        content += Path(path).read_bytes()[2880:]
    Path(path).write_bytes(content)
    return Path(path)


def edit(path):
    return tables.table(str(path), readonly=False, ack=False)


def add_rows(ms, records):
    for record in records:
        ms.addrows(1)
        for name, value in record.items():
            ms.putcell(name, ms.nrows() - 1, value)


def write_ms(*bands, path="in.ms", types=None, fields=None, manager="StandardStMan"):
    """Band i is data description i, in field `fields[i]`, with the CORR_TYPE `types[i]`.

    Its window and polarisation rows are numbered the other way round. Rows of the bands alternate.
    """
    types, fields = types or [(5, 8)] * len(bands), fields or [0] * len(bands)
    description = tables.maketabdesc(
        [
            tables.makearrcoldesc(
                name, 0, 2, valuetype=kind, datamanagertype=manager, datamanagergroup=name
            )
            for name, kind in {"DATA": "complex", "WEIGHT_SPECTRUM": "float"}.items()
        ]
    )
    with tables.default_ms(str(path), description, tables.makedminfo(description)) as ms:
        for row in range(max(len(b.uvw) for b in bands)):
            add_rows(
                ms,
                [
                    {
                        "UVW": b.uvw[row],
                        "ANTENNA2": 300 + row,
                        "TIME": 5.2e9 + row,
                        "DATA_DESC_ID": i,
                        "FIELD_ID": fields[i],
                        "DATA": b.value[row],
                        "FLAG": b.weight[row] <= 0,
                        "WEIGHT": np.abs(b.weight[row, 0]),
                        "WEIGHT_SPECTRUM": np.abs(b.weight[row]),
                    }
                    for i, b in enumerate(bands)
                    if row < len(b.uvw)
                ],
            )
    last = len(bands) - 1
    subtables = {
        "FIELD": [
            {"NAME": f"made {i}", "PHASE_DIR": np.radians([[RA - 360, DEC + i]])}
            for i in range(max(fields) + 1)
        ],
        "SPECTRAL_WINDOW": [
            {"CHAN_FREQ": b.frequency, "CHAN_WIDTH": 0 * b.frequency + 1e6, "MEAS_FREQ_REF": 5}
            for b in reversed(bands)
        ],
        "POLARIZATION": [{"CORR_TYPE": np.array(codes, "i4")} for codes in reversed(types)],
        "DATA_DESCRIPTION": [
            {"SPECTRAL_WINDOW_ID": last - i, "POLARIZATION_ID": last - i} for i in range(last + 1)
        ],
    }
    for name, records in subtables.items():
        with edit(f"{path}/{name}") as subtable:
            add_rows(subtable, records)
    return Path(path)

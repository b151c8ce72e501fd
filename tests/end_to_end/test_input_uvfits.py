"""UVFITS as other programs write it, rightly and wrongly."""

import gzip
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from astropy.io import fits
from foreign import DEC, RA, assert_image_of, band, image, table, write_uvfits
from program import BAD_INPUT, summary

pytestmark = pytest.mark.usefixtures("viclean")
DATA = band()
ROWS = np.arange(len(DATA.uvw))


def another_if(frequency, seed=1):
    return replace(band(frequency, seed=seed), uvw=DATA.uvw)


def frequency_table(offsets, widths, sidebands, ids=(1,)):
    return table("FQ", FRQSEL=ids, IF_FREQ=offsets, CH_WIDTH=widths, SIDEBAND=sidebands)


def source_table(epoch=2000.0):
    columns = {"ID._NO.": [7, 3], "SOURCE": ["seven", "three"], "EPOCH": [epoch, epoch]}
    return table("SU", RAEPO=[10.0, -20.0], DECEPO=[30.0, 40.0], **columns)


LAYOUTS = {
    "plain, with no tables": {},
    "dashes": {"uvw_names": ("UU--", "VV--", "WW--")},
    "projection": {"uvw_names": ("UU---SIN", "VV---SIN", "WW---SIN")},
    "scaled uvw": {"uvw_scale": 1e-9},
    "no IF axis": {"axes": ("COMPLEX", "STOKES", "FREQ", "RA", "DEC")},
    "undescribed IF axis": {"cards": dict.fromkeys(["CTYPE5", "CRVAL5", "CDELT5", "CRPIX5"])},
    "other order of axes": {"axes": ("COMPLEX", "FREQ", "STOKES", "DEC", "RA")},
    "no CDELT for the centre": {"cards": {"CDELT6": None, "CDELT7": None}},
    "misleading OBSRA": {"cards": {"OBSRA": 1.0, "OBSDEC": 2.0}},
    "reference channel": {"cards": {"CRPIX4": 2.5, "CRVAL4": 1.15e9}},
    "lower-case exponents": {"cards": {"CRVAL4": b"1.0e+09", "CDELT4": b"1.0D+08"}},
    "malformed card": {"cards": {"RA": b"00:00:19.28 x", "TELESCOP": b"'unclosed"}},
    "odd antenna table": {"extensions": [table("AN", OTHER=[1, 2])]},
    "source without its table": {"parameters": {"SOURCE": 1, "FREQSEL": 1}},
    "source without an equinox": {
        "parameters": {"SOURCE": 1},
        "extensions": [table("SU", RAEPO=[RA], DECEPO=[DEC], EPOCH=[np.nan])],
    },
    "doubles": {"bitpix": -64},
    "integers": {"bitpix": 32, "scale": 1e-8, "uvw_scale": 1e-14},
}


@pytest.mark.parametrize("layout", LAYOUTS)
def test_layouts(viclean, layout):
    header, _ = image(viclean, write_uvfits(DATA, **LAYOUTS[layout]))
    assert_image_of(DATA)
    assert (header["CRVAL1"], header["CRVAL2"]) == pytest.approx((RA, DEC), abs=1e-10)
    assert header["DATE-OBS"].startswith("2023-02-25")


def test_short_integers_with_blanks(viclean):
    data = band()
    data.uvw = (np.round(data.uvw / 0.299792458) * 1e-9 + 1e-6) * 299792458
    data.value, data.weight = data.value.round(2), data.weight.round(2)
    data.value[3, 1, 0] = -327.68
    path = write_uvfits(data, bitpix=16, scale=0.01, uvw_scale=1e-9, cards={"BLANK": -32768})
    data.value[3, 1, 0] = np.nan
    image(viclean, path)
    assert_image_of(data)


def test_flags_and_values_that_are_not_finite(viclean):
    data = band(correlations=4)
    data.weight[..., 2:] = np.inf
    data.weight[0, :, 0] = 0, -3, np.nan
    data.weight[1, 0] = -2
    data.value[1, :2, 1] = np.nan
    data.value[2, 0, 0] = np.inf
    image(viclean, write_uvfits(data))
    assert_image_of(data)


@pytest.mark.parametrize(
    ("start", "step", "count", "hands", "said"),
    [(1, 1, 4, (0,), ""), (-8, 1, 4, (2, 3), ""), (-2, -1, 1, (0,), "LL is the only parallel")],
)
def test_the_stokes_axis_is_read(viclean, start, step, count, hands, said):
    data = band(correlations=count, hands=hands)
    assert said in image(viclean, write_uvfits(data, cards={"CRVAL3": start, "CDELT3": step}))[1]
    assert_image_of(data)


AUTOS = ROWS % 3 == 0
FIRST = np.where(ROWS < 6, 200, 300)
SECOND = FIRST + ~AUTOS * np.where(ROWS < 6, 1, 256)


@pytest.mark.parametrize(
    "parameters",
    [
        {
            "BASELINE": np.where(ROWS < 6, 256 * FIRST + SECOND, 2048 * FIRST + SECOND + 65536)
            + 0.01
        },
        {"BASELINE": None, "ANTENNA1": FIRST, "ANTENNA2": SECOND},
        {"BASELINE": 257, "ANTENNA1": FIRST, "ANTENNA2": SECOND},
    ],
)
def test_autocorrelations_are_found_in_large_arrays(viclean, parameters):
    image(viclean, write_uvfits(DATA, parameters=parameters))
    assert_image_of(DATA[~AUTOS])


@pytest.mark.parametrize(
    ("origin", "width", "step"),
    [("AIPS", -5e7, -5e7), ("other", 5e7, -5e7), ("casacore", 5e7, 5e7)],
)
def test_ifs_of_opposite_sideband(viclean, origin, width, step):
    lower = another_if(0.8e9 + step * np.arange(3))
    setup = frequency_table([[0, -2e8]], [[1e8, width]], [[1, -1]])
    path = write_uvfits(DATA, lower, extensions=[setup], cards={"ORIGIN": origin})
    image(viclean, path)
    assert_image_of(DATA, lower)
    image(viclean, path, "--spw 1")
    assert_image_of(lower)


def test_descending_channels(viclean):
    data = band((1.2e9, 1.1e9, 1.0e9))
    image(viclean, write_uvfits(data, extensions=[frequency_table([0.0], [1e8], [1])]))
    assert_image_of(data)


def test_several_frequency_setups(viclean):
    upper = another_if(DATA.frequency + 3e8)
    offsets, widths = [[5e7, -3e8], [0, 3e8]], [[1e8, 1e8]] * 2
    setups = frequency_table(offsets, widths, [[1, 1]] * 2, ids=[4, 2])
    odd = ROWS % 2 == 1
    parameters = {"FREQSEL": np.where(odd, 4, 2)}
    image(viclean, write_uvfits(DATA, upper, extensions=[setups], parameters=parameters))
    moved = [
        replace(data[odd], frequency=DATA.frequency + offset)
        for data, offset in zip([DATA, upper], offsets[0], strict=True)
    ]
    assert_image_of(DATA[~odd], upper[~odd], *moved)


def test_several_sources(viclean):
    seven = ROWS % 4 < 2
    parameters = {"SOURCE": np.where(seven, 7, 3)}
    path = write_uvfits(DATA, parameters=parameters, extensions=[source_table(1950.0)])
    header, said = image(viclean, path)
    assert_image_of(DATA[~seven])
    assert (header["CRVAL1"], header["CRVAL2"]) == pytest.approx((340, 40))
    assert header["RADESYS"] == "FK4" and "field 3 (three)" in said
    image(viclean, path, "--field seven")
    assert_image_of(DATA[seven])
    assert summary("out")["data"]["field"] == 7


def test_each_source_has_its_own_tuning(viclean):
    seven, upper = ROWS % 4 < 2, another_if(DATA.frequency + 3e8)
    columns = {"ID._NO.": [7, 3], "RAEPO": [RA] * 2, "DECEPO": [DEC] * 2}
    sources = table("SU", FREQOFF=[[2e7, -3e7], [0, 0]], **columns)
    setup = frequency_table([[0, 3e8]], [[1e8, 1e8]], [[1, 1]])
    parameters = {"SOURCE": np.where(seven, 7, 3)}
    path = write_uvfits(DATA, upper, parameters=parameters, extensions=[sources, setup])
    image(viclean, path, "--field 3,7 --spw 1")
    assert_image_of(upper[~seven], replace(upper[seven], frequency=upper.frequency - 3e7))
    image(viclean, path, "--field 7 --spw 0")
    assert_image_of(replace(DATA[seven], frequency=DATA.frequency + 2e7))


@pytest.mark.parametrize("by", ["BASELINE", "SUBARRAY"])
def test_each_subarray_numbers_its_own_antennas(viclean, by):
    second, partner = ROWS % 2, 2 + ROWS // 6
    parameters = {"BASELINE": 256 + partner + 0.01 * second}
    if by == "SUBARRAY":
        parameters = {"BASELINE": 256 + partner, "SUBARRAY": 1 + second}
    arrays = [
        table("AN", version, ANNAME=list(names), NOSTA=[1, 2, 3])
        for version, names in [(1, "ABC"), (2, "DCE")]
    ]
    path = write_uvfits(DATA, parameters=parameters, extensions=arrays)
    image(viclean, path, "--antenna C")
    assert_image_of(DATA[partner == 3 - second])
    image(viclean, path, "--antenna 'D&E'")
    assert_image_of(DATA[(partner == 3) & (second == 1)])


def flag_table(version, *flags):
    """A flag has the columns in which it differs from one that flags everything."""
    everything = {"SOURCE": 0, "SUBARRAY": 0, "FREQ_ID": -1, "ANTS": (0, 0), "IFS": (1, 0)}
    everything |= {"TIME_RANGE": (0.0, 0.0), "CHANS": (1, 0), "PFLAGS": (1, 1, 1, 1)}
    cells = {name: [flag.get(name, usual) for flag in flags] for name, usual in everything.items()}
    hands = fits.Column("PFLAGS", "4X", array=np.array(cells.pop("PFLAGS"), bool))
    columns = table("FG", **cells).columns + hands
    return fits.BinTableHDU.from_columns(columns, name="AIPS FG", ver=version)


@pytest.mark.parametrize("order", [1, -1])
def test_the_highest_flag_table_is_applied(viclean, order):
    lower, upper, days = band(), another_if(DATA.frequency + 3e8), 1 + ROWS[::order] / 16
    flags = flag_table(
        3,
        {"ANTS": (3, 0)},
        {"ANTS": (5, 1), "IFS": (2, 2), "CHANS": (2, 3), "PFLAGS": (0, 1, 0, 0)},
        {"TIME_RANGE": (1.25, 1.375), "CHANS": (1, 1), "SOURCE": 1, "SUBARRAY": 1},
        {"PFLAGS": (0, 0, 1, 1)},
        {"SOURCE": 2},
        {"SUBARRAY": 2},
        {"FREQ_ID": 2},
    )
    setup = frequency_table([[0, 3e8]], [[1e8, 1e8]], [[1, 1]])
    path = write_uvfits(
        lower,
        upper,
        cards={"DATE-OBS": "2023-02-25"},
        parameters={"DATE": days, "SOURCE": 1, "FREQSEL": 1},
        extensions=[flag_table(1, {}), setup, flags, flag_table(2, {})],
    )
    upper.weight[3, 1:, 1] = 0
    for data in lower, upper:
        data.weight[1] = data.weight[(days >= 1.25) & (days <= 1.375), 0] = 0
    image(viclean, path)
    assert_image_of(lower, upper)
    path.write_bytes(path.read_bytes()[: -3 * 2880])
    assert "truncated" in viclean.refuses("image", path, code=BAD_INPUT)


@pytest.mark.parametrize(
    ("cards", "system"),
    [
        ({}, "FK5"),
        ({"EQUINOX": "J2000"}, "FK5"),
        ({"EPOCH": b"1.95e+03"}, "FK4"),
        ({"EQUINOX": "B1950"}, "FK4"),
        ({"RADESYS": "icrs", "EPOCH": 2000.0}, "ICRS"),
    ],
)
def test_frames(viclean, cards, system):
    assert image(viclean, write_uvfits(DATA, cards=cards))[0]["RADESYS"] == system


@pytest.mark.parametrize("name", ["a b[1].uvfits", "!x+1", "~(y).uvf", "z.uvfits.gz"])
def test_any_name_will_do(viclean, name):
    content = write_uvfits(DATA).read_bytes()
    Path(name).write_bytes(gzip.compress(content) if name.endswith("gz") else content)
    image(viclean, Path(name))
    assert_image_of(DATA)


REFUSALS = {
    "only RL, LR": {"cards": {"CRVAL3": -3}},
    "no visibilities": {"cards": {"GCOUNT": 0}},
    "truncated": {"cards": {"GCOUNT": 10**12}},
    "claims": {"cards": {"GCOUNT": 2**61}},
    "cannot have length": {"cards": {"NAXIS4": 2**31 - 1}},
    "no UU parameter": {"uvw_names": "ABC"},
    "no FREQ axis": {"cards": {"CTYPE4": "WAVE", "NAXIS4": 1}},
    "NCP": {"uvw_names": ("UU---NCP", "VV---NCP", "WW---NCP")},
    "valid frequency": {"cards": {"CRVAL4": -1e10}},
    "no valid phase centre": {"cards": {"CRVAL7": None}},
    "equinox 2013.5": {"cards": {"EPOCH": 2013.5}},
    "apparent": {"parameters": {"SOURCE": 3}, "extensions": [source_table(-1.0)]},
    "source 5": {"parameters": {"SOURCE": 5}, "extensions": [source_table()]},
    "no SU table": {"parameters": {"SOURCE": ROWS % 2 + 1}},
    "no cross-correlations": {"parameters": {"BASELINE": 257}},
    "flagged": {"scale": -1.0, "cards": {"BSCALE": 1.0}},
}


@pytest.mark.parametrize("cause", REFUSALS)
def test_refusals(viclean, cause):
    path = write_uvfits(DATA, **REFUSALS[cause])
    assert cause in viclean.refuses("image", path, code=BAD_INPUT)


def test_truncation_anywhere_is_refused(viclean):
    setup = frequency_table([[0, 3e8]], [[1e8, 1e8]], [[1, 1]])
    path = write_uvfits(DATA, DATA, extensions=[setup])
    whole = path.read_bytes()
    for length in range(100, len(whole) - 2880, 1400):
        path.write_bytes(whole[:length])
        assert "truncated" in viclean.refuses("image", path, code=BAD_INPUT)


@pytest.mark.parametrize(("name", "said"), [("UV_DATA", "FITS-IDI"), ("OTHER", "not UVFITS")])
def test_other_fits_files(viclean, name, said):
    extension = fits.BinTableHDU(np.zeros(1, [("UU", "f4")]), name=name)
    fits.HDUList([fits.PrimaryHDU(np.ones((4, 4))), extension]).writeto("other.fits")
    assert said in viclean.refuses("image other.fits", code=BAD_INPUT)

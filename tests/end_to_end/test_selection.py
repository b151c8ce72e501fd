"""Selections, phase centres, Stokes parameters and streaming, against direct sums."""

import os
import shutil
from pathlib import Path

import foreign
import numpy as np
import pytest
from astropy.coordinates import SkyCoord
from astropy.io import fits
from foreign import LIGHT_SPEED, edit
from program import BAD_INPUT, BAD_PARAMETER, CANNOT_WRITE, pixels, summary
from survey import CELL, FIELDS, FREQUENCY, SIZE, START, STEP, write_survey

DIRTY = f"--imagename out --niter 0 --imsize {SIZE} --cell {CELL} --accuracy 1e-5"
# By CASA's measures, for the first field at its four steps in time.
SPEEDS = {0: -10496.565, 1: -10485.387, 6: -10421.913, 7: -10407.829}
TO_LSRK = {step: 1 + speed / LIGHT_SPEED for step, speed in SPEEDS.items()}


@pytest.fixture(scope="module")
def survey(tmp_path_factory):
    return write_survey(tmp_path_factory.mktemp("survey") / "survey.ms")


def assert_dirty(expected, tolerance=1e-4):
    assert np.abs(pixels("out.dirty.fits") - expected).max() < tolerance * np.abs(expected).max()


def has(survey, *antennas):
    return np.isin(survey["ANTENNA1"], antennas) | np.isin(survey["ANTENNA2"], antennas)


def among(survey, *antennas):
    return np.isin(survey["ANTENNA1"], antennas) & np.isin(survey["ANTENNA2"], antennas)


def steps(survey, *numbers):
    return np.isin((survey["TIME"] - START) / STEP, numbers)


SELECTIONS = {
    "--antenna 2": lambda s: has(s, 2),
    "--antenna 'ea01,EA03'": lambda s: has(s, 0, 2),
    "--antenna '0~3&'": lambda s: among(s, 0, 1, 2, 3),
    "--antenna '0,1&&(4,5)'": lambda s: has(s, 0, 1) & has(s, 4, 5),
    "--antenna '!ea0[12];0&1'": lambda s: ~has(s, 0, 1) | among(s, 0, 1),
    "--antenna '*&*;!5'": lambda s: ~has(s, 5),
    "--antenna 'N*&@E*'": lambda s: has(s, 0, 3, 6) & has(s, 1, 4),
    "--antenna '/ea0(1|7)/&'": lambda s: among(s, 0, 6),
    "--antenna '<0.6km'": lambda s: np.linalg.norm(s.baseline, axis=1) < 600,
    "--timerange 05:10:00~05:30": lambda s: steps(s, 1, 2, 3),
    "--timerange '05:04:00, >2023/02/25/06:40:00'": lambda s: steps(s, 0, 10, 11),
    "--timerange 2023-02-25T05:00:00+0:20:00": lambda s: steps(s, 0, 1, 2),
    "--timerange '[02/25/05:02:00~05:17:00]'": lambda s: steps(s, 0, 1, 2),
    "--timerange '<05:10:00'": lambda s: steps(s, 0, 1),
    "--scan '1,3~4,99'": lambda s: np.isin(s["SCAN_NUMBER"], [1, 3, 4]),
    "--scan '<5' --observation 1": lambda s: s["SCAN_NUMBER"] == 4,
    "--intent 'OBSERVE_TARGET#ON_SOURCE'": lambda s: s["STATE_ID"] == 1,
    "--intent 'CALIBRATE_WVR*'": lambda s: s["STATE_ID"] == 0,
    "--intent target --spw 1": lambda s: (s["STATE_ID"] == 1) & (s["DATA_DESC_ID"] == 1),
}


@pytest.mark.parametrize("options", SELECTIONS)
def test_selections(viclean, survey, options):
    viclean("image", survey.path, DIRTY, "--field '*' --phasecenter 0", options)
    assert_dirty(survey.dirty(SELECTIONS[options](survey)))


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ("--antenna ea99", "6 (ea07)"),
        ("--antenna '1&2&3'", "is not a selection"),
        ("--antenna '1&&&'", "no cross-correlations"),
        ("--timerange 06:00~05:00", "rising range"),
        ("--timerange 2023/02/30/05:00:00", "rising range"),
        ("--timerange '>09:00:00'", "timerange '>09:00:00'"),
        ("--scan 7", "has 1, 2, 3, 4, 5, 6"),
        ("--scan first", "is not a selection"),
        ("--scan 2 --field cal", "field 'cal', scan '2'"),
        ("--intent '*FLUX*'", "OBSERVE_TARGET#ON_SOURCE"),
        ("--spw \"['0', '1']\"", "one for each file"),
        ("--phasecenter 'J2000 25h00m00 30d'", "neither a direction"),
        ("--stokes XX", "only RR, RL, LR, LL"),
    ],
)
def test_a_selection_of_nothing_says_why(viclean, survey, options, words):
    assert words in viclean.refuses("image", survey.path, DIRTY, options, code=BAD_PARAMETER)


def test_the_default_field_is_the_first_that_the_other_selections_leave(viclean, survey):
    viclean("image", survey.path, DIRTY, "--intent '*TARGET*'")
    assert_dirty(survey.dirty(survey["FIELD_ID"] == 1, FIELDS["north A"]))


def test_antennas_named_by_number_go_by_their_names(viclean, survey):
    shutil.copytree(survey.path, "old.ms")
    with edit("old.ms/ANTENNA") as antennas:
        antennas.putcol("NAME", ["1", "2", "3", "5", "6", "7", "28"])
    viclean("image old.ms", DIRTY, "--antenna '1~2,4,28&'")
    assert_dirty(survey.dirty(among(survey, 0, 1, 4, 6) & (survey["FIELD_ID"] == 0)))


def test_each_file_may_have_its_own_selection(viclean, survey):
    shutil.copytree(survey.path, "twin.ms")
    lists = """--field "['cal', '1,2']" --spw "['0', '']" --antenna "['', '3']" """
    viclean("image", survey.path, "twin.ms", DIRTY, lists)
    is_first = survey["FIELD_ID"] == 0
    assert_dirty(survey.dirty(np.where(is_first, survey["DATA_DESC_ID"] == 0, has(survey, 3))))


def test_times_without_a_date_run_on_past_midnight(viclean):
    days = (23 + np.arange(12) / 4) / 24
    data = foreign.band()
    path = foreign.write_uvfits(data, parameters={"DATE": days}, bitpix=-64)
    for text, rows in ("23:20~00:20", slice(2, 6)), ("00:20~01:00", slice(6, 9)):
        foreign.image(viclean, path, "--timerange", text)
        foreign.assert_image_of(data[rows])


def test_uvfits_has_scans_times_and_antennas_too(viclean, observed):
    options = "--antenna '0~12&' --scan 2~5 --field '*'"
    viclean("image", observed / "jet.uvfits", DIRTY, options)
    assert summary("out")["data"]["visibilities"] == 78 * 4 * 4
    assert "has none" in viclean.refuses("image", observed / "jet.uvfits", DIRTY, "--intent A")


@pytest.mark.parametrize(
    ("text", "centre"),
    [
        ("2", FIELDS["north B"]),
        ("north A", FIELDS["north A"]),
        ("J2000 12h00m02.4 +29d59m24s", (180.01, 29.99)),
        ("J2000 180.01 deg, 29.99 deg", (180.01, 29.99)),
        ("12h 00m 02.4s +29\u00b0 59\u2032 24\u2033", (180.01, 29.99)),
        ("12:00:02.4 +029.59.24.0", (180.01, 29.99)),
        ("j2000 -179.99deg, 0.52342424267rad", (180.01, 29.99)),
        ("J2000 13 20 00 +45 00 00", (200, 45)),
    ],
)
def test_the_phase_centre_moves(viclean, survey, text, centre):
    viclean("image", survey.path, DIRTY, f"--field 0,2 --phasecenter '{text}'")
    header = fits.getheader("out.dirty.fits")
    assert (header["CRVAL1"], header["CRVAL2"]) == pytest.approx(centre, abs=1e-9)
    assert_dirty(survey.dirty(survey["FIELD_ID"] != 1, centre), 3e-4)


@pytest.mark.parametrize(("name", "frame"), [("ICRS", "icrs"), ("B1950", "fk4"), ("GALACTIC", "")])
def test_a_centre_in_another_frame_is_the_same_place(viclean, survey, name, frame):
    """The axes turn a little, and astropy's FK5 is some 30 mas from CASA's J2000."""
    ra, dec = 180.009, 30.0065
    place = SkyCoord(ra, dec, unit="deg", frame="fk5", obstime="J2000")
    place = place.transform_to(frame or "galactic").spherical
    text = f"{name} {place.lon.deg:.10f}deg {place.lat.deg:.10f}deg"
    viclean("image", survey.path, DIRTY, f"--phasecenter '{text}'")
    assert fits.getheader("out.dirty.fits")["RADESYS"] == (frame or "icrs").upper()
    expected = survey.dirty(survey["FIELD_ID"] == 0, (ra, dec))
    assert_dirty(expected, 1e-2 if frame == "fk4" else 3e-3)


@pytest.mark.parametrize("feeds", ["RL", "XY"])
def test_stokes_parameters_and_hands(viclean, feeds):
    survey = write_survey("in.ms", feeds)
    planes = np.array([survey.dirty(survey["FIELD_ID"] == 0, stokes=name) for name in "IQUV"])
    viclean("image in.ms", DIRTY, "--stokes IQUV")
    assert_dirty(planes)
    viclean("image in.ms", DIRTY, "--stokes", "".join(2 * feed for feed in feeds))
    assert_dirty(np.tensordot(survey.hands[[0, 3]].real, planes, 1))


def test_hands_of_unequal_weight_and_flags(viclean):
    survey = write_survey("in.ms")
    first, channel = survey["FIELD_ID"] == 0, np.arange(FREQUENCY.shape[1])
    with edit("in.ms") as ms:
        flags = ms.getcol("FLAG")
        flags[:, 0, 1] = flags[:, 1, 3] = True
        ms.putcol("FLAG", flags)
        spectrum = ms.getcol("WEIGHT_SPECTRUM")
        spectrum[:, 2, 0] *= 3
        ms.putcol("WEIGHT_SPECTRUM", spectrum)

    def weighed(*factors):
        return first[:, None] * np.r_[factors, np.ones(len(channel) - len(factors))]

    viclean("image in.ms", DIRTY)
    assert_dirty(survey.dirty(weighed(1, 0, 1.5)))
    viclean("image in.ms", DIRTY, "--conventions tclean --outframe TOPO --uvrange '>2klambda'")
    long = np.hypot(*survey["UVW"].T[:2]) * survey.frequency[:, 0] / LIGHT_SPEED > 2000
    assert_dirty(survey.dirty(weighed(0, 0, 2) * long[:, None]))
    viclean("image in.ms", DIRTY, "--stokes pseudoI")
    survey.stokes[:, 1, 0] += survey.stokes[:, 1, 3]
    assert_dirty(survey.dirty(weighed(1, 0.5, 1.5)))


def test_another_frame_moves_no_source(viclean, survey):
    viclean("image", survey.path, DIRTY, "--outframe lsrk")
    header = fits.getheader("out.dirty.fits")
    assert header["SPECSYS"] == "LSRK"
    assert_dirty(survey.dirty(survey["FIELD_ID"] == 0), 1e-3)


@pytest.mark.parametrize("window", [0, 1])
def test_a_cube_follows_the_earths_motion(viclean, window):
    """Channels of 42 m/s, which the Earth's turning sweeps by two in the hour."""
    survey = write_survey("in.ms")
    frequency = 1.42e9 + (FREQUENCY[window] - FREQUENCY[window, 0]) / 100
    with edit("in.ms/SPECTRAL_WINDOW") as windows:
        windows.putcell("CHAN_FREQ", window, frequency)
    viclean("image in.ms", DIRTY, f"--spw {window} --specmode cube --start 3 --nchan 5")
    header = fits.getheader("out.dirty.fits")
    assert header["CRVAL3"] == pytest.approx(frequency[3] * TO_LSRK[0], abs=0.5)
    assert header["CDELT3"] == pytest.approx((frequency[1] - frequency[0]) * TO_LSRK[0], abs=1e-6)

    rows = (survey["FIELD_ID"] == 0) & (survey["DATA_DESC_ID"] == window)
    factor = np.array([TO_LSRK.get(step, 1) for step in (survey["TIME"] - START) / STEP])
    for channel, plane in enumerate(pixels("out.dirty.fits")):
        wanted = frequency[0] + (3 + channel) * (frequency[1] - frequency[0])
        place = (wanted * (TO_LSRK[0] / factor) - frequency[0]) / (frequency[1] - frequency[0])
        shares = np.clip(1 - np.abs(np.round(place, 6)[:, None] - np.arange(len(frequency))), 0, 1)
        weight = (shares * survey.weight).sum(1) * ~np.any((shares > 0) & (survey.weight == 0), 1)
        value = (shares * survey.stokes[..., 0]).sum(1)
        expected = survey.image((weight * rows)[:, None], value[:, None])
        assert np.abs(plane - expected).max() < 3e-3 * np.abs(expected).max()


@pytest.mark.parametrize("options", ["", "--gridder mosaic", "--specmode cube --width 0.2MHz"])
def test_streaming_changes_nothing_and_leaves_nothing(viclean, survey, options):
    options += " --field '*' --weighting briggs"
    viclean("image", survey.path, DIRTY, options)
    expected = np.nan_to_num(pixels("out.dirty.fits"))
    Path("scratch").mkdir()
    small, environment = "--max-memory 100kB", {**os.environ, "TMPDIR": "scratch"}
    viclean("image", survey.path, DIRTY, options, small, env=environment)
    assert np.abs(np.nan_to_num(pixels("out.dirty.fits")) - expected).max() < 1e-4
    Path("scratch").rmdir()
    said = viclean.refuses(
        "image", survey.path, DIRTY, options, small, env=environment, code=CANNOT_WRITE
    )
    assert "scratch file in scratch" in said


def test_a_field_that_cannot_be_placed_is_refused_among_others(viclean, survey):
    shutil.copytree(survey.path, "bad.ms")
    with edit("bad.ms/FIELD") as fields:
        fields.putcell("PHASE_DIR", 2, np.full((1, 2), np.nan))
    assert "field 2" in viclean.refuses("image bad.ms", DIRTY, "--field '*'", code=BAD_INPUT)

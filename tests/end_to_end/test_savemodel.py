"""--savemodel modelcolumn, against direct sums over the model that was written."""

import fcntl
import signal

import numpy as np
import pytest
from astropy.io import fits
from casacore import tables
from faults import IS_CAMPAIGN, NEEDS_ROOM, Snapshot, about, moments, signalled, some, without_room
from foreign import edit
from program import BAD_PARAMETER, CANNOT_WRITE, contents
from survey import CELL, FIELDS, FREQUENCY, SIZE, write_survey

CLEAN = f"--imagename out --imsize {SIZE} --cell {CELL} --deconvolver hogbom --niter 9 --nsigma 0"
SAVE = f"{CLEAN} --no-phasecheck --accuracy 1e-5 --savemodel modelcolumn"
UNIT = np.array([1, 0, 0, 1])


def columns(path="in.ms"):
    with tables.table(path, ack=False) as ms:
        return {name: ms.getcol(name) for name in ms.colnames() if ms.iscelldefined(name, 0)}


def model():
    """[Stokes, channel, pixel]"""
    planes = np.nan_to_num(fits.getdata("out.model.fits")).astype(float)
    assert planes.any()
    return planes.reshape(*planes.shape[:2], -1)


def assert_saved(expected):
    assert np.abs(columns()["MODEL_DATA"] - expected).max() < 2e-4 * np.abs(expected).max()


@pytest.mark.parametrize("feeds", ["RL", "XY"])
def test_all_rows_and_hands_get_the_model_at_their_own_centre(viclean, feeds):
    survey, before = write_survey("in.ms", feeds), columns()
    viclean("image in.ms", SAVE, "--field '*' --phasecenter 1 --stokes IQUV --max-memory 0.5MB")
    assert_saved(survey.response(FIELDS["north A"]) @ model()[:, 0].T @ survey.hands.T)
    after = columns()
    assert all(np.array_equal(after[name], column) for name, column in before.items())


def test_what_is_not_selected_keeps_its_model(viclean):
    survey = write_survey("in.ms")
    viclean("image in.ms", SAVE, "--spw '0:2~5;9' --antenna '!3' --uvrange '>300'")
    rows = (survey["FIELD_ID"] == 0) & (survey["DATA_DESC_ID"] == 0)
    rows &= (survey["ANTENNA1"] != 3) & (survey["ANTENNA2"] != 3)
    rows &= np.hypot(*survey["UVW"].T[:2]) > 300
    selected = np.outer(rows, np.isin(np.arange(12), [2, 3, 4, 5, 9]))
    expected = np.where(selected, survey.response(FIELDS["cal"]) @ model()[0, 0], 1)
    expected = expected[..., None] * UNIT
    assert_saved(expected)

    viclean("image in.ms", SAVE, "--field 2 --stokes LL")
    rows = survey["FIELD_ID"] == 2
    expected[rows, :, 3] = (survey.response(FIELDS["north B"]) @ model()[0, 0])[rows]
    assert_saved(expected)


@pytest.mark.parametrize("interpolation", ["nearest", "linear"])
def test_a_cube_models_the_channels_that_it_covers(viclean, interpolation):
    survey = write_survey("in.ms")
    axis = "--specmode cubedata --start 1420.066MHz --width 20kHz --nchan 4 --interpolation"
    viclean("image in.ms", SAVE, axis, interpolation)
    place = (FREQUENCY[0] - 1420.066e6) / 2e4
    nearness = 1 - np.abs(place.clip(0, 3)[:, None] - np.arange(4)).clip(0, 1)
    shares = nearness if interpolation == "linear" else nearness > 0.5
    expected = np.einsum("rck,ck->rc", survey.response(FIELDS["cal"]) @ model()[0].T, shares)
    rows = (survey["FIELD_ID"] == 0) & (survey["DATA_DESC_ID"] == 0)
    assert_saved(np.where(np.outer(rows, abs(place - 1.5) < 2), expected, 1)[..., None] * UNIT)


def test_a_virtual_model_no_longer_hides_the_column(viclean):
    write_survey("in.ms")
    with edit("in.ms") as ms:
        ms.putkeywords({"definedmodel_field_0": "model_0", "definedmodel_field_1": "model_1"})
    viclean("image in.ms", SAVE)
    with tables.table("in.ms", ack=False) as ms:
        assert [key for key in ms.keywordnames() if "model" in key] == ["definedmodel_field_1"]


def test_inputs_that_cannot_take_a_model_are_refused_at_once(viclean, observed):
    write_survey("in.ms")
    with tables.table("in.ms", ack=False) as ms:
        ms.query("FIELD_ID == 0", name="part.ms").close()
    assert "is none" in viclean.refuses("image", observed / "jet.uvfits", SAVE, code=BAD_PARAMETER)
    assert "twice" in viclean.refuses("image in.ms ./in.ms/", SAVE, code=BAD_PARAMETER)
    assert "another table" in viclean.refuses("image part.ms", SAVE, code=CANNOT_WRITE)


def test_a_table_that_another_program_has_locked_is_left_alone(viclean):
    write_survey("in.ms")
    before = contents("in.ms")
    with open("in.ms/table.lock", "r+b") as lock:
        fcntl.lockf(lock, fcntl.LOCK_EX, 1)
        result = viclean.run("image in.ms", SAVE)
    assert result.returncode == CANNOT_WRITE and "locked" in result.stderr
    after = contents("in.ms")
    assert all(after[path] == held for path, held in before.items() if path.suffix != ".lock")


def add_model_column(kind, is_filled):
    manager = {"TYPE": kind, "NAME": "model", "SPEC": {"DEFAULTTILESHAPE": [4, 12, 512]}}
    with edit("in.ms") as ms:
        ms.addcols(tables.makearrcoldesc("MODEL_DATA", 0j, 2, valuetype="complex"), manager)
        if is_filled:
            ms.putcol("MODEL_DATA", ms.getcol("DATA"))


COLUMNS = {
    "new": None,
    "empty": ("TiledShapeStMan", False),
    "filled": ("TiledShapeStMan", True),
    "empty, untiled": ("StandardStMan", False),
    "filled, untiled": ("StandardStMan", True),
    "in one file": ("StManAipsIO", True),
}


@pytest.mark.parametrize("kind", COLUMNS if IS_CAMPAIGN else ["new", "empty"])
def test_a_fault_at_any_write_leaves_a_table_that_opens(viclean, kind):
    write_survey("in.ms")
    if COLUMNS[kind]:
        add_model_column(*COLUMNS[kind])
    before, snapshot = columns(), Snapshot()
    before.pop("MODEL_DATA", None)
    command = f"image in.ms {SAVE} --field '*' --phasecenter 1"
    changes = about(r"in\.ms/", moments(command))
    saved = columns()["MODEL_DATA"]
    headers = changes if IS_CAMPAIGN else about(r"^write.*table\.(f\d+|dat_tmp)>", changes)
    faults = [(signalled, moment) for moment in some(headers, 2)]
    faults += [(without_room, moment) for moment in some(about(NEEDS_ROOM, changes), 1)]
    for fault, moment in faults:
        snapshot.restore()
        with open("in.ms/table.lock", "rb") as lock:
            fcntl.lockf(lock, fcntl.LOCK_SH, 1, 1)  # as a program does that has the table open
            result = fault(moment, command)
        assert result.returncode in (0, -signal.SIGKILL, CANNOT_WRITE), (moment, result.stderr)
        with tables.table("in.ms", ack=False) as ms:
            assert all(np.array_equal(ms.getcol(name), old) for name, old in before.items()), moment
            assert ms.info()["type"] == "Measurement Set"
        viclean(command)
        assert np.array_equal(columns()["MODEL_DATA"], saved), moment

"""Measurement Sets as other programs write them, rightly and wrongly."""

import os
import shutil
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from casacore import tables
from foreign import DEC, RA, assert_image_of, band, edit, image, write_ms, write_uvfits
from program import BAD_INPUT, BAD_PARAMETER, contents

pytestmark = pytest.mark.usefixtures("viclean")
DATA = band()


def add_column(ms, name, kind):
    ms.addcols(tables.makearrcoldesc(name, 0, 2, valuetype=kind))


@pytest.mark.parametrize("manager", ["StandardStMan", "TiledShapeStMan"])
def test_windows_of_different_shapes_and_hands(viclean, manager):
    bands = [
        band((1.3e9, 1.2e9), correlations=4, hands=(0, 3), seed=1),
        band((0.9e9,), correlations=3, hands=(1, 2), rows=20, seed=2),
        band(correlations=1, hands=(0,), seed=3),
    ]
    path = write_ms(
        *bands, DATA, types=[(9, 10, 11, 12), (6, 8, 5), (12,), (6, 7)], manager=manager
    )
    header, said = image(viclean, path)
    assert_image_of(*bands)
    assert (header["CRVAL1"], header["CRVAL2"]) == pytest.approx((RA, DEC), abs=1e-10)
    assert "YY is the only parallel hand" in said
    image(viclean, path, "--spw 3")
    assert_image_of(bands[0])


def test_flags_and_values_that_are_not_finite(viclean):
    data = band()
    data.weight[0, 1, 0] = data.weight[1, :, 1] = -5
    data.value[0, 1, 0] = data.value[2, 2, 1] = np.nan
    with edit(write_ms(data)) as ms:
        ms.putcell("FLAG_ROW", 9, True)
        ms.putcell("ANTENNA1", 10, 310)
        ms.putcell("UVW", 11, np.array([1, np.nan, 1]))
    image(viclean, "in.ms")
    assert_image_of(data[:9])


@pytest.mark.parametrize("spectrum", ["absent", "empty", "partly filled", "zeros"])
def test_weight_stands_in_for_a_missing_spectrum(viclean, spectrum):
    weight = DATA.weight[:, :1].repeat(3, 1)
    with edit(write_ms(DATA)) as ms:
        ms.removecols("WEIGHT_SPECTRUM")
        if spectrum != "absent":
            add_column(ms, "WEIGHT_SPECTRUM", "float")
        if spectrum == "zeros":
            ms.putcol("WEIGHT_SPECTRUM", 0 * weight)
        if spectrum == "partly filled":
            weight[4:7] = DATA.weight[4:7]
            ms.putcol("WEIGHT_SPECTRUM", weight[4:7], 4, 3)
    image(viclean, "in.ms")
    assert_image_of(replace(DATA, weight=weight))


@pytest.mark.parametrize("column", ["SIGMA", "SIGMA_SPECTRUM"])
def test_deviations_stand_in_for_missing_weights(viclean, column):
    weight = DATA.weight if "SPECTRUM" in column else DATA.weight[:, :1].repeat(3, 1)
    with edit(write_ms(DATA)) as ms:
        ms.removecols("WEIGHT_SPECTRUM")
        add_column(ms, "SIGMA_SPECTRUM", "float")
        ms.putcol("WEIGHT", 0 * weight[:, 0])
        ms.putcol(column, (weight if "SPECTRUM" in column else weight[:, 0]) ** -0.5)
    image(viclean, "in.ms")
    assert_image_of(replace(DATA, weight=weight))


def test_columns_in_other_units(viclean):
    path = write_ms(DATA)
    for name, column, unit, size in [
        ("FIELD", "PHASE_DIR", "deg", np.pi / 180),
        ("SPECTRAL_WINDOW", "CHAN_FREQ", "MHz", 1e6),
    ]:
        with edit(path / name) as table:
            table.putcol(column, table.getcol(column) / size)
            table.putcolkeyword(column, "QuantumUnits", [unit])
    header, _ = image(viclean, path)
    assert_image_of(DATA)
    assert (header["CRVAL1"], header["CRVAL2"]) == pytest.approx((RA, DEC), abs=1e-10)


@pytest.mark.parametrize("factor", [1e-25, 1e25])
def test_weights_of_any_size(viclean, factor):
    image(viclean, write_ms(replace(DATA, weight=DATA.weight * factor)))
    assert_image_of(DATA)


def test_data_columns(viclean):
    path = write_ms(DATA)
    assert "no MODEL_DATA" in viclean.refuses("image in.ms --datacolumn model", code=BAD_INPUT)
    with edit(path) as ms:
        add_column(ms, "CORRECTED_DATA", "complex")
    assert "column DATA" in image(viclean, path, "--datacolumn corrected")[1]

    corrected, model = (replace(DATA, value=band(seed=seed).value) for seed in (1, 2))
    with edit(path) as ms:
        add_column(ms, "MODEL_DATA", "complex")
        ms.putcol("CORRECTED_DATA", corrected.value)
        ms.putcol("MODEL_DATA", model.value)
    assert "column CORRECTED_DATA" in image(viclean, path)[1]
    assert_image_of(corrected)
    for name, data in ("data", DATA), ("model", model):
        image(viclean, path, "--datacolumn", name)
        assert_image_of(data)


def test_the_first_field_with_usable_data(viclean):
    flagged, later = replace(DATA, weight=-DATA.weight), band(seed=1)
    path = write_ms(later, flagged, DATA, fields=[3, 1, 2])
    header, said = image(viclean, path)
    assert_image_of(DATA)
    assert header["CRVAL2"] == pytest.approx(DEC + 2) and "field 2 (made 2)" in said
    assert "are 1 (made 1), 2" in viclean.refuses("image in.ms --field 0", code=BAD_PARAMETER)
    assert "flagged" in viclean.refuses("image in.ms --field 1", code=BAD_INPUT)


def set_frames(path, **measure):
    with edit(path / "FIELD") as fields:
        fields.putcolkeyword("PHASE_DIR", "MEASINFO", {"type": "direction", **measure})


def test_frames(viclean):
    path = write_ms(DATA)
    for frame, system in ("ICRS", "ICRS"), ("B1950", "FK4"), ("J2000", "FK5"):
        set_frames(path, Ref=frame)
        assert image(viclean, path)[0]["RADESYS"] == system
    set_frames(path, Ref="GALACTIC")
    assert "GALACTIC" in viclean.refuses("image", path, code=BAD_INPUT)


def test_a_frame_for_each_field(viclean):
    path = write_ms(DATA, DATA, DATA, fields=[0, 1, 2])
    with edit(path / "FIELD") as fields:
        fields.addcols(tables.makescacoldesc("PhaseDir_Ref", 0))
        fields.putcol("PhaseDir_Ref", [21, 4, 10])
    codes = np.array([4, 10, 21], "u4")
    set_frames(
        path, VarRefCol="PhaseDir_Ref", TabRefTypes=["B1950", "AZEL", "ICRS"], TabRefCodes=codes
    )
    assert image(viclean, path)[0]["RADESYS"] == "ICRS"
    assert image(viclean, path, "--field 1")[0]["RADESYS"] == "FK4"
    assert "AZEL" in viclean.refuses("image in.ms --field 2", code=BAD_INPUT)


def test_an_offset_from_an_ephemeris_is_not_taken_for_a_position(viclean):
    with edit(write_ms(DATA) / "FIELD") as fields:
        fields.addcols(tables.makescacoldesc("EPHEMERIS_ID", 0))
        fields.putcell("PHASE_DIR", 0, np.zeros((1, 2)))
    assert "EPHEMERIS" in viclean.refuses("image in.ms", code=BAD_INPUT)


def add_ephemeris(path, number, **columns):
    description = tables.maketabdesc([tables.makescacoldesc(name, 0.0) for name in columns])
    name = str(path / "FIELD" / f"EPHEM{number}_Titan_60185.2.tab")
    with tables.table(name, description, nrow=3, ack=False) as ephemeris:
        ephemeris.putkeyword("posrefsys", "ICRF/ICRS")
        for column, values in columns.items():
            ephemeris.putcol(column, values)


def test_a_moving_body_is_imaged_where_it_first_was(viclean):
    later = band(seed=1)
    path = write_ms(DATA, later, fields=[0, 1])
    with edit(path / "FIELD") as fields:
        fields.addcols(tables.makescacoldesc("EPHEMERIS_ID", 0))
        fields.putcol("EPHEMERIS_ID", [0, 1])
        fields.putcol("NAME", ["Titan"] * 2)
        fields.putcol("PHASE_DIR", np.radians([[[-0.001, 0.002]]] * 2))
    days = 5.2e9 / 86400 + np.array([-1.75, -0.75, 0.25])
    add_ephemeris(path, 0, MJD=days, RA=[359.0, 359.5, 0.5], DEC=[59.0, 59.25, 60.25])
    add_ephemeris(path, 1, MJD=days, RA=[9.0] * 3, DEC=[50.0] * 3)
    header, _ = image(viclean, path, "--field Titan")
    assert_image_of(DATA, later)
    assert (header["CRVAL1"], header["CRVAL2"]) == pytest.approx((0.248, 60.002), abs=1e-8)
    assert header["RADESYS"] == "ICRS"


@pytest.mark.parametrize(("code", "system"), [(1, "LSRK"), (10922, "TOPOCENT"), (-1, "TOPOCENT")])
def test_frequency_frames(viclean, code, system):
    with edit(write_ms(DATA) / "SPECTRAL_WINDOW") as windows:
        windows.putcell("MEAS_FREQ_REF", 0, code)
    assert image(viclean, "in.ms")[0]["SPECSYS"] == system


def test_only_what_the_image_depends_on_is_needed(viclean):
    path = write_ms(DATA)
    with edit(path / "DATA_DESCRIPTION") as descriptions:
        descriptions.addrows(1)
        descriptions.putcell("SPECTRAL_WINDOW_ID", 1, 99)
    for name in "ANTENNA", "OBSERVATION", "POINTING", "FEED":
        shutil.rmtree(path / name)
    image(viclean, path)
    assert_image_of(DATA)


def test_the_input_is_left_untouched(viclean):
    path = write_ms(DATA).rename("a b[1]~::c.ms")
    (path / "ANTENNA" / "table.lock").unlink()
    before = contents(path), [entry.stat().st_mtime_ns for entry in [path, *path.rglob("*")]]
    image(viclean, f"'{path}/'")
    assert (contents(path), [e.stat().st_mtime_ns for e in [path, *path.rglob("*")]]) == before
    for entry in [path, *path.rglob("*")]:
        entry.chmod(0o555)
    image(viclean, path)
    assert_image_of(DATA)


def test_a_selection_saved_as_a_reference_table(viclean):
    with edit(write_ms(DATA)) as ms:
        ms.query("ANTENNA2 < 305", name="part.ms").close()
    image(viclean, "part.ms")
    assert_image_of(DATA[:5])


def test_a_concatenation_such_as_a_multi_ms(viclean):
    other = band(seed=1)
    parts = [str(write_ms(data, path=f"{i}.ms")) for i, data in enumerate([DATA, other])]
    with tables.table(parts, ack=False) as whole:
        whole.rename("whole.ms")
    image(viclean, "whole.ms")
    assert_image_of(DATA, other)


def test_a_table_that_another_program_has_locked(viclean):
    with tables.table(str(write_ms(DATA)), readonly=False, lockoptions="permanent", ack=False):
        image(viclean, "in.ms")
    assert_image_of(DATA)


def test_both_formats_at_once(viclean):
    other = band(seed=1)
    image(viclean, write_ms(DATA), write_uvfits(other))
    assert_image_of(DATA, other)
    write_uvfits(other, cards={"CRVAL6": RA + 0.01})
    assert "phase centre" in viclean.refuses("image in.ms in.uvfits", code=BAD_INPUT)


@pytest.fixture
def casacore_may_leak(monkeypatch):
    """It loses its own memory when it throws while opening a table."""
    monkeypatch.setenv("ASAN_OPTIONS", "detect_leaks=0")


def test_dysco(viclean, casacore_may_leak):
    data = replace(DATA, value=np.ones_like(DATA.value))
    with edit(write_ms(data)) as ms:
        ms.putcol("ANTENNA2", 1 + np.arange(12) % 4)
        ms.putcol("TIME", 5.2e9 + np.arange(12) // 4)
        with edit("in.ms/ANTENNA") as antennas:
            antennas.addrows(5)
        settings = {
            "dataBitCount": 16,
            "weightBitCount": 12,
            "distribution": "Uniform",
            "normalization": "Row",
            "studentTNu": 0.0,
            "distributionTruncation": 2.5,
        }
        column = tables.makearrcoldesc(
            "CORRECTED_DATA", 0j, shape=[3, 2], options=5, valuetype="complex"
        )
        ms.addcols(column, {"TYPE": "DyscoStMan", "NAME": "dysco", "SPEC": settings})
        ms.putcol("CORRECTED_DATA", data.value * 2)
        compressed = Path(f"in.ms/table.f{ms.getdminfo('CORRECTED_DATA')['SEQNR']}")
    image(viclean, "in.ms")
    assert_image_of(replace(data, value=data.value * 2))

    os.truncate(compressed, compressed.stat().st_size - 10)
    assert "truncated" in viclean.refuses("image in.ms", code=BAD_INPUT)

    description = Path("in.ms/table.dat")
    description.write_bytes(description.read_bytes().replace(b"DyscoStMan", b"OtherStMan"))
    assert "storage manager otherstman" in viclean.refuses("image in.ms", code=BAD_INPUT)


@pytest.mark.parametrize(
    ("table", "column", "value", "cause"),
    [
        ("", "FIELD_ID", 5, "FIELD table has no row 5"),
        ("", "DATA_DESC_ID", -1, "DATA_DESCRIPTION table has no row -1"),
        ("DATA_DESCRIPTION", "SPECTRAL_WINDOW_ID", 3, "SPECTRAL_WINDOW table has no row 3"),
        ("SPECTRAL_WINDOW", "CHAN_FREQ", np.ones(5), "shape"),
        ("SPECTRAL_WINDOW", "CHAN_FREQ", np.zeros(3), "valid frequency"),
        ("POLARIZATION", "CORR_TYPE", np.array([10, 11], "i4"), "only XY, YX"),
        ("POLARIZATION", "CORR_TYPE", np.arange(9, dtype="i4"), "9 correlations"),
    ],
)
def test_tables_at_odds(viclean, table, column, value, cause):
    with edit(write_ms(DATA) / table) as damaged:
        damaged.putcell(column, 0, value)
    assert cause in viclean.refuses("image in.ms", code=BAD_INPUT)


def test_a_row_of_another_shape(viclean):
    with edit(write_ms(DATA)) as ms:
        ms.putcell("DATA", 11, np.ones((500, 2), "c8"))
    assert "damaged" in viclean.refuses("image in.ms", code=BAD_INPUT)


@pytest.mark.parametrize("manager", ["StandardStMan", "TiledShapeStMan"])
def test_a_truncated_or_missing_file(viclean, manager, casacore_may_leak):
    whole = write_ms(DATA, path="whole.ms", manager=manager)
    for name in [file.name for file in whole.glob("table.[df]*")]:
        for keep in 0.0, 0.3, None:
            file = shutil.copytree(whole, Path("in.ms"), dirs_exist_ok=True) / name
            if keep is None:
                file.unlink()
            else:
                os.truncate(file, int(keep * len(file.read_bytes().rstrip(b"\0"))))
            assert "in.ms" in viclean.refuses("image in.ms --niter 0", code=BAD_INPUT)


@pytest.mark.parametrize("table", ["", "FIELD"])
def test_a_garbled_description(viclean, table, casacore_may_leak):
    file = write_ms(DATA) / table / "table.dat"
    file.write_bytes(file.read_bytes().replace(b"ScalarColumnDesc<Int", b"ScalarColumnDesc<Ink"))
    assert "damaged" in viclean.refuses("image in.ms", code=BAD_INPUT)


def test_empty_and_foreign_tables(viclean):
    tables.default_ms("empty.ms").close()
    assert "no visibilities" in viclean.refuses("image empty.ms", code=BAD_INPUT)
    assert "no UVW column" in viclean.refuses("image empty.ms/FIELD", code=BAD_INPUT)
    assert "not a Measurement Set" in viclean.refuses("image . --imagename a", code=BAD_INPUT)

"""viclean info."""

import re

import casacore.tables
import pytest
from program import BAD_PARAMETER, contents, summary
from survey import write_survey


@pytest.mark.parametrize("name", ["jet.ms", "jet.uvfits"])
def test_the_report_matches_the_data(viclean, observed, name):
    with casacore.tables.table(str(observed / "jet.ms"), ack=False) as table:
        rows = table.nrows()
    text = viclean("info", observed / name).stdout
    assert "27 stations" in text
    assert f"{4 * rows} in {rows} cross-correlation rows; 0.0% flagged" in text
    assert re.search(r"0 +4 +1425\.0000 +1575\.0000 +50 MHz +TOPOCENT +RR LL\n", text)
    assert float(re.search(r"Noise +(\S+) uJy", text)[1]) == pytest.approx(100, rel=0.1)
    assert "Problem" not in text and not contents(".")


def test_the_suggestion_is_what_image_chooses(viclean, observed):
    data = [observed / "jet.ms", "--uvrange '<3klambda'"]
    suggested = re.search(r"Suggested +(.*)", viclean("info", *data).stdout)[1]
    viclean("image", *data, "--niter 0 --imagename chosen")
    viclean("image", *data, "--niter 0 --imagename told", suggested)
    for key in "imsize", "cell_arcsec":
        assert summary("told")["geometry"][key] == pytest.approx(summary("chosen")["geometry"][key])


def test_scans_and_antennas_are_listed(viclean):
    write_survey("in.ms")
    text = viclean("info in.ms --scan 5 --max-memory 0.1MB").stdout
    assert re.search(r"1 +5 +2023-02-25 06:20:00 +\S+ 06:30:00 +1 +84 +OBSERVE_TARGET#ON_S", text)
    assert "6 ea07@N6 (25 m)" in text and "Field         1 (north A)" in text


def test_a_bad_selection_is_an_error(viclean, observed):
    viclean.refuses("info", observed / "jet.ms", "--spw 0~", code=BAD_PARAMETER)

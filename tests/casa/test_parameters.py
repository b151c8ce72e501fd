"""The signatures, and the table of docs/tclean.md."""

import inspect
import os
import re
from pathlib import Path

import casatasks
import pytest
import viclean
import viclean.casa

PAGE = Path(__file__).parents[2] / "docs" / "tclean.md"


def defaults(task):
    parameters = inspect.signature(task).parameters.values()
    return [(p.name, p.default) for p in parameters if p.kind != p.VAR_KEYWORD]


def table():
    """(parameter, supported, passed to CASA, refused), with the values as written."""
    section = PAGE.read_text().split("## Every parameter")[1].split("\n## ")[0]
    rows = [line.split("|")[1:5] for line in section.splitlines() if line.startswith("| `")]
    return [(name, *cells) for names, *cells in rows for name in re.findall(r"`(\w+)`", names)]


@pytest.mark.parametrize("name", ["tclean", "deconvolve"])
def test_names_order_and_defaults_are_casas(name):
    assert defaults(getattr(viclean.casa, name)) == defaults(getattr(casatasks, name))


def test_the_table_has_each_parameter_once():
    assert sorted(row[0] for row in table()) == sorted(dict(defaults(casatasks.tclean)))


class Reached(Exception):
    pass


# Under these, each sub-parameter counts.
PARENTS = {
    "gridder": "mosaic",
    "specmode": "cube",
    "weighting": "briggs",
    "deconvolver": "mtmfs",
    "usemask": "auto-multithresh",
}


def another_value(default):
    if isinstance(default, bool):
        return not default
    return default + 2 if isinstance(default, int | float) else "2"


def fate(name, value):
    try:
        viclean.casa.tclean(**{"vis": "a.ms", "imagename": "a", "niter": 1, **PARENTS, name: value})
    except Reached as reached:
        return reached.args[0]
    except viclean.ParameterError as error:
        assert str(error).startswith(f"{name}={value!r}")
        return "refused"


@pytest.mark.parametrize("name, supported, passed, refused", table())
def test_the_table_is_true(name, supported, passed, refused, monkeypatch):
    def stand_in(label):
        def reach(*arguments, **named):
            raise Reached(label)

        return reach

    monkeypatch.setattr(casatasks, "tclean", stand_in("passed"))
    monkeypatch.setattr(viclean.casa._tasks, "run_engine", stand_in("supported"))
    default = dict(defaults(viclean.casa.tclean))[name]
    claims = {"supported": supported, "passed": passed, "refused": refused}
    for label, cell in claims.items():
        values = [eval(text) for text in re.findall(r"`([^`]+)`", cell)]
        for parent, value in ("gridder", "awproject"), ("weighting", "briggsabs"):
            if f"with {value}" in cell:
                monkeypatch.setitem(PARENTS, parent, value)
        if cell.strip() and not values:
            values = [another_value(default)]
        assert [fate(name, value) for value in values] == [label] * len(values)


@pytest.mark.parametrize(
    "wrong, kind, words",
    [
        ({"deconvolver": "asp"}, ValueError, "deconvolver='asp' is not supported: choose from"),
        ({"threshold": "3 sigma"}, ValueError, "threshold='3 sigma'"),
        ({"imagename": ""}, ValueError, "imagename"),
        ({"cell": "1parsec"}, ValueError, "cell"),
        ({"spw": "9"}, ValueError, "spw"),
        ({"imsise": 64}, TypeError, "imsise"),
        ({"nsamples": 4, "niter": 1}, ValueError, "nsamples has no effect"),
    ],
)
def test_a_wrong_value_fails_by_name_and_writes_nothing(wrong, kind, words, data):
    with pytest.raises(kind, match=words):
        viclean.casa.tclean(**{"vis": data("wideband"), "imagename": "a"} | wrong)
    assert os.listdir() == []

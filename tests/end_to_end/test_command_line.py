"""Options as people type them, and the texts that describe them."""

import re
import shutil
import subprocess
from pathlib import Path

import pytest
from astropy.io import fits
from program import BAD_PARAMETER, CANNOT_WRITE, PROGRAM, SOURCE, contents, summary, tool

DIRTY = "--imsize 16 --cell 1arcsec --niter 0"
REFERENCE = PROGRAM.parent / "plugin" / "reference"


@pytest.mark.parametrize(
    "options",
    [
        "--imsize 32,16 --cell 0.5arcsec --weighting briggs --robust -0.5",
        "--imsize=32x16 --cell=500MAS --Weighting=BRIGGS --robust=-.5 --field '' --uvtaper []",
        "--imsize [32, 16] --cell \"['0.5arcsec']\" --weighting \"'briggs'\" --robust -0.5",
        "imsize=[32,16] cell='0.5arcsec' weighting='briggs' robust=-0.5",
        "imsize=[32, 16], cell='0.5arcsec', weighting='briggs', max-memory=1GB, robust=-0.5,",
        "-imsize 32 16 -cell 0.5 arcsec -robust -0.5 -weighting natural -weighting briggs",
    ],
)
def test_spellings_of_one_request(viclean, observed, options):
    viclean("image --niter 0", options, observed / "jet.uvfits")
    result = summary("jet")
    assert result["geometry"]["imsize"] == [32, 16]
    assert result["geometry"]["cell_arcsec"] == pytest.approx([0.5, 0.5])
    assert result["parameters"]["weighting"] == "briggs"
    assert float(result["parameters"]["robust"]) == -0.5


@pytest.mark.parametrize(
    "options, words",
    [
        ("--imsze 64", "did you mean --imsize?"),
        ("--wprojplanes 16", "does not have tclean's --wprojplanes"),
        ("--imsize", "--imsize needs a value"),
        ("--imagename --imsize 64", "--imagename needs a value"),
        ("--imsize 63", "must be even"),
        ("--imsize 64 63", "must be even"),
        ("--cell 1parsec", "not '1parsec'"),
        ("--weighting 'a\nb'", "natural, uniform, briggs"),
        ("--gain 0.2", "use --deconvolver hogbom, clark, multiscale"),
        ("--threshold 1mJy", "no effect with --deconvolver vicddpm"),
        ("--niter 100", "use --deconvolver hogbom"),
        ("--robust 0", "use --weighting briggs"),
        ("--niter 0 --robust 0", "use --weighting briggs"),
        ("--deconvolver hogbom --scales 0,5", "use --deconvolver multiscale"),
        ("--deconvolver clark --nsamples 4", "use --deconvolver vicddpm"),
        ("--uvtaper 5arcsec,2klambda", "both"),
        ("--datacolumn corrected", "leave out --datacolumn"),
        ("--threads 0", "at least 1"),
    ],
)
def test_a_bad_option_is_named(viclean, observed, options, words):
    assert words in viclean.refuses("image", observed / "jet.uvfits", options, code=BAD_PARAMETER)


def test_a_missing_command_or_file(viclean):
    assert "image, info, simulate, train" in viclean.refuses("data.ms", code=BAD_PARAMETER)
    assert "viclean image FILE" in viclean.refuses("image", code=BAD_PARAMETER)
    assert viclean.run().returncode == BAD_PARAMETER


def test_niter_0_sets_the_deconvolvers_options_aside(viclean, observed):
    result = viclean("image", observed / "jet.ms", DIRTY, "--gain 0.2 --mask absent.fits")
    assert "--gain has no effect with --niter 0" in result.stdout
    assert summary("jet")["stop_reason"] == "dirty"
    assert "gain" not in summary("jet")["parameters"]


@pytest.mark.parametrize(
    "file, options, name",
    [
        ("sub/a b[1].UVFITS", "", "a b[1]"),
        ("-x.y.uvf", "", "-x.y"),
        ("plain", "", "plain"),
        ("a.ms/", "", "a"),
        ("a.uvfits", "--imagename sub/", "sub/a"),
        ("a.uvfits", "--imagename 'sub/!x%s'", "sub/!x%s"),
    ],
)
def test_names_of_products(viclean, observed, file, options, name):
    Path("sub").mkdir()
    if file.endswith("/"):
        shutil.copytree(observed / "jet.ms", file)
    else:
        shutil.copy(observed / "jet.uvfits", file)
    viclean("image", DIRTY, options, f"-- '{file}'")
    assert Path(f"{name}.dirty.fits").is_file()


def test_the_recorded_parameters_repeat_the_run(viclean, observed):
    viclean("image", observed / "jet.ms", "--imsize 32 --deconvolver clark --niter 20")
    parameters = summary("jet")["parameters"]
    history = "\n".join(fits.getheader("jet.image.fits")["HISTORY"])
    assert {"vis", "field", "cell", "gain", "weighting"} <= parameters.keys()
    assert all(name in history for name in parameters)
    assert not {"robust", "scales", "steps"} & parameters.keys()

    viclean("image --imagename again", *(f"'--{name}={text}'" for name, text in parameters.items()))
    assert fits.getdata("again.image.fits") == pytest.approx(fits.getdata("jet.image.fits"), 1e-4)


@pytest.mark.parametrize(
    "cell, note", [("1arcmin", "under two pixels"), ("1mas", "fills the image"), ("1arcsec", "")]
)
def test_a_slip_in_the_unit_of_the_cell_gets_a_note(viclean, observed, cell, note):
    viclean("image", observed / "jet.uvfits", "--imsize 32 --niter 0 --cell", cell)
    notes = [text for text in summary("jet")["notes"] if "beam" in text]
    assert len(notes) == bool(note) and all(note in text for text in notes)


def test_quiet_prints_nothing(viclean, observed):
    assert viclean("image --quiet", observed / "jet.ms", "--imsize 16 --niter 0").stdout == ""
    assert contents(".")


def test_output_that_cannot_be_printed_is_a_failure(tmp_path):
    (tmp_path / "log").touch()
    with open(tmp_path / "log") as read_only:
        result = subprocess.run([PROGRAM, "--version"], stdout=read_only, stderr=subprocess.PIPE)
    assert result.returncode == CANNOT_WRITE


@pytest.mark.parametrize("command", ["image", "info", "simulate"])
def test_help(viclean, command):
    text = viclean(command, "x --help").stdout
    assert text == viclean("help", command).stdout and command in viclean("--help").stdout
    options, examples = text.split("Examples:\n")
    assert "--threads N" in options and max(map(len, options.splitlines())) <= 80
    assert set(re.findall(r"--[a-z-]+", examples)) <= set(re.findall(r"--[a-z-]+", options))


def test_the_reference_page_is_current():
    made = subprocess.check_output([REFERENCE / "generate", "markdown"], text=True)
    assert (SOURCE / "docs" / "parameters.md").read_text() == made, "run `make reference`"


def test_the_man_page_renders():
    command = [tool("groff"), "-man", "-Tascii", "-ww", "-P-cbou", REFERENCE / "viclean.1"]
    result = subprocess.run(command, capture_output=True, text=True, check=True)
    assert result.stderr == ""
    assert "--weighting natural|uniform|briggs" in result.stdout and "EXIT STATUS" in result.stdout


@pytest.mark.parametrize(
    "words, offered",
    [
        ("i", "image info"),
        ("image x.ms --ims", "--imsize"),
        ("image --no-p", "--no-perchanweightdensity --no-phasecheck"),
        ("image --weighting b", "briggs briggsbwtaper"),
        ("image --deconvolver = h", "hogbom"),
        ("simulate --gain-p", "--gain-phase"),
    ],
)
def test_bash_completion(words, offered):
    script = f""". "$0"; COMP_WORDS=(viclean {words}); COMP_CWORD={len(words.split())}
        _viclean; echo "${{COMPREPLY[*]}}" """
    output = subprocess.check_output(["bash", "-c", script, REFERENCE / "viclean"], text=True)
    assert output.strip() == offered

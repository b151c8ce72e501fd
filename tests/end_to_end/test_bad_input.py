"""Each fault gets one line and a non-zero exit, and leaves earlier products as they were."""

import ctypes
import os
import resource
import shutil
import subprocess
from pathlib import Path

import casacore.tables
import numpy as np
import pytest
from astropy.io import fits
from program import BAD_INPUT, BAD_PARAMETER, CANNOT_WRITE, SOURCE, pixels

QUICK = "--imagename out --imsize 32 --cell 1arcsec"


@pytest.fixture(autouse=True)
def earlier_products(viclean, observed):
    viclean("image", observed / "jet.uvfits", QUICK, "--deconvolver hogbom --niter 5")


def cut(path, fraction):
    os.truncate(path, int(fraction * os.path.getsize(path)))


def missing(_):
    return "absent.ms"


def empty_file(_):
    Path("empty.uvfits").touch()
    return "empty.uvfits"


def empty_folder(_):
    os.mkdir("empty.ms")
    return "empty.ms"


def text_file(_):
    Path("text.uvfits").write_text("u, v, amplitude\n" * 1000)
    return "text.uvfits"


def fits_image(observed):
    return shutil.copy(observed / "jet.sky.fits", "image.fits")


def other_table(observed):
    return shutil.copytree(observed / "jet.ms" / "ANTENNA", "table.ms")


def truncated_uvfits(observed):
    cut(shutil.copy(observed / "jet.uvfits", "short.uvfits"), 0.5)
    return "short.uvfits"


def truncated_ms(observed):
    folder = Path(shutil.copytree(observed / "jet.ms", "short.ms"))
    cut(max(folder.glob("table.f*"), key=os.path.getsize), 0.3)
    return "short.ms"


@pytest.mark.parametrize("command", [f"image {QUICK}", "info"], ids=["image", "info"])
@pytest.mark.parametrize(
    "make",
    [
        missing,
        empty_file,
        empty_folder,
        text_file,
        fits_image,
        other_table,
        truncated_uvfits,
        truncated_ms,
    ],
)
def test_a_file_that_cannot_be_read(viclean, observed, command, make):
    name = make(observed)
    assert name in viclean.refuses(command, name, code=BAD_INPUT)


def test_a_bad_file_among_good_ones(viclean, observed):
    name = truncated_uvfits(observed)
    assert name in viclean.refuses("image", observed / "jet.ms", name, QUICK, code=BAD_INPUT)


def test_fully_flagged_data(viclean, observed):
    shutil.copytree(observed / "jet.ms", "flagged.ms")
    with casacore.tables.table("flagged.ms", readonly=False, ack=False) as table:
        table.putcol("FLAG", np.ones_like(table.getcol("FLAG")))
    assert "flagged" in viclean.refuses("image flagged.ms", QUICK, code=BAD_INPUT).split(".ms")[-1]
    assert "100.0% flagged" in viclean("info flagged.ms").stdout


@pytest.mark.parametrize(
    "options", ["--field nowhere", "--spw 7", "--spw 0:", "--uvrange '>1e9km'", "--cell 10deg"]
)
def test_a_request_that_the_data_cannot_meet(viclean, observed, options):
    viclean.refuses("image", observed / "jet.ms", QUICK, options)


@pytest.mark.parametrize("damage", ["missing", "empty", "truncated", "garbled"])
def test_damaged_weights(viclean, damage):
    weights = (SOURCE / "share" / "general.safetensors").read_bytes()
    damaged = {"empty": b"", "truncated": weights[:-999], "garbled": weights[:9] + weights[99:]}
    if damage in damaged:
        Path("net.safetensors").write_bytes(damaged[damage])
    # The data are missing too, but the weights are checked before the data are read.
    line = viclean.refuses("image absent.ms --network net.safetensors", QUICK, code=BAD_INPUT)
    assert "net.safetensors" in line


def test_another_copy_of_the_weights_gives_the_same_image(viclean, observed):
    image = ["image", observed / "jet.uvfits", QUICK, "--steps 2"]
    viclean(*image)
    viclean(*image, "--imagename other --network", SOURCE / "share" / "general.safetensors")
    assert np.array_equal(pixels("out.image.fits"), pixels("other.image.fits"))


def test_a_bad_mask(viclean, observed):
    assert "absent.fits" in viclean.refuses("image absent.ms --mask absent.fits", code=BAD_INPUT)
    fits.writeto("zero.fits", np.zeros((32, 32), "f4"))
    assert "zero.fits" in viclean.refuses("image", observed / "jet.ms", QUICK, "--mask zero.fits")


def obey_permissions():
    """Has root give up its right to write anywhere; for other users this does nothing."""
    drop_from_bounding_set, override_permissions = 24, 1
    ctypes.CDLL(None).prctl(drop_from_bounding_set, override_permissions, 0, 0, 0)


@pytest.mark.parametrize("folder", ["locked", "out.png"])
def test_an_unwritable_folder_is_found_before_the_data_are_read(viclean, folder):
    os.mkdir("locked", 0o555)
    if subprocess.run(["test", "-w", "locked"], preexec_fn=obey_permissions).returncode == 0:
        pytest.skip("this user can write anywhere")
    image = f"image absent.ms --imagename {folder}/x"
    assert folder in viclean.refuses(image, code=CANNOT_WRITE, preexec_fn=obey_permissions)


def test_running_out_of_room_while_writing(viclean, observed):
    def limit_files():
        resource.setrlimit(resource.RLIMIT_FSIZE, (20000, 20000))

    options = "--imagename out --imsize 128 --niter 0"
    line = viclean.refuses(
        "image", observed / "jet.ms", options, code=CANNOT_WRITE, preexec_fn=limit_files
    )
    assert "out." in line


def test_an_input_is_never_replaced(viclean, observed):
    shutil.copy(observed / "jet.uvfits", "out.dirty.fits")
    assert "is an input" in viclean.refuses("image out.dirty.fits", QUICK, code=BAD_PARAMETER)

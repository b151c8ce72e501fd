"""Other programs read what viclean simulates, and make the same images of it."""

import os
import subprocess
import sys

import casacore.tables
import numpy as np
import pytest
from program import pixels, tool

READ_WITH_PYUVDATA = """
import sys, numpy, astropy.coordinates, astropy.utils.data, astropy.utils.iers
# Stay off the network: pyuvdata would have astropy download its list of sites.
astropy.utils.data.conf.allow_internet = astropy.utils.iers.conf.auto_download = False
astropy.coordinates.EarthLocation.get_site_names = list
import pyuvdata
read = {}
for name in "ms", "uvfits":
    data = pyuvdata.UVData.from_file(f"{sys.argv[1]}/jet.{name}", strict_uvw_antpos_check=True,
                                     ignore_single_chan=False)
    read |= {f"{name}_{key}": getattr(data, f"{key}_array") for key in ("data", "uvw", "freq")}
numpy.savez("read.npz", **read)
"""


@pytest.mark.parametrize(
    "ours, theirs, tolerance",
    [
        ("natural", "natural", 3e-4),
        # WSClean has its own uv cells, and takes even its taper from them.
        ("uniform", "uniform", 0.05),
        ("briggs --robust 0", "briggs 0", 0.05),
        ("natural --uvtaper 8arcsec", "natural -taper-gaussian 8asec", 0.05),
    ],
)
def test_wsclean_makes_the_same_images(viclean, observed, ours, theirs, tolerance):
    options = (
        f"-weight {theirs} -size 128 128 -scale 1asec -make-psf -name peer -j 1 -no-reorder "
        "-use-wgridder -wgridder-accuracy 1e-5 -no-small-inversion -no-update-model-required"
    )
    subprocess.run([tool("wsclean"), *options.split(), observed / "jet.ms"], check=True)
    viclean("image", observed / "jet.ms", "--imsize 128 --cell 1arcsec --niter 0 --weighting", ours)
    for product in "dirty", "psf":
        peer = pixels(f"peer-{product}.fits")
        assert np.abs(pixels(f"jet.{product}.fits") - peer).max() < tolerance * peer.max()


def test_pyuvdata_reads_both_formats(observed, tmp_path):
    python = os.environ.get("PYUVDATA_PYTHON", sys.executable)
    probe = "import importlib.util as u; exit(not u.find_spec('pyuvdata'))"
    if subprocess.run([python, "-c", probe]).returncode:
        pytest.skip("needs pyuvdata, in this Python or in $PYUVDATA_PYTHON")
    subprocess.run([python, "-c", READ_WITH_PYUVDATA, observed], cwd=tmp_path, check=True)
    read = np.load(tmp_path / "read.npz")
    with casacore.tables.table(str(observed / "jet.ms"), ack=False) as table:
        stored = table.getcol("DATA")
    for name in "ms", "uvfits":
        np.testing.assert_allclose(read[f"{name}_freq"], [1425e6, 1475e6, 1525e6, 1575e6])
        np.testing.assert_allclose(np.abs(read[f"{name}_data"]), np.abs(stored), rtol=1e-5)
    np.testing.assert_allclose(read["ms_uvw"], read["uvfits_uvw"], atol=0.01)
    np.testing.assert_allclose(read["ms_data"], read["uvfits_data"], atol=1e-6)

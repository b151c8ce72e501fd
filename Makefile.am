ACLOCAL_AMFLAGS = -I m4

AM_CPPFLAGS = -D_GNU_SOURCE -I$(srcdir) -I$(srcdir)/core $(CORE_CFLAGS)
AM_CFLAGS = -std=gnu17 $(WARNINGS) -Wstrict-prototypes -Wmissing-prototypes $(SANITIZERS) \
	$(OPENMP_CFLAGS) -fvisibility=hidden -fno-math-errno
AM_CXXFLAGS = -std=c++17 $(WARNINGS) $(SANITIZERS) -fvisibility=hidden

# Each folder's part.am adds to these.
noinst_LTLIBRARIES =
pkglib_LTLIBRARIES =
check_LTLIBRARIES =
check_PROGRAMS =
EXTRA_PROGRAMS =
TESTS = $(check_PROGRAMS)
EXTRA_DIST = .ci .clang-format .clang-tidy quickstart ruff.toml
CLEANFILES = $(EXTRA_PROGRAMS)

# The manual keeps its layout when installed, and so its links.
nobase_dist_doc_DATA = README.md CHANGELOG.md COPYING examples/image.c share/MODEL_CARD.md \
	docs/api.md docs/architecture.md docs/benchmarks.md docs/clean.md docs/deconvolve.md \
	docs/eht.md docs/error-bars.md docs/first-image.md docs/gpu.md docs/input.md docs/limits.md \
	docs/map.md docs/masks.md docs/mcmc.md docs/measurement.md docs/methods.md docs/modes.md \
	docs/network.md docs/noise.md docs/paper.md docs/parameters.md docs/products.md \
	docs/simulate.md docs/tclean.md docs/training.md docs/vicddpm.md \
	docs/compare.png docs/error-bars.png docs/m87.png docs/mcmc-w28.png docs/structure.png

include core/part.am
include tests/part.am
include core/base/part.am
include core/convolve/part.am
include core/measure/part.am
include core/measure/gridder/part.am
include core/visibility/part.am
include core/device/part.am
include core/net/part.am
include core/diffusion/part.am
include core/train/part.am
include core/clean/part.am
include core/calibrate/part.am
include core/simulate/part.am
include core/problems/part.am
include core/paper/part.am
include core/imager/part.am
include core/repair/part.am
include gpu/part.am
include ms_io/part.am
include fits_io/part.am
include plugin/products/part.am
include plugin/part.am
include tests/end_to_end/part.am
include tests/manual/part.am
include tests/bench/part.am
include core/prox/part.am
include core/mcmc/part.am
include core/mask/part.am
include core/selfcal/part.am
include plugin/image/part.am
include plugin/deconvolve/part.am
include plugin/structure/part.am
include plugin/selfcal/part.am
include plugin/compare/part.am
include plugin/python/part.am
include tests/fuzz/part.am

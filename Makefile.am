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
EXTRA_DIST = docs/architecture.md docs/benchmarks.md docs/vicddpm.md \
	.ci .clang-format .clang-tidy CHANGELOG.md quickstart ruff.toml
CLEANFILES = $(EXTRA_PROGRAMS)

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
include gpu/part.am
include ms_io/part.am
include fits_io/part.am
include plugin/products/part.am
include plugin/part.am
include tests/end_to_end/part.am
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

AC_INIT([viclean], [0.3.0])

# Autoconf's tests clear away core dumps, and would trip over the folder core/.
rm() {
    for rm_word; do
        shift
        test "$rm_word" = core || set -- "$@" "$rm_word"
    done
    command rm "$@"
}

AC_CONFIG_SRCDIR([core/base/error.c])
AC_CONFIG_AUX_DIR([build-aux])
AC_CONFIG_MACRO_DIRS([m4])
AC_CONFIG_HEADERS([config.h])
AM_INIT_AUTOMAKE([1.16 foreign subdir-objects tar-ustar -Wall])
AM_SILENT_RULES([yes])
AC_CANONICAL_HOST

AC_PROG_CC
AC_PROG_CXX
AM_PROG_AR
LT_INIT([disable-static])

AC_COMPILE_IFELSE(
    [AC_LANG_PROGRAM([typedef float pair __attribute__((vector_size(8)));],
                     [[pair v = {0}; return __builtin_shufflevector(v, v, 1, 0)[0];]])],
    [], [AC_MSG_ERROR([the vector code needs GCC 12 or later, or Clang: try CC=gcc-12 CXX=g++-12])])
AC_OPENMP
AS_IF([test "$ac_cv_prog_c_openmp" = unsupported], [AC_MSG_ERROR([the C compiler lacks OpenMP])])
PKG_CHECK_MODULES([CORE], [fftw3f erfa jansson zlib])
AC_CHECK_LIB([fftw3f_threads], [fftwf_make_planner_thread_safe],
             [CORE_LIBS="-lfftw3f_threads $CORE_LIBS -lm"],
             [AC_MSG_ERROR([FFTW's threads library is missing])], [$CORE_LIBS])
AC_CHECK_HEADER([Random123/philox.h], [], [AC_MSG_ERROR([Random123 is missing])])
PKG_CHECK_MODULES([FITS], [cfitsio wcslib])
PKG_CHECK_MODULES([CAIRO], [cairo libpng])
PKG_CHECK_MODULES([CMOCKA], [cmocka], [], [AC_MSG_WARN([make check needs cmocka])])
AC_LANG_PUSH([C++])
AC_CHECK_HEADER([casacore/casa/aips.h], [], [AC_MSG_ERROR([casacore is missing])])
AC_LANG_POP([C++])

AC_ARG_WITH([mpi], AS_HELP_STRING([--without-mpi], [leave out training under mpirun]))
AS_IF([test "$with_mpi" != no],
      [PKG_CHECK_MODULES([MPI], [mpi-c], [with_mpi=yes],
           [PKG_CHECK_MODULES([MPI], [ompi-c], [with_mpi=yes],
                [AS_IF([test "$with_mpi" = yes], [AC_MSG_ERROR([MPI is missing])])])])])
AM_CONDITIONAL([MPI], [test "$with_mpi" = yes])

# The GPU module. CUDA's headers and libraries are looked for beside nvcc, then in the usual places.
AC_ARG_VAR([NVCC], [the CUDA compiler, or "no" to leave the GPU module out])
AC_ARG_VAR([NVCCFLAGS], [its flags, by default those for sm_80, sm_90 and PTX])
AS_IF([test "$NVCC" != no],
      [AC_PATH_PROG([NVCC], [nvcc], [no], [$PATH$PATH_SEPARATOR/usr/local/cuda/bin])])
: "${NVCCFLAGS=-O3 -gencode=arch=compute_80,code=sm_80 -arch=sm_90}"
AS_IF([test "$NVCC" != no], [
    cuda=$(dirname "$(dirname "$(realpath "$(command -v "$NVCC")")")")
    AS_IF([test "$cuda" != /usr],
          [CUDA_CPPFLAGS="-isystem $cuda/include" CUDA_LDFLAGS="-L$cuda/lib64 -R$cuda/lib64"])
    users_cppflags=$CPPFLAGS
    CPPFLAGS="$CPPFLAGS $CUDA_CPPFLAGS"
    AC_CHECK_HEADERS([cufft.h cublas_v2.h cudnn_graph.h], [], [NVCC=no])
    CPPFLAGS=$users_cppflags
    : >conftest.cu
    AS_IF([test "$NVCC" != no && $NVCC $NVCCFLAGS -E conftest.cu >/dev/null 2>&AS_MESSAGE_LOG_FD], [],
          [NVCC=no
           AC_MSG_WARN([no GPU module: it needs a working nvcc, cuFFT, cuBLAS and cuDNN 9])])])
AC_SUBST([CUDA_CPPFLAGS])
AC_SUBST([CUDA_LDFLAGS])
AM_CONDITIONAL([CUDA], [test "$NVCC" != no])

PKG_INSTALLDIR

# The program finds its modules from where it is, so an installation may be moved.
modules_from_program=$(
    test "$prefix" = NONE && prefix=$ac_default_prefix
    test "$exec_prefix" = NONE && exec_prefix=$prefix
    eval "realpath -m --relative-to=\"$bindir\" \"$libdir/$PACKAGE\""
)
AC_DEFINE_UNQUOTED([VIC_MODULES_FROM_PROGRAM], ["$modules_from_program"],
                   [The folder of the modules, from that of the program.])

# The system's Python comes first, since its packages are the ones that ./quickstart installs.
AC_ARG_VAR([PYTHON], [the Python that runs the end-to-end tests])
AC_PATH_PROG([PYTHON], [python3], [python3], [/usr/bin$PATH_SEPARATOR$PATH])

AM_CONDITIONAL([X86_64], [test "$host_cpu" = x86_64])

WARNINGS="-Wall -Wextra -Wshadow -Wvla -Wformat=2"
AC_ARG_ENABLE([werror], AS_HELP_STRING([--enable-werror], [treat warnings as errors]))
AS_IF([test "$enable_werror" = yes], [WARNINGS="$WARNINGS -Werror"])
AC_SUBST([WARNINGS])

AC_ARG_ENABLE([sanitizers], AS_HELP_STRING([--enable-sanitizers], [build with ASan and UBSan]))
AS_IF([test "$enable_sanitizers" = yes],
      [SANITIZERS="-fsanitize=address,undefined -fno-sanitize-recover=all -fno-omit-frame-pointer"])
AC_SUBST([SANITIZERS])

AC_CONFIG_FILES([Makefile plugin/viclean.pc])
AC_OUTPUT

/* What the C++ files here share: viclean's C headers, and the wall that stops exceptions. */
#ifndef VIC_MS_IO_BRIDGE_H
#define VIC_MS_IO_BRIDGE_H

#include <cmath>
#include <new>
#include <stdexcept>
#include <string>

#include "ms_io/ms.h"

namespace vic::ms {

/* A failure in our own words, which follow the path. */
struct Refusal : std::runtime_error {
    using std::runtime_error::runtime_error;
};

/* For a C call whose only failure is a lack of memory. */
template <typename T> T *allocated(T *memory) {
    if (!memory)
        throw std::bad_alloc();
    return memory;
}

/* An absolute path in which casacore finds nothing to expand. */
std::string literal_path(const char *path);

/* Turns the exception being handled into an error. `failure` is VIC_BAD_INPUT or
   VIC_CANNOT_WRITE. */
vic_status explain_exception(const char *path, vic_status failure, vic_error *error) noexcept;

template <typename Work>
vic_status guarded(const char *path, vic_status failure, vic_error *error, Work work) noexcept {
    try {
        return work();
    } catch (...) {
        return explain_exception(path, failure, error);
    }
}

/* The codes of CORR_TYPE, in the order of vic_correlation. */
inline constexpr int correlation_codes[] = {1, 2, 3, 4, 5, 8, 6, 7, 9, 12, 10, 11, 0};

/* The frames of MEAS_FREQ_REF, in the order of their codes. */
struct SpectralFrame {
    const char *casacore, *fits;
};
inline constexpr SpectralFrame spectral_frames[] = {
    {"REST", "SOURCE"},      {"LSRK", "LSRK"},       {"LSRD", "LSRD"},
    {"BARY", "BARYCENT"},    {"GEO", "GEOCENTR"},    {"TOPO", "TOPOCENT"},
    {"GALACTO", "GALACTOC"}, {"LGROUP", "LOCALGRP"}, {"CMB", "CMBDIPOL"}};
inline constexpr int topocentric = 5;

} // namespace vic::ms

#endif

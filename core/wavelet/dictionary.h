/* Dictionaries: concatenations of orthonormal bases, each divided by the root of their number, so
   that synthesis undoes analysis. With one basis, analysis undoes synthesis too.

   An image's coefficients are a plane of its own size for each basis, in rising order. A level of a
   wavelet basis splits the block at the plane's origin along both axes into its low half and then
   its high half, as PyWavelets' `periodization` mode does. If a side is odd, its last line stays
   where it is, so the basis is orthonormal at every size. */
#ifndef VIC_WAVELET_DICTIONARY_H
#define VIC_WAVELET_DICTIONARY_H

enum {
    VIC_MAX_WAVELET_ORDER = 8,
    VIC_MAX_BASES = VIC_MAX_WAVELET_ORDER + 1,
    VIC_DIRAC = 1,                       /* a set of one basis */
    VIC_SARA = (1 << VIC_MAX_BASES) - 1, /* the set of all nine */
    VIC_WAVELET_LEVELS = 4,              /* the usual number */
};

typedef struct {
    unsigned bases; /* bit 0 is the Dirac basis, and bit k Daubechies' of k vanishing moments */
    int levels;     /* at least 1; a small image has fewer */
} vic_dictionary;

static inline int vic_basis_count(vic_dictionary dictionary) {
    return __builtin_popcount(dictionary.bases);
}

/* A dictionary on one size of image, as a backend needs it. */
typedef struct {
    int nx, ny, levels, basis_count;
    float scale;
    struct {
        int order;                             /* 0 for the Dirac basis */
        float taps[2 * VIC_MAX_WAVELET_ORDER]; /* the low-pass filter: 2 `order` of them */
    } bases[VIC_MAX_BASES];
} vic_filter_bank;

vic_filter_bank vic_filter_bank_of(vic_dictionary dictionary, int nx, int ny);

#endif

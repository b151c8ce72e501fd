/* The prior on a positive image: prices on the logarithms of its roughness, spread and flux. Being
   on logarithms, they set no size, place or brightness.

   Roughness is the Fisher information (Good and Gaskins 1971), and spread the second moment. Their
   product is least for a Gaussian. Spread costs more, since sparse coverage hides a haze or ghosts
   around a source, which would lower its roughness. */
#ifndef VIC_SELFCAL_COMPLEXITY_H
#define VIC_SELFCAL_COMPLEXITY_H

/* `root` is the square root of a square image. Returns `strength` times the price, in units of half
   of chi-squared, and adds its gradient in `root` to `gradient`. */
double vic_price_complexity(int side, const float *root, double strength, float *gradient);

/* The full width at half maximum, in pixels, of the Gaussian that is as rough as the image. */
double vic_detail_width(int side, const float *root);

#endif

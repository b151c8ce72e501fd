#ifndef VIC_PRODUCTS_LOSS_PLOT_H
#define VIC_PRODUCTS_LOSS_PLOT_H

#include "base/error.h"
#include "train/history.h"

/* A PNG of the training and held-out losses against the step, after at least one step. */
vic_status vic_write_loss_plot(const char *path, const char *title, const vic_history *history,
                               vic_error *error);

#endif

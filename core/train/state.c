#include "train/state.h"

#include <string.h>

static size_t rows_of(const vic_training_state *state, int k) {
    return k < state->common ? 1 : state->ranks.count;
}

vic_status vic_gather_state(const vic_training_state *state, vic_named_array *arrays,
                            float **values, vic_error *error) {
    bool keeps = state->ranks.rank == 0;
    size_t total = 0, longest = 0;
    for (int k = 0; k < state->count; k++) {
        total += rows_of(state, k) * state->arrays[k].count;
        longest = VIC_MAX(longest, state->arrays[k].count);
    }
    float *next = *values = VIC_NEW(float, keeps ? total : longest);
    if (!next)
        return VIC_OUT_OF_MEMORY(error);
    for (int k = 0; k < state->count; k++) {
        vic_state_array array = state->arrays[k];
        size_t rows = rows_of(state, k);
        arrays[k] = (vic_named_array){array.name, {rows, array.count}, next, false};
        for (int row = 0; row < (int)rows; row++, next += keeps ? array.count : 0) {
            if (row == state->ranks.rank)
                vic_download(state->device, next, array.values, array.count);
            else
                memset(next, 0, array.count * sizeof *next);
            if (row > 0)
                vic_sum_over_ranks(state->ranks, next, array.count);
        }
    }
    return state->device->finish(state->device, error);
}

vic_status vic_restore_state(const vic_training_state *state, const vic_safetensors *checkpoint,
                             vic_error *error) {
    for (int k = 0; k < state->count; k++) {
        vic_state_array array = state->arrays[k];
        size_t rows = rows_of(state, k), own_row = rows > 1 ? state->ranks.rank : 0;
        VIC_AUTO float *values = VIC_NEW(float, rows * array.count);
        if (!values)
            return VIC_OUT_OF_MEMORY(error);
        VIC_TRY(
            vic_safetensors_read(checkpoint, array.name, rows, rows * array.count, values, error));
        vic_upload(state->device, array.values, values + own_row * array.count, array.count);
    }
    return VIC_OK;
}

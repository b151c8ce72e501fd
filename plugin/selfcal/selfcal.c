#include "plugin/selfcal/selfcal.h"

bool vic_self_calibrates(const vic_arguments *arguments) {
    return vic_choice(arguments, VIC_P_SELFCAL) != 0;
}

bool vic_selfcal_sizes_image(const vic_arguments *arguments) {
    return vic_choice(arguments, VIC_P_SELFCAL) == 3;
}

vic_status vic_make_calibrated_images(const vic_arguments *arguments, const vic_dataset *data,
                                      const vic_imager_settings *settings,
                                      const vic_progress *progress, vic_images **images,
                                      vic_error *error) {
    if (vic_self_calibrates(arguments))
        return VIC_FAIL(error, VIC_BAD_PARAMETER, "UNBUILT");
    return vic_make_images(data, settings, progress, images, error);
}

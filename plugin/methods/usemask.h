/* What --usemask and its parameters ask for. */
#ifndef VIC_METHODS_USEMASK_H
#define VIC_METHODS_USEMASK_H

#include "mask/automask.h"
#include "plugin/methods/methods.h"

/* Positions in the choices of --usemask. */
typedef enum {
    VIC_USEMASK_USER,
    VIC_USEMASK_PB,
    VIC_USEMASK_AUTO,
} vic_usemask;

/* The primary beam that the model must stay above; 0 for none. */
static inline double vic_pbmask(const vic_arguments *arguments) {
    bool is_user = vic_choice(arguments, VIC_P_USEMASK) == VIC_USEMASK_USER;
    return vic_number(arguments, VIC_P_PBMASK, is_user ? 0 : 0.2);
}

static inline bool vic_uses_automask(const vic_arguments *arguments) {
    return vic_choice(arguments, VIC_P_USEMASK) == VIC_USEMASK_AUTO;
}

vic_automask_settings vic_automask_settings_from(const vic_arguments *arguments);

/* With auto-multithresh, makes a method other than CLEAN work within the mask that a CLEAN down to
   the noise ends with. */
vic_status vic_add_automask(const vic_arguments *arguments, vic_method *method, vic_error *error);

#endif

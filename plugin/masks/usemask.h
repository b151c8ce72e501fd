/* What --usemask and its parameters ask for. */
#ifndef VIC_MASKS_USEMASK_H
#define VIC_MASKS_USEMASK_H

#include "plugin/parameters/arguments.h"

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

#endif

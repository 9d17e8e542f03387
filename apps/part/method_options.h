/* The options that choose the learned pieces, for every command that runs the controller. */
#ifndef PART_APPS_METHOD_OPTIONS_H
#define PART_APPS_METHOD_OPTIONS_H

#include "base/error.h"
#include "control/method.h"

/* It starts as all zeros, and its owner frees `weights`. */
typedef struct {
    const char *weights_path, *forecast, *margin;
    learned_weights *weights;
} method_request;

/* Entries for a list of option_spec. */
/* clang-format off */
#define METHOD_OPTIONS(request)                                                                              \
    {"weights", "FILE", "from `part train` (default: the built-in ones)", .text = &(request).weights_path},  \
    {"forecast", "NAME", "gru (the default), plain, average or none", .text = &(request).forecast},          \
    {"margin", "NAME", "who sets the part policy's safety margin: ppo (the default) or plain",               \
     .text = &(request).margin}
/* clang-format on */

bool method_choose(method_request *request, control_method *method, part_error *error);

#endif

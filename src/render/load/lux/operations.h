/* The LuxCore textures that are formulas of other textures. */
#ifndef PART_RENDER_LOAD_LUX_OPERATIONS_H
#define PART_RENDER_LOAD_LUX_OPERATIONS_H

#include "render/load/lux/value.h"

typedef struct {
    const char *type;
    value_operation *operation; /* NULL passes the first input on */
    struct {
        const char *field;
        float otherwise;
    } inputs[VALUE_MAX_INPUTS];
    bool is_stand_in;
} texture_formula;

/* NULL for any other type. */
const texture_formula *texture_formula_of(const char *type);

/* For an image map's `channel`; NULL where that leaves the image as it is. */
value_operation *channel_selection(const char *channel);

#endif

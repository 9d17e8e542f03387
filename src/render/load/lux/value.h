/* What a LuxCore texture comes to: a colour, perhaps times an image. Arithmetic on images is baked. */
#ifndef PART_RENDER_LOAD_LUX_VALUE_H
#define PART_RENDER_LOAD_LUX_VALUE_H

#include "render/load/job.h"

enum { VALUE_MAX_INPUTS = 5 };

typedef struct {
    vec3 colour;
    scene_texture image; /* none if its width is 0 */
    bool uses_vertex_colours;
} lux_value;

static inline lux_value value_of(vec3 colour) { return (lux_value){.colour = colour}; }
static inline bool value_has_image(const lux_value *value) { return value->image.width > 0; }

vec3 value_mean(const load_job *job, const lux_value *value);

/* W of an input is the alpha of its image, or 1. */
typedef vec3 value_operation(const vec4 *inputs);
/* An image that is mapped unlike the largest one counts as its mean colour, with a warning. */
lux_value value_combine(load_job *job, value_operation *operation, const lux_value *inputs, int count);
lux_value value_product(load_job *job, lux_value a, lux_value b);

/* Each sets one of a material's values, and the texture of it. */
void value_to_colour(load_job *job, lux_value value, vec4 *colour, uint32_t *texture);
void value_to_number(load_job *job, lux_value value, float *number, uint32_t *texture);

/* Linear RGBA as a repeating image. It is kept as bytes if `may_round` and all of it lies in 0..1. */
scene_texture value_add_image(load_job *job, const vec4 *texels, int width_px, int height_px, bool may_round);

#endif

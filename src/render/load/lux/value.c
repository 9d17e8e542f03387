#include "render/load/lux/value.h"

#include "render/load/images.h"
#include "render/load/lux/physics.h"

#include <stdlib.h>

vec3 value_mean(const load_job *job, const lux_value *value) {
    return value_has_image(value) && load_ok(job) ? value->colour * image_mean(job->scene, &value->image)
                                                  : value->colour;
}

scene_texture value_add_image(load_job *job, const vec4 *texels, int width_px, int height_px,
                              bool may_round) {
    size_t count = (size_t)width_px * (size_t)height_px;
    for (size_t i = 0; i < count && may_round; i++)
        for (int channel = X; channel <= Z; channel++)
            may_round &= texels[i][channel] >= 0 && texels[i][channel] <= 1;
    if (!may_round) return scene_add_float_image(job->scene, (const float *)texels, width_px, height_px, 1);
    uint8_t *rgba = load_allocate(job, count, 4);
    if (!rgba) return (scene_texture){0};
    for (size_t i = 0; i < count; i++) {
        uint32_t bytes = colour_to_srgb_bytes(texels[i]);
        for (int channel = X; channel <= W; channel++)
            rgba[4 * i + channel] = (uint8_t)(bytes >> 8 * channel);
    }
    scene_texture image = scene_add_byte_image(job->scene, rgba, width_px, height_px, GAMMA_SRGB);
    free(rgba);
    return image;
}

static bool is_mapped_alike(const scene_texture *a, const scene_texture *b) {
    return length(a->to_u - b->to_u) == 0 && length(a->to_v - b->to_v) == 0;
}

/* Such as 0 / 0, which LuxCore also makes 0. */
static vec3 finite_or_zero(vec3 colour) {
    for (int channel = X; channel <= Z; channel++)
        if (!isfinite(colour[channel])) colour[channel] = 0;
    return colour;
}

static lux_value bake(load_job *job, value_operation *operation, const lux_value *inputs, int count,
                      const scene_texture *grid) {
    enum { MAX_EXACT_TEXELS = 4096 }; /* beyond this, a quarter of the memory is worth the rounding */
    size_t texel_count = (size_t)grid->width * grid->height;
    vec4 *texels = load_allocate(job, texel_count, sizeof *texels), at_texel[VALUE_MAX_INPUTS];
    if (!texels) return value_of(all3(0));
    for (size_t texel = 0; texel < texel_count; texel++) {
        size_t row = texel / grid->width, column = texel % grid->width;
        for (int i = 0; i < count; i++) {
            at_texel[i] = with_w(inputs[i].colour, 1);
            if (value_has_image(&inputs[i]))
                at_texel[i] *= image_texel(job->scene, &inputs[i].image, (column + 0.5F) / grid->width,
                                           (row + 0.5F) / grid->height);
        }
        texels[texel] = with_w(finite_or_zero(operation(at_texel)), 1);
    }
    lux_value baked = value_of(all3(1));
    baked.image = value_add_image(job, texels, (int)grid->width, (int)grid->height,
                                  grid->format == TEXELS_BYTES && texel_count > MAX_EXACT_TEXELS);
    baked.image.to_u = grid->to_u;
    baked.image.to_v = grid->to_v;
    baked.image.wrap_u = grid->wrap_u;
    baked.image.wrap_v = grid->wrap_v;
    free(texels);
    return baked;
}

lux_value value_combine(load_job *job, value_operation *operation, const lux_value *inputs, int count) {
    const scene_texture *grid = &inputs[0].image;
    for (int i = 1; i < count; i++)
        if (inputs[i].image.width * inputs[i].image.height > grid->width * grid->height)
            grid = &inputs[i].image;
    lux_value usable[VALUE_MAX_INPUTS];
    vec4 colours[VALUE_MAX_INPUTS];
    for (int i = 0; i < count; i++) {
        usable[i] = inputs[i];
        colours[i] = with_w(inputs[i].colour, 1);
        if (inputs[i].uses_vertex_colours)
            load_warn(job, "vertex colours count as white in texture arithmetic");
        if (!value_has_image(&inputs[i]) || is_mapped_alike(&inputs[i].image, grid)) continue;
        load_warn(job, "where a texture combines images of unlike mappings, all but the largest become their "
                       "mean colour");
        usable[i] = value_of(value_mean(job, &inputs[i]));
    }
    return grid->width ? bake(job, operation, usable, count, grid)
                       : value_of(finite_or_zero(operation(colours)));
}

static vec3 multiply(const vec4 *in) { return in[0] * in[1]; }

lux_value value_product(load_job *job, lux_value a, lux_value b) {
    if (value_has_image(&a) && value_has_image(&b))
        return value_combine(job, multiply, (lux_value[]){a, b}, 2);
    return (lux_value){a.colour * b.colour, value_has_image(&a) ? a.image : b.image,
                       a.uses_vertex_colours || b.uses_vertex_colours};
}

void value_to_colour(load_job *job, lux_value value, vec4 *colour, uint32_t *texture) {
    *colour = value.colour;
    *texture =
        value_has_image(&value) && load_ok(job) ? scene_add_texture(job->scene, value.image) : NO_TEXTURE;
}

void value_to_number(load_job *job, lux_value value, float *number, uint32_t *texture) {
    vec3 colour;
    value.image.channel = Y; /* most of the luminance, and all of it in a grey image */
    value_to_colour(job, value, &colour, texture);
    *number = colour_luminance(colour);
}

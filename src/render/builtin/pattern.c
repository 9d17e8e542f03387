#include "render/builtin/pattern.h"

#include <stdlib.h>

float pattern_cell(int column, int row) {
    uint32_t bits = (uint32_t)column * 0x9e3779b1U + (uint32_t)row * 0x7f4a7c15U;
    bits = (bits ^ bits >> 15) * 0xbf58476dU;
    return (float)(bits >> 8) * 0x1p-24F;
}

static float value_noise(float x, float y) {
    int column = (int)floorf(x), row = (int)floorf(y);
    float across = ease(x - (float)column), down = ease(y - (float)row);
    return mix(mix(pattern_cell(column, row), pattern_cell(column + 1, row), across),
               mix(pattern_cell(column, row + 1), pattern_cell(column + 1, row + 1), across), down);
}

float pattern_noise(float x, float y, int octaves) {
    float weight = 0.5F, sum = 0;
    for (int octave = 0; octave < octaves; octave++) {
        sum += weight * value_noise(x, y);
        x *= 2.3F;
        y *= 2.3F;
        weight *= 0.5F;
    }
    return sum / (1 - 2 * weight);
}

static uint32_t to_byte(float value) { return (uint32_t)(255 * saturate(value) + 0.5F); }

static float to_srgb(float value) {
    return value <= 0.0031308F ? 12.92F * value : 1.055F * powf(value, 1 / 2.4F) - 0.055F;
}

uint32_t pattern_bytes(vec3 colour) {
    return to_byte(to_srgb(colour[X])) | to_byte(to_srgb(colour[Y])) << 8 |
           to_byte(to_srgb(colour[Z])) << 16 | 0xff000000U;
}

static float texel_centre(int index, int count) { return ((float)index + 0.5F) / (float)count; }

uint32_t pattern_floats(render_scene *scene, int width_px, int height_px, pattern_function *texel_at,
                        const void *context) {
    vec4 *texels = malloc(sizeof *texels * (size_t)width_px * (size_t)height_px);
    if (!texels) {
        (void)FAIL_MEMORY(&scene->fault);
        return NO_TEXTURE;
    }
    for (int row = 0; row < height_px; row++)
        for (int column = 0; column < width_px; column++)
            texels[row * width_px + column] =
                texel_at(context, texel_centre(column, width_px), texel_centre(row, height_px));
    scene_texture image = scene_add_float_image(scene, (const float *)texels, width_px, height_px, 1);
    free(texels);
    return scene_add_texture(scene, image);
}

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

float pattern_solid_noise(vec3 point, int octaves) {
    float sum = pattern_noise(point[X], point[Y], octaves) + pattern_noise(point[Y] + 17, point[Z], octaves) +
                pattern_noise(point[Z], point[X] + 41, octaves);
    return saturate(0.5F + (sum - 1.5F) / sqrtf(3)); /* keeps the spread of one term */
}

vec3 pattern_hue(float turns) {
    vec3 way = on_circle(fraction_of(turns));
    vec3 wave = 0.5F + vec3(0.5F, -0.25F, -0.25F) * way[X] + vec3(0, 0.433F, -0.433F) * way[Y];
    return 0.02F + 0.88F * wave * wave * wave;
}

static uint32_t to_byte(float value) { return (uint32_t)(255 * saturate(value) + 0.5F); }

uint32_t pattern_bytes(vec3 colour) {
    return to_byte(srgb_from_linear(colour[X])) | to_byte(srgb_from_linear(colour[Y])) << 8 |
           to_byte(srgb_from_linear(colour[Z])) << 16 | 0xff000000U;
}

static float texel_centre(int index, int count) { return ((float)index + 0.5F) / (float)count; }

static void *new_texels(render_scene *scene, int count, size_t texel_bytes) {
    void *texels = malloc((size_t)count * texel_bytes);
    if (!texels) (void)FAIL_MEMORY(&scene->fault);
    return texels;
}

static uint32_t add_bytes(render_scene *scene, int side_px, float period, float gamma,
                          pattern_function *texel_at, const void *context) {
    uint8_t *bytes = new_texels(scene, side_px * side_px, 4);
    if (!bytes) return NO_TEXTURE;
    for (int i = 0; i < side_px * side_px; i++) {
        vec4 texel =
            texel_at(context, texel_centre(i % side_px, side_px), texel_centre(i / side_px, side_px));
        for (int lane = X; lane <= W; lane++)
            bytes[4 * i + lane] = (uint8_t)to_byte(
                gamma == GAMMA_SRGB && lane != W ? srgb_from_linear(texel[lane]) : texel[lane]);
    }
    scene_texture image = scene_add_byte_image(scene, bytes, side_px, side_px, gamma);
    free(bytes);
    image.to_u /= period;
    image.to_v /= period;
    image.channel = W;
    return scene_add_texture(scene, image);
}

uint32_t pattern_colours(render_scene *scene, int side_px, float period, pattern_function *texel_at) {
    return add_bytes(scene, side_px, period, GAMMA_SRGB, texel_at, NULL);
}

typedef struct {
    pattern_function *height_at;
    float step;
} relief;

static vec4 normal_texel(const void *context, float u, float v) {
    const relief *of = context;
    float here = of->height_at(NULL, u, v)[X];
    vec3 normal = vec3(here - of->height_at(NULL, fraction_of(u + of->step), v)[X],
                       of->height_at(NULL, u, fraction_of(v + of->step))[X] - here, of->step);
    return with_w(normalize(normal) * 0.5F + 0.5F, 1);
}

uint32_t pattern_normals(render_scene *scene, int side_px, float period, pattern_function *height_at) {
    return add_bytes(scene, side_px, period, 1, normal_texel, &(relief){height_at, 1 / (float)side_px});
}

uint32_t pattern_floats(render_scene *scene, int width_px, int height_px, pattern_function *texel_at,
                        const void *context) {
    vec4 *texels = new_texels(scene, width_px * height_px, sizeof *texels);
    if (!texels) return NO_TEXTURE;
    for (int i = 0; i < width_px * height_px; i++)
        texels[i] =
            texel_at(context, texel_centre(i % width_px, width_px), texel_centre(i / width_px, height_px));
    scene_texture image = scene_add_float_image(scene, (const float *)texels, width_px, height_px, 1);
    free(texels);
    return scene_add_texture(scene, image);
}

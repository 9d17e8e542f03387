#include "render/scene/steps.h"

#include "render/shading/texture.h"

enum { CURVE_POINTS = 256, MEAN_TEXELS = 1 << 12 };
static const float MIN_TEXEL = 0x1p-30F, MAX_TEXEL = 0x1p32F;

static float decode(float value, float gamma) {
    return gamma == GAMMA_SRGB ? srgb_to_linear(value) : powf(value, gamma);
}

static bool check_gamma(render_scene *scene, float gamma) {
    return SCENE_REQUIRE(scene, gamma >= 0 && gamma <= 100,
                         "an image's gamma is %g, but must be from 0 to 100", gamma);
}

uint32_t images_add_curve(render_scene *scene, float gamma) {
    if (!check_gamma(scene, gamma)) return 0;
    float middle = decode(128.0F / 255, gamma);
    for (size_t first = 0; first < scene->curve_points.count; first += CURVE_POINTS)
        if (scene->curve_points.items[first + 128] == middle) return first;
    for (int i = 0; i < CURVE_POINTS; i++)
        if (!SCENE_PUSH(scene, curve_points, decode((float)i / 255, gamma))) return 0;
    return scene->curve_points.count - CURVE_POINTS;
}

/* Returns the number of texels, or 0 after a failure. */
static size_t check_size(render_scene *scene, int width_px, int height_px, size_t used, size_t limit) {
    size_t count = (size_t)width_px * (size_t)height_px;
    bool fits = SCENE_REQUIRE(scene,
                              width_px > 0 && height_px > 0 && width_px <= SCENE_MAX_IMAGE_SIDE_PX &&
                                  height_px <= SCENE_MAX_IMAGE_SIDE_PX,
                              "an image of %dx%d pixels is outside the limit of 1 to %d a side", width_px,
                              height_px, SCENE_MAX_IMAGE_SIDE_PX) &&
                SCENE_REQUIRE(scene, used + count <= limit,
                              "the images are over the limit of %zu pixels in all", limit);
    return fits ? count : 0;
}

static scene_texture whole_image(uint32_t format, size_t first_texel, int width_px, int height_px) {
    return (scene_texture){.to_u = {1, 0, 0},
                           .to_v = {0, 1, 0},
                           .format = format,
                           .first_texel = first_texel,
                           .width = width_px,
                           .height = height_px};
}

scene_texture scene_add_byte_image(render_scene *scene, const uint8_t *rgba, int width_px, int height_px,
                                   float gamma) {
    size_t first = scene->byte_texels.count,
           count = check_size(scene, width_px, height_px, first, SCENE_MAX_TEXELS);
    if (!SCENE_ALLOCATED(scene, ARRAY_RESERVE(scene->byte_texels, count))) return (scene_texture){0};
    for (const uint8_t *end = rgba + 4 * count; rgba < end; rgba += 4)
        scene->byte_texels.items[scene->byte_texels.count++] =
            rgba[0] | rgba[1] << 8 | rgba[2] << 16 | (uint32_t)rgba[3] << 24;
    return scene_with_gamma(scene, whole_image(TEXELS_BYTES, first, width_px, height_px), gamma);
}

static float_texel encode_floats(vec4 texel) {
    uvec4 bits =
        ((uvec4)(choose_below(texel, all4(MIN_TEXEL), all4(0), texel) / FLOAT_TEXEL_SCALE) + 0x1000) >> 13;
    return (float_texel){bits[X] | bits[Y] << 16, bits[Z] | bits[W] << 16};
}

scene_texture scene_add_float_image(render_scene *scene, const float *rgba, int width_px, int height_px,
                                    float gamma) {
    size_t first = scene->float_texels.count,
           count = check_size(scene, width_px, height_px, first, SCENE_MAX_TEXELS / 2);
    if (!check_gamma(scene, gamma) || !SCENE_ALLOCATED(scene, ARRAY_RESERVE(scene->float_texels, count)))
        return (scene_texture){0};
    for (const float *end = rgba + 4 * count; rgba < end; rgba += 4) {
        /* Captured skies do hold a few negative, infinite and undefined values. */
        vec4 texel = vec_min(vec_max(vec4(rgba[0], rgba[1], rgba[2], rgba[3]), all4(0)), all4(MAX_TEXEL));
        for (int i = X; i <= Z && gamma != 1; i++) texel[i] = smaller(decode(texel[i], gamma), MAX_TEXEL);
        scene->float_texels.items[scene->float_texels.count++] = encode_floats(texel);
    }
    return whole_image(TEXELS_FLOATS, first, width_px, height_px);
}

scene_texture scene_with_gamma(render_scene *scene, scene_texture of_bytes, float gamma) {
    of_bytes.first_curve_point = images_add_curve(scene, gamma);
    return of_bytes;
}

vec4 scene_texel(const render_scene *scene, const scene_texture *texture, size_t index) {
    index += texture->first_texel;
    if (texture->format == TEXELS_FLOATS) return decode_floats(scene->float_texels.items[index]);
    uint32_t bytes = scene->byte_texels.items[index];
    const float *curve = &scene->curve_points.items[texture->first_curve_point];
    return vec4(curve[bytes & 255], curve[bytes >> 8 & 255], curve[bytes >> 16 & 255],
                (float)(bytes >> 24) / 255);
}

static vec4 measure_mean(const render_scene *scene, const scene_texture *texture) {
    size_t count = (size_t)texture->width * texture->height, stride = count / MEAN_TEXELS | 1, taken = 0;
    vec4 sum = {0};
    for (size_t i = 0; i < count; i += stride, taken++) sum += scene_texel(scene, texture, i);
    return sum / (float)taken;
}

uint32_t scene_add_texture(render_scene *scene, scene_texture texture) {
    bool added = SCENE_REQUIRE(scene, texture.width > 0 && texture.channel <= W, "a texture has no image") &&
                 SCENE_REQUIRE(scene, vec_is_finite(texture.to_u + texture.to_v),
                               "a texture's mapping is not finite") &&
                 SCENE_PUSH(scene, texture_means, measure_mean(scene, &texture)) &&
                 SCENE_PUSH(scene, textures, texture);
    return added ? scene->textures.count - 1 : NO_TEXTURE;
}

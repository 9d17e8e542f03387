#include "render/load/images.h"

#include "base/number.h"
#include "base/text.h"
#include "render/load/exr.h"

#include <stb_image.h>
#include <stdlib.h>

typedef struct {
    const char *name;
    const uint8_t *bytes;
    size_t size, position;
    bool is_hdr, ran_out;
} image_source;

bool image_check_size(load_job *job, const char *name, long long width_px, long long height_px) {
    return (width_px > 0 && width_px <= SCENE_MAX_IMAGE_SIDE_PX && height_px > 0 &&
            height_px <= SCENE_MAX_IMAGE_SIDE_PX) ||
           LOAD_FAIL(job, name, "the image is %lld by %lld pixels; a side must have 1 to %d", width_px,
                     height_px, SCENE_MAX_IMAGE_SIDE_PX);
}

/* stb pads a file that ends early with zeros, and on those its HDR decoder never ends. So it reads through
 * here, which notes the shortage and pads an HDR file with ones. */
static int source_read(void *context, char *out, int wanted) {
    enum { STB_BUFFER_BYTES = 128 }; /* what it asks for when it needs just one more byte */
    image_source *source = context;
    size_t left = source->size - source->position, count = left < (size_t)wanted ? left : (size_t)wanted;
    if (wanted <= 0) return 0;
    if (count < (size_t)wanted && (left == 0 || wanted != STB_BUFFER_BYTES)) source->ran_out = true;
    out[0] = 1;
    memcpy(out, source->bytes + source->position, count);
    source->position += count;
    return count ? (int)count : source->is_hdr;
}

static void source_skip(void *context, int count) {
    image_source *source = context;
    size_t left = source->size - source->position;
    source->position += (size_t)count < left ? (size_t)count : left;
}

static int source_is_at_end(void *context) {
    const image_source *source = context;
    return source->position == source->size;
}

static float *decode_16_bits(const stbi_io_callbacks *reader, image_source *source, int *width_px,
                             int *height_px, float gamma) {
    stbi_us *words = stbi_load_16_from_callbacks(reader, source, width_px, height_px, NULL, 4);
    size_t count = words ? (size_t)*width_px * (size_t)*height_px * 4 : 0;
    float *rgba = count ? malloc(count * sizeof *rgba) : NULL;
    for (size_t i = 0; rgba && i < count; i++) {
        float value = (float)words[i] / UINT16_MAX;
        rgba[i] = gamma == GAMMA_SRGB && i % 4 != W ? srgb_to_linear(value) : value;
    }
    stbi_image_free(words);
    return rgba;
}

static scene_texture decode_with_stb(load_job *job, image_source *source, float gamma, float float_gamma) {
    static const stbi_io_callbacks READER = {source_read, source_skip, source_is_at_end};
    scene_texture image = {0};
    int width_px, height_px, size = (int)source->size;
    if (!stbi_info_from_memory(source->bytes, size, &width_px, &height_px, NULL)) {
        load_fail(job, source->name, "the image is truncated, or is no PNG, JPEG, EXR, HDR, TGA, BMP or GIF");
        return image;
    }
    if (!image_check_size(job, source->name, width_px, height_px)) return image;
    float *floats = NULL;
    uint8_t *bytes = NULL;
    source->is_hdr = stbi_is_hdr_from_memory(source->bytes, size);
    if (source->is_hdr)
        floats = stbi_loadf_from_callbacks(&READER, source, &width_px, &height_px, NULL, 4);
    else if (stbi_is_16_bit_from_memory(source->bytes, size))
        floats = decode_16_bits(&READER, source, &width_px, &height_px, gamma);
    else
        bytes = stbi_load_from_callbacks(&READER, source, &width_px, &height_px, NULL, 4);
    if (source->ran_out)
        load_fail(job, source->name, "the image is truncated");
    else if (floats)
        image = scene_add_float_image(job->scene, floats, width_px, height_px, float_gamma);
    else if (bytes)
        image = scene_add_byte_image(job->scene, bytes, width_px, height_px, gamma);
    else
        load_fail(job, source->name, "the image is damaged (%s)", stbi_failure_reason());
    free(floats);
    free(bytes);
    return image;
}

/* Floats have their gamma worked in, so they are kept once for each; bytes serve every gamma. */
typedef struct {
    char text[PATH_MAX + 64];
} image_key;

static image_key key_of(const char *name, uint32_t format, float gamma) {
    image_key key;
    TEXT_FORMAT(key.text, "%g %s", format == TEXELS_FLOATS ? gamma : -1, name);
    return key;
}

bool image_find(load_job *job, const char *name, float gamma, scene_texture *image) {
    uint32_t bytes = index_of(job->image_indices, key_of(name, TEXELS_BYTES, gamma).text);
    uint32_t floats = index_of(job->image_indices, key_of(name, TEXELS_FLOATS, gamma).text);
    if (bytes != NO_INDEX) *image = scene_with_gamma(job->scene, job->images.items[bytes], gamma);
    if (floats != NO_INDEX) *image = job->images.items[floats];
    return bytes != NO_INDEX || floats != NO_INDEX;
}

scene_texture image_from_bytes(load_job *job, const char *name, const uint8_t *bytes, size_t size,
                               float gamma) {
    if (!load_check(job, job->path)) return (scene_texture){0};
    image_source source = {.name = name, .bytes = bytes, .size = size};
    float float_gamma = gamma == GAMMA_SRGB ? 1 : gamma;
    scene_texture image = exr_is_image(bytes, size) ? exr_decode(job, name, bytes, size, float_gamma)
                                                    : decode_with_stb(job, &source, gamma, float_gamma);
    if (load_check(job, name) && load_has_memory(job, ARRAY_PUSH(job->images, image)))
        index_set(job, job->image_indices, key_of(name, image.format, gamma).text, job->images.count - 1);
    return image;
}

scene_texture image_from_file(load_job *job, const char *path, float gamma) {
    scene_texture image = {0};
    if (image_find(job, path, gamma, &image)) return image;
    size_t size;
    char *bytes = load_bytes(job, path, &size);
    if (bytes) image = image_from_bytes(job, path, (const uint8_t *)bytes, size, gamma);
    free(bytes);
    return image;
}

vec4 image_texel(const render_scene *scene, const scene_texture *image, float u, float v) {
    if (image->width == 0) return all4(0);
    size_t column = (size_t)clamp(u * image->width, 0, image->width - 1);
    size_t row = (size_t)clamp(v * image->height, 0, image->height - 1);
    return scene_texel(scene, image, row * image->width + column);
}

vec4 image_mean(render_scene *scene, const scene_texture *image) {
    uint32_t texture = scene_add_texture(scene, *image);
    return scene->texture_means.items[texture];
}

uint32_t colour_to_srgb_bytes(vec3 colour) {
    uint32_t bytes = 0xffU << 24;
    for (int channel = X; channel <= Z; channel++) {
        float encoded = srgb_from_linear(saturate(colour[channel]));
        bytes |= (uint32_t)lrintf(255 * encoded) << 8 * channel;
    }
    return bytes;
}

#include "render/image.h"

#include "base/file.h"
#include "base/number.h"

#include <stb_image_write.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

_Static_assert(sizeof(vec3) == 3 * sizeof(float), "rows of pixels are written as they lie in memory");

/* The tone curve is an S over the logarithm of radiance; its midpoint is shown as half of white. */
static const float TONE_MIDPOINT_RADIANCE = 0.55F, TONE_CONTRAST = 1.45F;

bool image_create(render_image *image, int width_px, int height_px, part_error *error) {
    *image = (render_image){width_px, height_px, calloc((size_t)width_px * (size_t)height_px, sizeof(vec3))};
    return image->pixels || FAIL_MEMORY(error);
}

void image_free(render_image *image) {
    free(image->pixels);
    *image = (render_image){0};
}

static uint8_t to_display(float radiance) {
    float response = powf(larger(radiance, 0) / TONE_MIDPOINT_RADIANCE, TONE_CONTRAST);
    float linear = response / (1 + response);
    float srgb = linear <= 0.0031308F ? 12.92F * linear : 1.055F * powf(linear, 1 / 2.4F) - 0.055F;
    return (uint8_t)lrintf(255 * srgb);
}

static void append_bytes(void *stream, void *data, int size) { fwrite(data, 1, (size_t)size, stream); }

static bool encode_png(const render_image *image, FILE *stream) {
    size_t count = (size_t)image->width_px * (size_t)image->height_px;
    uint8_t *bytes = calloc(count, 3);
    if (!bytes) return false;
    for (size_t i = 0; i < count; i++) {
        bytes[3 * i] = to_display(image->pixels[i].x);
        bytes[3 * i + 1] = to_display(image->pixels[i].y);
        bytes[3 * i + 2] = to_display(image->pixels[i].z);
    }
    bool encoded =
        stbi_write_png_to_func(append_bytes, stream, image->width_px, image->height_px, 3, bytes, 0);
    free(bytes);
    return encoded;
}

/* The scale's sign gives the byte order, and rows run from the bottom. */
static bool encode_pfm(const render_image *image, FILE *stream) {
    size_t width_px = (size_t)image->width_px;
    fprintf(stream, "PF\n%d %d\n%s\n", image->width_px, image->height_px,
            __BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__ ? "-1.0" : "1.0");
    for (int row = image->height_px - 1; row >= 0; row--)
        if (fwrite(&image->pixels[(size_t)row * width_px], sizeof(vec3), width_px, stream) != width_px)
            return false;
    return true;
}

typedef struct {
    const char *extension;
    bool (*encode)(const render_image *image, FILE *stream);
} image_format;

static const image_format *find_format(const char *path, part_error *error) {
    static const image_format FORMATS[] = {{".png", encode_png}, {".pfm", encode_pfm}};
    const char *extension = strrchr(path, '.');
    for (int i = 0; extension && i < COUNT_OF(FORMATS); i++)
        if (strcasecmp(extension, FORMATS[i].extension) == 0) return &FORMATS[i];
    error_set(error, ERROR_INVALID, "cannot write %s: an image's name must end in .png or .pfm", path);
    return NULL;
}

bool image_check_writable(const char *path, part_error *error) {
    return find_format(path, error) && file_check_writable(path, error);
}

bool image_write(const render_image *image, const char *path, part_error *error) {
    const image_format *format = find_format(path, error);
    if (!format) return false;
    char *data = NULL;
    size_t size = 0;
    FILE *stream = open_memstream(&data, &size);
    if (!stream) return FAIL_MEMORY(error);
    bool encoded = format->encode(image, stream) && !ferror(stream);
    bool written =
        fclose(stream) == 0 && encoded ? file_replace(path, data, size, error) : FAIL_MEMORY(error);
    free(data);
    return written;
}

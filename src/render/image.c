#include "render/image.h"

#include "base/file.h"
#include "base/number.h"

#include <stb_image_write.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <tinyexr.h>

bool image_create(render_image *image, int width_px, int height_px, part_error *error) {
    *image = (render_image){width_px, height_px, calloc((size_t)width_px * (size_t)height_px, sizeof(vec3))};
    return image->pixels || FAIL_MEMORY(error);
}

void image_free(render_image *image) {
    free(image->pixels);
    *image = (render_image){0};
}

static size_t pixel_count(const render_image *image) {
    return (size_t)image->width_px * (size_t)image->height_px;
}

static void append_bytes(void *stream, void *data, int size) { fwrite(data, 1, (size_t)size, stream); }

/* NULL without memory. The caller frees it. */
static uint8_t *toned_rgb(const render_image *image, const tone_curve *curve) {
    uint8_t *rgb = calloc(pixel_count(image), 3);
    if (rgb) tone_apply(curve, image->pixels, pixel_count(image), rgb);
    return rgb;
}

static bool encode_png(const render_image *image, const tone_curve *curve, FILE *stream) {
    uint8_t *rgb = toned_rgb(image, curve);
    bool encoded =
        rgb && stbi_write_png_to_func(append_bytes, stream, image->width_px, image->height_px, 3, rgb, 0);
    free(rgb);
    return encoded;
}

static bool encode_jpeg(const render_image *image, const tone_curve *curve, FILE *stream) {
    enum { QUALITY = 92 }; /* above 90, stb keeps colour at full resolution */
    uint8_t *rgb = toned_rgb(image, curve);
    bool encoded = rgb && stbi_write_jpg_to_func(append_bytes, stream, image->width_px, image->height_px, 3,
                                                 rgb, QUALITY);
    free(rgb);
    return encoded;
}

/* The scale's sign gives the byte order, and rows run from the bottom. */
static bool encode_pfm(const render_image *image, const tone_curve *curve, FILE *stream) {
    (void)curve;
    size_t width_px = (size_t)image->width_px;
    float(*packed)[3] = calloc(width_px, sizeof *packed);
    if (!packed) return false;
    fprintf(stream, "PF\n%d %d\n%s\n", image->width_px, image->height_px,
            __BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__ ? "-1.0" : "1.0");
    bool encoded = true;
    for (int row = image->height_px - 1; row >= 0 && encoded; row--) {
        for (size_t x = 0; x < width_px; x++)
            memcpy(packed[x], &image->pixels[(size_t)row * width_px + x], sizeof *packed);
        encoded = fwrite(packed, sizeof *packed, width_px, stream) == width_px;
    }
    free(packed);
    return encoded;
}

/* OpenEXR keeps its channels apart, in alphabetical order. */
static bool encode_exr(const render_image *image, const tone_curve *curve, FILE *stream) {
    (void)curve;
    size_t count = pixel_count(image);
    float *values = calloc(count, 3 * sizeof *values);
    if (!values) return false;
    float *planes[] = {values, values + count, values + 2 * count};
    for (size_t i = 0; i < count; i++)
        for (int plane = 0; plane < 3; plane++) planes[plane][i] = image->pixels[i][Z - plane];
    EXRChannelInfo channels[] = {{.name = "B"}, {.name = "G"}, {.name = "R"}};
    int types[] = {TINYEXR_PIXELTYPE_FLOAT, TINYEXR_PIXELTYPE_FLOAT, TINYEXR_PIXELTYPE_FLOAT};
    EXRHeader header = {.num_channels = 3,
                        .channels = channels,
                        .pixel_types = types,
                        .requested_pixel_types = types,
                        .compression_type = TINYEXR_COMPRESSIONTYPE_ZIP};
    EXRImage exr = {.num_channels = 3,
                    .images = (unsigned char **)planes,
                    .width = image->width_px,
                    .height = image->height_px};
    unsigned char *bytes = NULL;
    size_t size = SaveEXRImageToMemory(&exr, &header, &bytes, NULL);
    free(values);
    bool encoded = size > 0 && fwrite(bytes, 1, size, stream) == size;
    free(bytes);
    return encoded;
}

typedef struct {
    const char *extension;
    bool (*encode)(const render_image *image, const tone_curve *curve, FILE *stream);
} image_format;

static const image_format *find_format(const char *path, part_error *error) {
    static const image_format FORMATS[] = {{".png", encode_png},
                                           {".jpg", encode_jpeg},
                                           {".jpeg", encode_jpeg},
                                           {".exr", encode_exr},
                                           {".pfm", encode_pfm}};
    const char *extension = strrchr(path, '.');
    for (int i = 0; extension && i < COUNT_OF(FORMATS); i++)
        if (strcasecmp(extension, FORMATS[i].extension) == 0) return &FORMATS[i];
    error_set(error, ERROR_INVALID,
              "cannot write %s: an image's name must end in .png, .jpg, .jpeg, .exr or .pfm", path);
    return NULL;
}

bool image_check_writable(const char *path, part_error *error) {
    return find_format(path, error) && file_check_writable(path, error);
}

bool image_write(const render_image *image, const tone_curve *curve, const char *path, part_error *error) {
    const image_format *format = find_format(path, error);
    if (!format) return false;
    char *data = NULL;
    size_t size = 0;
    FILE *stream = open_memstream(&data, &size);
    if (!stream) return FAIL_MEMORY(error);
    bool encoded = format->encode(image, curve, stream) && !ferror(stream);
    bool written =
        fclose(stream) == 0 && encoded ? file_replace(path, data, size, error) : FAIL_MEMORY(error);
    free(data);
    return written;
}

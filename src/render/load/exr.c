#include "render/load/exr.h"

#include <stdlib.h>
#include <tinyexr.h>

bool exr_is_image(const uint8_t *bytes, size_t size) { return size >= 4 && memcmp(bytes, "v/1\1", 4) == 0; }

/* Releases `*cause`. */
static bool succeeded(load_job *job, const char *name, int status, const char **cause) {
    const char *text = *cause ? *cause : "no header";
    if (status != TINYEXR_SUCCESS)
        load_fail(job, name, "the EXR image is truncated, damaged or of an unsupported kind: %.*s",
                  (int)strcspn(text, "\n"), text);
    if (*cause) FreeEXRErrorMessage(*cause);
    *cause = NULL;
    return status == TINYEXR_SUCCESS;
}

/* The channel of that name, or else the first layer's, or -1. */
static int find_channel(const EXRHeader *header, const char *name) {
    int found = -1;
    for (int i = header->num_channels - 1; i >= 0; i--) {
        const char *whole = header->channels[i].name, *dot_at = strrchr(whole, '.');
        if (header->pixel_types[i] == TINYEXR_PIXELTYPE_UINT) continue;
        if (strcmp(whole, name) == 0) return i;
        if (dot_at && strcmp(dot_at + 1, name) == 0) found = i;
    }
    return found;
}

static bool choose_channels(load_job *job, const char *name, EXRHeader *header, int channels[4]) {
    static const char *const NAMES[] = {"R", "G", "B", "A"};
    int grey = find_channel(header, header->num_channels == 1 ? header->channels[0].name : "Y");
    for (int i = 0; i < header->num_channels; i++)
        if (header->pixel_types[i] == TINYEXR_PIXELTYPE_HALF)
            header->requested_pixel_types[i] = TINYEXR_PIXELTYPE_FLOAT;
    for (int lane = X; lane <= W; lane++) {
        channels[lane] = find_channel(header, NAMES[lane]);
        if (channels[lane] < 0 && lane != W) channels[lane] = grey;
        if (channels[lane] < 0 && lane != W)
            return LOAD_FAIL(job, name, "the EXR image has neither R, G and B nor Y as floats");
    }
    return true;
}

/* The whole of a scan-line image counts as one tile. */
static void copy_tile(const EXRImage *image, const EXRTile *tile, int tile_width_px, int tile_height_px,
                      const int channels[4], vec4 *texels) {
    long long left = (long long)tile->offset_x * tile_width_px,
              top = (long long)tile->offset_y * tile_height_px;
    if (left < 0 || top < 0) return;
    for (long long y = 0; y < tile_height_px && top + y < image->height; y++)
        for (long long x = 0; x < tile_width_px && left + x < image->width; x++)
            for (int lane = X; lane <= W; lane++)
                texels[(top + y) * image->width + left + x][lane] =
                    channels[lane] < 0 ? 1
                                       : ((const float *)tile->images[channels[lane]])[y * tile_width_px + x];
}

static vec4 *gather(load_job *job, const EXRHeader *header, const EXRImage *image, const int channels[4]) {
    vec4 *texels = load_allocate(job, (size_t)image->width * (size_t)image->height, sizeof *texels);
    if (texels && image->images)
        copy_tile(image, &(EXRTile){.images = image->images}, image->width, image->height, channels, texels);
    for (int i = 0; texels && i < image->num_tiles; i++)
        copy_tile(image, &image->tiles[i], header->tile_size_x, header->tile_size_y, channels, texels);
    return texels;
}

scene_texture exr_decode(load_job *job, const char *name, const uint8_t *bytes, size_t size, float gamma) {
    EXRVersion version;
    EXRHeader header;
    EXRImage image;
    InitEXRHeader(&header);
    InitEXRImage(&image);
    const char *cause = NULL;
    int channels[4];
    bool decoded =
        succeeded(job, name, ParseEXRVersionFromMemory(&version, bytes, size), &cause) &&
        succeeded(job, name, ParseEXRHeaderFromMemory(&header, &version, bytes, size, &cause), &cause) &&
        image_check_size(job, name, 1LL + header.data_window.max_x - header.data_window.min_x,
                         1LL + header.data_window.max_y - header.data_window.min_y) &&
        (!header.tiled || image_check_size(job, name, header.tile_size_x, header.tile_size_y)) &&
        choose_channels(job, name, &header, channels);
    image.num_channels = header.num_channels; /* or tinyexr does not free them when it fails */
    decoded =
        decoded && succeeded(job, name, LoadEXRImageFromMemory(&image, &header, bytes, size, &cause), &cause);
    vec4 *texels = decoded ? gather(job, &header, &image, channels) : NULL;
    int width_px = image.width, height_px = image.height;
    if (decoded) FreeEXRImage(&image);
    FreeEXRHeader(&header);
    scene_texture texture = {0};
    if (texels)
        texture = scene_add_float_image(job->scene, (const float *)texels, width_px, height_px, gamma);
    free(texels);
    return texture;
}

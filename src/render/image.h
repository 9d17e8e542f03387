/* A picture in linear RGB, and its files. */
#ifndef PART_RENDER_IMAGE_H
#define PART_RENDER_IMAGE_H

#include "base/error.h"
#include "render/tone.h"

/* Keeps a PNG's size in bytes within the int that stb counts in. */
enum { IMAGE_MAX_SIDE_PX = 8192 };

typedef struct {
    int width_px, height_px;
    vec3 *pixels; /* row by row from the top */
} render_image;

bool image_create(render_image *image, int width_px, int height_px, part_error *error);
void image_free(render_image *image);

/* Checks, without changing anything, that image_write could succeed. */
bool image_check_writable(const char *path, part_error *error);

/* Replaces the file atomically. A PNG or JPEG goes through the curve; an EXR or PFM is linear. */
bool image_write(const render_image *image, const tone_curve *curve, const char *path, part_error *error);

#endif

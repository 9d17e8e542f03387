/* OpenEXR images, through tinyexr. Its one-call loader leaks on a damaged file, and has no limit on size. */
#ifndef PART_RENDER_LOAD_EXR_H
#define PART_RENDER_LOAD_EXR_H

#include "render/load/images.h"

bool exr_is_image(const uint8_t *bytes, size_t size);
scene_texture exr_decode(load_job *job, const char *name, const uint8_t *bytes, size_t size, float gamma);

#endif

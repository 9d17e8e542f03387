/* What the host and the shaders agree on, in C and in GLSL. */
#ifndef PART_RENDER_VULKAN_SHADERS_INTERFACE_H
#define PART_RENDER_VULKAN_SHADERS_INTERFACE_H

#include "render/shading/data.h"

#define BINDING_STRUCTURE 0
#define BINDING_SCENE 1
#define BINDING_FRAME 2
#define BINDING_JOBS 3
#define BINDING_SUMS 4
#define BINDING_COUNT 5

#define MISS_NEAREST 0
#define MISS_BLOCKED 1

/* Some of one tile's samples. A launch is a column of jobs, and leaves TILE_PIXELS sums for each. */
STRUCT(tile_job) {
    uint left_px, top_px;
    uint first_sample, sample_count;
};

#endif

/* Renders one tile on the calling thread. */
#ifndef PART_RENDER_CPU_KERNEL_H
#define PART_RENDER_CPU_KERNEL_H

#include "render/device.h"

/* Returns the number of rays traced. */
typedef uint64_t tile_kernel(world_ref world, uint32_t tile, render_image *image);

/* One source, built for any processor and for x86-64 with AVX2. */
tile_kernel kernel_draw, kernel_draw_avx2;

#endif

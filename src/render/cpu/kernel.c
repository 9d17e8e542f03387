/* The steps of path_trace, each taken for a whole tile's paths before the next. Short loops keep their code
 * and their branches' history in the processor, and camera rays can go to Embree in packets. */
#include "render/cpu/kernel.h"

#include "render/cpu/tracer.h"

#include "render/shading/path.h"

#ifndef KERNEL_NAME
#define KERNEL_NAME kernel_draw
#endif

/* Inlining everything lets the compiler keep the shared code's structures in registers. */
#define STAGE __attribute__((flatten, noinline)) static

enum { PACKET_RAYS = 8 };

typedef struct {
    path_state paths[TILE_PIXELS];
    ray_hit hits[TILE_PIXELS];
    shadow_ray shadows[TILE_PIXELS];
    vec4 sums[TILE_PIXELS]; /* by pixel; W counts shadow rays */
    uint8_t path_pixels[TILE_PIXELS], shadow_pixels[TILE_PIXELS];
    uint32_t path_count, shadow_count;
} wavefront;

/* Eight pixels in a row of this order make a block of four by two. */
static uint32_t column_of(uint32_t pixel) { return (pixel & 3) | (pixel >> 1 & 12); }
static uint32_t row_of(uint32_t pixel) { return (pixel >> 2 & 1) | (pixel >> 4 & 14); }

STAGE void begin_paths(world_ref world, wavefront *wave, uint32_t left_px, uint32_t top_px,
                       uint32_t sample_index) {
    uint32_t count = 0;
    for (uint32_t pixel = 0; pixel < TILE_PIXELS; pixel++) {
        uint32_t x_px = left_px + column_of(pixel), y_px = top_px + row_of(pixel);
        if (x_px >= FRAME(width_px) || y_px >= FRAME(height_px)) continue;
        wave->paths[count] = path_begin(world, x_px, y_px, sample_index);
        wave->path_pixels[count++] = pixel;
    }
    wave->path_count = count;
}

STAGE void trace_packets(world_ref world, wavefront *wave) {
    for (uint32_t first = 0; first < wave->path_count; first += PACKET_RAYS) {
        _Alignas(32) int valid[PACKET_RAYS];
        struct RTCRayHit8 query;
        for (uint32_t i = 0; i < PACKET_RAYS; i++) {
            valid[i] = first + i < wave->path_count ? -1 : 0;
            const path_state *path = &wave->paths[valid[i] ? first + i : first];
            query.ray.org_x[i] = path->origin[X];
            query.ray.org_y[i] = path->origin[Y];
            query.ray.org_z[i] = path->origin[Z];
            query.ray.dir_x[i] = path->direction[X];
            query.ray.dir_y[i] = path->direction[Y];
            query.ray.dir_z[i] = path->direction[Z];
            query.ray.tfar[i] = path->reach;
        }
        for (uint32_t i = 0; i < PACKET_RAYS; i++) {
            query.ray.tnear[i] = query.ray.time[i] = 0;
            query.ray.flags[i] = 0;
            query.ray.mask[i] = query.hit.geomID[i] = query.hit.instID[0][i] = RTC_INVALID_GEOMETRY_ID;
        }
        EMBREE_QUERY_8(rtcIntersect8, valid, world->tracer->scene, &query);
        for (uint32_t i = 0; i < PACKET_RAYS; i++)
            wave->hits[first + i] =
                (ray_hit){query.ray.tfar[i], query.hit.u[i], query.hit.v[i],
                          tracer_instance(query.hit.geomID[i], query.hit.instID[0][i]), query.hit.primID[i]};
    }
}

STAGE void trace_singly(world_ref world, wavefront *wave) {
    for (uint32_t i = 0; i < wave->path_count; i++)
        wave->hits[i] =
            trace_nearest(world, wave->paths[i].origin, wave->paths[i].direction, wave->paths[i].reach);
}

STAGE void shade(world_ref world, wavefront *wave) {
    uint32_t path_count = 0, shadow_count = 0;
    for (uint32_t i = 0, count = wave->path_count; i < count; i++) {
        uint8_t pixel = wave->path_pixels[i];
        if (wave->hits[i].instance == NO_INDEX) {
            wave->sums[pixel] += with_w(path_escape(world, wave->paths[i]), 0);
            continue;
        }
        path_step taken = path_advance(world, wave->paths[i], wave->hits[i]);
        wave->sums[pixel] += with_w(taken.emitted, 0);
        wave->shadows[shadow_count] = taken.shadow;
        wave->shadow_pixels[shadow_count] = pixel;
        shadow_count += taken.shadow.reach > 0;
        wave->paths[path_count] = taken.next;
        wave->path_pixels[path_count] = pixel;
        path_count += taken.next.reach > 0;
    }
    wave->path_count = path_count;
    wave->shadow_count = shadow_count;
}

STAGE void trace_shadows(world_ref world, wavefront *wave) {
    for (uint32_t i = 0; i < wave->shadow_count; i++)
        wave->sums[wave->shadow_pixels[i]] += shadow_trace(world, wave->shadows[i]);
}

uint64_t KERNEL_NAME(world_ref world, uint32_t tile, render_image *image) {
    uint32_t across = tiles_along(FRAME(width_px)), left_px = tile % across * TILE_SIDE_PX,
             top_px = tile / across * TILE_SIDE_PX;
    uint64_t rays = 0;
    wavefront wave;
    memset(wave.sums, 0, sizeof wave.sums);
    for (uint32_t sample_index = 0; sample_index < FRAME(samples_per_pixel); sample_index++) {
        begin_paths(world, &wave, left_px, top_px, sample_index);
        for (bool is_first = true; wave.path_count > 0; is_first = false) {
            rays += wave.path_count;
            (is_first ? trace_packets : trace_singly)(world, &wave);
            shade(world, &wave);
            trace_shadows(world, &wave);
        }
    }
    for (uint32_t pixel = 0; pixel < TILE_PIXELS; pixel++) {
        uint32_t x_px = left_px + column_of(pixel), y_px = top_px + row_of(pixel);
        if (x_px >= FRAME(width_px) || y_px >= FRAME(height_px)) continue;
        image->pixels[(size_t)y_px * FRAME(width_px) + x_px] =
            wave.sums[pixel] / (float)FRAME(samples_per_pixel);
        rays += (uint64_t)wave.sums[pixel][W];
    }
    return rays;
}

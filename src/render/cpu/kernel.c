/* The steps of path_trace, each taken for a whole tile's paths before the next. Camera rays go to
 * Embree in packets, and matte hits, the commonest by far, get loops of their own with nothing else in them.
 */
#include "render/cpu/kernel.h"

#include "render/cpu/tracer.h"

#include "render/shading/path.h"

#ifndef KERNEL_NAME
#define KERNEL_NAME kernel_draw
#endif

/* Inlining everything lets the compiler keep the shared code's structures in registers. */
#define STAGE __attribute__((flatten, noinline)) static

typedef struct {
    uint16_t pixels[TILE_PIXELS + 1]; /* append_if writes one beyond the count */
    uint32_t count;
} pixel_list;

/* The list may be thinned in place meanwhile. */
// NOLINTBEGIN(bugprone-macro-parentheses): it declares `pixel`
#define FOR_EACH(pixel, list)                                                                                \
    for (size_t place = 0, end = (list).count, pixel; place < end && (pixel = (list).pixels[place], true);   \
         place++)
// NOLINTEND(bugprone-macro-parentheses)

/* One sample of each pixel of a tile. */
typedef struct {
    path_state paths[TILE_PIXELS];
    ray_hit hits[TILE_PIXELS];
    sample_set drawn[TILE_PIXELS];
    path_vertex vertices[TILE_PIXELS];
    light_sample lights[TILE_PIXELS];
    shadow_ray shadows[TILE_PIXELS];
    vec3 sky_places[TILE_PIXELS];
    vec4 sums[TILE_PIXELS]; /* over the samples; W counts shadow rays */
    pixel_list alive, escaping, matte, other, lit;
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
        wave->paths[pixel] = path_begin(world, x_px, y_px, sample_index);
        wave->alive.pixels[count++] = pixel;
    }
    wave->alive.count = count;
}

STAGE void trace_packets(world_ref world, wavefront *wave) {
    for (uint32_t first = 0; first < wave->alive.count; first += PACKET_RAYS) {
        const uint16_t *pixels = &wave->alive.pixels[first];
        uint32_t count = wave->alive.count - first < PACKET_RAYS ? wave->alive.count - first : PACKET_RAYS;
        ray_packet packet;
        packet_clear(&packet);
        for (uint32_t i = 0; i < count; i++) {
            const path_state *path = &wave->paths[pixels[i]];
            packet_set(&packet, i, path->origin, path->direction, path->reach);
        }
        packet_trace(world, &packet);
        for (uint32_t i = 0; i < count; i++) wave->hits[pixels[i]] = packet_hit(&packet, i);
    }
}

STAGE void trace_singly(world_ref world, wavefront *wave) {
    FOR_EACH(pixel, wave->alive) {
        const path_state *path = &wave->paths[pixel];
        wave->hits[pixel] = trace_nearest(world, path->origin, path->direction, path->reach);
    }
}

static void append_if(pixel_list *list, uint32_t *count, size_t pixel, bool wanted) {
    list->pixels[*count] = pixel;
    *count += wanted;
}

/* Without branches, which would be hard to predict here; each list's own loop then has few. */
STAGE void sort_hits(world_ref world, wavefront *wave) {
    uint32_t escaping = 0, plain = 0, other = 0;
    FOR_EACH(pixel, wave->alive) {
        const ray_hit *hit = &wave->hits[pixel];
        bool escapes = hit->instance == NO_INDEX, is_merged = hit->instance == 0;
        const scene_triangle *triangle = &ITEM(triangles, is_merged ? hit->triangle : 0);
        bool is_plain = is_merged & (wave->paths[pixel].medium == NO_INDEX) &
                        (ITEM(materials, is_merged ? triangle->material : 0).is_plain != 0);
        for (int corner = 0; corner < 3; corner++)
            __builtin_prefetch(&ITEM(vertices, triangle->vertices[corner]));
        append_if(&wave->escaping, &escaping, pixel, escapes);
        append_if(&wave->matte, &plain, pixel, is_plain & !wave->paths[pixel].is_ending);
        append_if(&wave->other, &other, pixel, !escapes & !is_plain);
    }
    wave->escaping.count = escaping;
    wave->matte.count = plain;
    wave->other.count = other;
    wave->alive.count = wave->lit.count = 0;
}

/* A sky's map is far larger than the caches, and is read at random. */
static void prefetch_sky(world_ref world, vec3 place) {
    const scene_texture *map = &ITEM(textures, SCENE(sky_texture));
    if (map->format != TEXELS_FLOATS) return;
    size_t row = (size_t)(int)larger(place[Y] * (float)map->height - 0.5F, 0),
           column = (size_t)(int)(place[X] * (float)(map->width - 1));
    const float_texel *texel = &ITEM(float_texels, map->first_texel + row * map->width + column);
    __builtin_prefetch(texel);
    __builtin_prefetch(texel + map->width);
}

STAGE void place_on_sky(world_ref world, wavefront *wave) {
    FOR_EACH(pixel, wave->escaping)
    prefetch_sky(world, wave->sky_places[pixel] = sky_place(world, wave->paths[pixel].direction));
}

STAGE void escape(world_ref world, wavefront *wave) {
    FOR_EACH(pixel, wave->escaping)
    wave->sums[pixel] += with_w(path_escape(world, wave->paths[pixel], wave->sky_places[pixel]), 0);
}

STAGE void draw_numbers(wavefront *wave, const pixel_list *list) {
    FOR_EACH(pixel, *list) wave->drawn[pixel] = path_draw(wave->paths[pixel]);
}

STAGE void meet_plain(world_ref world, wavefront *wave) {
    FOR_EACH(pixel, wave->matte) {
        ray_hit hit = wave->hits[pixel];
        hit.instance = 0;
        wave->vertices[pixel] = path_meet_plain(world, wave->paths[pixel], hit);
    }
}

/* What turns out to be matte moves to that list. */
STAGE void meet_other(world_ref world, wavefront *wave) {
    uint32_t matte = wave->matte.count, other = 0;
    FOR_EACH(pixel, wave->other) {
        path_vertex at = wave->vertices[pixel] =
            path_meet(world, wave->paths[pixel], wave->hits[pixel], wave->drawn[pixel]);
        wave->sums[pixel] += with_w(at.emitted, 0);
        bool is_matte = at.bsdf.kind == MATERIAL_MATTE;
        append_if(&wave->matte, &matte, pixel, is_matte & !wave->paths[pixel].is_ending);
        append_if(&wave->other, &other, pixel, !is_matte);
    }
    wave->matte.count = matte;
    wave->other.count = other;
}

/* Saying again what the list implies lets the compiler drop the code for every other case. */
static void load(const wavefront *wave, size_t pixel, bool is_matte, path_state *path, path_vertex *at) {
    *path = wave->paths[pixel];
    *at = wave->vertices[pixel];
    if (!is_matte) return;
    at->bsdf.kind = MATERIAL_MATTE;
    path->is_ending = false;
}

STAGE void choose_lights(world_ref world, wavefront *wave) {
    FOR_EACH(pixel, wave->matte) {
        path_state path;
        path_vertex at;
        load(wave, pixel, true, &path, &at);
        light_sample light = wave->lights[pixel] = path_choose_light(world, at, wave->drawn[pixel]);
        if (light.source == FROM_SKY) prefetch_sky(world, light.end);
    }
}

static void connect(world_ref world, wavefront *wave, bool is_matte) {
    uint32_t count = wave->lit.count;
    FOR_EACH(pixel, *(is_matte ? &wave->matte : &wave->other)) {
        path_state path;
        path_vertex at;
        load(wave, pixel, is_matte, &path, &at);
        if (!path_wants_light(path, at)) continue;
        light_sample light =
            is_matte ? wave->lights[pixel] : path_choose_light(world, at, wave->drawn[pixel]);
        shadow_ray shadow = wave->shadows[pixel] = path_connect(world, path, at, light);
        append_if(&wave->lit, &count, pixel, shadow.reach > 0);
    }
    wave->lit.count = count;
}

static void continue_paths(world_ref world, wavefront *wave, bool is_matte) {
    uint32_t count = wave->alive.count;
    FOR_EACH(pixel, *(is_matte ? &wave->matte : &wave->other)) {
        path_state path;
        path_vertex at;
        load(wave, pixel, is_matte, &path, &at);
        path = wave->paths[pixel] = path_continue(world, path, at, wave->drawn[pixel]);
        append_if(&wave->alive, &count, pixel, path.reach > 0);
    }
    wave->alive.count = count;
}

STAGE void connect_matte(world_ref world, wavefront *wave) { connect(world, wave, true); }
STAGE void connect_other(world_ref world, wavefront *wave) { connect(world, wave, false); }
STAGE void continue_matte(world_ref world, wavefront *wave) { continue_paths(world, wave, true); }
STAGE void continue_other(world_ref world, wavefront *wave) { continue_paths(world, wave, false); }

STAGE void trace_shadows(world_ref world, wavefront *wave) {
    FOR_EACH(pixel, wave->lit) wave->sums[pixel] += shadow_trace(world, wave->shadows[pixel]);
}

/* Takes every living path on by one ray. */
static void advance(world_ref world, wavefront *wave, bool from_camera) {
    (from_camera ? trace_packets : trace_singly)(world, wave);
    sort_hits(world, wave);
    place_on_sky(world, wave);
    escape(world, wave);
    draw_numbers(wave, &wave->matte);
    draw_numbers(wave, &wave->other);
    meet_plain(world, wave);
    meet_other(world, wave);
    choose_lights(world, wave);
    connect_matte(world, wave);
    connect_other(world, wave);
    trace_shadows(world, wave);
    continue_matte(world, wave);
    continue_other(world, wave);
}

uint64_t KERNEL_NAME(world_ref world, uint32_t tile, render_image *image) {
    uint32_t across = tiles_along(FRAME(width_px)), left_px = tile % across * TILE_SIDE_PX,
             top_px = tile / across * TILE_SIDE_PX;
    uint64_t rays = 0;
    wavefront wave;
    memset(wave.sums, 0, sizeof wave.sums);
    for (uint32_t sample_index = 0; sample_index < FRAME(samples_per_pixel); sample_index++) {
        begin_paths(world, &wave, left_px, top_px, sample_index);
        for (bool from_camera = true; wave.alive.count > 0; from_camera = false) {
            rays += wave.alive.count;
            advance(world, &wave, from_camera);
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

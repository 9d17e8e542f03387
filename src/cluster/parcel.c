#include "cluster/parcel.h"

#include "base/number.h"

enum { LEVEL = 1, CHANNELS = 3 };

typedef struct {
    size_t first; /* pixel */
    int width_px, height_px;
} tile_area;

static tile_area area_of(const render_image *image, uint32_t tile) {
    uint32_t across = tiles_along(image->width_px);
    int left_px = (int)(tile % across * TILE_SIDE_PX), top_px = (int)(tile / across * TILE_SIDE_PX);
    return (tile_area){(size_t)top_px * image->width_px + left_px,
                       clamp_int(image->width_px - left_px, 0, TILE_SIDE_PX),
                       clamp_int(image->height_px - top_px, 0, TILE_SIDE_PX)};
}

static vec3 *row_of(const render_image *image, tile_area area, int row) {
    return image->pixels + area.first + (size_t)row * image->width_px;
}

static size_t values_before(const parcel_label *label, int index, const render_image *image) {
    size_t count = 0;
    for (int i = 0; i < index; i++) {
        tile_area area = area_of(image, label->tiles[i]);
        count += (size_t)CHANNELS * area.width_px * area.height_px;
    }
    return count;
}

void parcel_bench_free(parcel_bench *bench) {
    ZSTD_freeCCtx(bench->squeezer);
    ZSTD_freeDCtx(bench->expander);
}

static void squeeze(parcel_bench *bench, const uint8_t *data, size_t size, packer *to) {
    if (!bench->squeezer) bench->squeezer = ZSTD_createCCtx();
    size_t bound = ZSTD_compressBound(size);
    uint8_t *room = pack_room(to, sizeof(uint32_t) + bound);
    to->failed |= !bench->squeezer;
    if (to->failed) return;
    size_t used = ZSTD_compressCCtx(bench->squeezer, room + sizeof(uint32_t), bound, data, size, LEVEL);
    to->failed = ZSTD_isError(used);
    memcpy(room, &(uint32_t){(uint32_t)used}, sizeof(uint32_t));
    if (!to->failed) to->bytes.count -= bound - used;
}

static bool expand(parcel_bench *bench, unpacker *from, uint8_t *data, size_t size) {
    if (!bench->expander) bench->expander = ZSTD_createDCtx();
    uint32_t used = unpack_u32(from);
    const uint8_t *squeezed = unpack_span(from, used);
    return squeezed && bench->expander &&
           ZSTD_decompressDCtx(bench->expander, data, size, squeezed, used) == size;
}

void parcel_pack(parcel_bench *bench, const parcel_label *label, const render_image *image, packer *to) {
    size_t count = values_before(label, label->count, image);
    uint8_t *at = bench->planes;
    pack_u32(to, label->round);
    pack_double(to, label->busy_s);
    pack_u32(to, label->count);
    for (int i = 0; i < label->count; i++) {
        pack_u32(to, label->tiles[i]);
        pack_u64(to, label->rays[i]);
        tile_area area = area_of(image, label->tiles[i]);
        for (int row = 0; row < area.height_px; row++) {
            const vec3 *pixels = row_of(image, area, row);
            for (int x = 0; x < area.width_px; x++) {
                uvec4 bits = (uvec4)pixels[x];
                bits = bits << 1 | bits >> 31; /* the exponent becomes the top byte */
                for (int channel = 0; channel < CHANNELS; channel++, at++)
                    for (int plane = 0; plane < 4; plane++)
                        at[plane * count] = bits[channel] >> (24 - 8 * plane);
            }
        }
    }
    squeeze(bench, bench->planes, count, to);
    squeeze(bench, bench->planes + count, 3 * count, to);
}

bool parcel_unpack(parcel_bench *bench, unpacker *from, const render_image *image, parcel_label *label) {
    label->round = unpack_u32(from);
    label->busy_s = unpack_double(from);
    uint32_t tile_count = unpack_u32(from);
    if (tile_count > PARCEL_TILES || !(label->busy_s >= 0 && label->busy_s < INFINITY)) return false;
    label->count = (int)tile_count;
    for (int i = 0; i < label->count; i++) {
        label->tiles[i] = unpack_u32(from);
        label->rays[i] = unpack_u64(from);
        if (label->tiles[i] >= tiles_along(image->width_px) * tiles_along(image->height_px)) return false;
    }
    size_t count = bench->value_count = values_before(label, label->count, image);
    return expand(bench, from, bench->planes, count) && expand(bench, from, bench->planes + count, 3 * count);
}

void parcel_place(const parcel_bench *bench, const parcel_label *label, int index, render_image *image) {
    const uint8_t *at = bench->planes + values_before(label, index, image);
    size_t count = bench->value_count;
    tile_area area = area_of(image, label->tiles[index]);
    for (int row = 0; row < area.height_px; row++) {
        vec3 *pixels = row_of(image, area, row);
        for (int x = 0; x < area.width_px; x++) {
            uvec4 bits = {0};
            for (int channel = 0; channel < CHANNELS; channel++, at++)
                bits[channel] = (uint32_t)at[0] << 24 | at[count] << 16 | at[2 * count] << 8 | at[3 * count];
            pixels[x] = (vec3)(bits >> 1 | bits << 31);
        }
    }
}

void tile_copy(const render_image *from, uint32_t tile, render_image *to) {
    tile_area area = area_of(from, tile);
    for (int row = 0; row < area.height_px; row++)
        memcpy(row_of(to, area, row), row_of(from, area, row), (size_t)area.width_px * sizeof(vec3));
}

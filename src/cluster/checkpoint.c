#include "cluster/checkpoint.h"

#include "base/file.h"

#include <stdlib.h>

static const char MAGIC[16] = "PART checkpoint\n";
enum { VERSION = 1, CHANNELS = 3, NODE_BYTES = 8 * (6 + CURVE_POINTS) };
static const size_t MAX_BYTES = 1U << 30;
static const double MOST = 1e30;

void checkpoint_free(checkpoint *saved) {
    image_free(&saved->mean);
    free(saved->tile_rays.items);
    free(saved->nodes.items);
}

static size_t pixel_count(const render_image *image) {
    return (size_t)image->width_px * (size_t)image->height_px;
}

void checkpoint_pack(const checkpoint *saved, packer *to) {
    pack_bytes(to, MAGIC, sizeof MAGIC);
    pack_u32(to, VERSION);
    pack_bytes(to, &saved->picture, sizeof saved->picture);
    pack_u32(to, saved->frames_done);
    pack_double(to, saved->metered_gain);
    pack_u32(to, (uint32_t)saved->tile_rays.count);
    pack_bytes(to, saved->tile_rays.items, saved->tile_rays.count * sizeof(double));
    pack_u32(to, (uint32_t)saved->nodes.count);
    for (size_t i = 0; i < saved->nodes.count; i++) {
        const remembered_node *node = &saved->nodes.items[i];
        pack_u64(to, node->hardware);
        pack_double(to, node->model.speed);
        pack_double(to, node->model.lag_s);
        curve_pack(to, &node->model.curve);
    }
    pack_u32(to, saved->mean.width_px);
    pack_u32(to, saved->mean.height_px);
    uint8_t *room = pack_room(to, pixel_count(&saved->mean) * CHANNELS * sizeof(float));
    for (size_t i = 0; room && i < pixel_count(&saved->mean); i++)
        memcpy(room + i * CHANNELS * sizeof(float), &saved->mean.pixels[i], CHANNELS * sizeof(float));
}

bool checkpoint_write(packer *packed, const char *path, part_error *error) {
    if (packed->failed) return FAIL_MEMORY(error);
    digest sum = digest_of(packed->bytes.items, packed->bytes.count);
    pack_bytes(packed, &sum, sizeof sum);
    return packed->failed ? FAIL_MEMORY(error)
                          : file_replace(path, packed->bytes.items, packed->bytes.count, error);
}

static double unpack_amount(unpacker *from, double least) {
    double value = unpack_double(from);
    from->failed |= !(value >= least && value < MOST);
    return value;
}

/* False without memory. */
static bool unpack_state(unpacker *from, checkpoint *saved) {
    unpack_bytes(from, &saved->picture, sizeof saved->picture);
    saved->frames_done = (int)unpack_u32(from);
    from->failed |= saved->frames_done < 1;
    saved->metered_gain = unpack_double(from);
    from->failed |= !(saved->metered_gain > 0 && saved->metered_gain < INFINITY);
    for (uint32_t left = unpack_count(from, sizeof(double)); left > 0; left--)
        if (!ARRAY_PUSH(saved->tile_rays, unpack_amount(from, 1))) return false;
    for (uint32_t left = unpack_count(from, NODE_BYTES); left > 0; left--) {
        remembered_node node = {.hardware = unpack_u64(from)};
        node.model.speed = unpack_amount(from, 0);
        node.model.lag_s = unpack_amount(from, 0);
        node.model.curve = curve_unpack(from);
        if (!ARRAY_PUSH(saved->nodes, node)) return false;
    }
    uint64_t width_px = unpack_u32(from), height_px = unpack_u32(from);
    from->failed |= width_px > IMAGE_MAX_SIDE_PX || height_px > IMAGE_MAX_SIDE_PX ||
                    from->left != width_px * height_px * CHANNELS * sizeof(float);
    if (from->failed || from->left == 0) return true;
    if (!image_create(&saved->mean, (int)width_px, (int)height_px, NULL)) return false;
    for (size_t i = 0; i < pixel_count(&saved->mean); i++)
        unpack_floats(from, (float *)&saved->mean.pixels[i], CHANNELS);
    return true;
}

static bool unpack_file(const uint8_t *data, size_t size, const char *path, checkpoint *saved,
                        part_error *error) {
    unpacker from = {data, size, false};
    const uint8_t *magic = unpack_span(&from, sizeof MAGIC);
    if (!magic || memcmp(magic, MAGIC, sizeof MAGIC) != 0)
        return FAIL(error, ERROR_INVALID, "%s is not a checkpoint of part-render", path);
    uint32_t version = unpack_u32(&from);
    if (version > VERSION)
        return FAIL(error, ERROR_UNSUPPORTED,
                    "%s is a checkpoint of version %u, from a newer PART; this one reads up to %d", path,
                    version, VERSION);
    from.failed |= from.left < sizeof(digest);
    if (!from.failed) {
        digest sum = digest_of(data, size - sizeof sum);
        from.left -= sizeof sum;
        from.failed = memcmp(&sum, data + size - sizeof sum, sizeof sum) != 0;
    }
    if (!from.failed && !unpack_state(&from, saved)) return FAIL_MEMORY(error);
    return !from.failed || FAIL(error, ERROR_INVALID, "the checkpoint %s is cut short or damaged", path);
}

bool checkpoint_read(const char *path, checkpoint *saved, part_error *error) {
    size_t size;
    char *data = file_read(path, MAX_BYTES, &size, error);
    bool is_read = data && unpack_file((const uint8_t *)data, size, path, saved, error);
    free(data);
    return is_read;
}

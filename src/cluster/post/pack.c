#include "cluster/post/pack.h"

#include "base/text.h"

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "numbers are packed as they lie in memory");

uint8_t *pack_room(packer *to, size_t size) {
    to->failed = to->failed || !ARRAY_RESERVE(to->bytes, size + 1);
    if (to->failed) return NULL;
    to->bytes.count += size;
    return to->bytes.items + to->bytes.count - size;
}

void pack_bytes(packer *to, const void *data, size_t size) {
    uint8_t *room = pack_room(to, size);
    if (room && size > 0) memcpy(room, data, size);
}

void pack_u32(packer *to, uint32_t value) { pack_bytes(to, &value, sizeof value); }
void pack_u64(packer *to, uint64_t value) { pack_bytes(to, &value, sizeof value); }
void pack_double(packer *to, double value) { pack_bytes(to, &value, sizeof value); }

void pack_text(packer *to, const char *text) {
    pack_u32(to, (uint32_t)strlen(text));
    pack_bytes(to, text, strlen(text));
}

const uint8_t *unpack_span(unpacker *from, size_t size) {
    from->failed = from->failed || size > from->left;
    if (from->failed) return NULL;
    from->at += size;
    from->left -= size;
    return from->at - size;
}

void unpack_bytes(unpacker *from, void *data, size_t size) {
    const uint8_t *span = unpack_span(from, size);
    if (span)
        memcpy(data, span, size);
    else
        memset(data, 0, size);
}

uint32_t unpack_u32(unpacker *from) {
    uint32_t value;
    unpack_bytes(from, &value, sizeof value);
    return value;
}

uint64_t unpack_u64(unpacker *from) {
    uint64_t value;
    unpack_bytes(from, &value, sizeof value);
    return value;
}

void unpack_floats(unpacker *from, float *values, size_t count) {
    unpack_bytes(from, values, count * sizeof *values);
}

double unpack_double(unpacker *from) {
    double value;
    unpack_bytes(from, &value, sizeof value);
    return value;
}

void unpack_text(unpacker *from, char *text, size_t size) {
    size_t length = unpack_count(from, 1), kept = length < size ? length : size - 1;
    unpack_bytes(from, text, kept);
    unpack_span(from, length - kept);
    text[kept] = '\0';
    text_make_printable(text);
}

uint32_t unpack_count(unpacker *from, size_t item_bytes) {
    uint32_t count = unpack_u32(from);
    from->failed = from->failed || count > from->left / item_bytes;
    return from->failed ? 0 : count;
}

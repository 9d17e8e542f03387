/* Numbers and bytes in messages and checkpoints, least significant byte first. A failure sticks, and what is
 * read after it is zero, so that callers check once at the end. */
#ifndef PART_CLUSTER_POST_PACK_H
#define PART_CLUSTER_POST_PACK_H

#include "base/array.h"

#include <stdint.h>

/* Starts as all zeros. Its owner frees `bytes.items`. */
typedef struct {
    ARRAY(uint8_t) bytes;
    bool failed; /* memory ran out */
} packer;

/* Appends bytes for the caller to fill. NULL after a failure. */
uint8_t *pack_room(packer *to, size_t size);
void pack_bytes(packer *to, const void *data, size_t size);
void pack_u32(packer *to, uint32_t value);
void pack_u64(packer *to, uint64_t value);
void pack_double(packer *to, double value);
void pack_text(packer *to, const char *text);

typedef struct {
    const uint8_t *at;
    size_t left;
    bool failed; /* more was asked for than there is */
} unpacker;

/* Steps over bytes, and returns where they are. NULL after a failure. */
const uint8_t *unpack_span(unpacker *from, size_t size);
void unpack_bytes(unpacker *from, void *data, size_t size);
uint32_t unpack_u32(unpacker *from);
uint64_t unpack_u64(unpacker *from);
void unpack_floats(unpacker *from, float *values, size_t count);
double unpack_double(unpacker *from);
/* Cut to fit, and made printable. */
void unpack_text(unpacker *from, char *text, size_t size);
/* The length of a list. It fails if the rest is too short for that many items. */
uint32_t unpack_count(unpacker *from, size_t item_bytes);

#endif

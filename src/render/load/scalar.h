/* The kinds of number that binary mesh files hold. */
#ifndef PART_RENDER_LOAD_SCALAR_H
#define PART_RENDER_LOAD_SCALAR_H

#include <stdbool.h>
#include <stdint.h>
#include <string.h>

typedef enum {
    SCALAR_INT8,
    SCALAR_UINT8,
    SCALAR_INT16,
    SCALAR_UINT16,
    SCALAR_INT32,
    SCALAR_UINT32,
    SCALAR_FLOAT,
    SCALAR_DOUBLE,
    SCALAR_KINDS,
} scalar_kind;

static inline size_t scalar_bytes(scalar_kind kind) {
    static const size_t BYTES[SCALAR_KINDS] = {1, 1, 2, 2, 4, 4, 4, 8};
    return BYTES[kind];
}

/* What stands for 1 in a colour or another normalised value. */
static inline double scalar_unit(scalar_kind kind) {
    static const double UNITS[SCALAR_KINDS] = {INT8_MAX,  UINT8_MAX,  INT16_MAX, UINT16_MAX,
                                               INT32_MAX, UINT32_MAX, 1,         1};
    return UNITS[kind];
}

/* The same where a file does not say whether its colours run to 1, perhaps overshooting, or to 255. */
static inline float colour_unit_for(float largest_value) { return largest_value < 2 ? 1 : UINT8_MAX; }

static inline double scalar_read(const uint8_t *bytes, scalar_kind kind, bool big_endian) {
    size_t size = scalar_bytes(kind);
    uint64_t bits = 0;
    for (size_t i = 0; i < size; i++) bits = bits << 8 | bytes[big_endian ? i : size - 1 - i];
    union {
        uint32_t bits;
        float value;
    } narrow = {(uint32_t)bits};
    union {
        uint64_t bits;
        double value;
    } wide = {bits};
    switch (kind) {
    case SCALAR_INT8: return (int8_t)bits;
    case SCALAR_INT16: return (int16_t)bits;
    case SCALAR_INT32: return (int32_t)bits;
    case SCALAR_FLOAT: return narrow.value;
    case SCALAR_DOUBLE: return wide.value;
    default: return (double)bits;
    }
}

#endif

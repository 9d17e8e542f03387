/* BLAKE2b digests, to tell whether two things are the same. */
#ifndef PART_CLUSTER_POST_DIGEST_H
#define PART_CLUSTER_POST_DIGEST_H

#include <sodium.h>
#include <stdbool.h>
#include <string.h>

typedef struct {
    uint8_t bytes[crypto_generichash_BYTES];
} digest;

static inline digest digest_of(const void *data, size_t size) {
    digest result;
    crypto_generichash(result.bytes, sizeof result.bytes, data, size, NULL, 0);
    return result;
}

static inline bool digest_equals(const digest *left, const digest *right) {
    return sodium_memcmp(left->bytes, right->bytes, sizeof left->bytes) == 0;
}

/* For a set: the order of adding does not matter. */
static inline void digest_add(digest *sum, digest term) {
    sodium_add(sum->bytes, term.bytes, sizeof term.bytes);
}

static inline uint64_t digest_name(const char *name) {
    uint64_t number;
    digest whole = digest_of(name, strlen(name));
    memcpy(&number, whole.bytes, sizeof number);
    return number;
}

#endif

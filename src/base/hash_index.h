/* Finds the items of an array, which its owner keeps, by their hashes. An index starts as all zeros. */
#ifndef PART_BASE_HASH_INDEX_H
#define PART_BASE_HASH_INDEX_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef struct {
    struct hash_slot *slots;
    size_t count, room;
} hash_index;

/* Start with a `hash` of 0; pass the result in again to add more bytes. */
uint64_t hash_bytes(uint64_t hash, const void *bytes, size_t size);

typedef bool hash_match(const void *context, int item);

/* The item with this hash that `matches`. If there is none, `fresh` is entered and returned; -1 means that
 * memory ran out. */
int hash_index_enter(hash_index *index, uint64_t hash, hash_match *matches, const void *context, int fresh);
/* -1 if there is none. */
int hash_index_find(const hash_index *index, uint64_t hash, hash_match *matches, const void *context);
/* Leaves it empty, and ready for use. */
void hash_index_free(hash_index *index);

#endif

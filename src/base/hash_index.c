#include "base/hash_index.h"

#include <stdlib.h>
#include <string.h>

enum { FIRST_ROOM = 16 };

struct hash_slot {
    uint32_t hash;
    int item_plus_one;
};

uint64_t hash_bytes(uint64_t hash, const void *bytes, size_t size) {
    for (size_t at = 0; at < size; at += sizeof hash) {
        uint64_t word = 0;
        memcpy(&word, (const char *)bytes + at, size - at < sizeof word ? size - at : sizeof word);
        hash = (hash ^ word ^ (word >> 32)) * 0x9E3779B97F4A7C15;
        hash ^= hash >> 32;
    }
    return hash;
}

static bool grow(hash_index *index) {
    size_t room = index->room ? 2 * index->room : FIRST_ROOM;
    struct hash_slot *slots = calloc(room, sizeof *slots);
    if (!slots) return false;
    for (size_t i = 0; i < index->room; i++) {
        if (!index->slots[i].item_plus_one) continue;
        size_t at = index->slots[i].hash & (room - 1);
        while (slots[at].item_plus_one) at = (at + 1) & (room - 1);
        slots[at] = index->slots[i];
    }
    free(index->slots);
    *index = (hash_index){slots, index->count, room};
    return true;
}

/* The item's slot, or the empty one where it belongs. */
static struct hash_slot *find_slot(const hash_index *index, uint32_t hash, hash_match *matches,
                                   const void *context) {
    for (size_t at = hash;; at++) {
        struct hash_slot *slot = &index->slots[at & (index->room - 1)];
        if (!slot->item_plus_one || (slot->hash == hash && matches(context, slot->item_plus_one - 1)))
            return slot;
    }
}

int hash_index_enter(hash_index *index, uint64_t hash, hash_match *matches, const void *context, int fresh) {
    if (2 * index->count >= index->room && !grow(index)) return -1;
    struct hash_slot *slot = find_slot(index, (uint32_t)hash, matches, context);
    if (!slot->item_plus_one) {
        *slot = (struct hash_slot){(uint32_t)hash, fresh + 1};
        index->count++;
    }
    return slot->item_plus_one - 1;
}

int hash_index_find(const hash_index *index, uint64_t hash, hash_match *matches, const void *context) {
    return index->room ? find_slot(index, (uint32_t)hash, matches, context)->item_plus_one - 1 : -1;
}

void hash_index_free(hash_index *index) {
    free(index->slots);
    *index = (hash_index){0};
}

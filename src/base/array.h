/* Arrays that grow. One starts as all zeros, and its owner frees `items`. */
#ifndef PART_BASE_ARRAY_H
#define PART_BASE_ARRAY_H

#include <stdbool.h>
#include <stddef.h>
#include <string.h>

#define ARRAY(type)                                                                                          \
    struct {                                                                                                 \
        type *items;                                                                                         \
        size_t count, room;                                                                                  \
    } // NOLINT(bugprone-macro-parentheses): a type

#define ARRAY_ITEM_BYTES(array) (sizeof *(array).items) // NOLINT(bugprone-sizeof-expression): of pointers too

/* Each is false, with the array unchanged, when memory runs out. */
#define ARRAY_RESERVE(array, extra)                                                                          \
    array_reserve(&(array).items, &(array).room, (array).count + (extra), ARRAY_ITEM_BYTES(array))
#define ARRAY_PUSH(array, ...)                                                                               \
    (ARRAY_RESERVE(array, 1) && ((array).items[(array).count] = (__VA_ARGS__), ++(array).count))

/* Keeps the order of the rest. */
#define ARRAY_REMOVE(array, index)                                                                           \
    memmove((array).items + (index), (array).items + (index) + 1,                                            \
            (--(array).count - (index)) * ARRAY_ITEM_BYTES(array))

bool array_reserve(void *address_of_items, size_t *room, size_t wanted, size_t item_bytes);

#endif

#include "base/array.h"

#include <stdlib.h>
#include <string.h>

bool array_reserve(void *address_of_items, size_t *room, size_t wanted, size_t item_bytes) {
    if (wanted <= *room) return true;
    size_t grown_room = wanted > 2 * *room ? wanted : 2 * *room;
    void *items;
    memcpy(&items, address_of_items, sizeof items);
    items = reallocarray(items, grown_room, item_bytes);
    if (!items) return false;
    memcpy(address_of_items, &items, sizeof items);
    *room = grown_room;
    return true;
}

#include "base/array.h"

#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

enum { HUGE_PAGE_BYTES = 2 << 20 };

/* Reading a large array at random otherwise spends much of its time translating addresses. */
static void prefer_huge_pages(char *block, size_t bytes) {
    size_t into_page = (uintptr_t)block % (size_t)getpagesize();
    if (bytes >= HUGE_PAGE_BYTES) madvise(block - into_page, bytes + into_page, MADV_HUGEPAGE);
}

bool array_reserve(void *address_of_items, size_t *room, size_t wanted, size_t item_bytes) {
    if (wanted <= *room) return true;
    size_t grown_room = wanted > 2 * *room ? wanted : 2 * *room;
    void *items;
    memcpy(&items, address_of_items, sizeof items);
    items = reallocarray(items, grown_room, item_bytes);
    if (!items) return false;
    prefer_huge_pages(items, grown_room * item_bytes);
    memcpy(address_of_items, &items, sizeof items);
    *room = grown_room;
    return true;
}

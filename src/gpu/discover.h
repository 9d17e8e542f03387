/* Finds the cards of every vendor, without waking any. */
#ifndef PART_GPU_DISCOVER_H
#define PART_GPU_DISCOVER_H

#include "gpu/selection.h"

enum { GPU_LIST_MAX = 64 };

typedef struct {
    gpu *cards[GPU_LIST_MAX]; /* NVIDIA's in NVML's order, then the rest by PCI address; not yet opened */
    int count;
    int hidden;            /* cards that the environment hides */
    part_error nvml_fault; /* why some NVIDIA cards, or all, could not be listed */
} gpu_list;

/* Fails if a name in the selection fits no visible card, or several. */
bool gpu_discover(const gpu_selection *selection, gpu_list *list, part_error *error);
/* Closes the cards that are still in the list; entries may be NULL. */
void gpu_list_close(gpu_list *list);

/* Opens the card with exactly this id, whatever the environment hides. */
gpu *gpu_open_by_id(const char *id, part_error *error);

#endif

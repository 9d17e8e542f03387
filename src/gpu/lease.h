/* One writer for each card. The kernel ends a lease when its process dies. */
#ifndef PART_GPU_LEASE_H
#define PART_GPU_LEASE_H

#include "gpu/gpu.h"

typedef struct {
    bool held;
    int state_fd, device_fd;
} gpu_lease;

/* ERROR_BUSY if another process holds the card. */
bool lease_take(gpu_lease *lease, const char *state, const gpu *card, part_error *error);
void lease_end(gpu_lease *lease);

/* Looks without taking it. */
bool lease_is_held(const char *state, const char *card_id);

#endif

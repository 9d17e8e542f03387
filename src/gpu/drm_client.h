/* A process's use of AMD and Intel cards, from /proc/PID/fdinfo. */
#ifndef PART_GPU_DRM_CLIENT_H
#define PART_GPU_DRM_CLIENT_H

#include <stdbool.h>
#include <sys/types.h>

enum { DRM_MAX_DESCRIPTORS = 64 };

typedef struct {
    int count, fds[DRM_MAX_DESCRIPTORS];
    bool has_rocm; /* whose work shows as memory, and never as engine time */
} drm_descriptors;

/* One opening of a card, which several descriptors and processes may share. */
typedef struct {
    char pci_address[32];
    double id; /* or UNKNOWN */
    /* Time on engines so far: in seconds, or on xe in cycles of `clock`, which is otherwise UNKNOWN. */
    double work, drawing, computing, clock;
    double memory_kib;
} drm_client;

/* False if the process may not be looked into. One that has gone has none. */
bool drm_find_descriptors(pid_t pid, drm_descriptors *found);
/* False unless the descriptor is a card's. */
bool drm_read_client(pid_t pid, int fd, drm_client *client);
/* The same from the file's text, which it cuts up. */
bool drm_parse_client(char *fdinfo, drm_client *client);
/* Graphics libraries open every card just to list them; only work or real memory shows use. */
bool drm_client_shows_use(const drm_client *client);

#endif

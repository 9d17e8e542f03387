/* GPUs, through Vulkan ray-tracing pipelines. */
#ifndef PART_RENDER_VULKAN_VULKAN_H
#define PART_RENDER_VULKAN_VULKAN_H

#include "render/device.h"

enum { VULKAN_MAX_CARDS = 16 };

typedef struct {
    char id[DEVICE_TEXT_BYTES]; /* as in render_device */
    char pci_address[32];       /* "" if the driver does not say */
    char name[DEVICE_TEXT_BYTES];
    bool is_software;
    const char *lacks; /* what keeps it from being used, or NULL */
    uint64_t memory_bytes;
} vulkan_card;

typedef struct {
    vulkan_card cards[VULKAN_MAX_CARDS];
    int count;
    struct vulkan_instance *instance;
} vulkan_system;

/* Lists the cards. Fails if there is no driver. `notes` hears the validation layers' complaints, if the
 * environment turns those on, and outlives the system. */
bool vulkan_start(vulkan_system *system, const notifier *notes, part_error *error);
/* After its devices are closed. Also accepts a system that is all zeros, or that failed to start. */
void vulkan_stop(vulkan_system *system);

/* Uploads the scene and compiles the shaders, so that the first frame is like any other. The error says so
 * if the card's memory cannot hold the scene. */
render_device *vulkan_open(vulkan_system *system, int card, const render_scene *scene, part_error *error);

#endif

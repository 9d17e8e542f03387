/* Runs a batch's launches, reading each one's result while the card works on the next. */
#ifndef PART_RENDER_VULKAN_LAUNCHER_H
#define PART_RENDER_VULKAN_LAUNCHER_H

#include "render/vulkan/jobs.h"
#include "render/vulkan/pipeline.h"

enum { LAUNCH_SUMS_BYTES = LAUNCH_MAX_JOBS * TILE_PIXELS * sizeof(vec4) };

typedef struct {
    job_list list;
    vulkan_buffer frame, jobs;
    vulkan_buffer sums; /* on the host: each is written once, so it crosses the bus while others are traced */
    VkDescriptorSet bindings;
    VkQueryPool timestamps;
} launch_slot;

typedef struct {
    path_pipeline pipeline;
    VkDescriptorPool pool;
    launch_slot slots[SUBMISSION_COUNT];
    uint32_t work_limit;
} card_launcher;

/* `launcher` starts as all zeros. The caller destroys it, even after a failure. */
bool launcher_create(vulkan_context *context, card_launcher *launcher, VkAccelerationStructureKHR top,
                     VkBuffer scene, part_error *error);
void launcher_destroy(const vulkan_context *context, card_launcher *launcher);

/* Fails if any one launch takes longer than `limit_s`. */
bool launcher_draw(vulkan_context *context, card_launcher *launcher, const tile_batch *batch, double limit_s,
                   part_error *error);

#endif

/* Cuts a batch into launches that keep a card busy and yet end soon, and puts their sums together. */
#ifndef PART_RENDER_VULKAN_JOBS_H
#define PART_RENDER_VULKAN_JOBS_H

#include "render/device.h"
#include "render/vulkan/shaders/interface.h"

/* Work is counted in samples of whole tiles. */
enum { LAUNCH_MAX_JOBS = 2048, LAUNCH_LEAST_WORK = 64, LAUNCH_MOST_WORK = 8192 };

typedef struct {
    tile_job jobs[LAUNCH_MAX_JOBS];
    uint32_t count, work;
} job_list;

/* How far a batch has been handed out. It starts as all zeros, and goes round the tiles until they have all
 * their samples. */
typedef struct {
    int next_tile;
    uint32_t first_sample, sample_count; /* of this round */
} job_cursor;

/* Leaves the list empty when the batch is all handed out. */
void jobs_take(job_list *list, const tile_batch *batch, job_cursor *cursor, uint32_t work_limit);
/* Adds a launch's result to the batch's image and costs. Lists come in the order in which they were taken. */
void jobs_gather(const job_list *list, const vec4 *sums, double seconds, const tile_batch *batch);
/* The limit for later launches, once this one has taken `seconds`. */
uint32_t jobs_next_limit(const job_list *list, double seconds, uint32_t work_limit);

#endif

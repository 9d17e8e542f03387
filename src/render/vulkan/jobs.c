#include "render/vulkan/jobs.h"

#include "base/number.h"

/* Far below any watchdog's patience, since the next tiles may cost many times what the last did. */
static const double LAUNCH_AIM_S = 0.03;
static const double MAX_GROWTH = 4;

static uint32_t fewer(uint32_t a, uint32_t b) { return a < b ? a : b; }

/* A card needs many threads, so a job takes several samples only if a launch has no room for more jobs. */
static uint32_t samples_for_round(const tile_batch *batch, uint32_t first_sample, uint32_t work_limit) {
    uint32_t samples_left = batch->frame->samples_per_pixel - first_sample;
    double work = fmin((double)samples_left * batch->tile_count, work_limit);
    return (uint32_t)clamp(work / LAUNCH_MAX_JOBS, 1, samples_left);
}

void jobs_take(job_list *list, const tile_batch *batch, job_cursor *cursor, uint32_t work_limit) {
    uint32_t columns = tiles_along(batch->frame->width_px);
    list->count = list->work = 0;
    while (batch->tile_count > 0 && cursor->first_sample < batch->frame->samples_per_pixel &&
           list->count < LAUNCH_MAX_JOBS && list->work < work_limit) {
        if (cursor->next_tile == 0)
            cursor->sample_count = samples_for_round(batch, cursor->first_sample, work_limit);
        uint32_t tile = batch->tiles[cursor->next_tile++];
        list->jobs[list->count++] = (tile_job){tile % columns * TILE_SIDE_PX, tile / columns * TILE_SIDE_PX,
                                               cursor->first_sample, cursor->sample_count};
        list->work += cursor->sample_count;
        if (cursor->next_tile == batch->tile_count)
            *cursor = (job_cursor){.first_sample = cursor->first_sample + cursor->sample_count};
    }
}

/* Returns the job's rays. */
static float add_to_image(tile_job job, const vec4 *sums, const frame_data *frame, render_image *image) {
    uint32_t width_px = fewer(TILE_SIDE_PX, frame->width_px - job.left_px);
    uint32_t height_px = fewer(TILE_SIDE_PX, frame->height_px - job.top_px);
    float weight = 1.0F / (float)frame->samples_per_pixel;
    vec3 *row = image->pixels + (size_t)job.top_px * image->width_px + job.left_px;
    vec4 total = all4(0);
    for (uint32_t y = 0; y < height_px; y++, row += image->width_px, sums += TILE_SIDE_PX) {
        vec4 row_total = all4(0);
        for (uint32_t x = 0; x < width_px; x++) {
            row_total += sums[x];
            row[x] = job.first_sample == 0 ? sums[x] * weight : row[x] + sums[x] * weight;
        }
        total += row_total;
    }
    return total[W];
}

void jobs_gather(const job_list *list, const vec4 *sums, double seconds, const tile_batch *batch) {
    float rays[LAUNCH_MAX_JOBS];
    double all_rays = 0;
    for (uint32_t i = 0; i < list->count; i++) {
        rays[i] = add_to_image(list->jobs[i], sums + i * TILE_PIXELS, batch->frame, batch->image);
        rays[i] = smaller(larger(rays[i], 1), FAR_AWAY); /* whatever a failing card has written */
        all_rays += rays[i];
    }
    uint32_t columns = tiles_along(batch->frame->width_px);
    for (uint32_t i = 0; i < list->count; i++) {
        tile_job job = list->jobs[i];
        tile_cost *cost = &batch->costs[job.top_px / TILE_SIDE_PX * columns + job.left_px / TILE_SIDE_PX];
        if (job.first_sample == 0) *cost = (tile_cost){0};
        cost->rays += (uint64_t)rays[i];
        cost->seconds += seconds * rays[i] / all_rays;
    }
}

uint32_t jobs_next_limit(const job_list *list, double seconds, uint32_t work_limit) {
    double fitting = list->work * LAUNCH_AIM_S / fmax(seconds, LAUNCH_AIM_S / MAX_GROWTH);
    /* A small launch that ended soon says nothing against larger ones. */
    if (seconds <= LAUNCH_AIM_S) fitting = fmax(fitting, work_limit);
    return (uint32_t)clamp(fitting, LAUNCH_LEAST_WORK, LAUNCH_MOST_WORK);
}

/* Renders frames of one scene on the CPU, tile by tile. */
#ifndef PART_RENDER_RENDERER_H
#define PART_RENDER_RENDERER_H

#include "render/image.h"
#include "render/scene.h"

typedef struct cpu_renderer cpu_renderer;

/* With the scene and the image's size, these decide every bit of the picture. */
typedef struct {
    int index;
    double time_s;
    int samples_per_pixel;
    uint64_t seed;
} frame_request;

typedef struct {
    double cpu_s; /* summed over the worker threads */
    uint64_t rays;
} frame_cost;

/* Called on the caller's own thread: a few times a second, and when the frame is done. */
typedef struct {
    void (*report)(void *context, double fraction_done);
    void *context;
} frame_observer;

/* The scene must outlive the renderer, unchanged. */
cpu_renderer *renderer_create(const render_scene *scene, int thread_count, part_error *error);
void renderer_destroy(cpu_renderer *renderer);

frame_cost renderer_draw(cpu_renderer *renderer, frame_request request, render_image *image,
                         frame_observer observer);

#endif

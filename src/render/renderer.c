#include "render/renderer.h"

#include "render/integrator.h"
#include "render/pool.h"

#include <stdatomic.h>
#include <stdlib.h>

/* Small, so that even a tiny frame keeps every thread busy to its end. */
enum { TILE_SIDE_PX = 8 };
static const double REPORT_INTERVAL_S = 0.2;

struct cpu_renderer {
    const render_scene *scene;
    ray_tracer *tracer;
    thread_pool *pool;
};

typedef struct {
    const cpu_renderer *renderer;
    frame_request request;
    camera_view view;
    render_image *image;
    _Atomic uint64_t rays;
} frame_job;

cpu_renderer *renderer_create(const render_scene *scene, int thread_count, part_error *error) {
    cpu_renderer *renderer = calloc(1, sizeof *renderer);
    if (!renderer) {
        (void)FAIL_MEMORY(error);
        return NULL;
    }
    renderer->scene = scene;
    renderer->tracer = tracer_create(scene, error);
    if (renderer->tracer) renderer->pool = pool_create(thread_count, error);
    if (renderer->pool) return renderer;
    renderer_destroy(renderer);
    return NULL;
}

void renderer_destroy(cpu_renderer *renderer) {
    if (!renderer) return;
    pool_destroy(renderer->pool);
    tracer_destroy(renderer->tracer);
    free(renderer);
}

static vec3 draw_pixel(const frame_job *job, int x, int y, uint64_t *rays) {
    const frame_request *request = &job->request;
    uint64_t pixel = (uint64_t)y * (uint64_t)job->image->width_px + (uint64_t)x;
    random_stream scrambles = random_open(request->seed, (uint64_t)request->index << 32 | pixel);
    vec3 sum = {0, 0, 0};
    for (int sample = 0; sample < request->samples_per_pixel; sample++) {
        path_sampler sampler = {scrambles, (uint32_t)sample};
        sample_pair within = sampler_draw(&sampler);
        ray path = camera_ray(&job->view, (float)x + within.u, (float)y + within.v);
        sum = vec_add(sum,
                      integrator_radiance(job->renderer->scene, job->renderer->tracer, path, sampler, rays));
    }
    return vec_scale(sum, 1 / (float)request->samples_per_pixel);
}

static int tiles_over(int length_px) { return (length_px + TILE_SIDE_PX - 1) / TILE_SIDE_PX; }

static void draw_tile(void *context, int tile) {
    frame_job *job = context;
    render_image *image = job->image;
    int columns = tiles_over(image->width_px);
    int left = tile % columns * TILE_SIDE_PX, top = tile / columns * TILE_SIDE_PX;
    uint64_t rays = 0;
    for (int y = top; y < top + TILE_SIDE_PX && y < image->height_px; y++)
        for (int x = left; x < left + TILE_SIDE_PX && x < image->width_px; x++)
            image->pixels[y * image->width_px + x] = draw_pixel(job, x, y, &rays);
    atomic_fetch_add(&job->rays, rays);
}

frame_cost renderer_draw(cpu_renderer *renderer, frame_request request, render_image *image,
                         frame_observer observer) {
    camera_view view = camera_at(&renderer->scene->camera, request.time_s, image->width_px, image->height_px);
    frame_job job = {.renderer = renderer, .request = request, .view = view, .image = image};
    int tile_count = tiles_over(image->width_px) * tiles_over(image->height_px);
    pool_start(renderer->pool, draw_tile, &job, tile_count);
    pool_status status;
    do {
        status = pool_wait(renderer->pool, REPORT_INTERVAL_S);
        observer.report(observer.context, (double)status.tasks_done / tile_count);
    } while (!status.finished);
    return (frame_cost){status.cpu_s, job.rays};
}

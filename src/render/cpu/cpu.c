#include "render/cpu/cpu.h"

#include "base/clock.h"
#include "base/text.h"
#include "render/cpu/kernel.h"
#include "render/cpu/tracer.h"

#include <sched.h>
#include <stdlib.h>
#include <unistd.h>

typedef struct {
    render_device device;
    const render_scene *scene;
    ray_tracer tracer;
    tile_kernel *kernel;
} cpu_device;

int cpu_processor_count(void) {
    cpu_set_t allowed;
    if (sched_getaffinity(0, sizeof allowed, &allowed) == 0) return CPU_COUNT(&allowed);
    long online = sysconf(_SC_NPROCESSORS_ONLN);
    return online > 0 ? (int)online : 1;
}

static tile_kernel *choose_kernel(void) {
#ifdef __x86_64__
    if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma") && __builtin_cpu_supports("bmi2") &&
        !getenv("PART_NO_AVX2"))
        return kernel_draw_avx2;
#endif
    return kernel_draw;
}

static bool draw(render_device *device, const tile_batch *batch, part_error *error) {
    (void)error;
    const cpu_device *cpu = (const cpu_device *)device;
    const shading_world world = {cpu->scene->data, *batch->frame, &cpu->tracer};
#ifdef __SSE2__
    /* Denormal numbers are very slow on some processors. */
    _mm_setcsr(_mm_getcsr() | _MM_FLUSH_ZERO_ON | _MM_DENORMALS_ZERO_ON);
#endif
    for (int i = 0; i < batch->tile_count; i++) {
        double before_s = clock_read_s(CLOCK_THREAD_CPUTIME_ID);
        uint64_t rays = cpu->kernel(&world, batch->tiles[i], batch->image);
        batch->costs[batch->tiles[i]] = (tile_cost){rays, clock_read_s(CLOCK_THREAD_CPUTIME_ID) - before_s};
    }
    return true;
}

static void close_device(render_device *device) {
    tracer_close(&((cpu_device *)device)->tracer);
    free(device);
}

render_device *cpu_open(const render_scene *scene, const char *id, int thread_count, part_error *error) {
    cpu_device *cpu = malloc(sizeof *cpu);
    if (!cpu) {
        (void)FAIL_MEMORY(error);
        return NULL;
    }
    *cpu = (cpu_device){{.thread_count = thread_count, .draw = draw, .close = close_device},
                        scene,
                        .kernel = choose_kernel()};
    TEXT_COPY(cpu->device.id, id);
    TEXT_FORMAT(cpu->device.label, "CPU (Embree %d, %d thread%s)", EMBREE_MAJOR, thread_count,
                thread_count == 1 ? "" : "s");
    if (tracer_open(&cpu->tracer, scene, error)) return &cpu->device;
    close_device(&cpu->device);
    return NULL;
}

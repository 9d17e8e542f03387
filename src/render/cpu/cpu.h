/* The processor as a render device. */
#ifndef PART_RENDER_CPU_CPU_H
#define PART_RENDER_CPU_CPU_H

#include "render/device.h"

/* The number of processors that this process may run on. */
int cpu_processor_count(void);

/* `id` begins with "cpu", which tells the governor that it is no card. */
render_device *cpu_open(const render_scene *scene, const char *id, int thread_count, part_error *error);

#endif

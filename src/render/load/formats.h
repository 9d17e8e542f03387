/* One loader for each kind of scene file. Each reads job->path. */
#ifndef PART_RENDER_LOAD_FORMATS_H
#define PART_RENDER_LOAD_FORMATS_H

#include "render/load/job.h"

void load_lux_cfg(load_job *job);
void load_lux_scn(load_job *job);
void load_gltf(load_job *job);
void load_obj(load_job *job);
void load_ply(load_job *job);

#endif

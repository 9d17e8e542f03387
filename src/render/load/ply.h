/* Stanford PLY meshes: ASCII, or binary in either byte order. */
#ifndef PART_RENDER_LOAD_PLY_H
#define PART_RENDER_LOAD_PLY_H

#include "render/load/job.h"

/* Adds the file as a mesh of the scene, and returns its index. In a file that is only a part of a scene,
 * vertex colours are linear, and face colours and textures do not count. */
uint32_t ply_read(load_job *job, const char *path, uint32_t material, bool is_whole_scene);

#endif

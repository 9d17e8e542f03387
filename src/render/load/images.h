/* Image files as textures of the scene. Each is decoded once. */
#ifndef PART_RENDER_LOAD_IMAGES_H
#define PART_RENDER_LOAD_IMAGES_H

#include "render/load/job.h"

/* Colour is raised to `gamma`. GAMMA_SRGB leaves the floats of an EXR or HDR file as they are. */
scene_texture image_from_file(load_job *job, const char *path, float gamma);
/* `name` identifies the image, in messages too. */
scene_texture image_from_bytes(load_job *job, const char *name, const uint8_t *bytes, size_t size,
                               float gamma);
/* False if the image of this name has yet to be decoded. */
bool image_find(load_job *job, const char *name, float gamma, scene_texture *image);

/* For decoders, before they allocate. */
bool image_check_size(load_job *job, const char *name, long long width_px, long long height_px);

/* The linear value of the texel that holds (u, v), which both lie in 0..1. */
vec4 image_texel(const render_scene *scene, const scene_texture *image, float u, float v);
vec4 image_mean(render_scene *scene, const scene_texture *image);

/* A linear colour as scene_colour_vertex takes it. */
uint32_t colour_to_srgb_bytes(vec3 colour);

#endif

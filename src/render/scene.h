/* What is rendered: triangles, their materials, a sky and a camera path. It knows no ray-tracing API. */
#ifndef PART_RENDER_SCENE_H
#define PART_RENDER_SCENE_H

#include "render/camera.h"
#include "render/material.h"
#include "render/sky.h"

typedef struct {
    vec3 position;
    vec3 normal; /* points out of the object */
} scene_vertex;

typedef struct {
    uint32_t vertices[3];
    uint32_t material;
} scene_triangle;

/* Starts as all zeros. The materials and the camera's shots are borrowed. */
typedef struct {
    scene_vertex *vertices;
    scene_triangle *triangles;
    uint32_t vertex_count, vertex_room, triangle_count, triangle_room;
    bool out_of_memory; /* stays set, so that whoever fills the scene checks only once */
    const material *materials;
    sky_model sky;
    camera_path camera;
} render_scene;

void scene_add_vertex(render_scene *scene, scene_vertex vertex);
void scene_add_triangle(render_scene *scene, scene_triangle triangle);
void scene_free(render_scene *scene);

#endif

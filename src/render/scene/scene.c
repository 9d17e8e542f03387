#include "render/scene.h"

#include <stdlib.h>

enum { FIRST_ROOM = 4096 };

static void *grow(render_scene *scene, void *items, uint32_t *room, size_t item_bytes) {
    uint32_t wanted = *room ? 2 * *room : FIRST_ROOM;
    void *grown = wanted > *room ? reallocarray(items, wanted, item_bytes) : NULL;
    if (!grown) {
        scene->out_of_memory = true;
        return items;
    }
    *room = wanted;
    return grown;
}

void scene_add_vertex(render_scene *scene, scene_vertex vertex) {
    if (scene->vertex_count == scene->vertex_room)
        scene->vertices = grow(scene, scene->vertices, &scene->vertex_room, sizeof vertex);
    if (!scene->out_of_memory) scene->vertices[scene->vertex_count++] = vertex;
}

void scene_add_triangle(render_scene *scene, scene_triangle triangle) {
    if (scene->triangle_count == scene->triangle_room)
        scene->triangles = grow(scene, scene->triangles, &scene->triangle_room, sizeof triangle);
    if (!scene->out_of_memory) scene->triangles[scene->triangle_count++] = triangle;
}

void scene_free(render_scene *scene) {
    free(scene->vertices);
    free(scene->triangles);
    *scene = (render_scene){0};
}

/* Turns objects into instances. Rays are faster without a transform to cross, so meshes that gain little from
 * instancing are copied into one mesh in world space. */
#include "render/scene/steps.h"

#include <stdlib.h>

/* A mesh is copied if it is tiny or its copies add few triangles, while all copies stay within a budget. */
enum { TINY_MESH_TRIANGLES = 16, FEW_TRIANGLES = 4096, BUDGET_TRIANGLES = 1 << 19 };

typedef struct {
    uint32_t objects;
    bool stays_instanced;
    uint32_t new_index; /* 0 until it has been copied */
} mesh_use;

typedef struct {
    render_scene *scene;
    const render_scene *source;
    mesh_use *uses;
} merging;

/* A transform that squashes its mesh has no inverse, which an instance needs. */
static bool is_merged(const merging *work, const scene_object *object) {
    affine map = object->to_world;
    return !work->uses[object->mesh].stays_instanced ||
           !(fabsf(affine_determinant(map)) >
             larger(1e-6F * length(map.x) * length(map.y) * length(map.z), 1e-30F));
}

static void copy_mesh(const merging *work, const scene_object *object) {
    const render_scene *source = work->source;
    const scene_mesh *mesh = &source->meshes.items[object->mesh];
    affine for_normals = affine_for_normals(object->to_world);
    uint32_t first = 0;
    for (uint32_t i = mesh->first_vertex; i < mesh->first_vertex + mesh->vertex_count; i++) {
        scene_vertex vertex = source->vertices.items[i];
        vertex.position = with_w(affine_point(object->to_world, vertex.position), vertex.position[W]);
        vertex.normal = with_w(affine_direction(for_normals, vertex.normal), vertex.normal[W]);
        uint32_t index = scene_add_vertex(work->scene, vertex);
        if (i == mesh->first_vertex) first = index;
        if (i < source->vertex_colours.count)
            scene_colour_vertex(work->scene, source->vertex_colours.items[i]);
    }
    int mirrors = affine_determinant(object->to_world) < 0;
    for (uint32_t i = 0; i < mesh->triangle_count; i++) {
        const scene_triangle *old = &source->triangles.items[mesh->first_triangle + i];
        uint32_t shift = first - mesh->first_vertex;
        scene_add_triangle(work->scene,
                           (scene_triangle){{old->vertices[0] + shift, old->vertices[1 + mirrors] + shift,
                                             old->vertices[2 - mirrors] + shift},
                                            object->material == NO_INDEX ? old->material : object->material});
    }
}

static void add_instance(render_scene *scene, scene_object object) {
    if (!scene_is_sound(scene)) return;
    const scene_mesh *mesh = &scene->meshes.items[object.mesh];
    scene_instance instance = {object.to_world,
                               affine_for_normals(object.to_world),
                               object.mesh,
                               mesh->first_triangle,
                               mesh->triangle_count,
                               object.material,
                               NO_INDEX};
    if (!SCENE_PUSH(scene, instances, instance) || mesh->triangle_count == 0) return;
    scene->box = bounds_union(scene->box, bounds_moved(mesh->box, object.to_world));
    scene->instanced_triangle_count += mesh->triangle_count;
}

static void merge(const merging *work) {
    render_scene *scene = work->scene;
    const scene_object *objects = scene->objects.items, *end = objects + scene->objects.count;
    for (const scene_object *object = objects; object < end; object++) work->uses[object->mesh].objects++;
    uint64_t budget = BUDGET_TRIANGLES;
    for (size_t i = 0; i < work->source->meshes.count; i++) {
        uint64_t triangles = work->source->meshes.items[i].triangle_count, copies = work->uses[i].objects;
        uint64_t added = copies > 0 ? triangles * (copies - 1) : 0;
        work->uses[i].stays_instanced =
            added > budget || (added > FEW_TRIANGLES && triangles > TINY_MESH_TRIANGLES);
        if (!work->uses[i].stays_instanced) budget -= added;
    }
    scene_begin_mesh(scene);
    for (const scene_object *object = objects; object < end && scene_is_sound(scene); object++)
        if (is_merged(work, object)) copy_mesh(work, object);
    add_instance(scene, (scene_object){AFFINE_IDENTITY, 0, NO_INDEX});
    scene->data.first_instanced_triangle = scene->triangles.count;

    for (const scene_object *object = objects; object < end; object++) {
        if (is_merged(work, object)) continue;
        mesh_use *use = &work->uses[object->mesh];
        if (use->new_index == 0) {
            use->new_index = scene_begin_mesh(scene);
            copy_mesh(work, &(scene_object){AFFINE_IDENTITY, object->mesh, NO_INDEX});
        }
        add_instance(scene, (scene_object){object->to_world, use->new_index, object->material});
    }
}

void merge_objects(render_scene *scene) {
    render_scene source = *scene;
    memset(&scene->vertices, 0, sizeof scene->vertices);
    memset(&scene->vertex_colours, 0, sizeof scene->vertex_colours);
    memset(&scene->triangles, 0, sizeof scene->triangles);
    memset(&scene->meshes, 0, sizeof scene->meshes);
    scene->box = BOUNDS_EMPTY;
    merging work = {scene, &source, calloc(source.meshes.count + 1, sizeof(mesh_use))};
    if (SCENE_ALLOCATED(scene, work.uses != NULL)) merge(&work);
    free(work.uses);
    free(source.vertices.items);
    free(source.vertex_colours.items);
    free(source.triangles.items);
    free(source.meshes.items);
}

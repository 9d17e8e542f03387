/* LuxCore's objects, and the shapes that they place. */
#include "render/load/lux/lux.h"
#include "render/load/ply.h"

#include <stdlib.h>

/* Each object replaces the triangles' material, so any will do for them. */
static const uint32_t ANY_MATERIAL = 0;

static uint32_t read_ply(lux_loader *lux, const lux_node *node) {
    const char *name = lux_text(node, "ply", "");
    uint32_t mesh = index_of(lux->ply_meshes, name);
    char path[PATH_MAX];
    if (mesh != NO_INDEX || !lux_path(node, "ply", path)) return mesh;
    mesh = ply_read(lux->job, path, ANY_MATERIAL, false);
    index_set(lux->job, lux->ply_meshes, name, mesh);
    return mesh;
}

static void add_inlined_vertices(lux_loader *lux, const lux_node *node, const number_list *points) {
    number_list normals = lux_list(node, "normals", 3), uvs = lux_list(node, "uvs", 2);
    size_t count = points->count / 3;
    if (normals.count && normals.count != 3 * count)
        lux_fail(node, "normals", "must have one for each vertex");
    if (uvs.count && uvs.count != 2 * count) lux_fail(node, "uvs", "must have one pair for each vertex");
    for (size_t i = 0; i < count && load_ok(lux->job); i++) {
        scene_vertex vertex = {0};
        for (int axis = X; axis <= Z; axis++) {
            vertex.position[axis] = (float)points->items[3 * i + axis];
            vertex.normal[axis] = normals.count ? (float)normals.items[3 * i + axis] : 0;
        }
        vertex.position[W] = uvs.count ? (float)uvs.items[2 * i] : 0;
        vertex.normal[W] = uvs.count ? (float)uvs.items[2 * i + 1] : 0;
        scene_add_vertex(lux->scene, vertex);
    }
    free(normals.items);
    free(uvs.items);
}

static uint32_t read_inlined(lux_loader *lux, const lux_node *node) {
    number_list points = lux_list(node, "vertices", 3), corners = lux_list(node, "faces", 3);
    if (!points.count || !corners.count)
        lux_fail(node, points.count ? "faces" : "vertices", "is missing or empty");
    uint32_t mesh = scene_begin_mesh(lux->scene);
    add_inlined_vertices(lux, node, &points);
    scene_triangle triangle = {.material = ANY_MATERIAL};
    size_t vertex_count = points.count / 3;
    for (size_t i = 0; i < corners.count && load_ok(lux->job); i++) {
        if (!is_index(corners.items[i], (double)vertex_count))
            lux_fail(node, "faces",
                     "has the vertex index %.10g, which is out of range: there are %zu vertices",
                     corners.items[i], vertex_count);
        else
            triangle.vertices[i % 3] = (uint32_t)corners.items[i];
        if (i % 3 == 2 && load_ok(lux->job)) scene_add_triangle(lux->scene, triangle);
    }
    free(points.items);
    free(corners.items);
    return mesh;
}

static lux_builder build_shape;

static lux_shape shape_at(lux_loader *lux, const lux_node *node, const char *field) {
    uint32_t index = lux_resolve(lux, &lux->shape_table, build_shape, node, field);
    return index == NO_INDEX ? (lux_shape){NO_INDEX, AFFINE_IDENTITY} : lux->shapes.items[index];
}

static uint32_t build_shape(lux_loader *lux, const lux_node *node) {
    const char *type = lux_text(node, "type", "mesh");
    lux_shape shape = {NO_INDEX, AFFINE_IDENTITY};
    if (strcmp(type, "mesh") == 0)
        shape.mesh = read_ply(lux, node);
    else if (strcmp(type, "inlinedmesh") == 0)
        shape.mesh = read_inlined(lux, node);
    else if (lux_has(node, "source")) {
        load_warn(lux->job, "the shape type '%s' is replaced by its source", type);
        shape = shape_at(lux, node, "source");
    } else
        load_warn(lux->job, "shapes of the type '%s' are left out", type);
    shape.to_object = affine_compose(lux_transform(node, "transformation"), shape.to_object);
    return lux_check(node) && load_has_memory(lux->job, ARRAY_PUSH(lux->shapes, shape))
               ? (uint32_t)lux->shapes.count - 1
               : NO_INDEX;
}

static float area_of(const render_scene *scene, const scene_object *object) {
    const scene_mesh *mesh = &scene->meshes.items[object->mesh];
    double area = 0;
    affine for_normals = affine_for_normals(object->to_world);
    for (uint32_t i = 0; i < mesh->triangle_count; i++)
        area +=
            length(affine_direction(for_normals, scene_triangle_cross(scene, mesh->first_triangle + i))) / 2;
    return (float)area;
}

static void read_object(lux_loader *lux, const lux_node *node) {
    uint32_t material = lux_material_at(lux, node, "material");
    lux_shape shape = {NO_INDEX, AFFINE_IDENTITY};
    if (lux_has(node, "ply"))
        shape.mesh = read_ply(lux, node);
    else if (lux_has(node, "vertices"))
        shape.mesh = read_inlined(lux, node);
    else if (lux_has(node, "shape"))
        shape = shape_at(lux, node, "shape");
    else
        lux_fail(node, "ply", "is missing, and the object has no shape either");
    bool moves = lux_has(node, "motion.0.time");
    if (moves) load_warn(lux->job, "motion is left out: things stand where they start");
    if (lux_flag(node, "camerainvisible", false))
        load_warn(lux->job, "objects that are invisible to the camera are shown");
    affine to_world = lux_transform(node, moves ? "motion.0.transformation" : "transformation");
    if (!load_ok(lux->job) || shape.mesh == NO_INDEX) return;
    scene_object object = {affine_compose(to_world, shape.to_object), shape.mesh, NO_INDEX};
    object.material = lux_material_for_area(
        lux, material, lux->materials.items[material].depends_on_area ? area_of(lux->scene, &object) : 0);
    scene_add_object(lux->scene, object);
}

void lux_read_objects(lux_loader *lux, const lux_node *objects) {
    json_t *names = lux_child_names(objects), *unused;
    const char *name;
    json_object_foreach(names, name, unused) {
        if (!load_ok(lux->job)) break;
        lux_node object = lux_child(objects, name);
        read_object(lux, &object);
        lux_check(&object);
    }
    json_decref(names);
}

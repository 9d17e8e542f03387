/* glTF's meshes, in the pose that their default morph weights and their skins give them. */
#include "base/text.h"
#include "render/load/gltf/gltf.h"
#include "render/load/images.h"

#include <stdlib.h>

enum { MODE_TRIANGLES = 4, MODE_STRIP, MODE_FAN };

typedef struct {
    const json_t *weights; /* of the morph targets */
    affine *joints;        /* from the mesh's space to the world */
    size_t joint_count;
} mesh_pose;

typedef struct {
    gltf_array positions, normals, uvs, colours, joints, joint_weights;
    uint32_t *added; /* the index of each in the scene's mesh plus 1, or 0 */
} vertex_arrays;

static void morph(gltf_file *gltf, const json_t *target, const char *key, double weight, gltf_array *array) {
    if (array->count == 0 || weight == 0) return;
    gltf_array changes = gltf_read_array(gltf, target, key, 3, 3, array->count);
    for (size_t i = 0; i < 3 * changes.count; i++) array->values[i] += weight * changes.values[i];
    free(changes.values);
}

static vertex_arrays read_vertices(gltf_file *gltf, const json_t *primitive, const mesh_pose *pose) {
    const json_t *attributes = gltf_object(gltf, primitive, "attributes"),
                 *targets = gltf_list(gltf, primitive, "targets");
    char uv_key[32];
    TEXT_FORMAT(uv_key, "TEXCOORD_%zu",
                gltf_material_uv_set(gltf, gltf_follow(gltf, primitive, "material", "materials")));
    vertex_arrays arrays = {.positions = gltf_read_array(gltf, attributes, "POSITION", 3, 3, 0)};
    size_t count = arrays.positions.count;
    if (count == 0) gltf_fail(gltf, "a mesh has a primitive without POSITION");
    arrays.normals = gltf_read_array(gltf, attributes, "NORMAL", 3, 3, count);
    arrays.uvs = gltf_read_array(gltf, attributes, uv_key, 2, 2, count);
    arrays.colours = gltf_read_array(gltf, attributes, "COLOR_0", 3, 4, count);
    if (pose->joints) {
        arrays.joints = gltf_read_array(gltf, attributes, "JOINTS_0", 4, 4, count);
        arrays.joint_weights = gltf_read_array(gltf, attributes, "WEIGHTS_0", 4, 4, count);
    }
    for (size_t i = 0; i < json_array_size(targets); i++) {
        const json_t *given = json_array_get(pose->weights, i);
        if (given && !json_is_number(given))
            gltf_fail(gltf, "'weights' holds something that is not a number");
        double weight = json_number_value(given);
        morph(gltf, json_array_get(targets, i), "POSITION", weight, &arrays.positions);
        morph(gltf, json_array_get(targets, i), "NORMAL", weight, &arrays.normals);
    }
    arrays.added = load_allocate(gltf->job, count, sizeof *arrays.added);
    return arrays;
}

static void free_vertices(vertex_arrays *arrays) {
    free(arrays->positions.values);
    free(arrays->normals.values);
    free(arrays->uvs.values);
    free(arrays->colours.values);
    free(arrays->joints.values);
    free(arrays->joint_weights.values);
    free(arrays->added);
}

static scene_vertex skinned(gltf_file *gltf, scene_vertex rest, vec4 joints, vec4 weights,
                            const mesh_pose *pose) {
    scene_vertex posed = {0};
    float total = weights[X] + weights[Y] + weights[Z] + weights[W];
    for (int i = X; i <= W; i++) {
        if (weights[i] == 0) continue;
        if (!is_index(joints[i], (double)pose->joint_count)) {
            gltf_fail(gltf, "the joint index %g is out of range: the skin has %zu", joints[i],
                      pose->joint_count);
            break;
        }
        affine joint = pose->joints[(size_t)joints[i]];
        posed.position += affine_point(joint, rest.position) * (weights[i] / total);
        posed.normal += affine_direction(affine_for_normals(joint), rest.normal) * weights[i];
    }
    return total == 0 ? rest : posed;
}

/* Primitives often share one large array of vertices, so only those in use are added. */
static uint32_t add_vertex(gltf_file *gltf, const vertex_arrays *arrays, double corner,
                           const mesh_pose *pose) {
    if (!is_index(corner, (double)arrays->positions.count)) {
        gltf_fail(gltf, "the vertex index %.10g is out of range: there are %zu vertices", corner,
                  arrays->positions.count);
        return 0;
    }
    size_t index = (size_t)corner;
    if (arrays->added[index]) return arrays->added[index] - 1;
    const vec4 zero = {0}, uv = gltf_element(&arrays->uvs, index, zero);
    scene_vertex vertex = {gltf_element(&arrays->positions, index, zero),
                           gltf_element(&arrays->normals, index, zero)};
    if (pose->joints)
        vertex = skinned(gltf, vertex, gltf_element(&arrays->joints, index, zero),
                         gltf_element(&arrays->joint_weights, index, zero), pose);
    arrays->added[index] =
        1 + scene_add_vertex(gltf->job->scene,
                             (scene_vertex){with_w(vertex.position, uv[X]), with_w(vertex.normal, uv[Y])});
    if (arrays->colours.count)
        scene_colour_vertex(gltf->job->scene,
                            colour_to_srgb_bytes(gltf_element(&arrays->colours, index, zero)));
    return arrays->added[index] - 1;
}

/* Where a corner of a triangle is in the primitive's sequence. */
static size_t place_of(size_t mode, size_t triangle, size_t corner) {
    if (mode == MODE_TRIANGLES) return 3 * triangle + corner;
    if (mode == MODE_FAN) return corner == 0 ? 0 : triangle + corner;
    return triangle + (triangle % 2 && corner ? 3 - corner : corner);
}

static void add_primitive(gltf_file *gltf, const json_t *primitive, const mesh_pose *pose) {
    size_t mode = gltf_size(gltf, primitive, "mode", MODE_TRIANGLES);
    if (mode > MODE_FAN) gltf_fail(gltf, "a primitive has the unknown mode %zu", mode);
    if (mode < MODE_TRIANGLES) {
        load_warn(gltf->job, "points and lines are left out");
        return;
    }
    vertex_arrays arrays = read_vertices(gltf, primitive, pose);
    gltf_array indices = gltf_read_array(gltf, primitive, "indices", 1, 1, 0);
    size_t length = indices.values ? indices.count : arrays.positions.count;
    size_t count = mode == MODE_TRIANGLES ? length / 3 : length < 3 ? 0 : length - 2;
    if (mode == MODE_TRIANGLES && length % 3)
        gltf_fail(gltf, "a primitive has %zu corners, which make no whole number of triangles", length);
    scene_triangle triangle = {.material = gltf_material(gltf, primitive, arrays.colours.count > 0)};
    for (size_t i = 0; i < count && load_ok(gltf->job); i++) {
        for (size_t corner = 0; corner < 3; corner++) {
            size_t place = place_of(mode, i, corner);
            triangle.vertices[corner] =
                add_vertex(gltf, &arrays, indices.values ? indices.values[place] : (double)place, pose);
        }
        scene_add_triangle(gltf->job->scene, triangle);
    }
    free(indices.values);
    free_vertices(&arrays);
}

static void read_skin(gltf_file *gltf, const json_t *skin, mesh_pose *pose) {
    const json_t *nodes = gltf_list(gltf, skin, "joints");
    gltf_array inverses = gltf_read_array(gltf, skin, "inverseBindMatrices", 16, 16, 0);
    pose->joint_count = json_array_size(nodes);
    if (inverses.values && inverses.count < pose->joint_count)
        gltf_fail(gltf, "a skin has fewer matrices than joints");
    pose->joints = load_allocate(gltf->job, pose->joint_count, sizeof *pose->joints);
    for (size_t i = 0; i < pose->joint_count; i++) {
        uint32_t node = gltf_index(gltf, json_array_get(nodes, i), gltf->root, "nodes");
        if (node == NO_INDEX) break;
        float columns[16] = {[0] = 1, [5] = 1, [10] = 1};
        for (size_t j = 0; inverses.values && j < 16; j++) columns[j] = (float)inverses.values[16 * i + j];
        pose->joints[i] = affine_compose(gltf->to_world[node], affine_from_columns(columns));
    }
    free(inverses.values);
}

static uint32_t add_mesh(gltf_file *gltf, const json_t *mesh, const json_t *node) {
    render_scene *scene = gltf->job->scene;
    const json_t *primitives = gltf_list(gltf, mesh, "primitives"),
                 *skin = gltf_follow(gltf, node, "skin", "skins");
    mesh_pose pose = {.weights = gltf_list(gltf, json_object_get(node, "weights") ? node : mesh, "weights")};
    if (skin) read_skin(gltf, skin, &pose);
    uint32_t index = scene_begin_mesh(scene);
    for (size_t i = 0; i < json_array_size(primitives) && load_ok(gltf->job); i++)
        add_primitive(gltf, json_array_get(primitives, i), &pose);
    free(pose.joints);
    return index;
}

uint32_t gltf_mesh(gltf_file *gltf, const json_t *node) {
    uint32_t index = gltf_index(gltf, json_object_get(node, "mesh"), gltf->root, "meshes");
    if (index == NO_INDEX) return NO_INDEX;
    bool is_shared = !json_object_get(node, "skin") && !json_object_get(node, "weights");
    uint32_t mesh = is_shared && gltf->meshes[index]
                        ? gltf->meshes[index] - 1
                        : add_mesh(gltf, gltf_follow(gltf, node, "mesh", "meshes"), node);
    if (is_shared) gltf->meshes[index] = mesh + 1;
    return load_ok(gltf->job) && gltf->job->scene->meshes.items[mesh].triangle_count ? mesh : NO_INDEX;
}

/* glTF's tree of nodes, and the objects, cameras and lights on it. */
#include "formats/json.h"
#include "render/load/gltf/gltf.h"

#include <stdlib.h>

static const vec3 FORWARD = {0, 0, -1};

typedef struct {
    affine to_parent;
    uint32_t parent;
    bool is_listed, is_hidden; /* by the scene, and by KHR_node_visibility */
    bool is_shown;
} tree_node;

static affine read_transform(gltf_file *gltf, const json_t *node) {
    float columns[16];
    if (gltf_numbers(gltf, node, "matrix", columns, 16)) return affine_from_columns(columns);
    return affine_from_parts(gltf_vector(gltf, node, "translation", 3, all3(0)),
                             gltf_vector(gltf, node, "rotation", 4, vec4(0, 0, 0, 1)),
                             gltf_vector(gltf, node, "scale", 3, all3(1)));
}

static void read_tree(gltf_file *gltf, const json_t *nodes, tree_node *tree) {
    const json_t *scene = json_object_get(gltf->root, "scene")
                              ? gltf_follow(gltf, gltf->root, "scene", "scenes")
                              : json_array_get(gltf_list(gltf, gltf->root, "scenes"), 0);
    for (size_t i = 0; i < json_array_size(nodes); i++) {
        const json_t *node = json_array_get(nodes, i),
                     *visibility = gltf_extension(gltf, node, "KHR_node_visibility");
        tree[i] = (tree_node){read_transform(gltf, node), NO_INDEX, .is_listed = !scene,
                              .is_hidden = json_is_false(json_object_get(visibility, "visible"))};
    }
    for (uint32_t parent = 0; parent < json_array_size(nodes); parent++) {
        const json_t *children = gltf_list(gltf, json_array_get(nodes, parent), "children");
        for (size_t i = 0; i < json_array_size(children); i++) {
            uint32_t child = gltf_index(gltf, json_array_get(children, i), gltf->root, "nodes");
            if (child == NO_INDEX) return;
            if (tree[child].parent != NO_INDEX)
                gltf_fail(gltf, "node %u is a child twice: the nodes form a cycle, or are no tree", child);
            tree[child].parent = parent;
        }
    }
    const json_t *roots = gltf_list(gltf, scene, "nodes");
    for (size_t i = 0; i < json_array_size(roots); i++) {
        uint32_t root = gltf_index(gltf, json_array_get(roots, i), gltf->root, "nodes");
        if (root != NO_INDEX) tree[root].is_listed = true;
    }
}

static bool place_in_world(gltf_file *gltf, tree_node *tree, uint32_t node) {
    affine to_world = AFFINE_IDENTITY;
    bool is_listed = false, is_hidden = false;
    int depth = 0;
    for (uint32_t at = node; at != NO_INDEX; at = tree[at].parent) {
        if (tree[at].parent == node)
            return GLTF_FAIL(gltf, "the nodes form a cycle: node %u is its own ancestor", node);
        if (++depth > GLTF_MAX_NODE_DEPTH)
            return GLTF_FAIL(gltf,
                             "node %u is nested too deeply, or hangs from a cycle: the limit is %d levels",
                             node, GLTF_MAX_NODE_DEPTH);
        to_world = affine_compose(tree[at].to_parent, to_world);
        is_listed |= tree[at].is_listed;
        is_hidden |= tree[at].is_hidden;
    }
    gltf->to_world[node] = to_world;
    tree[node].is_shown = is_listed && !is_hidden;
    return affine_is_finite(to_world) || GLTF_FAIL(gltf, "the transform of node %u is not finite", node);
}

static void add_copies(gltf_file *gltf, const json_t *attributes, scene_object object) {
    gltf_array moves = gltf_read_array(gltf, attributes, "TRANSLATION", 3, 3, 0);
    gltf_array turns = gltf_read_array(gltf, attributes, "ROTATION", 4, 4, moves.count);
    size_t count = moves.count ? moves.count : turns.count;
    gltf_array scales = gltf_read_array(gltf, attributes, "SCALE", 3, 3, count);
    if (count == 0) count = scales.count;
    for (size_t i = 0; i < count && load_ok(gltf->job); i++) {
        affine copy =
            affine_from_parts(gltf_element(&moves, i, all3(0)), gltf_element(&turns, i, vec4(0, 0, 0, 1)),
                              gltf_element(&scales, i, all3(1)));
        scene_add_object(gltf->job->scene,
                         (scene_object){affine_compose(object.to_world, copy), object.mesh, NO_INDEX});
    }
    free(moves.values);
    free(turns.values);
    free(scales.values);
}

static void add_object(gltf_file *gltf, const json_t *node, affine to_world) {
    scene_object object = {json_object_get(node, "skin") ? AFFINE_IDENTITY : to_world, gltf_mesh(gltf, node),
                           NO_INDEX};
    if (object.mesh == NO_INDEX) return;
    const json_t *copies = gltf_extension(gltf, node, "EXT_mesh_gpu_instancing");
    if (copies)
        add_copies(gltf, gltf_object(gltf, copies, "attributes"), object);
    else
        scene_add_object(gltf->job->scene, object);
}

static void add_camera(gltf_file *gltf, const json_t *camera, affine to_world) {
    const char *type = json_text_at(camera, "type", "");
    bool is_orthographic = strcmp(type, "orthographic") == 0;
    if (!is_orthographic && strcmp(type, "perspective") != 0)
        gltf_fail(gltf, "a camera has the unknown type '%s'", type);
    const json_t *lens = gltf_object(gltf, camera, type);
    /* A target as far off as the origin keeps the direction from being rounded away. */
    vec3 ahead = normalize(affine_direction(to_world, FORWARD)) * larger(length(to_world.origin), 1e-3F);
    camera_pose pose = {
        .eye = to_world.origin,
        .target = to_world.origin + ahead,
        .up = normalize(to_world.y),
        .span = SPAN_HEIGHT,
        .view_deg = is_orthographic ? 45 : gltf_number(gltf, lens, "yfov", 0) / RADIANS_PER_DEGREE,
        .orthographic_size = is_orthographic ? 2 * fabsf(gltf_number(gltf, lens, "ymag", 1)) : 0,
        .near_distance = gltf_number(gltf, lens, "znear", 0),
        .far_distance = gltf_number(gltf, lens, "zfar", 0)};
    if (!(pose.view_deg > 0 && pose.view_deg < 180))
        gltf_fail(gltf, "a camera's yfov must lie between 0 and pi");
    scene_add_camera(gltf->job->scene, pose);
}

static void add_light(gltf_file *gltf, const json_t *use, affine to_world) {
    const json_t *owner = gltf_extension(gltf, gltf->root, "KHR_lights_punctual");
    const json_t *light = json_array_get(json_object_get(owner, "lights"),
                                         gltf_index(gltf, json_object_get(use, "light"), owner, "lights"));
    const char *type = json_text_at(light, "type", "");
    scene_lamp lamp = {.position = to_world.origin,
                       .axis = normalize(affine_direction(to_world, FORWARD)),
                       .intensity = gltf_vector(gltf, light, "color", 3, all3(1)) *
                                    gltf_number(gltf, light, "intensity", 1),
                       .cos_inner = -1,
                       .cos_outer = -1};
    if (!vec_is_finite(lamp.axis)) lamp.axis = FORWARD;
    if (strcmp(type, "spot") == 0) {
        const json_t *cone = gltf_object(gltf, light, "spot");
        lamp.cos_outer = cosf(gltf_number(gltf, cone, "outerConeAngle", (float)M_PI_4));
        lamp.cos_inner = larger(cosf(gltf_number(gltf, cone, "innerConeAngle", 0)), lamp.cos_outer);
    }
    if (strcmp(type, "directional") == 0)
        scene_add_sun(gltf->job->scene, (scene_sun){.direction = -lamp.axis, .irradiance = lamp.intensity});
    else if (strcmp(type, "spot") == 0 || strcmp(type, "point") == 0)
        scene_add_lamp(gltf->job->scene, lamp);
    else
        load_warn(gltf->job, "lights of the type '%s' are left out", type);
    gltf->job->scene->tone.needs_metering = true;
}

void gltf_read_nodes(gltf_file *gltf) {
    const json_t *nodes = gltf_list(gltf, gltf->root, "nodes");
    size_t count = json_array_size(nodes);
    tree_node *tree = load_allocate(gltf->job, count, sizeof *tree);
    gltf->to_world = load_allocate(gltf->job, count, sizeof *gltf->to_world);
    if (load_ok(gltf->job)) read_tree(gltf, nodes, tree);
    for (uint32_t i = 0; i < count && load_ok(gltf->job); i++) place_in_world(gltf, tree, i);
    for (size_t i = 0; i < count && load_ok(gltf->job); i++) {
        if (!tree[i].is_shown) continue;
        const json_t *node = json_array_get(nodes, i), *camera = gltf_follow(gltf, node, "camera", "cameras");
        const json_t *light = gltf_extension(gltf, node, "KHR_lights_punctual");
        add_object(gltf, node, gltf->to_world[i]);
        if (camera) add_camera(gltf, camera, gltf->to_world[i]);
        if (light) add_light(gltf, light, gltf->to_world[i]);
    }
    free(tree);
    free(gltf->to_world);
}

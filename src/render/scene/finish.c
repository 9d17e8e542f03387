#include "render/scene/steps.h"

#include "base/number.h"

#include <stdlib.h>

/* Emitters count as lighting a scene if, spread over its subject's bounding sphere, they would show this
 * radiance. */
static const double MIN_LIGHTING_RADIANCE = 0.02;
static const float SHEET_HEIGHT_PER_RADIUS = 0.02F, VAST_FLOOR_RADII = 3;
static const float FRAMING_VIEW_DEG = 35, FRAMING_FILL = 0.9F, FRAMING_TURN_RAD = 0.35F, FRAMING_RISE = 0.25F;

/* Of an unfinished scene. A sheet is an object with next to no height. */
static bounds bound_objects(const render_scene *scene, bool with_sheets) {
    bounds box = BOUNDS_EMPTY;
    for (size_t i = 0; i < scene->objects.count; i++) {
        const scene_mesh *mesh = &scene->meshes.items[scene->objects.items[i].mesh];
        if (mesh->triangle_count == 0) continue;
        bounds placed = bounds_moved(mesh->box, scene->objects.items[i].to_world);
        float height = dot(placed.high - placed.low, vec_abs(normalize(scene->up)));
        if (with_sheets || height > SHEET_HEIGHT_PER_RADIUS * bounds_radius(placed))
            box = bounds_union(box, placed);
    }
    return box;
}

/* Everything, but for a floor that dwarfs what stands on it. */
static bounds bound_subject(const render_scene *scene) {
    bounds all = bound_objects(scene, true), standing = bound_objects(scene, false);
    return VAST_FLOOR_RADII * bounds_radius(standing) < bounds_radius(all) ? standing : all;
}

bool scene_is_lit(const render_scene *scene) {
    if (largest(scene->sky_gain) > 0 || scene->suns.count > 0 || scene->lamps.count > 0) return true;
    if (scene->any_emitter_lights) return emitters_total(scene) > 0;
    return emitters_total(scene) >
           MIN_LIGHTING_RADIANCE * 4 * M_PI * squared(bounds_radius(bound_subject(scene)));
}

/* From the front (+z with y up, -y with z up), a little above and to the right, with the whole box in view.
 */
static camera_pose frame_box(const render_scene *scene, bounds box) {
    vec3 up = normalize(scene->up), centre = bounds_centre(box);
    vec3 front = fabsf(up[Z]) > 0.7F ? vec3(0, -1, 0) : vec3(0, 0, 1);
    vec3 back = normalize(front * cosf(FRAMING_TURN_RAD) + cross(up, front) * sinf(FRAMING_TURN_RAD) +
                          up * FRAMING_RISE);
    vec3 right = normalize(cross(up, back)), above = cross(back, right);
    float slope = FRAMING_FILL * tanf(FRAMING_VIEW_DEG * PI_F / 360), distance = 0;
    float aspect = scene->height_px > 0 ? (float)scene->width_px / (float)scene->height_px : 1;
    for (int corner = 0; corner < 8; corner++) {
        vec3 way = bounds_corner(box, corner) - centre;
        distance = larger(distance, dot(way, back) + larger(fabsf(dot(way, right)) / larger(aspect, 1),
                                                            fabsf(dot(way, above)) * smaller(aspect, 1)) /
                                                         slope);
    }
    return (camera_pose){.eye = centre + back * distance,
                         .target = centre,
                         .up = up,
                         .span = SPAN_SHORTER,
                         .view_deg = FRAMING_VIEW_DEG,
                         .targets_subject = true};
}

static void focus_cameras(render_scene *scene) {
    for (size_t i = 0; i < scene->cameras.count; i++) {
        camera_pose *pose = &scene->cameras.items[i];
        if (!pose->autofocus || pose->lens_radius == 0) continue;
        float distance = scene_distance_ahead(scene, pose);
        if (isfinite(distance)) pose->focus_distance = distance;
    }
}

static void note_material(render_scene *scene, uint32_t index) {
    if (SCENE_REQUIRE(scene, index < scene->materials.count, "a triangle's material does not exist"))
        scene->data.shadows_can_pass |= scene->materials.items[index].lets_shadows_through;
}

static void prepare_materials(render_scene *scene) {
    bool needs_table = false, needs_colours = false;
    for (size_t i = 0; i < scene->materials.count; i++) {
        needs_table |= scene->materials.items[i].kind == MATERIAL_PBR;
        needs_colours |= (scene->materials.items[i].flags & USES_VERTEX_COLOURS) != 0;
    }
    if (needs_table) albedo_tabulate(scene);
    if (needs_colours && scene->vertex_colours.count < scene->vertices.count)
        scene_colour_vertex(scene, UINT32_MAX);

    bool *mesh_noted = calloc(scene->meshes.count, sizeof *mesh_noted);
    for (size_t i = 0; i < scene->instances.count && SCENE_ALLOCATED(scene, mesh_noted != NULL); i++) {
        const scene_instance *instance = &scene->instances.items[i];
        if (instance->material != NO_INDEX) note_material(scene, instance->material);
        if (instance->material != NO_INDEX || mesh_noted[instance->mesh]) continue;
        for (uint32_t t = 0; t < instance->triangle_count; t++)
            note_material(scene, scene->triangles.items[instance->first_triangle + t].material);
        mesh_noted[instance->mesh] = true;
    }
    free(mesh_noted);
}

static void check_extent(render_scene *scene) {
    (void)(SCENE_REQUIRE(scene, scene->instanced_triangle_count > 0, "the scene has no triangles") &&
           SCENE_REQUIRE(scene, largest(vec_max(-scene->box.low, scene->box.high)) <= SCENE_MAX_COORDINATE,
                         "an object reaches beyond the limit of %g on coordinates", SCENE_MAX_COORDINATE));
}

bool scene_finish(render_scene *scene, part_error *error) {
    void (*const steps[])(render_scene *) = {merge_objects,  check_extent, prepare_materials,
                                             emitters_build, sky_prepare,  focus_cameras};
    scene->subject = bound_subject(scene); /* while there are still objects to tell apart */
    for (int i = 0; i < COUNT_OF(steps) && scene_is_sound(scene); i++) steps[i](scene);
    if (scene->cameras.count == 0) scene_add_camera(scene, frame_box(scene, scene->subject));
#define POINT_AT_ARRAY(type, name) scene->data.name = scene->name.items;
    SCENE_ARRAYS(POINT_AT_ARRAY)
    return scene_check(scene, error);
}

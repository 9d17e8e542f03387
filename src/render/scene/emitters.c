/* Finds the scene's lights: each emitting triangle of instance 0, each other emitting instance as a whole,
 * and each lamp. */
#include "render/scene/light_tree.h"
#include "render/scene/steps.h"
#include "render/shading/surface.h"

#include <stdlib.h>

/* A texture's mean is only an estimate, and what emits anything must have a chance. */
static const float MIN_TEXTURE_MEAN = 1e-4F;

typedef struct {
    double area, emission; /* the second is radiance times area, by the triangles' own materials */
} mesh_totals;

static float radiance_of(const render_scene *scene, uint32_t index) {
    if (index >= scene->materials.count) return 0;
    const scene_material *material = &scene->materials.items[index];
    return average(material->emission *
                   vec_max(scene->texture_means.items[material->emission_texture], all4(MIN_TEXTURE_MEAN)));
}

static float triangle_area(const render_scene *scene, uint32_t triangle) {
    return length(scene_triangle_cross(scene, triangle)) / 2;
}

/* The caller frees the result. */
static mesh_totals *total_meshes(const render_scene *scene) {
    mesh_totals *totals = calloc(scene->meshes.count + 1, sizeof *totals);
    for (size_t m = 0; totals && m < scene->meshes.count; m++) {
        const scene_mesh *mesh = &scene->meshes.items[m];
        for (uint32_t i = mesh->first_triangle; i < mesh->first_triangle + mesh->triangle_count; i++) {
            double area = triangle_area(scene, i);
            totals[m].area += area;
            totals[m].emission += area * radiance_of(scene, scene->triangles.items[i].material);
        }
    }
    return totals;
}

/* Exact for an even scale. */
static double placed_emission(const render_scene *scene, const mesh_totals *mesh, affine to_world,
                              uint32_t material) {
    affine faces = affine_for_normals(to_world);
    double area_scale = (length(faces.x) + length(faces.y) + length(faces.z)) / 3;
    return area_scale * (material == NO_INDEX ? mesh->emission : mesh->area * radiance_of(scene, material));
}

double emitters_total(const render_scene *scene) {
    mesh_totals *totals = total_meshes(scene);
    double total = 0;
    for (size_t i = 0; totals && i < scene->objects.count; i++) {
        const scene_object *object = &scene->objects.items[i];
        total += placed_emission(scene, &totals[object->mesh], object->to_world, object->material);
    }
    free(totals);
    return total;
}

typedef ARRAY(light_outline) outline_list;

static void add_light(render_scene *scene, outline_list *outlines, scene_light light, light_outline outline) {
    outline.light = scene->lights.count;
    outline.intensity = smaller(outline.intensity, 1e30F);
    (void)(SCENE_PUSH(scene, lights, light) && SCENE_ALLOCATED(scene, ARRAY_PUSH(*outlines, outline)));
}

static scene_light triangle_light(const render_scene *scene, uint32_t triangle) {
    const scene_material *material = &scene->materials.items[scene->triangles.items[triangle].material];
    if (material->emission_texture != NO_TEXTURE || material->flags & (HAS_ALPHA | EMITS_BOTH_SIDES))
        return (scene_light){.kind = LIGHT_TRIANGLE, .index = triangle};
    vec3 corner = scene_corner(scene, triangle, 0), across = scene_triangle_cross(scene, triangle);
    vec3 to_second = scene_corner(scene, triangle, 1) - corner,
         to_third = scene_corner(scene, triangle, 2) - corner;
    vec3 front = across / larger(length(across), 1e-30F);
    float gap = surface_gap(front, vec_abs(corner) + 2 * vec_max(vec_abs(to_second), vec_abs(to_third)));
    return (scene_light){corner,      to_second,          to_third,           across / 2,
                         front * gap, material->emission, .kind = LIGHT_PLAIN};
}

/* They move to the front, so that a triangle's number is its light's. */
static void add_triangles(render_scene *scene, outline_list *outlines) {
    scene_triangle *triangles = scene->triangles.items;
    for (uint32_t i = 0; i < scene->data.first_instanced_triangle; i++) {
        scene_triangle triangle = triangles[i];
        float radiance = radiance_of(scene, triangle.material);
        if (radiance == 0) continue;
        uint32_t front = scene->data.triangle_light_count++;
        triangles[i] = triangles[front];
        triangles[front] = triangle;
        light_outline outline = {BOUNDS_EMPTY, .intensity = radiance * triangle_area(scene, front)};
        for (int corner = 0; corner < 3; corner++)
            outline.box = bounds_with(outline.box, scene_corner(scene, front, corner));
        if (scene->materials.items[triangle.material].flags & EMITS_BOTH_SIDES)
            outline.intensity /= 2;
        else if (outline.intensity > 0)
            outline.axis = normalize(scene_triangle_cross(scene, front));
        add_light(scene, outlines, triangle_light(scene, front), outline);
    }
}

static void add_instances(render_scene *scene, const mesh_totals *totals, outline_list *outlines) {
    size_t lights_before = scene->lights.count;
    for (uint32_t i = 1; i < scene->instances.count; i++) {
        scene_instance *instance = &scene->instances.items[i];
        double emission =
            placed_emission(scene, &totals[instance->mesh], instance->to_world, instance->material);
        if (!(emission > 0)) continue;
        instance->light = scene->lights.count;
        /* On average, a convex body shows a quarter of its area. */
        add_light(scene, outlines, (scene_light){.kind = LIGHT_INSTANCE, .index = i},
                  (light_outline){bounds_moved(scene->meshes.items[instance->mesh].box, instance->to_world),
                                  .intensity = (float)fmin(emission / 4, 1e30)});
    }
    for (size_t m = 1; m < scene->meshes.count && scene->lights.count > lights_before; m++) {
        const scene_mesh *mesh = &scene->meshes.items[m];
        double sum = 0;
        for (uint32_t i = 0; i < mesh->triangle_count; i++) {
            sum += triangle_area(scene, mesh->first_triangle + i);
            (void)SCENE_PUSH(scene, area_sums, (float)(sum / totals[m].area));
        }
    }
}

static void add_lamps(render_scene *scene, outline_list *outlines) {
    for (uint32_t i = 0; i < scene->lamps.count; i++) {
        const scene_lamp *lamp = &scene->lamps.items[i];
        light_outline outline = {{lamp->position, lamp->position}, .intensity = average(lamp->intensity)};
        if (lamp->cos_outer > 0) {
            outline.axis = lamp->axis;
            outline.cos_limit = smaller(lamp->cos_outer, 1);
        }
        add_light(scene, outlines, (scene_light){.kind = LIGHT_LAMP, .index = i}, outline);
    }
}

static bool is_one_panel(const outline_list *outlines) {
    if (outlines->count != 2) return false;
    const light_outline *a = &outlines->items[0], *b = &outlines->items[1];
    return dot(a->axis, b->axis) > 0.99F && fabsf(a->intensity - b->intensity) < 0.2F * a->intensity &&
           length(bounds_centre(a->box) - bounds_centre(b->box)) < bounds_radius(a->box);
}

void emitters_build(render_scene *scene) {
    outline_list outlines = {0};
    mesh_totals *totals = total_meshes(scene);
    if (SCENE_ALLOCATED(scene, totals != NULL)) {
        add_triangles(scene, &outlines);
        add_instances(scene, totals, &outlines);
        add_lamps(scene, &outlines);
    }
    scene->data.has_one_panel = is_one_panel(&outlines);
    if (scene_is_sound(scene) && outlines.count > 0) light_tree_build(scene, outlines.items, outlines.count);
    free(outlines.items);
    free(totals);
}

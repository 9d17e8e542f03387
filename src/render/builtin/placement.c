#include "render/builtin/placement.h"

placement place_in(render_scene *scene, const scene_material *paints, int paint_count) {
    uint32_t first = (uint32_t)scene->materials.count;
    for (int i = 0; i < paint_count; i++) {
        scene_material paint = paints[i];
        if (paint.kind == MATERIAL_MIX) {
            paint.first += first;
            paint.second += first;
        }
        scene_add_material(scene, paint);
    }
    return (placement){scene, first, AFFINE_IDENTITY};
}

placement place_moved(placement at, vec3 offset) {
    at.to_mesh.origin = affine_point(at.to_mesh, offset);
    return at;
}

static placement with_axes(placement at, vec3 x, vec3 y, vec3 z) {
    at.to_mesh = affine_compose(at.to_mesh, (affine){x, y, z, {0}});
    return at;
}

placement place_scaled(placement at, float factor) {
    return with_axes(at, vec3(factor, 0, 0), vec3(0, factor, 0), vec3(0, 0, factor));
}

placement place_turned(placement at, float angle_rad) {
    float cosine = cosf(angle_rad), sine = sinf(angle_rad);
    return with_axes(at, vec3(cosine, 0, -sine), vec3(0, 1, 0), vec3(sine, 0, cosine));
}

placement place_tilted(placement at, float angle_rad) {
    float cosine = cosf(angle_rad), sine = sinf(angle_rad);
    return with_axes(at, vec3(1, 0, 0), vec3(0, cosine, sine), vec3(0, -sine, cosine));
}

placement place_pointed(placement at, vec3 direction) {
    basis axes = basis_around(normalize(direction));
    return with_axes(at, axes.y, axes.z, axes.x);
}

void place_mesh(placement at, uint32_t mesh, int paint) {
    uint32_t material = paint == OWN_PAINTS ? NO_INDEX : at.first_material + (uint32_t)paint;
    scene_add_object(at.scene, (scene_object){at.to_mesh, mesh, material});
}

void place_scenery(placement origin) { place_mesh(origin, scene_begin_mesh(origin.scene), OWN_PAINTS); }

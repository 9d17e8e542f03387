/* How a surface scatters light, whatever its kind. */
#ifndef PART_RENDER_SHADING_BSDF_H
#define PART_RENDER_SHADING_BSDF_H

#include "render/shading/dielectric.h"
#include "render/shading/layered.h"

static inline bool bsdf_transmits(surface_bsdf bsdf) {
    return bsdf.kind == MATERIAL_GLASS || bsdf.kind == MATERIAL_THIN_GLASS;
}

/* Such a surface scatters into single directions, so a light cannot be sampled from it. */
static inline bool bsdf_is_specular(surface_bsdf bsdf) {
    return bsdf.kind == MATERIAL_MIRROR || (bsdf_transmits(bsdf) && dielectric_is_smooth(bsdf));
}

/* For a surface that is not specular. */
static inline vec4 bsdf_evaluate(world_ref world, surface_bsdf bsdf, vec3 to_viewer, vec3 to_light) {
    if (bsdf.kind == MATERIAL_MATTE)
        return with_w(bsdf.colour, 1.0F) * (larger(to_light[Z], 0.0F) * (1.0F / PI_F));
    if (bsdf_transmits(bsdf)) return dielectric_evaluate(bsdf, to_viewer, to_light);
    return layers_evaluate(world, bsdf, layers_view(world, bsdf, to_viewer[Z]), to_viewer, to_light);
}

static inline scattering bsdf_sample(world_ref world, surface_bsdf bsdf, vec3 to_viewer, float choice,
                                     float u, float v) {
    if (bsdf.kind == MATERIAL_MATTE) {
        vec3 to_light = cosine_sample(u, v);
        scattering diffuse = {to_light, bsdf.colour, to_light[Z] * (1.0F / PI_F), BOUNCE_DIFFUSE};
        return diffuse;
    }
    if (bsdf.kind == MATERIAL_MIRROR) {
        scattering reflected = {to_viewer * vec3(-1.0F, -1.0F, 1.0F), bsdf.specular, 0.0F, BOUNCE_SPECULAR};
        return reflected;
    }
    if (bsdf.kind == MATERIAL_NULL) {
        scattering unchanged = {-to_viewer, all3(1.0F), 0.0F, BOUNCE_STRAIGHT_ON};
        return unchanged;
    }
    if (bsdf_transmits(bsdf)) return dielectric_sample(bsdf, to_viewer, choice, u, v);
    return layers_sample(world, bsdf, layers_view(world, bsdf, to_viewer[Z]), to_viewer, choice, u, v);
}

#endif

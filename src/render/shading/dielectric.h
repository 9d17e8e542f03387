/* Glass, solid or thin, smooth or rough (Walter and others, 2007). Radiance is not rescaled by the refractive
 * index, since the factor cancels on the way out again. */
#ifndef PART_RENDER_SHADING_DIELECTRIC_H
#define PART_RENDER_SHADING_DIELECTRIC_H

#include "render/shading/lobe.h"

static inline bool dielectric_is_smooth(surface_bsdf glass) {
    return glass.roughness * glass.roughness < MIN_ALPHA ||
           (glass.kind == MATERIAL_GLASS && fabsf(glass.eta - 1.0F) < 1e-3F);
}

static inline float reflection_chance(surface_bsdf glass, float reflectance) {
    float reflected = reflectance * average(glass.specular);
    return reflected / larger(reflected + (1.0F - reflectance) * average(glass.colour), 1e-20F);
}

static inline vec4 dielectric_evaluate(surface_bsdf glass, vec3 to_viewer, vec3 to_light) {
    bool crosses = to_light[Z] < 0.0F, refracts = crosses && glass.kind == MATERIAL_GLASS;
    /* A thin wall lets through the mirror image of what it would reflect. */
    if (crosses && !refracts) to_light[Z] = -to_light[Z];
    vec3 between = to_viewer + to_light * (refracts ? glass.eta : 1.0F);
    vec3 facet = normalize(between) * sign_of(between[Z]);
    float viewer_on_facet = dot(to_viewer, facet), light_on_facet = dot(to_light, facet);
    if (!(viewer_on_facet > 0.0F && light_on_facet * to_light[Z] > 0.0F)) return all4(0.0F);

    float alpha = alpha_of(glass.roughness), cos_light = fabsf(to_light[Z]);
    float facets = ggx_density(facet, alpha);
    if (refracts)
        facets *= -4.0F * viewer_on_facet * light_on_facet * glass.eta * glass.eta / dot(between, between);
    float reflectance = fresnel(viewer_on_facet, glass.eta), chance = reflection_chance(glass, reflectance);
    vec3 tint = crosses ? glass.colour * (1.0F - reflectance) : glass.specular * reflectance;
    return with_w(tint * (facets * ggx_seen_and_lit(to_viewer[Z], cos_light, alpha) * cos_light),
                  (crosses ? 1.0F - chance : chance) * facets * 0.5F * ggx_seen(to_viewer[Z], alpha));
}

static inline scattering dielectric_sample(surface_bsdf glass, vec3 to_viewer, float choice, float u,
                                           float v) {
    bool is_smooth = dielectric_is_smooth(glass), is_thin = glass.kind == MATERIAL_THIN_GLASS;
    vec3 facet = is_smooth ? vec3(0.0F, 0.0F, 1.0F) : ggx_sample(to_viewer, alpha_of(glass.roughness), u, v);
    float cosine = dot(to_viewer, facet), reflectance = fresnel(cosine, glass.eta);
    float chance = reflection_chance(glass, reflectance);
    bool crosses = choice >= chance;
    scattering result = {mirrored(to_viewer, facet), all3(0.0F), 0.0F, BOUNCE_SPECULAR};
    if (crosses && is_thin) {
        result.direction[Z] = -result.direction[Z];
        result.bounce = BOUNCE_STRAIGHT_ON;
    } else if (crosses) {
        result.direction =
            facet * (cosine / glass.eta - refracted_cosine(cosine, glass.eta)) - to_viewer / glass.eta;
    }
    if (is_smooth) {
        result.weight = crosses ? glass.colour * ((1.0F - reflectance) / (1.0F - chance))
                                : glass.specular * (reflectance / chance);
        return result;
    }
    bool is_lost = crosses != (result.direction[Z] < 0.0F);
    return scattering_from(result.direction,
                           is_lost ? all4(0.0F) : dielectric_evaluate(glass, to_viewer, result.direction),
                           BOUNCE_GLOSSY);
}

#endif

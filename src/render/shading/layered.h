/* A GGX lobe over a diffuse one: LuxCore's glossy2, and the opaque part of glTF's material. */
#ifndef PART_RENDER_SHADING_LAYERED_H
#define PART_RENDER_SHADING_LAYERED_H

#include "render/shading/lobe.h"

#define CLEARCOAT_F0 0.04F

/* What is known once the viewer is. */
STRUCT(layer_view) {
    vec3 head_on;  /* the GGX lobe's reflectance */
    vec3 base;     /* the diffuse lobe, but for the light's own factor */
    vec3 rebounds; /* likewise, the light that bounces between a metal's facets */
    float dielectric_f0, under_clearcoat;
    float glossy_chance, clearcoat_chance;
};

static inline float clearcoat_albedo(world_ref world, surface_bsdf layers, float cosine) {
    vec4 albedo = ggx_albedo(world, cosine, layers.clearcoat_roughness);
    return layers.clearcoat * (CLEARCOAT_F0 * albedo[X] + albedo[Y]);
}

/* The diffuse lobes return just what the GGX lobe does not, from both directions alike (Kelemen and
 * Szirmay-Kalos, 2001; Kulla and Conty, 2017), so that white neither gains nor loses at any roughness. */
static inline layer_view layers_view(world_ref world, surface_bsdf layers, float cos_viewer) {
    layer_view view = {layers.specular, layers.colour, all3(0.0F), 0.0F, 1.0F, 0.0F, 0.0F};
    float glossy = mix(average(layers.specular), 1.0F, schlick_weight(cos_viewer));
    float diffuse = (1.0F - glossy) * average(layers.colour);
    if (layers.kind == MATERIAL_PBR) {
        vec4 albedo = ggx_albedo(world, cos_viewer, layers.roughness);
        float f0 = squared((layers.eta - 1.0F) / (layers.eta + 1.0F));
        float left = saturate(1.0F - f0 * albedo[X] - albedo[Y]),
              lost = saturate(1.0F - albedo[X] - albedo[Y]);
        float mean_lost = larger(1.0F - albedo[Z] - albedo[W], 1e-4F);
        vec3 mean_fresnel = vec_mix(layers.colour, all3(1.0F), 1.0F / 21.0F);
        vec3 rebound_tint =
            mean_fresnel * mean_fresnel * (1.0F - mean_lost) / (1.0F - mean_fresnel * mean_lost);
        view.dielectric_f0 = f0;
        view.head_on = vec_mix(all3(f0), layers.colour, layers.metallic);
        view.base = layers.colour *
                    ((1.0F - layers.metallic) * left / larger(1.0F - f0 * albedo[Z] - albedo[W], 1e-4F));
        view.rebounds = rebound_tint * (layers.metallic * lost / mean_lost);
        glossy = average(view.head_on) * albedo[X] + albedo[Y];
        diffuse = (1.0F - layers.metallic) * left * average(layers.colour) +
                  layers.metallic * lost * average(rebound_tint);
        if (layers.clearcoat > 0.0F)
            view.under_clearcoat = 1.0F - clearcoat_albedo(world, layers, cos_viewer);
    }
    /* Roots favour a faint highlight, which is noisier than its share of the light suggests. */
    glossy = sqrtf(glossy * view.under_clearcoat + 1e-6F);
    diffuse = sqrtf(larger(diffuse * view.under_clearcoat, 0.0F));
    float clearcoat = sqrtf(larger(1.0F - view.under_clearcoat, 0.0F));
    view.glossy_chance = glossy / (glossy + diffuse + clearcoat);
    view.clearcoat_chance = clearcoat / (glossy + diffuse + clearcoat);
    return view;
}

static inline vec4 layers_evaluate(world_ref world, surface_bsdf layers, layer_view view, vec3 to_viewer,
                                   vec3 to_light) {
    float cos_viewer = to_viewer[Z], cos_light = to_light[Z], alpha = alpha_of(layers.roughness);
    if (cos_light <= 0.0F) return all4(0.0F);
    vec3 facet = normalize(to_viewer + to_light);
    float facets = ggx_density(facet, alpha), grazing = schlick_weight(dot(to_light, facet));
    vec3 reflectance = vec_mix(view.head_on, all3(1.0F), grazing);
    float density = view.glossy_chance * facets * 0.5F * ggx_seen(cos_viewer, alpha) +
                    (1.0F - view.glossy_chance - view.clearcoat_chance) * cos_light * (1.0F / PI_F);
    if (layers.kind == MATERIAL_COATED) {
        float shadowing = 4.0F * mix(cos_viewer, 1.0F, alpha * alpha) * mix(cos_light, 1.0F, alpha * alpha);
        return with_w(
            (reflectance * (facets / shadowing) + (1.0F - reflectance) * view.base * (1.0F / PI_F)) *
                cos_light,
            density);
    }
    vec4 albedo = ggx_albedo(world, cos_light, layers.roughness);
    vec3 value = reflectance * (facets * ggx_seen_and_lit(cos_viewer, cos_light, alpha)) +
                 (view.base * saturate(1.0F - view.dielectric_f0 * albedo[X] - albedo[Y]) +
                  view.rebounds * saturate(1.0F - albedo[X] - albedo[Y])) *
                     (1.0F / PI_F);
    if (layers.clearcoat > 0.0F) {
        alpha = alpha_of(layers.clearcoat_roughness);
        facets = ggx_density(facet, alpha);
        value = value * smaller(view.under_clearcoat, 1.0F - clearcoat_albedo(world, layers, cos_light)) +
                layers.clearcoat * mix(CLEARCOAT_F0, 1.0F, grazing) * facets *
                    ggx_seen_and_lit(cos_viewer, cos_light, alpha);
        density += view.clearcoat_chance * facets * 0.5F * ggx_seen(cos_viewer, alpha);
    }
    return with_w(value * cos_light, density);
}

static inline scattering layers_sample(world_ref world, surface_bsdf layers, layer_view view, vec3 to_viewer,
                                       float choice, float u, float v) {
    bool is_glossy = choice < view.glossy_chance + view.clearcoat_chance;
    float roughness = choice < view.glossy_chance ? layers.roughness : layers.clearcoat_roughness;
    vec3 to_light = is_glossy ? mirrored(to_viewer, ggx_sample(to_viewer, alpha_of(roughness), u, v))
                              : cosine_sample(u, v);
    return scattering_from(to_light, layers_evaluate(world, layers, view, to_viewer, to_light),
                           is_glossy ? BOUNCE_GLOSSY : BOUNCE_DIFFUSE);
}

#endif

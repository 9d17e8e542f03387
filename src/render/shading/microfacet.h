/* GGX microfacets and Fresnel terms. Directions point away from a surface whose normal is +z. */
#ifndef PART_RENDER_SHADING_MICROFACET_H
#define PART_RENDER_SHADING_MICROFACET_H

#include "render/shading/geometry.h"

/* Narrower lobes are beyond a float's precision. */
#define MIN_ALPHA 1e-3F

static inline float alpha_of(float roughness) { return larger(roughness * roughness, MIN_ALPHA); }

static inline float ggx_density(vec3 facet, float alpha) {
    return alpha * alpha /
           (PI_F * squared(squared(facet[X]) + squared(facet[Y]) + squared(alpha * facet[Z])));
}

/* The cosine times (1 + 2 Lambda), from which Smith's terms follow without dividing by the cosine. */
static inline float ggx_stretch(float cosine, float alpha) {
    return sqrtf(mix(alpha * alpha, 1.0F, cosine * cosine));
}

/* G1 over twice the cosine. */
static inline float ggx_seen(float cosine, float alpha) {
    return 1.0F / (cosine + ggx_stretch(cosine, alpha));
}

/* The height-correlated G2 over four times both cosines. */
static inline float ggx_seen_and_lit(float cos_viewer, float cos_light, float alpha) {
    return 0.5F / (cos_light * ggx_stretch(cos_viewer, alpha) + cos_viewer * ggx_stretch(cos_light, alpha));
}

/* A facet that the viewer can see, by spherical caps (Dupuy and Benyoub, 2023). */
static inline vec3 ggx_sample(vec3 to_viewer, float alpha, float u, float v) {
    vec3 squeeze = vec3(alpha, alpha, 1.0F), stretched = normalize(to_viewer * squeeze);
    return normalize((on_sphere(1.0F - u * (1.0F + stretched[Z]), v) + stretched) * squeeze);
}

static inline float schlick_weight(float cosine) {
    float away = saturate(1.0F - cosine);
    return squared(away * away) * away;
}

/* `eta` is the far side's refractive index over the near side's. 0 under total internal reflection. */
static inline float refracted_cosine(float cosine, float eta) {
    return sqrtf(larger(0.0F, 1.0F - (1.0F - cosine * cosine) / (eta * eta)));
}

static inline float fresnel(float cosine, float eta) {
    float inside = refracted_cosine(cosine, eta);
    if (inside == 0.0F) return 1.0F;
    return 0.5F * (squared((eta * cosine - inside) / (eta * cosine + inside)) +
                   squared((cosine - eta * inside) / (cosine + eta * inside)));
}

/* With Schlick's Fresnel term, a GGX lobe reflects F0 * X + Y of the light from one direction, and F0 * Z + W
 * of light from all. The table's rows go by roughness, and its columns by the root of the cosine. */
static inline vec4 ggx_albedo(world_ref world, float cosine, float roughness) {
    float last = to_float(ALBEDO_STEPS - 1U) * BELOW_ONE;
    float across = sqrtf(saturate(cosine)) * last, down = roughness * last;
    int column = to_int(across), row = to_int(down);
    uint cell = to_uint(row) * ALBEDO_STEPS + to_uint(column);
    vec4 upper = vec_mix(ITEM(albedo_table, cell), ITEM(albedo_table, cell + 1U), across - to_float(column));
    vec4 lower = vec_mix(ITEM(albedo_table, cell + ALBEDO_STEPS),
                         ITEM(albedo_table, cell + ALBEDO_STEPS + 1U), across - to_float(column));
    return vec_mix(upper, lower, down - to_float(row));
}

#endif

#include "render/material.h"

static const vec3 BLACK = {0, 0, 0}, WHITE = {1, 1, 1};

/* Schlick's approximation. */
static vec3 metal_reflectance(vec3 head_on, float cosine) {
    float grazing = 1 - cosine, squared = grazing * grazing;
    return vec_mix(head_on, WHITE, squared * squared * grazing);
}

static float facet_density(float roughness, vec3 facet) {
    float spread = (facet.x * facet.x + facet.y * facet.y) / roughness + facet.z * facet.z * roughness;
    return 1 / (PI_F * spread * spread);
}

/* Smith's masking term. */
static float facets_visible(float roughness, float cosine) {
    return 2 * cosine / (cosine + sqrtf(mix(roughness * roughness, 1, cosine * cosine)));
}

vec3 material_evaluate(const material *surface, vec3 to_viewer, vec3 to_light) {
    if (to_light.z <= 0) return BLACK;
    if (surface->kind == MATERIAL_MATTE) return vec_scale(surface->colour, to_light.z / PI_F);
    vec3 facet = vec_unit(vec_add(to_viewer, to_light));
    float roughness = surface->roughness;
    float visible = facets_visible(roughness, to_viewer.z) * facets_visible(roughness, to_light.z);
    return vec_scale(metal_reflectance(surface->colour, vec_dot(facet, to_viewer)),
                     facet_density(roughness, facet) * visible / (4 * to_viewer.z));
}

static vec3 stretch(vec3 direction, float by) {
    return vec_unit((vec3){direction.x * by, direction.y * by, direction.z});
}

/* Picks among the facets that the viewer sees. Stretched to a roughness of 1 they form a hemisphere,
 * which mirrors the viewer evenly over a spherical cap. */
static scattering scatter_metal(const material *surface, vec3 to_viewer, sample_pair sample) {
    vec3 viewer = stretch(to_viewer, surface->roughness);
    vec3 mirrored = vec_on_sphere(mix(1, -viewer.z, sample.u), sample.v);
    vec3 facet = stretch(vec_add(viewer, mirrored), surface->roughness);
    vec3 direction = vec_mirror(to_viewer, facet);
    if (!(direction.z > 0)) return (scattering){to_viewer, BLACK};
    vec3 reflectance = metal_reflectance(surface->colour, vec_dot(facet, to_viewer));
    return (scattering){direction, vec_scale(reflectance, facets_visible(surface->roughness, direction.z))};
}

/* Fresnel's equations for unpolarised light; `ratio` is the near index over the far one. */
static float glass_reflectance(float ratio, float near_cosine, float far_cosine) {
    float across = (ratio * near_cosine - far_cosine) / (ratio * near_cosine + far_cosine);
    float along = (near_cosine - ratio * far_cosine) / (near_cosine + ratio * far_cosine);
    return (across * across + along * along) / 2;
}

/* The change of radiance on entering glass is left out: the camera and the lights are both in air,
 * so it cancels when the path leaves. */
static scattering scatter_glass(const material *surface, vec3 to_viewer, bool from_outside, float choice) {
    float ratio = from_outside ? 1 / surface->refractive_index : surface->refractive_index;
    float far_cosine = sqrtf(larger(0, 1 - ratio * ratio * (1 - to_viewer.z * to_viewer.z)));
    float reflectance = glass_reflectance(ratio, to_viewer.z, far_cosine);
    /* Dark glass passes little light, so its paths are better spent on the reflection. */
    float passed = (1 - reflectance) * vec_largest(surface->colour);
    float chance = reflectance / (reflectance + passed);
    if (choice < chance)
        return (scattering){{-to_viewer.x, -to_viewer.y, to_viewer.z},
                            vec_scale(WHITE, reflectance / chance)};
    return (scattering){{-ratio * to_viewer.x, -ratio * to_viewer.y, -far_cosine},
                        vec_scale(surface->colour, (1 - reflectance) / (1 - chance))};
}

scattering material_scatter(const material *surface, vec3 to_viewer, bool from_outside, sample_pair sample) {
    if (surface->kind == MATERIAL_METAL) return scatter_metal(surface, to_viewer, sample);
    if (surface->kind == MATERIAL_GLASS) return scatter_glass(surface, to_viewer, from_outside, sample.u);
    return (scattering){vec_on_sphere(sqrtf(1 - sample.u), sample.v), surface->colour};
}

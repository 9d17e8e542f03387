/* What every way of scattering takes and gives. Directions point away from the surface, whose normal is +z on
 * the viewer's side. An evaluation is a vec4: the BSDF times the light's cosine, and in W the density with
 * which sampling picks that direction. */
#ifndef PART_RENDER_SHADING_LOBE_H
#define PART_RENDER_SHADING_LOBE_H

#include "render/shading/microfacet.h"

/* A material at one point, with its textures read and its mixes decided. */
STRUCT(surface_bsdf) {
    vec3 colour, specular;
    uint kind; /* never a mix */
    float roughness, metallic, clearcoat, clearcoat_roughness;
    float eta; /* the far side's refractive index over the viewer's */
};

#define BOUNCE_DIFFUSE 0U
#define BOUNCE_GLOSSY 1U
#define BOUNCE_SPECULAR 2U
#define BOUNCE_STRAIGHT_ON 3U /* through nothing or a smooth pane, as shadow rays go too */

STRUCT(scattering) {
    vec3 direction;
    vec3 weight;   /* the BSDF times the cosine, over the density; black ends the path */
    float density; /* 0 for a single direction, which no light sample can match */
    uint bounce;
};

static inline vec3 cosine_sample(float u, float v) {
    return on_circle(v) * sqrtf(u) + vec3(0.0F, 0.0F, sqrtf(1.0F - u));
}

static inline scattering scattering_from(vec3 direction, vec4 evaluation, uint bounce) {
    scattering result = {direction, evaluation[W] > 0.0F ? xyz(evaluation) / evaluation[W] : all3(0.0F),
                         evaluation[W], bounce};
    return result;
}

#endif

/* How surfaces scatter light. Directions point away from the surface, whose normal is +z on the
 * viewer's side. */
#ifndef PART_RENDER_MATERIAL_H
#define PART_RENDER_MATERIAL_H

#include "render/sampler.h"
#include "render/vector.h"

#include <stdbool.h>

typedef enum { MATERIAL_MATTE, MATERIAL_METAL, MATERIAL_GLASS } material_kind;

typedef struct {
    material_kind kind;
    vec3 colour;            /* matte: albedo; metal: head-on reflectance; glass: tint of each crossing */
    float roughness;        /* metal: the GGX alpha, above 0 */
    float refractive_index; /* glass */
} material;

typedef struct {
    vec3 direction;
    vec3 weight; /* BSDF times cosine, over the probability density */
} scattering;

/* Such a surface scatters into single directions, so a light cannot be sampled from it. */
static inline bool material_is_specular(const material *surface) { return surface->kind == MATERIAL_GLASS; }

/* BSDF times cosine, for a material that is not specular. */
vec3 material_evaluate(const material *surface, vec3 to_viewer, vec3 to_light);

scattering material_scatter(const material *surface, vec3 to_viewer, bool from_outside, sample_pair sample);

#endif

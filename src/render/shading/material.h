/* From a material to its BSDF at one point. Alpha, mixes and glTF's transmission are decided by chance. */
#ifndef PART_RENDER_SHADING_MATERIAL_H
#define PART_RENDER_SHADING_MATERIAL_H

#include "render/shading/bsdf.h"
#include "render/shading/sampler.h"
#include "render/shading/surface.h"

STRUCT(material_choice) {
    uint material; /* not a mix; NO_INDEX where there is nothing to see */
    float weight;
    float spare; /* what is left of the random number */
};

static inline float material_opacity(world_ref world, surface_point point, uint material) {
    uint flags = ITEM(materials, material).flags;
    if ((flags & HAS_ALPHA) == 0U) return 1.0F;
    float opacity = textured_fraction(world, ITEM(materials, material).opacity,
                                      ITEM(materials, material).opacity_texture, point.u, point.v);
    if ((flags & USES_VERTEX_COLOURS) != 0U) opacity *= surface_vertex_colour(world, point)[W];
    float cutoff = ITEM(materials, material).opacity_cutoff;
    return cutoff > 0.0F ? to_float(opacity >= cutoff) : opacity;
}

static inline material_choice material_choose(world_ref world, surface_point point, float choice) {
    material_choice chosen = {point.material, 1.0F, choice};
    for (;;) {
        uint material = chosen.material, kind = ITEM(materials, material).kind;
        float opacity = kind == MATERIAL_NULL ? 0.0F : material_opacity(world, point, material);
        if (opacity < 1.0F) {
            if (chosen.spare >= opacity) break;
            chosen.spare = reuse(chosen.spare, 0.0F, opacity);
        }
        if (kind != MATERIAL_MIX) return chosen;
        float amount = textured_fraction(world, ITEM(materials, material).amount,
                                         ITEM(materials, material).amount_texture, point.u, point.v);
        uint first = ITEM(materials, material).first, second = ITEM(materials, material).second;
        float mean = mix(ITEM(materials, first).brightness, ITEM(materials, second).brightness, amount);
        float chance = amount < 1.0F ? amount * ITEM(materials, second).brightness / mean : 1.0F;
        bool takes_second = chosen.spare < chance;
        chosen.material = takes_second ? second : first;
        chosen.weight *= mean / ITEM(materials, chosen.material).brightness;
        chosen.spare = reuse(chosen.spare, takes_second ? 0.0F : chance, takes_second ? chance : 1.0F);
    }
    chosen.material = NO_INDEX;
    return chosen;
}

static inline vec3 material_colour(world_ref world, surface_point point, uint material) {
    return vec_min(textured_colour(world, ITEM(materials, material).colour,
                                   ITEM(materials, material).colour_texture, point.u, point.v),
                   all3(1.0F));
}

static inline surface_bsdf material_bsdf(world_ref world, surface_point point, material_choice chosen,
                                         bool from_front) {
    uint material = chosen.material, flags = ITEM(materials, material).flags;
    float u = point.u, v = point.v;
    surface_bsdf bsdf = {all3(0.0F), all3(0.0F), ITEM(materials, material).kind, 0.0F, 0.0F, 0.0F,
                         0.0F,       1.0F};
    bsdf.colour = material_colour(world, point, material);
    if ((flags & USES_VERTEX_COLOURS) != 0U) bsdf.colour *= xyz(surface_vertex_colour(world, point));

    if (bsdf.kind == MATERIAL_COATED && !from_front) bsdf.kind = MATERIAL_MATTE;
    if (bsdf.kind == MATERIAL_MATTE) return bsdf;

    bsdf.specular = textured_colour(world, ITEM(materials, material).specular,
                                    ITEM(materials, material).specular_texture, u, v);
    bsdf.specular = vec_min(bsdf.specular, all3(1.0F));
    if (bsdf.kind == MATERIAL_MIRROR) return bsdf;
    bsdf.roughness = textured_fraction(world, ITEM(materials, material).roughness,
                                       ITEM(materials, material).roughness_texture, u, v);
    bsdf.eta = ITEM(materials, material).refractive_index;
    if (bsdf.kind == MATERIAL_THIN_GLASS && !from_front) bsdf.specular = all3(0.0F);
    if (bsdf.kind == MATERIAL_PBR) {
        float metallic = textured_fraction(world, ITEM(materials, material).metallic,
                                           ITEM(materials, material).metallic_texture, u, v);
        float glass =
            (1.0F - metallic) * textured_fraction(world, ITEM(materials, material).transmission,
                                                  ITEM(materials, material).transmission_texture, u, v);
        if (chosen.spare < glass) {
            bsdf.kind = (flags & IS_SOLID) != 0U ? MATERIAL_GLASS : MATERIAL_THIN_GLASS;
            bsdf.specular = all3(1.0F);
        } else {
            bsdf.metallic = saturate(metallic / (1.0F - glass));
            bsdf.clearcoat = textured_fraction(world, ITEM(materials, material).clearcoat,
                                               ITEM(materials, material).clearcoat_texture, u, v);
            bsdf.clearcoat_roughness = ITEM(materials, material).clearcoat_roughness;
        }
    }
    if (bsdf.kind == MATERIAL_GLASS && !from_front) bsdf.eta = 1.0F / bsdf.eta;
    return bsdf;
}

/* The unit normal that shading uses, on the viewer's side. */
static inline vec3 material_normal(world_ref world, surface_point point, uint material, vec3 to_viewer) {
    vec3 normal = surface_normal(point);
    if (ITEM(materials, material).normal_texture != NO_TEXTURE)
        normal = surface_mapped_normal(world, point, material, normal);
    normal *= sign_of(dot(to_viewer, point.front));
    /* Near a silhouette it can face away from the viewer, which only a matte surface can bear. */
    float facing = dot(normal, to_viewer);
    if (facing > 1e-3F || ITEM(materials, material).kind == MATERIAL_MATTE) return normal;
    return normalize(normal + to_viewer * (2e-3F - facing));
}

/* An estimate of the fraction of a shadow ray that gets through. */
static inline vec3 material_shadow_pass(world_ref world, surface_point point, vec3 direction, float choice) {
    if (ITEM(materials, point.material).lets_shadows_through == 0U) return all3(0.0F);
    material_choice chosen = material_choose(world, point, choice);
    if (chosen.material == NO_INDEX) return all3(chosen.weight);
    float cosine = dot(direction, point.front);
    surface_bsdf bsdf = material_bsdf(world, point, chosen, cosine < 0.0F);
    if (bsdf.kind == MATERIAL_THIN_GLASS && dielectric_is_smooth(bsdf)) {
        cosine = dot(material_normal(world, point, chosen.material, -direction), -direction);
        return bsdf.colour * (chosen.weight * (1.0F - fresnel(cosine, bsdf.eta)));
    }
    return xyz(ITEM(materials, chosen.material).shadow_pass) * chosen.weight;
}

#endif

#include "render/scene/steps.h"

#include "base/number.h"

/* A dark part of a mix is still chosen now and then, since a texture's mean says little about one point. */
static const float MIN_BRIGHTNESS = 0.05F, MIN_INDEX = 0.1F, MAX_INDEX = 10, MAX_EMISSION = 1e12F;

static bool is_finite(const scene_material *m) {
    return vec_is_finite(m->colour + m->specular + m->emission + m->absorption + m->shadow_pass) &&
           isfinite(m->roughness + m->metallic + m->transmission + m->refractive_index + m->clearcoat +
                    m->clearcoat_roughness + m->opacity + m->opacity_cutoff + m->amount + m->normal_scale);
}

static bool has_its_parts(const render_scene *scene, const scene_material *m) {
    const uint32_t textures[] = {m->colour_texture,    m->specular_texture, m->emission_texture,
                                 m->roughness_texture, m->metallic_texture, m->transmission_texture,
                                 m->clearcoat_texture, m->opacity_texture,  m->amount_texture,
                                 m->normal_texture};
    for (int i = 0; i < COUNT_OF(textures); i++)
        if (textures[i] >= scene->textures.count) return false;
    return m->kind != MATERIAL_MIX ||
           (m->first < scene->materials.count && m->second < scene->materials.count);
}

/* With a texture, it is the product that must be a fraction. */
static float fraction(float factor, uint32_t texture) {
    return texture == NO_TEXTURE ? saturate(factor) : factor;
}

static void bring_into_range(scene_material *m) {
    m->colour = vec_max(m->colour, all4(0));
    m->specular = vec_max(m->specular, all4(0));
    m->emission = vec_min(vec_max(m->emission, all4(0)), all4(MAX_EMISSION));
    m->absorption = vec_max(m->absorption, all4(0));
    m->shadow_pass = vec_min(vec_max(m->shadow_pass, all4(0)), all4(1));
    m->shadow_pass[W] = largest(m->shadow_pass);
    m->roughness = fraction(m->roughness, m->roughness_texture);
    m->metallic = fraction(m->metallic, m->metallic_texture);
    m->transmission = fraction(m->transmission, m->transmission_texture);
    m->clearcoat = fraction(m->clearcoat, m->clearcoat_texture);
    m->opacity = fraction(m->opacity, m->opacity_texture);
    m->amount = fraction(m->amount, m->amount_texture);
    m->clearcoat_roughness = saturate(m->clearcoat_roughness);
    m->refractive_index =
        m->refractive_index == 0 ? 1.5F : (float)clamp(m->refractive_index, MIN_INDEX, MAX_INDEX);
    if (m->kind == MATERIAL_GLASS) m->flags |= IS_SOLID;
}

static float mean_fraction(const render_scene *scene, float factor, uint32_t texture) {
    return saturate(factor * scene->texture_means.items[texture][scene->textures.items[texture].channel]);
}

static vec4 mean_emission(const render_scene *scene, const scene_material *m) {
    float opacity = m->flags & HAS_ALPHA ? mean_fraction(scene, m->opacity, m->opacity_texture) : 1;
    return m->emission * scene->texture_means.items[m->emission_texture] * opacity;
}

/* Emission is read from the outermost material alone, so a mix takes on the mean of its parts'. */
static void derive_mix(const render_scene *scene, scene_material *m) {
    const scene_material *first = &scene->materials.items[m->first],
                         *second = &scene->materials.items[m->second];
    float amount = mean_fraction(scene, m->amount, m->amount_texture);
    if (largest(m->emission) == 0) {
        m->emission = vec_mix(mean_emission(scene, first), mean_emission(scene, second), amount);
        m->flags |= (first->flags | second->flags) & EMITS_BOTH_SIDES;
        m->emission_texture = NO_TEXTURE;
    }
    m->brightness = mix(first->brightness, second->brightness, amount);
    m->lets_shadows_through |= first->lets_shadows_through | second->lets_shadows_through;
    m->mix_depth = 1 + (first->mix_depth > second->mix_depth ? first->mix_depth : second->mix_depth);
}

static void derive(const render_scene *scene, scene_material *m) {
    const vec4 *means = scene->texture_means.items;
    float colour = largest(m->colour * means[m->colour_texture]),
          specular = largest(m->specular * means[m->specular_texture]);
    float albedo = m->kind == MATERIAL_MATTE    ? colour
                   : m->kind == MATERIAL_MIRROR ? specular
                                                : colour + specular;
    bool is_pane = m->kind == MATERIAL_THIN_GLASS ||
                   (m->kind == MATERIAL_PBR && m->transmission > 0 && !(m->flags & IS_SOLID));
    m->brightness =
        m->kind == MATERIAL_NULL || m->flags & HAS_ALPHA ? 1 : (float)clamp(albedo, MIN_BRIGHTNESS, 1);
    m->lets_shadows_through =
        is_pane || m->kind == MATERIAL_NULL || m->flags & HAS_ALPHA || largest(m->shadow_pass) > 0;
    m->mix_depth = 0;
    if (m->kind == MATERIAL_MIX) derive_mix(scene, m);
    m->emits = largest(m->emission) > 0;
    m->is_plain = m->kind == MATERIAL_MATTE && !m->emits && !m->lets_shadows_through && m->flags == 0 &&
                  m->normal_texture == NO_TEXTURE;
}

uint32_t scene_add_material(render_scene *scene, scene_material material) {
    if (!SCENE_REQUIRE(scene, is_finite(&material), "a material has a number that is not finite") ||
        !SCENE_REQUIRE(scene, has_its_parts(scene, &material), "a material's texture or part does not exist"))
        return 0;
    bring_into_range(&material);
    derive(scene, &material);
    bool added = SCENE_REQUIRE(scene, material.mix_depth <= SCENE_MAX_MIX_DEPTH,
                               "mixes are nested deeper than the limit of %d", SCENE_MAX_MIX_DEPTH) &&
                 SCENE_REQUIRE(scene, scene->materials.count < SCENE_MAX_MATERIALS,
                               "over the limit of %d materials", SCENE_MAX_MATERIALS) &&
                 SCENE_PUSH(scene, materials, material);
    return added ? scene->materials.count - 1 : 0;
}

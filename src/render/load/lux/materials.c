/* What LuxCore materials of every type share: mixing, emission, transparency and normal maps. */
#include "render/load/lux/lux.h"
#include "render/load/lux/physics.h"

static void read_mix(lux_loader *lux, const lux_node *node, lux_material *built) {
    built->first = lux_material_at(lux, node, "material1");
    built->second = lux_material_at(lux, node, "material2");
    if (!load_ok(lux->job)) return;
    const lux_material *first = &lux->materials.items[built->first],
                       *second = &lux->materials.items[built->second];
    built->has_parts = true;
    built->depends_on_area = first->depends_on_area || second->depends_on_area;
    built->material = (scene_material){.kind = MATERIAL_MIX, .first = first->index, .second = second->index};
    value_to_number(lux->job, lux_slot(lux, node, "amount", 0.5F), &built->material.amount,
                    &built->material.amount_texture);
}

static void read_emission(lux_loader *lux, const lux_node *node, lux_material *built) {
    lux_node emission = lux_child(node, "emission");
    lux_value value = lux_slot(lux, node, "emission", 0);
    float luminance = colour_luminance(value_mean(lux->job, &value)), power = lux_power(&emission);
    if (largest(value.colour) <= 0) return;
    built->spreads_power = power > 0;
    built->depends_on_area |= built->spreads_power;
    bool normalised = power > 0 ? lux_flag(&emission, "normalizebycolor", true)
                                : lux_flag(&emission, "gain.normalizebycolor", false);
    value.colour *= lux_gain(&emission) * (power > 0 ? power / (float)M_PI : 1) /
                    (normalised && luminance > 0 ? luminance : 1);
    value_to_colour(lux->job, value, &built->material.emission, &built->material.emission_texture);
    if (lux_number(&emission, "theta", 90) < 90 || lux_has(&emission, "mapfile") ||
        lux_has(&emission, "iesfile") || lux_has(&emission, "iesblob"))
        load_warn(lux->job, "an emitter with a narrow beam or a profile shines evenly instead");
}

static void read_normal_map(lux_loader *lux, const lux_node *node, scene_material *material) {
    lux_node bump = lux_child(&lux->texture_table.node, lux_text(node, "bumptex", ""));
    bool is_wrapped = lux_is(&bump, "type", "normalmap");
    if (lux_has(node, "bumptex") && !is_wrapped) load_warn(lux->job, "bump maps are left out");
    lux_value bumps = lux_slot(lux, node, "bumptex", 0),
              normals = is_wrapped ? bumps : lux_slot(lux, node, "normaltex", 0);
    if (!value_has_image(&normals)) return;
    material->normal_texture = scene_add_texture(lux->scene, normals.image);
    material->normal_scale =
        is_wrapped ? lux_number(&bump, "scale", 1) : lux_number(node, "normaltex.scale", 1);
    /* LuxCore's green points along the mesh's v, which is down the image unless the mapping turns it over. */
    if (normals.image.to_v[Y] >= 0) material->flags |= FLIPS_NORMAL_Y;
}

static uint32_t build_material(lux_loader *lux, const lux_node *node) {
    lux_material built = {0};
    scene_material *material = &built.material;
    if (lux_is(node, "type", "mix"))
        read_mix(lux, node, &built);
    else
        lux_read_surface(lux, node, material);
    read_emission(lux, node, &built);
    read_normal_map(lux, node, material);
    const char *opacity = lux_either(node, "transparency.front", "transparency"); /* 1 is opaque */
    if (lux_has(node, opacity)) {
        material->flags |= HAS_ALPHA;
        value_to_number(lux->job, lux_slot(lux, node, opacity, 1), &material->opacity,
                        &material->opacity_texture);
    }
    material->shadow_pass = lux_vector(node, "transparency.shadow", all3(0));
    if (!load_check(lux->job, node->file->path)) return NO_INDEX;
    built.index = scene_add_material(lux->scene, *material);
    return lux_check(node) && load_has_memory(lux->job, ARRAY_PUSH(lux->materials, built))
               ? (uint32_t)lux->materials.count - 1
               : NO_INDEX;
}

uint32_t lux_material_at(lux_loader *lux, const lux_node *node, const char *field) {
    return lux_resolve(lux, &lux->material_table, build_material, node, field);
}

// NOLINTNEXTLINE(misc-no-recursion): no deeper than SCENE_MAX_MIX_DEPTH
uint32_t lux_material_for_area(lux_loader *lux, uint32_t material, float area) {
    const lux_material *built = &lux->materials.items[material];
    if (!built->depends_on_area || !(area > 0) || !load_ok(lux->job)) return built->index;
    scene_material sized = built->material;
    if (built->spreads_power) sized.emission /= area;
    if (built->has_parts) {
        sized.first = lux_material_for_area(lux, built->first, area);
        sized.second = lux_material_for_area(lux, built->second, area);
    }
    return scene_add_material(lux->scene, sized);
}

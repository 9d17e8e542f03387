/* What each type of LuxCore material becomes. */
#include "base/number.h"
#include "render/load/lux/lux.h"
#include "render/load/lux/physics.h"

static void set_colour(lux_loader *lux, lux_value value, scene_material *material) {
    value_to_colour(lux->job, value, &material->colour, &material->colour_texture);
    if (value.uses_vertex_colours) material->flags |= USES_VERTEX_COLOURS;
}

static void read_specular(lux_loader *lux, const lux_node *node, const char *field, float otherwise,
                          scene_material *material) {
    value_to_colour(lux->job, lux_slot(lux, node, field, otherwise), &material->specular,
                    &material->specular_texture);
}

/* GGX's alpha is the geometric mean of the two, and a roughness is the root of alpha. */
static vec3 roughness_of(const vec4 *in) { return vec_sqrt(vec_sqrt(in[0] * in[1])); }

static void read_roughness(lux_loader *lux, const lux_node *node, scene_material *material) {
    lux_value along[] = {lux_slot(lux, node, "uroughness", 0.1F), lux_slot(lux, node, "vroughness", 0.1F)};
    value_to_number(lux->job, value_combine(lux->job, roughness_of, along, 2), &material->roughness,
                    &material->roughness_texture);
}

static void read_matte(lux_loader *lux, const lux_node *node, scene_material *material) {
    set_colour(lux, lux_slot(lux, node, lux_either(node, "basecolor", "kd"), 0.75F), material);
}

static void read_velvet(lux_loader *lux, const lux_node *node, scene_material *material) {
    set_colour(lux, lux_slot(lux, node, "kd", 0.5F), material);
}

static void read_cloth(lux_loader *lux, const lux_node *node, scene_material *material) {
    vec3 warp = lux_mean(lux, node, "warp_kd", 0.5F);
    material->colour = (warp + lux_mean(lux, node, "weft_kd", 0.5F)) / 2;
}

static void read_mirror(lux_loader *lux, const lux_node *node, scene_material *material) {
    read_specular(lux, node, "kr", 1, material);
}

/* The volume that the field names, or a node without keys. */
static lux_node read_volume(lux_loader *lux, const lux_node *node, const char *field) {
    const char *name = lux_text(node, field, "");
    if (*name && !json_object_get(lux->volume_table.indices, name))
        lux_fail(node, field, "names the volume '%s', which is not defined", name);
    return lux_child(&lux->volume_table.node, name);
}

static float read_index(lux_loader *lux, const lux_node *node, const char *field, const lux_node *volume) {
    float index = colour_luminance(lux_has(node, field) ? lux_mean(lux, node, field, 1)
                                                        : lux_mean(lux, volume, "ior", 1));
    return index > 0 ? index : 1;
}

static void read_glass(lux_loader *lux, const lux_node *node, scene_material *material) {
    lux_node inside = read_volume(lux, node, "volume.interior"),
             outside = read_volume(lux, node, "volume.exterior");
    read_specular(lux, node, "kr", 1, material);
    set_colour(lux, lux_slot(lux, node, "kt", 1), material);
    material->refractive_index = read_index(lux, node, lux_either(node, "iorinside", "interiorior"), &inside);
    material->refractive_index /=
        read_index(lux, node, lux_either(node, "ioroutside", "exteriorior"), &outside);
    material->absorption = lux_mean(lux, &inside, "absorption", 0);
    if (lux_has(&inside, "type") && !lux_is(&inside, "type", "clear"))
        load_warn(lux->job, "scattering in volumes is left out");
}

static void read_rough_glass(lux_loader *lux, const lux_node *node, scene_material *material) {
    read_glass(lux, node, material);
    read_roughness(lux, node, material);
}

static void read_coat(lux_loader *lux, const lux_node *node, scene_material *material) {
    read_specular(lux, node, "ks", 0.5F, material);
    read_roughness(lux, node, material);
    float index = colour_luminance(lux_mean(lux, node, "index", 0));
    if (index > 0) material->specular *= (float)square((index - 1) / (index + 1));
}

static void read_glossy(lux_loader *lux, const lux_node *node, scene_material *material) {
    read_velvet(lux, node, material);
    read_coat(lux, node, material);
}

static void read_coating(lux_loader *lux, const lux_node *node, scene_material *material) {
    uint32_t base = lux_material_at(lux, node, "base");
    if (base == NO_INDEX) return;
    *material = lux->materials.items[base].material;
    if (material->kind == MATERIAL_MATTE) {
        material->kind = MATERIAL_COATED;
        read_coat(lux, node, material);
    } else if (material->kind == MATERIAL_PBR) {
        material->clearcoat = 1;
    }
}

/* A rough, thin wall is the only one here that scatters light forwards. */
static void read_translucent(lux_loader *lux, const lux_node *node, scene_material *material) {
    lux_value reflected = lux_slot(lux, node, lux_either(node, "kd", "kr"), 0.5F);
    vec3 back = value_mean(lux->job, &reflected);
    vec3 through = lux_mean(lux, node, "kt", 0.5F) * vec_max(1 - back, all3(0));
    if (value_has_image(&reflected))
        set_colour(lux, reflected, material);
    else
        material->colour = back + through;
    material->transmission = colour_luminance(through) / larger(colour_luminance(back + through), 1e-6F);
    material->roughness = 1;
}

static vec3 metal_of(const vec4 *in) { return metal_colour(in[0], in[1]); }

static void read_metal(lux_loader *lux, const lux_node *node, scene_material *material) {
    const char *preset = lux_text(node, lux_either(node, "preset", "name"), NULL);
    if (preset)
        material->colour = metal_preset_colour(preset);
    else if (lux_has(node, "fresnel"))
        set_colour(lux, lux_slot(lux, node, "fresnel", 1), material);
    else {
        lux_value index[] = {lux_slot(lux, node, "n", 0.5F), lux_slot(lux, node, "k", 0.5F)};
        set_colour(lux, value_combine(lux->job, metal_of, index, 2), material);
    }
    material->metallic = 1;
    read_roughness(lux, node, material);
}

static void read_older_metal(lux_loader *lux, const lux_node *node, scene_material *material) {
    set_colour(lux, lux_slot(lux, node, "kr", 1), material);
    material->metallic = 1;
    material->roughness = roughness_of_phong(colour_luminance(lux_mean(lux, node, "exp", 10)));
}

static void read_car_paint(lux_loader *lux, const lux_node *node, scene_material *material) {
    /* Roughly the diffuse and broad glossy parts together. */
    static const struct {
        const char *name;
        vec3 colour;
    } PRESETS[] = {{"polaris silber", {0.22F, 0.25F, 0.28F}}, {"opel titan", {0.15F, 0.17F, 0.19F}},
                   {"bmw339", {0.16F, 0.19F, 0.19F}},         {"2k acrylack", {0.45F, 0.34F, 0.11F}},
                   {"white", {0.62F, 0.63F, 0.55F}},          {"blue", {0.02F, 0.06F, 0.2F}},
                   {"blue matte", {0.03F, 0.07F, 0.2F}}};
    set_colour(lux, lux_slot(lux, node, "kd", 0.004F), material);
    for (int i = 0; i < COUNT_OF(PRESETS); i++)
        if (lux_is(node, "preset", PRESETS[i].name)) set_colour(lux, value_of(PRESETS[i].colour), material);
    material->roughness = 0.5F;
    material->clearcoat = 1;
    material->clearcoat_roughness = 0.1F;
}

static void read_disney(lux_loader *lux, const lux_node *node, scene_material *material) {
    set_colour(lux, lux_slot(lux, node, "basecolor", 0.5F), material);
    value_to_number(lux->job, lux_slot(lux, node, "roughness", 0), &material->roughness,
                    &material->roughness_texture);
    value_to_number(lux->job, lux_slot(lux, node, "metallic", 0), &material->metallic,
                    &material->metallic_texture);
    value_to_number(lux->job, lux_slot(lux, node, "clearcoat", 0), &material->clearcoat,
                    &material->clearcoat_texture);
    material->clearcoat /= 4;
    material->clearcoat_roughness =
        sqrtf(mix(0.1F, 0.001F, (float)clamp(lux_mean(lux, node, "clearcoatgloss", 0)[Y], 0, 1)));
    float reflected_root = sqrtf(0.08F * (float)clamp(lux_mean(lux, node, "specular", 0)[Y], 0, 1));
    material->refractive_index = (1 + reflected_root) / (1 - reflected_root);
}

static void read_two_sided(lux_loader *lux, const lux_node *node, scene_material *material) {
    uint32_t front = lux_material_at(lux, node, "frontmaterial");
    if (lux_material_at(lux, node, "backmaterial") != NO_INDEX)
        *material = lux->materials.items[front].material;
}

static const struct {
    const char *type;
    uint32_t kind;
    void (*read)(lux_loader *lux, const lux_node *node, scene_material *material);
    const char *stand_in;
} SURFACES[] = {
    {"matte", MATERIAL_MATTE, read_matte, NULL},
    {"mirror", MATERIAL_MIRROR, read_mirror, NULL},
    {"glass", MATERIAL_GLASS, read_glass, NULL},
    {"archglass", MATERIAL_THIN_GLASS, read_glass, NULL},
    {"roughglass", MATERIAL_GLASS, read_rough_glass, NULL},
    {"glossy2", MATERIAL_COATED, read_glossy, NULL},
    {"null", MATERIAL_NULL, NULL, NULL},
    {"metal2", MATERIAL_PBR, read_metal, "glTF's metal"},
    {"metal", MATERIAL_PBR, read_older_metal, "glTF's metal"},
    {"disney", MATERIAL_PBR, read_disney, "glTF's metallic-roughness"},
    {"carpaint", MATERIAL_PBR, read_car_paint, "a colour under a clear coat"},
    {"roughmatte", MATERIAL_MATTE, read_matte, "matte"},
    {"velvet", MATERIAL_MATTE, read_velvet, "matte"},
    {"cloth", MATERIAL_MATTE, read_cloth, "matte"},
    {"mattetranslucent", MATERIAL_PBR, read_translucent, "a frosted sheet"},
    {"roughmattetranslucent", MATERIAL_PBR, read_translucent, "a frosted sheet"},
    {"glossytranslucent", MATERIAL_PBR, read_translucent, "a frosted sheet"},
    {"glossycoating", MATERIAL_MATTE, read_coating, "its base, coated where that is matte or metal"},
    {"twosided", MATERIAL_MATTE, read_two_sided, "its front material"},
    {NULL, MATERIAL_MATTE, read_matte, "matte"},
};

void lux_read_surface(lux_loader *lux, const lux_node *node, scene_material *material) {
    const char *type = lux_text(node, "type", "matte");
    int i = 0;
    while (SURFACES[i].type && strcmp(SURFACES[i].type, type) != 0) i++;
    if (SURFACES[i].stand_in)
        load_warn(lux->job, "the material type '%s' is replaced by %s", type, SURFACES[i].stand_in);
    material->kind = SURFACES[i].kind;
    material->refractive_index = 1.5F;
    if (SURFACES[i].read) SURFACES[i].read(lux, node, material);
    bool holds_volume = material->kind == MATERIAL_GLASS || material->kind == MATERIAL_THIN_GLASS;
    if (!holds_volume && lux_has(node, "volume.interior"))
        load_warn(lux->job, "a volume that is not inside glass is left out");
}

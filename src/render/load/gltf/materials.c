/* glTF's materials and their textures. */
#include "base/number.h"
#include "base/text.h"
#include "formats/json.h"
#include "render/load/gltf/gltf.h"
#include "render/load/images.h"

#include <stdlib.h>

enum { GL_CLAMP_TO_EDGE = 33071, GL_MIRRORED_REPEAT = 33648 };
static const float GAMMA_LINEAR = 1;

typedef struct {
    gltf_file *gltf;
    size_t uv_set;
} material_reader;

static scene_texture read_image(gltf_file *gltf, const json_t *texture, float gamma) {
    const json_t *source = gltf_follow(gltf, texture, "source", "images");
    const char *uri = json_text_at(source, "uri", NULL);
    char name[PATH_MAX];
    scene_texture image = {0};
    if (!source) gltf_fail(gltf, "a texture has no image");
    if (uri && !text_starts_with(uri, "data:"))
        return gltf_find_file(gltf, uri, name) ? image_from_file(gltf->job, name, gamma) : image;
    TEXT_FORMAT(name, "%s: image %zu", gltf->job->path, gltf_size(gltf, texture, "source", 0));
    if (image_find(gltf->job, name, gamma, &image)) return image;
    gltf_bytes data = uri ? gltf_decode_data_uri(gltf, uri)
                          : gltf_view(gltf, gltf_follow(gltf, source, "bufferView", "bufferViews"));
    if (data.bytes) image = image_from_bytes(gltf->job, name, data.bytes, data.size, gamma);
    free(data.owned);
    return image;
}

static uint32_t read_wrap(gltf_file *gltf, const json_t *sampler, const char *key) {
    size_t mode = gltf_size(gltf, sampler, key, 0);
    return mode == GL_CLAMP_TO_EDGE ? WRAP_CLAMP : mode == GL_MIRRORED_REPEAT ? WRAP_MIRROR : WRAP_REPEAT;
}

static size_t uv_set_of(gltf_file *gltf, const json_t *use) {
    return gltf_size(gltf, gltf_extension(gltf, use, "KHR_texture_transform"), "texCoord",
                     gltf_size(gltf, use, "texCoord", 0));
}

/* Returns the texture at `key`, if any. One that cannot be mapped is worked into `factor` as its mean. */
static uint32_t read_texture(const material_reader *reader, const json_t *owner, const char *key, float gamma,
                             uint32_t channel, vec4 *factor) {
    gltf_file *gltf = reader->gltf;
    const json_t *use = gltf_object(gltf, owner, key);
    if (!use) return NO_TEXTURE;
    const json_t *texture = gltf_follow(gltf, use, "index", "textures"),
                 *sampler = gltf_follow(gltf, texture, "sampler", "samplers");
    scene_texture image = read_image(gltf, texture, gamma);
    if (!load_ok(gltf->job)) return NO_TEXTURE;
    if (uv_set_of(gltf, use) != reader->uv_set) {
        load_warn(gltf->job,
                  "a texture on a material's second set of coordinates is replaced by its mean colour");
        *factor *= image_mean(gltf->job->scene, &image);
        return NO_TEXTURE;
    }
    const json_t *transform = gltf_extension(gltf, use, "KHR_texture_transform");
    vec4 offset = gltf_vector(gltf, transform, "offset", 2, all4(0)),
         scale = gltf_vector(gltf, transform, "scale", 2, all4(1));
    float turn_rad = gltf_number(gltf, transform, "rotation", 0);
    image.to_u = vec3(scale[X] * cosf(turn_rad), scale[Y] * sinf(turn_rad), offset[X]);
    image.to_v = vec3(-scale[X] * sinf(turn_rad), scale[Y] * cosf(turn_rad), offset[Y]);
    image.wrap_u = read_wrap(gltf, sampler, "wrapS");
    image.wrap_v = read_wrap(gltf, sampler, "wrapT");
    image.channel = channel;
    return scene_add_texture(gltf->job->scene, image);
}

/* A number that one channel of a linear texture multiplies. */
static uint32_t read_channel(const material_reader *reader, const json_t *owner, const char *key,
                             uint32_t channel, float *number) {
    vec4 factor = all4(*number);
    uint32_t texture = read_texture(reader, owner, key, GAMMA_LINEAR, channel, &factor);
    *number = factor[channel];
    return texture;
}

/* The colour texture's W is the opacity. */
static void read_colour(const material_reader *reader, const json_t *model, const char *factor_key,
                        const char *texture_key, scene_material *material) {
    material->colour = gltf_vector(reader->gltf, model, factor_key, 4, all4(1));
    material->colour_texture = read_texture(reader, model, texture_key, GAMMA_SRGB, W, &material->colour);
}

static void read_metallic_roughness(const material_reader *reader, const json_t *model,
                                    scene_material *material) {
    read_colour(reader, model, "baseColorFactor", "baseColorTexture", material);
    material->metallic = gltf_number(reader->gltf, model, "metallicFactor", 1);
    material->roughness = gltf_number(reader->gltf, model, "roughnessFactor", 1);
    material->metallic_texture =
        read_channel(reader, model, "metallicRoughnessTexture", Z, &material->metallic);
    material->roughness_texture =
        read_channel(reader, model, "metallicRoughnessTexture", Y, &material->roughness);
}

static void read_specular_glossiness(const material_reader *reader, const json_t *model,
                                     scene_material *material) {
    render_scene *scene = reader->gltf->job->scene;
    load_warn(reader->gltf->job, "specular-glossiness materials are replaced by a coat of even roughness");
    read_colour(reader, model, "diffuseFactor", "diffuseTexture", material);
    material->kind = MATERIAL_COATED;
    material->specular = with_w(gltf_vector(reader->gltf, model, "specularFactor", 3, all3(1)),
                                gltf_number(reader->gltf, model, "glossinessFactor", 1));
    material->specular_texture =
        read_texture(reader, model, "specularGlossinessTexture", GAMMA_SRGB, X, &material->specular);
    material->roughness =
        1 - material->specular[W] * scene->texture_means.items[material->specular_texture][W];
}

static void read_transmission(const material_reader *reader, const json_t *source, scene_material *material) {
    gltf_file *gltf = reader->gltf;
    const json_t *transmission = gltf_extension(gltf, source, "KHR_materials_transmission"),
                 *volume = gltf_extension(gltf, source, "KHR_materials_volume");
    material->transmission = gltf_number(gltf, transmission, "transmissionFactor", 0);
    material->transmission_texture =
        read_channel(reader, transmission, "transmissionTexture", X, &material->transmission);
    material->refractive_index =
        gltf_number(gltf, gltf_extension(gltf, source, "KHR_materials_ior"), "ior", 1.5F);
    if (gltf_number(gltf, volume, "thicknessFactor", 0) <= 0) return;
    material->flags |= IS_SOLID;
    vec3 left = gltf_vector(gltf, volume, "attenuationColor", 3, all3(1));
    float distance = larger(gltf_number(gltf, volume, "attenuationDistance", INFINITY), 1e-9F);
    for (int channel = X; channel <= Z; channel++)
        material->absorption[channel] = -logf((float)clamp(left[channel], 1e-6, 1)) / distance;
}

static void read_layers(const material_reader *reader, const json_t *source, scene_material *material) {
    gltf_file *gltf = reader->gltf;
    const json_t *coat = gltf_extension(gltf, source, "KHR_materials_clearcoat");
    material->clearcoat = gltf_number(gltf, coat, "clearcoatFactor", 0);
    material->clearcoat_texture = read_channel(reader, coat, "clearcoatTexture", X, &material->clearcoat);
    material->clearcoat_roughness = gltf_number(gltf, coat, "clearcoatRoughnessFactor", 0);
    material->normal_scale = gltf_number(gltf, gltf_object(gltf, source, "normalTexture"), "scale", 1);
    material->normal_texture = read_texture(reader, source, "normalTexture", GAMMA_LINEAR, X, &(vec4){0});
    material->emission = gltf_vector(gltf, source, "emissiveFactor", 3, all3(0)) *
                         gltf_number(gltf, gltf_extension(gltf, source, "KHR_materials_emissive_strength"),
                                     "emissiveStrength", 1);
    material->emission_texture =
        read_texture(reader, source, "emissiveTexture", GAMMA_SRGB, X, &material->emission);
}

/* Some fabrics owe most of their colour to their sheen. */
static void add_sheen(const material_reader *reader, const json_t *sheen, scene_material *material) {
    static const float SHEEN_ALBEDO = 0.15F;
    const render_scene *scene = reader->gltf->job->scene;
    load_warn(reader->gltf->job, "KHR_materials_sheen is replaced by a tint of the base colour");
    vec3 tint = gltf_vector(reader->gltf, sheen, "sheenColorFactor", 3, all3(0)) * SHEEN_ALBEDO;
    uint32_t texture = read_texture(reader, sheen, "sheenColorTexture", GAMMA_SRGB, X, &tint);
    tint *= scene->texture_means.items[texture];
    vec3 base = vec_max(scene->texture_means.items[material->colour_texture], all3(0.1F));
    material->colour = with_w(material->colour * (1 - largest(tint)) + tint / base, material->colour[W]);
}

static void read_alpha(gltf_file *gltf, const json_t *source, scene_material *material) {
    const char *mode = json_text_at(source, "alphaMode", "OPAQUE");
    if (strcmp(mode, "MASK") == 0) material->opacity_cutoff = gltf_number(gltf, source, "alphaCutoff", 0.5F);
    if (strcmp(mode, "BLEND") != 0 && material->opacity_cutoff <= 0) return;
    material->flags |= HAS_ALPHA;
    material->opacity = material->colour[W];
    material->opacity_texture = material->colour_texture;
}

static scene_material read_material(gltf_file *gltf, const json_t *source, bool has_vertex_colours) {
    material_reader reader = {gltf, gltf_material_uv_set(gltf, source)};
    scene_material material = {.kind = MATERIAL_PBR, .flags = has_vertex_colours ? USES_VERTEX_COLOURS : 0};
    const json_t *glossy = gltf_extension(gltf, source, "KHR_materials_pbrSpecularGlossiness");
    if (glossy)
        read_specular_glossiness(&reader, glossy, &material);
    else
        read_metallic_roughness(&reader, gltf_object(gltf, source, "pbrMetallicRoughness"), &material);
    read_transmission(&reader, source, &material);
    read_layers(&reader, source, &material);
    const json_t *sheen = gltf_extension(gltf, source, "KHR_materials_sheen");
    if (sheen) add_sheen(&reader, sheen, &material);
    read_alpha(gltf, source, &material);
    if (json_is_true(json_object_get(source, "doubleSided")))
        material.flags |= EMITS_BOTH_SIDES;
    else if (material.transmission <= 0)
        material.flags |= HIDES_BACK;
    if (!gltf_extension(gltf, source, "KHR_materials_unlit")) return material;
    material.kind = MATERIAL_MATTE;
    if (has_vertex_colours) {
        load_warn(gltf->job, "unlit materials with vertex colours are replaced by matte");
        return material;
    }
    material.emission = material.colour;
    material.emission_texture = material.colour_texture;
    material.colour = all3(0);
    return material;
}

uint32_t gltf_material(gltf_file *gltf, const json_t *primitive, bool has_vertex_colours) {
    uint32_t index = gltf_index(gltf, json_object_get(primitive, "material"), gltf->root, "materials");
    uint32_t *added = &gltf->materials[2 * (index == NO_INDEX ? 0 : (size_t)index + 1) + has_vertex_colours];
    if (!*added)
        *added =
            1 + scene_add_material(gltf->job->scene,
                                   read_material(gltf, gltf_follow(gltf, primitive, "material", "materials"),
                                                 has_vertex_colours));
    return *added - 1;
}

size_t gltf_material_uv_set(gltf_file *gltf, const json_t *material) {
    const json_t *model = gltf_object(gltf, material, "pbrMetallicRoughness");
    const json_t *by_importance[] = {
        gltf_object(gltf, gltf_extension(gltf, material, "KHR_materials_pbrSpecularGlossiness"),
                    "diffuseTexture"),
        gltf_object(gltf, model, "baseColorTexture"), gltf_object(gltf, material, "emissiveTexture"),
        gltf_object(gltf, material, "normalTexture"), gltf_object(gltf, model, "metallicRoughnessTexture")};
    for (int i = 0; i < COUNT_OF(by_importance); i++)
        if (by_importance[i]) return uv_set_of(gltf, by_importance[i]);
    return 0;
}

/* MTL files. A material is kept as its statements, by lower-case keyword, until a face uses it. */
#include "base/number.h"
#include "base/text.h"
#include "formats/json.h"
#include "render/load/images.h"
#include "render/load/obj/obj.h"

#include <ctype.h>
#include <stdlib.h>

static const char PATH_KEY[] = "the file"; /* no keyword has a space */

typedef struct {
    load_job *job;
    const json_t *statements;
    const char *path;
} mtl_reader;

void mtl_read(load_job *job, const char *path, json_t *library) {
    char *text = load_text(job, path), *rest = text;
    json_t *statements = NULL;
    if (text && !*text) load_fail(job, path, "the file is empty");
    for (int number = 0; rest && load_ok(job);) {
        char *line = obj_next_line(&rest, &number), *keyword = obj_next_word(&line);
        for (char *letter = keyword; *letter; letter++) *letter = (char)tolower((unsigned char)*letter);
        bool begins = strcmp(keyword, "newmtl") == 0;
        if (begins) {
            statements = json_object();
            if (!load_has_memory(job, json_object_set_new_nocheck(library, line, statements) == 0)) break;
        }
        if (statements && *keyword)
            load_has_memory(job, json_object_set_new_nocheck(statements, begins ? PATH_KEY : keyword,
                                                             json_string_nocheck(begins ? path : line)) == 0);
    }
    free(text);
}

static bool has(const mtl_reader *mtl, const char *keyword) {
    return json_object_get(mtl->statements, keyword);
}

static vec3 read_colour(const mtl_reader *mtl, const char *keyword, float otherwise) {
    if (!has(mtl, keyword)) return all3(otherwise);
    const char *statement = json_text_at(mtl->statements, keyword, "");
    char text[256], *rest = text;
    TEXT_COPY(text, statement);
    if (text_starts_with(text, "spectral") || text_starts_with(text, "xyz")) {
        load_warn(mtl->job, "colours that are not given as RGB are left out");
        return all3(otherwise);
    }
    float values[3] = {0};
    int count = obj_next_numbers(&rest, values, 3);
    vec3 colour = count == 1 ? all3(values[0]) : vec3(values[0], values[1], values[2]);
    if (((count == 1 && !*rest) || count == 3) && vec_is_finite(colour)) return colour;
    load_fail(mtl->job, mtl->path, "'%s %.60s' needs 1 or 3 finite numbers", keyword, statement);
    return all3(otherwise);
}

static float read_number(const mtl_reader *mtl, const char *keyword, float otherwise) {
    return read_colour(mtl, keyword, otherwise)[X];
}

/* Its width is 0 if there is no such statement. */
static scene_texture read_map(const mtl_reader *mtl, const char *keyword, float gamma) {
    char text[PATH_MAX], *rest = text, path[PATH_MAX];
    TEXT_COPY(text, json_text_at(mtl->statements, keyword, ""));
    float scale[3] = {1, 1, 1}, offset[3] = {0}, unused[3];
    bool clamps = false;
    while (*rest == '-') {
        const char *option = obj_next_word(&rest);
        float *values = strcmp(option, "-s") == 0 ? scale : strcmp(option, "-o") == 0 ? offset : unused;
        if (obj_next_numbers(&rest, values, 3) > 0) continue;
        bool is_on = strcmp(obj_next_word(&rest), "on") == 0;
        if (strcmp(option, "-clamp") == 0) clamps = is_on;
    }
    if (!*rest) return (scene_texture){0};
    if (!find_beside(mtl->path, rest, path))
        load_fail(mtl->job, mtl->path, "it names the file %s, which cannot be found", rest);
    if (!load_ok(mtl->job)) return (scene_texture){0};
    scene_texture image = image_from_file(mtl->job, path, gamma);
    image.to_u = vec3(scale[X], 0, offset[X]);
    image.to_v =
        vec3(0, scale[Y], 1 - scale[Y] - offset[Y]); /* the mesh's v has been turned to run downwards */
    image.wrap_u = image.wrap_v = clamps ? WRAP_CLAMP : WRAP_REPEAT;
    image.channel = Y;
    return image;
}

static uint32_t add_map(const mtl_reader *mtl, scene_texture image) {
    return image.width && load_ok(mtl->job) ? scene_add_texture(mtl->job->scene, image) : NO_TEXTURE;
}

/* Exporters write black beside a map, which would hide it. */
static uint32_t read_mapped_colour(const mtl_reader *mtl, const char *keyword, const char *map_keyword,
                                   float otherwise, vec3 *colour) {
    uint32_t texture = add_map(mtl, read_map(mtl, map_keyword, GAMMA_SRGB));
    *colour = read_colour(mtl, keyword, texture == NO_TEXTURE ? otherwise : 1);
    if (texture != NO_TEXTURE && length(*colour) == 0) *colour = all3(1);
    return texture;
}

/* Exporters write black where they mean no filter. */
static vec3 read_filter(const mtl_reader *mtl) {
    vec3 filter = vec_min(read_colour(mtl, "tf", 1), all3(1));
    return largest(filter) > 0 ? filter : all3(1);
}

static void make_glass(const mtl_reader *mtl, uint32_t kind, scene_material *material) {
    material->kind = kind;
    material->colour = read_filter(mtl);
    material->specular = all3(1);
    material->roughness = read_number(mtl, "pr", 0);
}

static void read_finish(const mtl_reader *mtl, scene_material *material) {
    vec3 specular = read_colour(mtl, "ks", 0);
    float model = read_number(mtl, "illum", 2), index = read_number(mtl, "ni", 1);
    bool is_mirror = model == 3 || model == 5, is_glass = model == 6 || model == 7;
    float roughness = roughness_of_phong(read_number(mtl, "ns", is_mirror || is_glass ? 1e9F : 30));
    material->roughness_texture = add_map(mtl, read_map(mtl, "map_pr", 1));
    material->metallic_texture = add_map(mtl, read_map(mtl, "map_pm", 1));
    material->roughness = material->roughness_texture != NO_TEXTURE ? 1 : read_number(mtl, "pr", roughness);
    material->metallic = material->metallic_texture != NO_TEXTURE ? 1 : read_number(mtl, "pm", is_mirror);
    material->refractive_index = index > 1 ? index : 1.5F;
    bool is_physical = has(mtl, "pr") || has(mtl, "pm") || has(mtl, "map_pr") || has(mtl, "map_pm");
    if (is_physical || is_mirror || (model >= 2 && length(specular) > 0)) material->kind = MATERIAL_PBR;
    if (is_mirror && !is_physical && length(specular) > length(material->colour)) material->colour = specular;
    if (is_glass) make_glass(mtl, MATERIAL_GLASS, material);
}

static void read_opacity(const mtl_reader *mtl, scene_material *material) {
    scene_texture image = read_map(mtl, "map_d", 1);
    if (image.width && image_mean(mtl->job->scene, &image)[W] < 1) image.channel = W;
    material->opacity_texture = add_map(mtl, image);
    material->opacity = read_number(mtl, "d", 1 - read_number(mtl, "tr", 0));
    if (material->kind != MATERIAL_GLASS && (material->opacity < 1 || image.width))
        material->flags |= HAS_ALPHA;
}

/* Exporters use the bump statements both for heights, which are grey, and for normals, which are mostly blue.
 */
static void read_normals(const mtl_reader *mtl, scene_material *material) {
    scene_texture image = read_map(mtl,
                                   has(mtl, "norm")   ? "norm"
                                   : has(mtl, "bump") ? "bump"
                                                      : "map_bump",
                                   1);
    if (!image.width) return;
    vec4 mean = image_mean(mtl->job->scene, &image);
    if (has(mtl, "norm") || mean[Z] > larger(mean[X], mean[Y]) + 0.2F)
        material->normal_texture = add_map(mtl, image);
    else
        load_warn(mtl->job, "bump maps are left out");
    material->normal_scale = 1;
}

/* How much of the surface is glass that does not refract. Maya gives illum 4 and a white filter to all that
 * is opaque, and an opacity map cuts out such things as leaves. */
static float read_pane_share(const mtl_reader *mtl, const scene_material *material) {
    float model = read_number(mtl, "illum", 2);
    if ((model != 4 && model != 9) || material->opacity_texture != NO_TEXTURE) return 0;
    return material->opacity < 1 ? 1 - material->opacity : largest(all3(1) - read_filter(mtl)) > 0;
}

static scene_material with_pane(const mtl_reader *mtl, scene_material surface, float share) {
    surface.flags &= ~HAS_ALPHA;
    scene_material pane = surface;
    make_glass(mtl, MATERIAL_THIN_GLASS, &pane);
    if (share >= 1) return pane;
    scene_material both = {.kind = MATERIAL_MIX,
                           .amount = share,
                           .emission = surface.emission,
                           .emission_texture = surface.emission_texture};
    both.first = scene_add_material(mtl->job->scene, surface);
    both.second = scene_add_material(mtl->job->scene, pane);
    return both;
}

uint32_t mtl_add_material(load_job *job, const json_t *definition, uint32_t flags) {
    mtl_reader mtl = {job, definition, json_text_at(definition, PATH_KEY, job->path)};
    scene_material material = {.kind = MATERIAL_MATTE, .flags = flags};
    material.colour_texture = read_mapped_colour(&mtl, "kd", "map_kd", 0.8F, &material.colour);
    material.emission_texture = read_mapped_colour(&mtl, "ke", "map_ke", 0, &material.emission);
    read_finish(&mtl, &material);
    read_opacity(&mtl, &material);
    read_normals(&mtl, &material);
    float pane_share = read_pane_share(&mtl, &material);
    return scene_add_material(job->scene, pane_share > 0 ? with_pane(&mtl, material, pane_share) : material);
}

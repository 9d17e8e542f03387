#include "base/number.h"
#include "base/text.h"
#include "render/load/images.h"
#include "render/load/lux/lux.h"
#include "render/load/lux/operations.h"
#include "render/load/lux/physics.h"

#include <stdlib.h>

static void read_mapping(lux_loader *lux, const lux_node *node, scene_texture *image) {
    float scale[2] = {1, 1}, shift[2] = {0, 0}, turn_rad = 0;
    if (lux_has(node, "mapping.type") && !lux_is(node, "mapping.type", "uvmapping2d")) {
        load_warn(lux->job, "the texture mapping '%s' is replaced by the mesh's own",
                  lux_text(node, "mapping.type", ""));
    } else {
        lux_numbers(node, "mapping.uvscale", scale, 2);
        lux_numbers(node, "mapping.uvdelta", shift, 2);
        turn_rad = -lux_number(node, "mapping.rotation", 0) * RADIANS_PER_DEGREE;
    }
    image->to_u = vec3(scale[0] * cosf(turn_rad), -scale[1] * sinf(turn_rad), shift[0]);
    image->to_v = vec3(scale[0] * sinf(turn_rad), scale[1] * cosf(turn_rad), shift[1]);
}

static lux_value read_image(lux_loader *lux, const lux_node *node) {
    char path[PATH_MAX];
    lux_value value = value_of(all3(1));
    if (!lux_path(node, "file", path)) return value;
    value.image = image_from_file(lux->job, path, lux_gamma(node));
    read_mapping(lux, node, &value.image);
    if (lux_has(node, "wrap") && !lux_is(node, "wrap", "repeat")) {
        value.image.wrap_u = value.image.wrap_v = WRAP_CLAMP;
        if (!lux_is(node, "wrap", "clamp"))
            load_warn(lux->job, "a black or white border is replaced by the image's edge");
    }
    value_operation *selection = channel_selection(lux_text(node, "channel", ""));
    if (selection) value = value_combine(lux->job, selection, &value, 1);
    value.colour *= lux_vector(node, "gain", all3(1));
    return value;
}

/* An image of two by two squares, fine enough for filtering not to blur their edges. */
static lux_value read_checkerboard(lux_loader *lux, const lux_node *node) {
    enum { SQUARE_PX = 128, SIDE_PX = 2 * SQUARE_PX };
    lux_value inputs[] = {lux_slot(lux, node, "texture1", 1), lux_slot(lux, node, "texture2", 0),
                          value_of(all3(1))};
    vec4 *texels = load_allocate(lux->job, SIDE_PX * SIDE_PX, sizeof *texels);
    if (!texels) return inputs[0];
    for (int i = 0; i < SIDE_PX * SIDE_PX; i++)
        texels[i] = all4((i / SIDE_PX < SQUARE_PX) != (i % SIDE_PX < SQUARE_PX));
    scene_texture *squares = &inputs[2].image;
    *squares = value_add_image(lux->job, texels, SIDE_PX, SIDE_PX, true);
    free(texels);
    read_mapping(lux, node, squares);
    squares->to_u /= 2;
    squares->to_v /= 2;
    return value_combine(lux->job, texture_formula_of("mix")->operation, inputs, COUNT_OF(inputs));
}

/* The colour of a ramp where its amount is at its mean. */
static lux_value read_band(lux_loader *lux, const lux_node *node) {
    float amount = colour_luminance(lux_mean(lux, node, "amount", 0.5F)), last_offset = 0;
    vec3 last = all3(1);
    for (int i = 0;; i++) {
        char offset_field[32], value_field[32];
        TEXT_FORMAT(offset_field, "offset%d", i);
        TEXT_FORMAT(value_field, "value%d", i);
        if (!lux_has(node, offset_field)) return value_of(last);
        float offset = lux_number(node, offset_field, 0);
        vec3 colour = lux_vector(node, value_field, all3(1));
        if (amount < offset)
            return value_of(i ? vec_mix(last, colour, (amount - last_offset) / (offset - last_offset))
                              : colour);
        last = colour;
        last_offset = offset;
    }
}

static lux_value apply_formula(lux_loader *lux, const lux_node *node, const texture_formula *formula) {
    lux_value inputs[VALUE_MAX_INPUTS] = {0};
    int count = 0;
    for (; count < VALUE_MAX_INPUTS && formula->inputs[count].field; count++)
        inputs[count] = lux_slot(lux, node, formula->inputs[count].field, formula->inputs[count].otherwise);
    return formula->operation ? value_combine(lux->job, formula->operation, inputs, count) : inputs[0];
}

static lux_value read_stand_in(lux_loader *lux, const lux_node *node, const char *type) {
    const texture_formula *formula = texture_formula_of(type);
    bool is_one_colour = !formula || formula->operation;
    load_warn(lux->job, "the texture type '%s' is replaced by %s", type,
              is_one_colour ? "an average colour" : "its input");
    if (formula) return apply_formula(lux, node, formula);
    if (strcmp(type, "band") == 0) return read_band(lux, node);
    if (strcmp(type, "blackbody") == 0)
        return value_of(
            blackbody_colour(lux_number(node, "temperature", 6500), lux_flag(node, "normalize", false)));
    if (text_starts_with(type, "fresnel")) return value_of(metal_preset_colour(lux_text(node, "name", "")));
    return value_of(all3(0.5F));
}

static lux_value read_texture(lux_loader *lux, const lux_node *node) {
    const char *type = lux_text(node, "type", "imagemap");
    if (strcmp(type, "imagemap") == 0) return read_image(lux, node);
    if (text_starts_with(type, "constfloat")) return value_of(lux_vector(node, "value", all3(1)));
    if (strcmp(type, "checkerboard2d") == 0) return read_checkerboard(lux, node);
    if (strcmp(type, "hitpointcolor") == 0)
        return (lux_value){.colour = all3(1), .uses_vertex_colours = true};
    if (strcmp(type, "scale") == 0) {
        lux_value first = lux_slot(lux, node, "texture1", 1);
        return value_product(lux->job, first, lux_slot(lux, node, "texture2", 1));
    }
    const texture_formula *formula = texture_formula_of(type);
    return formula && !formula->is_stand_in ? apply_formula(lux, node, formula)
                                            : read_stand_in(lux, node, type);
}

static uint32_t build_texture(lux_loader *lux, const lux_node *node) {
    lux_value value = read_texture(lux, node);
    return load_has_memory(lux->job, ARRAY_PUSH(lux->textures, value)) ? (uint32_t)lux->textures.count - 1
                                                                       : NO_INDEX;
}

lux_value lux_slot(lux_loader *lux, const lux_node *node, const char *field, float otherwise) {
    const char *text = lux_text(node, field, "0");
    char *end;
    (void)strtod(text + strspn(text, "\"'"), &end);
    bool is_numbers = end > text + strspn(text, "\"'") && strchr(" \t\"',", *end);
    if (!lux_has(node, field) || (is_numbers && !json_object_get(lux->texture_table.indices, text)))
        return value_of(lux_vector(node, field, all3(otherwise)));
    uint32_t index = lux_resolve(lux, &lux->texture_table, build_texture, node, field);
    return index == NO_INDEX ? value_of(all3(otherwise)) : lux->textures.items[index];
}

vec3 lux_mean(lux_loader *lux, const lux_node *node, const char *field, float otherwise) {
    lux_value value = lux_slot(lux, node, field, otherwise);
    return value_mean(lux->job, &value);
}

float lux_gamma(const lux_node *node) {
    if (lux_is(node, "colorspace", "nop")) return 1;
    const char *field = lux_either(node, "colorspace.gamma", "gamma");
    float gamma = lux_number(node, field, 2.2F);
    if (!(gamma > 0)) lux_fail(node, field, "must be above 0");
    return gamma;
}

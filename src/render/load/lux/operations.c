#include "render/load/lux/operations.h"

#include "base/number.h"
#include "render/load/lux/physics.h"

static vec3 within(vec3 value, vec3 low, vec3 high) { return vec_min(vec_max(value, low), high); }

static vec3 add(const vec4 *in) { return in[0] + in[1]; }
static vec3 subtract(const vec4 *in) { return in[0] - in[1]; }
static vec3 divide(const vec4 *in) { return in[0] / in[1]; }
static vec3 absolute(const vec4 *in) { return vec_abs(in[0]); }
static vec3 limit(const vec4 *in) { return within(in[0], in[1], in[2]); }
static vec3 blend(const vec4 *in) {
    return vec_mix(in[0], in[1], (float)clamp(colour_luminance(in[2]), 0, 1));
}
static vec3 power(const vec4 *in) { return all3(powf(colour_luminance(in[0]), colour_luminance(in[1]))); }
static vec3 less_than(const vec4 *in) { return all3(colour_luminance(in[0]) < colour_luminance(in[1])); }
static vec3 greater_than(const vec4 *in) { return all3(colour_luminance(in[0]) > colour_luminance(in[1])); }
static vec3 split(const vec4 *in) { return all3(in[0][(int)clamp(in[1][X], X, Z)]); }
static vec3 join(const vec4 *in) {
    return vec3(colour_luminance(in[0]), colour_luminance(in[1]), colour_luminance(in[2]));
}
static vec3 remap(const vec4 *in) {
    return in[3] + (within(in[0], in[1], in[2]) - in[1]) / (in[2] - in[1]) * (in[4] - in[3]);
}
static vec3 halfway(const vec4 *in) { return (in[0] + in[1]) / 2; }
static vec3 mostly_brick(const vec4 *in) { return vec_mix(in[0] * in[2], in[1], 0.15F); }
static vec3 mostly_outside(const vec4 *in) { return vec_mix(in[0], in[1], 0.2F); }
static vec3 metal(const vec4 *in) { return metal_colour(in[0], in[1]); }

static vec3 adjust_saturation(const vec4 *in) {
    float brightest = larger(in[0][X], larger(in[0][Y], in[0][Z]));
    return vec_max(vec_mix(all3(brightest), in[0], in[1][X]), all3(0)) * in[2];
}

/* The absorption that leaves a colour after a distance. */
static vec3 colour_at_depth(const vec4 *in) {
    vec3 left = within(in[0], all3(1e-9F), all3(1));
    return -vec3(logf(left[X]), logf(left[Y]), logf(left[Z])) / larger(in[1][X], 1e-3F);
}

/* With index_k, an index from which metal_colour gives the input back. */
static vec3 index_n(const vec4 *in) {
    vec3 root = vec_sqrt(within(in[0], all3(0), all3(0.999F)));
    return (1 + root) / (1 - root);
}

static vec3 index_k(const vec4 *in) {
    vec3 colour = within(in[0], all3(0), all3(0.999F));
    return 2 * vec_sqrt(colour / (1 - colour));
}

static const texture_formula FORMULAS[] = {
    {"add", add, {{"texture1", 1}, {"texture2", 1}}, false},
    {"subtract", subtract, {{"texture1", 1}, {"texture2", 1}}, false},
    {"divide", divide, {{"texture1", 1}, {"texture2", 1}}, false},
    {"mix", blend, {{"texture1", 0}, {"texture2", 1}, {"amount", 0.5F}}, false},
    {"abs", absolute, {{"texture", 1}}, false},
    {"clamp", limit, {{"texture", 1}, {"min", 0}, {"max", 0}}, false},
    {"power", power, {{"base", 1}, {"exponent", 1}}, false},
    {"lessthan", less_than, {{"texture1", 1}, {"texture2", 1}}, false},
    {"greaterthan", greater_than, {{"texture1", 1}, {"texture2", 1}}, false},
    {"splitfloat3", split, {{"texture", 1}, {"channel", 0}}, false},
    {"makefloat3", join, {{"texture1", 1}, {"texture2", 1}, {"texture3", 1}}, false},
    {"remap",
     remap,
     {{"value", 0.5F}, {"sourcemin", 0}, {"sourcemax", 1}, {"targetmin", 0}, {"targetmax", 1}},
     false},
    {"colordepth", colour_at_depth, {{"kt", 1}, {"depth", 1}}, false},
    {"fresnelcolor", NULL, {{"kr", 0.5F}}, false},
    {"fresnelconst", metal, {{"n", 1}, {"k", 1}}, false},
    {"fresnelapproxn", index_n, {{"texture", 0.5F}}, false},
    {"fresnelapproxk", index_k, {{"texture", 0.5F}}, false},
    {"normalmap", NULL, {{"texture", 1}}, false},
    {"checkerboard3d", halfway, {{"texture1", 1}, {"texture2", 0}}, true},
    {"bilerp", halfway, {{"texture00", 0}, {"texture11", 1}}, true},
    {"brick", mostly_brick, {{"bricktex", 1}, {"mortartex", 0.2F}, {"brickmodtex", 1}}, true},
    {"dots", mostly_outside, {{"outside", 0}, {"inside", 1}}, true},
    {"hsv", adjust_saturation, {{"texture", 1}, {"saturation", 1}, {"value", 1}}, true},
    {"brightcontrast", NULL, {{"texture", 1}}, true},
    {"rounding", NULL, {{"texture", 1}}, true},
    {"modulo", NULL, {{"texture", 1}}, true},
    {"distort", NULL, {{"texture", 0}}, true},
    {"triplanar", NULL, {{"texture1", 1}}, true},
    {"bombing", NULL, {{"background", 1}}, true},
    {"wireframe", NULL, {{"inside", 0}}, true},
};

const texture_formula *texture_formula_of(const char *type) {
    for (int i = 0; i < COUNT_OF(FORMULAS); i++)
        if (strcmp(type, FORMULAS[i].type) == 0) return &FORMULAS[i];
    return NULL;
}

static vec3 red(const vec4 *in) { return all3(in[0][X]); }
static vec3 green(const vec4 *in) { return all3(in[0][Y]); }
static vec3 blue(const vec4 *in) { return all3(in[0][Z]); }
static vec3 alpha(const vec4 *in) { return all3(in[0][W]); }
static vec3 mean(const vec4 *in) { return all3(dot(in[0], all3(1.F / 3))); }
static vec3 weighted_mean(const vec4 *in) { return all3(colour_luminance(in[0])); }
static vec3 green_reversed(const vec4 *in) { return vec3(in[0][X], 1 - in[0][Y], in[0][Z]); }

value_operation *channel_selection(const char *channel) {
    static const struct {
        const char *channel;
        value_operation *operation;
    } SELECTIONS[] = {{"red", red},
                      {"green", green},
                      {"blue", blue},
                      {"alpha", alpha},
                      {"mean", mean},
                      {"colored_mean", weighted_mean},
                      {"directx2opengl_normalmap", green_reversed}};
    for (int i = 0; i < COUNT_OF(SELECTIONS); i++)
        if (strcmp(channel, SELECTIONS[i].channel) == 0) return SELECTIONS[i].operation;
    return NULL;
}

/* Twelve balls, each of another material, around a knot on a round table in a studio. */
#include "base/number.h"
#include "render/builtin/paints.h"
#include "render/builtin/pattern.h"
#include "render/builtin/scenes.h"
#include "render/builtin/shapes.h"
#include "render/builtin/studio.h"

enum {
    TABLE,
    STAND,
    RAINBOW,
    ENAMEL,
    RUST,
    /* The balls, in their order around the table. */
    CRYSTAL,
    LACQUER,
    FROSTED,
    GOLD,
    LATTICE,
    WOOD,
    CHROME,
    LAVA,
    BUBBLE,
    WORN,
    AMBER,
    HAMMERED,
    PAINT_COUNT
};
enum { FIRST_BALL = CRYSTAL, BALLS = PAINT_COUNT - FIRST_BALL, TEXTURE_PX = 256 };
static const float BALL_M = 0.3F, CIRCLE_M = 1.65F, TABLE_M = 2.2F, STAND_M = 0.07F;

static const camera_shot SHOTS[] = {
    /* Around the whole table. */
    {12, 30, .eye = {{-4.5, 3.2, 4.0}, {0, 2.6, 7.6}, {4.4, 2.0, 4.0}},
     .target = {{0, 0.3, 0}, {0, 0.35, 0}, {0, 0.45, 0}}, .lens_radius = 0.02},
    /* Close along the glass. */
    {10, 28, .eye = {{3.3, 0.8, -1.0}, {3.7, 0.8, 1.6}, {1.5, 0.8, 3.0}},
     .target = {{1.7, 0.37, -0.1}, {1.75, 0.37, 0.9}, {0.85, 0.37, 1.5}}, .lens_radius = 0.03},
    /* Down from the empty studio onto the knot. */
    {7, 32, .eye = {{0, 0.9, 5.6}, {-0.4, 1.2, 4.6}, {-0.8, 1.7, 3.2}},
     .target = {{0, 2.0, 0}, {0, 1.4, 0}, {0, 0.85, 0}}, .lens_radius = 0.02},
    /* Close along the far side. */
    {9, 28, .eye = {{-3.4, 1.0, 1.2}, {-4.2, 1.0, -2.2}, {-0.4, 1.0, -3.6}},
     .target = {{-1.6, 0.37, 0.5}, {-1.9, 0.37, -1.3}, {0.2, 0.37, -1.7}}, .lens_radius = 0.03},
};

static vec3 ball_point(float u, float v) { return on_sphere(-cosf(PI_F * v), u); }

static vec4 wood_texel(const void *context, float u, float v) {
    (void)context;
    vec3 point = ball_point(u, v);
    float rings =
        7 * hypotf(point[X] + 1.2F, point[Z] + 0.5F * point[Y]) + 2 * pattern_solid_noise(point * 2, 3);
    return vec_mix(vec4(0.48F, 0.22F, 0.07F, 1), vec4(0.14F, 0.045F, 0.015F, 1), squared(fraction_of(rings)));
}

static vec4 rust_texel(const void *context, float u, float v) {
    (void)context;
    float wear = pattern_solid_noise(ball_point(u, v) * 3, 5);
    return with_w(vec_mix(vec3(0.42F, 0.14F, 0.03F), vec3(0.09F, 0.03F, 0.02F), ease(5 * wear - 2.5F)),
                  ease(30 * (wear - 0.5F)));
}

static vec4 lava_texel(const void *context, float u, float v) {
    (void)context;
    float heat = ease(1 - 16 * fabsf(pattern_solid_noise(ball_point(u, v) * 2.5F, 3) - 0.5F));
    return vec4(3.5F * heat, 0.7F * heat * heat, 0.05F * heat * heat, 1);
}

/* How far from the middle of its cell a point is, squared, where cells are one unit wide. */
static float off_centre(float u, float v) {
    return squared(fraction_of(20 * u + floorf(10 * v) / 2) - 0.5F) + squared(fraction_of(10 * v) - 0.5F);
}

static vec4 lattice_texel(const void *context, float u, float v) {
    (void)context;
    return with_w(all3(1), saturate(0.5F + 8 * (off_centre(u, v) - 0.16F)));
}

static vec4 dent_height(const void *context, float u, float v) {
    (void)context;
    return all4(0.012F * smaller(off_centre(u, v), 0.25F));
}

static vec4 table_texel(const void *context, float u, float v) {
    (void)context;
    return with_w(all3(((int)(48 * u) + (int)(8 * v)) % 2 ? 0.30F : 0.19F), 1);
}

static placement add_paints(render_scene *scene) {
    uint32_t table = pattern_colours(scene, 768, 1, table_texel);
    uint32_t wood = pattern_colours(scene, TEXTURE_PX, 1, wood_texel);
    uint32_t rust = pattern_colours(scene, TEXTURE_PX, 1, rust_texel);
    uint32_t lattice = pattern_colours(scene, TEXTURE_PX, 1, lattice_texel);
    uint32_t dents = pattern_normals(scene, TEXTURE_PX, 0.5F, dent_height);
    uint32_t lava = pattern_floats(scene, TEXTURE_PX, TEXTURE_PX / 2, lava_texel, NULL);
    const scene_material paints[] = {
        [TABLE] = {MATTE(1, 1, 1), .colour_texture = table},
        [STAND] = {PLASTIC(0.02, 0.02, 0.025), .roughness = 0.4},
        [RAINBOW] = {PLASTIC(0.8, 0.8, 0.8), .roughness = 0.2, .flags = USES_VERTEX_COLOURS},
        [ENAMEL] = {COATED(0.04, 0.33, 0.36), .roughness = 0.15},
        [RUST] = {MATTE(1, 1, 1), .colour_texture = rust},
        [CRYSTAL] = {GLASS(1.5), .colour = {1, 1, 1}},
        [LACQUER] = {METAL(0.55, 0.01, 0.02), .roughness = 0.45, .clearcoat = 1, .clearcoat_roughness = 0.03},
        [FROSTED] = {GLASS(1.5), .colour = {1, 1, 1}, .roughness = 0.3, .absorption = {2.6, 0.3, 1.2}},
        [GOLD] = {METAL(1.00, 0.72, 0.28), .roughness = 0.28},
        [LATTICE] = {MATTE(0.75, 0.73, 0.68), CUT_OUT, .opacity_texture = lattice},
        [WOOD] = {COATED(1, 1, 1), .roughness = 0.2, .colour_texture = wood},
        [CHROME] = {MIRROR(0.85, 0.87, 0.90)},
        [LAVA] = {PLASTIC(0.02, 0.02, 0.02), .roughness = 0.6, .emission = {1, 1, 1},
                  .emission_texture = lava},
        [BUBBLE] = {PANE(0.72, 0.86, 1.0)},
        [WORN] = {.kind = MATERIAL_MIX, .first = ENAMEL, .second = RUST, .amount = 1, .amount_texture = rust},
        [AMBER] = {PLASTIC(1, 1, 1), .roughness = 0.08, .transmission = 1, .flags = IS_SOLID,
                   .absorption = {0.1, 1.8, 7}},
        [HAMMERED] = {METAL(0.95, 0.56, 0.40), .roughness = 0.15, .normal_texture = dents, .normal_scale = 1},
    };
    return place_in(scene, paints, COUNT_OF(paints));
}

static placement ball_stand(placement at, int ball) {
    return place_moved(at, level_direction((float)ball / BALLS) * CIRCLE_M);
}

static void add_table(placement at) {
    static const outline_point STAND_OUTLINE[] = {{0.22, 0}, {0.22, 0.04}, {0.19, 0.065}, {0, 0.065}};
    static const outline_point POST[] = {{0.4, 0}, {0.4, 0.05}, {0.05, 0.1}, {0.03, 0.42}};
    outline_point rim[] = {
        {0, -0.16}, {TABLE_M, -0.16}, {TABLE_M + 0.04F, -0.12}, {TABLE_M + 0.04F, -0.03}, {TABLE_M, 0}};
    shape_spun(at, STAND, rim, COUNT_OF(rim), 192);
    shape_spun(at, TABLE, (outline_point[]){{TABLE_M, 0}, {0, 0}}, 2, 192);
    shape_spun(at, STAND, POST, COUNT_OF(POST), 48);
    shape_knot(place_scaled(place_moved(at, vec3(0, 0.98F, 0)), 0.42F), RAINBOW, 2, 5, 0.2F);
    for (int i = 0; i < BALLS; i++)
        shape_spun(ball_stand(at, i), STAND, STAND_OUTLINE, COUNT_OF(STAND_OUTLINE), 48);
}

void turntable_build(render_scene *scene) {
    placement at = add_paints(scene);
    set_filming(scene, SHOTS, COUNT_OF(SHOTS), 8);
    scene->tone.scale = 1.2F;
    studio_light(scene);
    place_scenery(at);
    add_table(at);
    uint32_t ball = scene_begin_mesh(scene);
    shape_sphere(at, CHROME, BALL_M, 64);
    for (int i = 0; i < BALLS; i++)
        place_mesh(place_moved(ball_stand(at, i), vec3(0, STAND_M + BALL_M, 0)), ball, FIRST_BALL + i);
}

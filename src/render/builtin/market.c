/* A wet street at night, with stalls under strings of bulbs and a big wheel at its end. */
#include "base/number.h"
#include "render/builtin/paints.h"
#include "render/builtin/pattern.h"
#include "render/builtin/scenes.h"
#include "render/builtin/shapes.h"
#include "render/builtin/sky.h"

/* The paints named _1 begin a run of SHADES shades. */
enum { SHADES = 3 };
enum {
    COBBLES,
    EARTH,
    TIMBER,
    SLATE,
    STEEL,
    CANVAS,
    DARK_WINDOW,
    BOTTLE,
    BULB,
    STAR,
    HOUSE_1,
    HOUSE_2,
    HOUSE_3,
    STRIPE_1,
    STRIPE_2,
    STRIPE_3,
    FRUIT_1,
    FRUIT_2,
    FRUIT_3,
    WINDOW_1,
    WINDOW_2,
    WINDOW_3,
    LANTERN_1,
    LANTERN_2,
    LANTERN_3,
    NEON_1,
    NEON_2,
    NEON_3
};
enum {
    HOUSES = 11,
    STALLS = 12,
    STRINGS = 40,
    STRING_BULBS = 30,
    SPOKES = 20,
    SPOKE_BULBS = 26,
    RIM_BULBS = 12,
    STONES = 12,
    STARS = 500
};
static const float HALF_STREET_M = 5.5F, HOUSE_M = 6, STOREY_M = 2.8F, STALL_STEP_M = 5, WHEEL_M = 15;
static const vec3 WHEEL_HUB = {0, 17, -88};

static const camera_shot SHOTS[] = {
    /* Down from the stars into the street. */
    {11, 48, .eye = {{0, 12, -3}, {0, 11, -5}, {0.3, 7.5, -8}},
     .target = {{-8, 30, -60}, {0, 16, -60}, {0, -4, -50}}},
    /* Between the stalls. */
    {11, 52, .eye = {{0.8, 1.6, -4}, {-1.0, 1.6, -11}, {0.4, 1.5, -18}},
     .target = {{-4, 2.0, -14}, {0, 2.6, -26}, {4, 2.2, -27}}},
    /* Towards the wheel. */
    {7, 50, .eye = {{-2, 8.5, -44}, {0, 9, -54}, {3, 10, -63}},
     .target = {{0, 14, -88}, {0, 16, -88}, {0, 19, -88}}},
    /* Along a stall, with the street out of focus. */
    {8, 36, .eye = {{-2.2, 1.45, -20.2}, {-2.0, 1.4, -20.9}, {-2.3, 1.35, -21.6}},
     .target = {{-3.4, 1.1, -21.7}, {-3.3, 1.15, -22.6}, {-3.2, 1.3, -23.6}}, .lens_radius = 0.022},
    /* Low over the puddles, then up. */
    {7, 55, .eye = {{0.6, 0.5, -36}, {0, 0.6, -41}, {-0.4, 1.2, -46}},
     .target = {{0, -0.4, -44}, {0, 1.5, -52}, {0, 7, -62}}},
};

/* Meshes that stand many times. */
typedef struct {
    uint32_t bulb, lantern, fruit, bottle;
} wares;

/* X is the height of a stone, from 0 in the joints to 1, and Y its shade. */
static vec4 stone_at(float u, float v) {
    float row = STONES * v, column = STONES * u + floorf(row) / 2;
    float edge = 0.5F - larger(fabsf(fraction_of(row) - 0.5F), fabsf(fraction_of(column) - 0.5F));
    return vec4(ease(6 * edge), pattern_cell((int)column % STONES, (int)row), 0, 0);
}

static float puddle_at(float u, float v) {
    vec3 across = on_circle(u), along = on_circle(v);
    return ease(9 * (pattern_noise(across[X] + along[Y] + 5, across[Y] + 0.8F * along[X] + 9, 3) - 0.42F));
}

/* Its alpha is the roughness. */
static vec4 cobble_texel(const void *context, float u, float v) {
    (void)context;
    vec4 stone = stone_at(u, v);
    float puddle = puddle_at(u, v),
          shade = mix(0.3F, 0.6F + 0.6F * stone[Y], stone[X]) * (1 - 0.45F * puddle);
    return with_w(vec3(0.22F, 0.21F, 0.21F) * shade, mix(0.6F, 0.07F, puddle));
}

static vec4 cobble_height(const void *context, float u, float v) {
    (void)context;
    return all4(0.0022F * stone_at(u, v)[X] * (1 - puddle_at(u, v)));
}

/* A lit room behind curtains and glazing bars. */
static vec4 window_texel(const void *context, float u, float v) {
    (void)context;
    bool bar =
        fabsf(u - 0.5F) < 0.03F || fabsf(v - 0.33F)<0.02F, curtain = fabsf(u - 0.5F)> 0.14F + 0.25F * v;
    return with_w(all3(bar ? 0 : curtain ? 0.35F + 0.1F * sinf(70 * u) : 1 - 0.5F * v), 1);
}

static placement add_paints(render_scene *scene) {
    uint32_t cobbles = pattern_colours(scene, 384, 3, cobble_texel);
    uint32_t relief = pattern_normals(scene, 384, 3, cobble_height);
    uint32_t room = pattern_colours(scene, 64, 1, window_texel);
    const scene_material paints[] = {
        [COBBLES] = {PLASTIC(1, 1, 1), .roughness = 1, .colour_texture = cobbles,
                     .roughness_texture = cobbles, .normal_texture = relief, .normal_scale = 1},
        [EARTH] = {MATTE(0.04, 0.05, 0.04)},
        [TIMBER] = {MATTE(0.32, 0.18, 0.09)},
        [SLATE] = {MATTE(0.16, 0.15, 0.17)},
        [STEEL] = {MATTE(0.35, 0.35, 0.38)},
        [CANVAS] = {MATTE(0.72, 0.68, 0.60)},
        [DARK_WINDOW] = {PLASTIC(0.01, 0.012, 0.02), .roughness = 0.5},
        [BOTTLE] = {COATED(0.01, 0.10, 0.03), .roughness = 0.15},
        [BULB] = {GLOW(19, 14, 8)},
        [STAR] = {GLOW(0.9, 0.9, 1.0)},
        [HOUSE_1] = {MATTE(0.42, 0.19, 0.12)},
        [HOUSE_2] = {MATTE(0.50, 0.42, 0.28)},
        [HOUSE_3] = {MATTE(0.17, 0.27, 0.34)},
        [STRIPE_1] = {MATTE(0.55, 0.03, 0.03)},
        [STRIPE_2] = {MATTE(0.03, 0.25, 0.14)},
        [STRIPE_3] = {MATTE(0.04, 0.12, 0.42)},
        [FRUIT_1] = {COATED(0.85, 0.26, 0.02), .roughness = 0.4},
        [FRUIT_2] = {COATED(0.55, 0.02, 0.02), .roughness = 0.3},
        [FRUIT_3] = {COATED(0.35, 0.55, 0.04), .roughness = 0.3},
        [WINDOW_1] = {GLOW(1.5, 0.85, 0.3), .emission_texture = room},
        [WINDOW_2] = {GLOW(0.9, 0.4, 0.12), .emission_texture = room},
        [WINDOW_3] = {GLOW(0.5, 0.7, 0.9), .emission_texture = room},
        [LANTERN_1] = {GLOW(1.8, 0.10, 0.04)},
        [LANTERN_2] = {GLOW(1.9, 0.55, 0.06)},
        [LANTERN_3] = {GLOW(1.5, 0.12, 0.35)},
        [NEON_1] = {GLOW(6, 0.3, 1.6)},
        [NEON_2] = {GLOW(0.2, 2.4, 6)},
        [NEON_3] = {GLOW(6, 3, 0.5)},
    };
    return place_in(scene, paints, COUNT_OF(paints));
}

static wares add_wares(placement at) {
    static const outline_point LANTERN[] = {{0, -0.42},    {0.1, -0.42}, {0.18, -0.34}, {0.21, -0.24},
                                            {0.18, -0.14}, {0.1, -0.06}, {0, -0.06}};
    static const outline_point FLASK[] = {{0.045, 0},    {0.045, 0.2},  {0.035, 0.24},
                                          {0.015, 0.27}, {0.015, 0.35}, {0, 0.35}};
    wares made;
    made.bulb = scene_begin_mesh(at.scene);
    shape_sphere(at, BULB, 0.048F, 8);
    made.lantern = scene_begin_mesh(at.scene);
    shape_spun(at, LANTERN_1, LANTERN, COUNT_OF(LANTERN), 12);
    made.fruit = scene_begin_mesh(at.scene);
    shape_sphere(at, FRUIT_1, 0.055F, 16);
    made.bottle = scene_begin_mesh(at.scene);
    shape_lathe(at, BOTTLE, FLASK, COUNT_OF(FLASK));
    return made;
}

/* Houses and stalls run along x, and face +z. */
static void add_house(placement at, random_stream *random) {
    int storeys = one_of(random, 3, 2), paint = one_of(random, HOUSE_1, SHADES);
    float x = HOUSE_M / 2, eaves_m = (float)storeys * STOREY_M + between(random, 0.1F, 0.8F);
    shape_box(at, paint, vec3(-x, -0.1F, -8), vec3(x, eaves_m, 0));
    shape_prism(
        at, SLATE,
        (vec3[]){
            {-x, eaves_m, 0.3}, {-0.1, eaves_m + 2.6F, 0.3}, {0.1, eaves_m + 2.6F, 0.3}, {x, eaves_m, 0.3}},
        vec3(0, 0, -8.6F));
    for (int storey = 0; storey < storeys; storey++) {
        placement level = place_moved(at, vec3(0, (float)storey * STOREY_M, 0));
        if (storey) shape_box(level, TIMBER, vec3(0.02F - x, -0.08F, -0.1F), vec3(x - 0.02F, 0.08F, 0.08F));
        for (int column = -1; column <= 1; column++) {
            placement sill = place_moved(level, vec3(1.8F * (float)column, 0.8F, 0));
            int room = one_of(random, WINDOW_1, 2 * SHADES);
            shape_box(sill, CANVAS, vec3(-0.58F, -0.1F, -0.1F), vec3(0.58F, 1.58F, 0.03F));
            shape_card(place_moved(sill, vec3(0, 0, 0.04F)), room < WINDOW_1 + SHADES ? room : DARK_WINDOW, 1,
                       1.5F);
        }
    }
    placement sign = place_tilted(place_turned(place_moved(at, vec3(0.9F, 3.9F, 0.6F)), PI_F / 2), PI_F / 2);
    if (one_of(random, 0, 2)) shape_ring(sign, one_of(random, NEON_1, SHADES), 0.45F, 0.03F);
}

static void add_awning(placement at, int stripe) {
    const int strips = 11;
    for (int i = 0; i < strips; i++) {
        float from = 3.3F * (float)i / (float)strips - 1.65F, to = from + 3.3F / (float)strips;
        int paint = i % 2 ? CANVAS : stripe;
        shape_quad(at, paint, (vec3[]){{from, 2.3, 1}, {to, 2.3, 1}, {to, 2.9, -0.8}, {from, 2.9, -0.8}});
        shape_quad(at, paint,
                   (vec3[]){{from, 2.3, 1}, {from + 0.04F, 2.12, 1}, {to - 0.04F, 2.12, 1}, {to, 2.3, 1}});
    }
    for (int corner = 0; corner < 4; corner++) {
        vec3 foot = vec3(corner & 1 ? 1.55F : -1.55F, 0, corner & 2 ? 0.7F : -0.7F);
        shape_rod(at, TIMBER, foot, foot + vec3(0, corner & 2 ? 2.39F : 2.85F, 0), 0.035F, 0.035F);
    }
}

static void add_stall(placement at, const wares *made, random_stream *random) {
    add_awning(at, one_of(random, STRIPE_1, SHADES));
    shape_box(at, TIMBER, vec3(-1.5F, -0.1F, -0.2F), vec3(1.5F, 0.85F, 0.65F));
    for (int crate = -1; crate <= 1; crate++) {
        placement tray = place_tilted(place_moved(at, vec3(0.95F * (float)crate, 1.0F, 0.35F)), 0.35F);
        int paint = FRUIT_1 + (crate + 1);
        shape_box(tray, TIMBER, vec3(-0.44F, -0.08F, -0.3F), vec3(0.44F, 0, 0.3F));
        for (int i = 0; i < 35; i++) {
            int column = i % 7 - 3, row = i / 7 - 2;
            place_mesh(place_moved(tray, vec3(0.115F * (float)column, between(random, 0.04F, 0.075F),
                                              0.115F * (float)row)),
                       made->fruit, paint);
        }
    }
    shape_box(at, TIMBER, vec3(-1.55F, 1.3F, -0.8F), vec3(1.55F, 1.34F, -0.55F));
    for (int i = -7; i <= 7; i++) {
        place_mesh(place_moved(at, vec3(0.19F * (float)i, 1.34F, -0.67F)), made->bottle, OWN_PAINTS);
        place_mesh(place_moved(at, vec3(0.21F * (float)i, 2.08F, 0.88F)), made->bulb, OWN_PAINTS);
    }
}

static vec3 sagging(vec3 from, vec3 to, float along) {
    return vec_mix(from, to, along) - vec3(0, 3.6F * along * (1 - along), 0);
}

/* Zigzags from wall to wall; every fifth carries lanterns. */
static void add_string(placement at, const wares *made, int index) {
    float step_m = HOUSES * HOUSE_M / (STRINGS + 1), x = index % 2 ? HALF_STREET_M : -HALF_STREET_M;
    vec3 from = vec3(x, 5.9F, -step_m * ((float)index + 0.5F)), to = vec3(-x, 5.9F, from[Z] - step_m);
    for (int i = 0; i < STRING_BULBS; i++) {
        vec3 start = sagging(from, to, (float)i / STRING_BULBS),
             end = sagging(from, to, (float)(i + 1) / STRING_BULBS);
        placement hook = place_moved(at, (start + end) / 2);
        shape_rod(at, SLATE, start, end, 0.006F, 0.006F);
        if (index % 5)
            place_mesh(place_moved(hook, vec3(0, -0.05F, 0)), made->bulb, OWN_PAINTS);
        else if (i % 3 == 1)
            place_mesh(hook, made->lantern, LANTERN_1 + i / 3 % SHADES);
    }
}

static void add_wheel(placement at, const wares *made) {
    placement hub = place_moved(at, WHEEL_HUB);
    shape_ring(place_tilted(hub, PI_F / 2), STEEL, WHEEL_M, 0.12F);
    shape_ring(place_tilted(hub, PI_F / 2), STEEL, 0.6F * WHEEL_M, 0.08F);
    for (int leg = 0; leg < 2; leg++)
        shape_rod(hub, STEEL, vec3(0, 0, -0.5F), vec3(leg ? 8 : -8, -WHEEL_HUB[Y] - 0.2F, -2), 0.3F, 0.4F);
    for (int spoke = 0; spoke < SPOKES; spoke++) {
        vec3 tip = on_circle((float)spoke / SPOKES) * WHEEL_M, proud = vec3(0, 0, 0.35F);
        shape_rod(hub, STEEL, all3(0), tip, 0.07F, 0.07F);
        shape_spun(place_moved(hub, tip), STRIPE_1 + spoke % SHADES,
                   (outline_point[]){{0, -1.6}, {0.6, -1.6}, {0.8, -0.5}, {0, -0.1}}, 4, 8);
        for (int i = 2; i < SPOKE_BULBS; i++)
            place_mesh(place_scaled(place_moved(hub, tip * ((float)i / SPOKE_BULBS) + proud), 2.5F),
                       made->bulb, NEON_1 + spoke % 2);
        for (int i = 0; i < RIM_BULBS; i++) {
            vec3 rim = on_circle(((float)spoke + (float)i / RIM_BULBS) / SPOKES) * WHEEL_M;
            place_mesh(place_scaled(place_moved(hub, rim + proud), 2.5F), made->bulb, NEON_3);
        }
    }
}

static void add_moon_and_stars(placement at, const wares *made, random_stream *random) {
    const float distance_m = 400;
    shape_sphere(place_moved(at, vec3(-0.4F, 0.45F, -0.8F) * distance_m), STAR, 9, 32);
    for (int i = 0; i < STARS; i++) {
        vec3 way = any_direction(random);
        placement star = place_moved(at, vec3(way[X], fabsf(way[Y]), way[Z]) * distance_m);
        place_mesh(place_scaled(star, between(random, 3, 10)), made->bulb, STAR);
    }
}

/* At a distance along the street, on the left (-1) or the right (1), facing its middle. */
static placement roadside(placement at, int side, float out_m, float along_m) {
    return place_turned(place_moved(at, vec3((float)side * out_m, 0, -along_m)), -(float)side * PI_F / 2);
}

void market_build(render_scene *scene) {
    placement at = add_paints(scene);
    set_filming(scene, SHOTS, COUNT_OF(SHOTS), 3);
    /* An even sky takes no light samples, which leaves them all for the bulbs. */
    scene->sky_gain = vec3(0.018F, 0.026F, 0.075F);
    scene->tone.scale = 1.6F;
    random_stream random = random_open(5, 0);
    wares made = add_wares(at);
    place_scenery(at);
    shape_flat(place_moved(at, vec3(0, -0.05F, 0)), EARTH, 500, 500);
    shape_flat(place_moved(at, vec3(0, 0, -48)), COBBLES, 24, 56);
    for (int side = -1; side <= 1; side += 2) {
        for (int i = 0; i < HOUSES; i++)
            add_house(roadside(at, side, HALF_STREET_M, ((float)i + 0.5F) * HOUSE_M), &random);
        for (int i = 0; i < STALLS; i++)
            add_stall(roadside(at, side, 3.7F, ((float)i + 0.5F) * STALL_STEP_M), &made, &random);
    }
    for (int i = 0; i < STRINGS; i++) add_string(at, &made, i);
    add_wheel(at, &made);
    add_moon_and_stars(at, &made, &random);
}

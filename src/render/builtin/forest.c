/* A mountain valley with a lake. A few plants stand many thousands of times. */
#include "base/number.h"
#include "render/builtin/paints.h"
#include "render/builtin/pattern.h"
#include "render/builtin/scenes.h"
#include "render/builtin/shapes.h"
#include "render/builtin/sky.h"

/* The paints named _1 begin a run of SHADES shades. */
enum { SHADES = 3 };
enum {
    LAND,
    WATER,
    ROCK,
    BARK,
    BIRCH_BARK,
    FERN,
    NEEDLES_1,
    NEEDLES_2,
    NEEDLES_3,
    LEAF_1,
    LEAF_2,
    LEAF_3,
    GRASS_1,
    GRASS_2,
    GRASS_3
};
enum { KINDS = 3, LAND_STEPS = 280, TREE_SITES = 15000, UNDERGROWTH_SITES = 9000, CAMERA_MARKS = 160 };
static const float HALF_LAND_M = 900, TREE_LINE_M = 62, FIR_M = 13, GLADE_M = 38;
static const vec3 GLADE = {34, 0, 62};

static const sky_model SKY = {.to_sun = {-0.72, 0.50, 0.42},
                              .sun_radius_rad = 0.012F,
                              .sun_irradiance = {6.6, 5.2, 3.5},
                              .zenith_radiance = {0.13, 0.32, 0.80},
                              .horizon_radiance = {0.80, 0.86, 0.95},
                              .cloud_radiance = {1.45, 1.3, 1.15}};

static const camera_shot SHOTS[] = {
    /* Over the trees and down to the lake. */
    {13, 45, .eye = {{-20, 52, 170}, {-6, 34, 90}, {-4, 7, 25}},
     .target = {{5, 10, -20}, {10, 10, -80}, {25, 24, -160}}},
    /* Through the wood, among the ferns. */
    {11, 55, .eye = {{43, 2.3, 74}, {36, 2.2, 66}, {28, 2.3, 54}},
     .target = {{34, 2.6, 62}, {22, 3.0, 52}, {18, 3.5, 30}}},
    /* From the peaks down to the shore, across the water. */
    {9, 42, .eye = {{-8, 1.4, -20}, {-2, 1.4, -24}, {6, 1.4, -26}},
     .target = {{-25, 48, -120}, {40, 22, -110}, {80, 7, -45}}},
    /* Up from the grass to the treetops. */
    {9, 60, .eye = {{36, 1.7, 58}, {34, 2.2, 62}, {33, 7, 64}},
     .target = {{44, 1.6, 52}, {43, 6, 55}, {43, 13, 53}}},
};

typedef struct {
    uint32_t firs[KINDS], birches[KINDS], fern, grass, rock;
    vec3 eyes[CAMERA_MARKS]; /* nothing tall grows where the camera goes */
    random_stream random;
} nursery;

/* A level floor at about 0.7 m with the lake sunk into it, between ridges that close in at both ends. */
static float land_height_m(float x, float z) {
    float out_m = hypotf(x - 14 * sinf(z / 60), larger(0, fabsf(z) - 130) * 0.55F);
    float ridges = 1 - fabsf(2 * pattern_noise(x / 210 + 3, z / 210 + 8, 5) - 1);
    float slopes_m = ease((out_m - 50) / 330) * (40 + 150 * ridges * ridges);
    float lake =
        ease(2.5F * (1 - hypotf(x / 52, (z + 35) / 85)) + 0.8F * (pattern_noise(x / 18, z / 18, 2) - 0.5F));
    return 0.5F + 0.4F * pattern_noise(x / 9, z / 9, 2) + slopes_m - 3 * lake;
}

/* Measured over about one cell of the grid. */
static vec3 land_normal(float x, float z) {
    float step_m = 1 + hypotf(x, z) / 50;
    return normalize(vec3(land_height_m(x - step_m, z) - land_height_m(x + step_m, z), 2 * step_m,
                          land_height_m(x, z - step_m) - land_height_m(x, z + step_m)));
}

/* The grid is finest in the middle. */
static float land_coordinate_m(float fraction) {
    float signed_part = 2 * fraction - 1;
    return HALF_LAND_M * signed_part * (0.2F + 0.8F * squared(signed_part));
}

static surface_point land_point(const void *context, float across, float along) {
    (void)context;
    float x = land_coordinate_m(across), z = land_coordinate_m(along), y = land_height_m(x, z);
    float patch = pattern_noise(x / 14, z / 14, 3);
    vec3 normal = land_normal(x, z),
         colour = vec_mix(vec3(0.05F, 0.09F, 0.02F), vec3(0.17F, 0.16F, 0.04F), patch);
    colour = vec_mix(vec3(0.25F, 0.21F, 0.15F), colour, ease(3 * y - 0.4F));
    colour = vec_mix(colour, vec3(0.11F, 0.11F, 0.125F), ease((y - TREE_LINE_M + 30 * patch - 15) / 25));
    colour = vec_mix(colour, vec3(0.75F, 0.78F, 0.84F),
                     ease((y - 165 + 50 * pattern_noise(x / 60, z / 60, 2)) / 25));
    return (surface_point){{x, y, z}, normal, colour};
}

/* A frond with its stalk at the bottom. */
static vec4 fern_texel(const void *context, float u, float v) {
    (void)context;
    float out = 2 * fabsf(u - 0.5F), reach = sinf(PI_F * smaller(1, powf(v, 1.4F) * 1.1F)) + 0.01F;
    float leaflet = 2 * fabsf(fraction_of(16 * v + 1.5F * out) - 0.5F);
    bool solid = out < 0.035F || leaflet < 0.85F * (1 - squared(out / reach));
    return with_w(vec_mix(vec3(0.20F, 0.33F, 0.04F), vec3(0.06F, 0.18F, 0.03F), v), solid);
}

static vec4 birch_texel(const void *context, float u, float v) {
    (void)context;
    return with_w(
        vec_mix(vec3(0.66F, 0.63F, 0.56F), all3(0.04F), ease(9 * (pattern_noise(4 * u, 70 * v, 2) - 0.6F))),
        1);
}

static vec4 ripple_height(const void *context, float u, float v) {
    (void)context;
    float turn_rad = 2 * PI_F;
    return all4(0.0004F * sinf(turn_rad * (u + 5 * v) + 2 * sinf(turn_rad * 2 * u)) +
                0.0002F * sinf(turn_rad * (7 * u - 4 * v) + 3 * sinf(turn_rad * v)));
}

static placement add_paints(render_scene *scene) {
    uint32_t fern = pattern_colours(scene, 256, 1, fern_texel);
    uint32_t birch = pattern_colours(scene, 256, 1, birch_texel);
    uint32_t ripples = pattern_normals(scene, 128, 9, ripple_height);
    const scene_material paints[] = {
        [LAND] = {MATTE(1, 1, 1), .flags = USES_VERTEX_COLOURS},
        [WATER] = {PLASTIC(0.005, 0.035, 0.04), .roughness = 0.04, .normal_texture = ripples,
                   .normal_scale = 1},
        [ROCK] = {MATTE(0.22, 0.21, 0.19)},
        [BARK] = {MATTE(0.14, 0.085, 0.05)},
        [BIRCH_BARK] = {MATTE(1, 1, 1), .colour_texture = birch},
        [FERN] = {MATTE(1, 1, 1), CUT_OUT, .colour_texture = fern, .opacity_texture = fern},
        [NEEDLES_1] = {MATTE(0.04, 0.11, 0.04)},
        [NEEDLES_2] = {MATTE(0.07, 0.16, 0.05)},
        [NEEDLES_3] = {MATTE(0.11, 0.20, 0.05)},
        [LEAF_1] = {MATTE(0.70, 0.46, 0.04)},
        [LEAF_2] = {MATTE(0.62, 0.20, 0.03)},
        [LEAF_3] = {MATTE(0.32, 0.40, 0.05)},
        [GRASS_1] = {MATTE(0.14, 0.26, 0.04)},
        [GRASS_2] = {MATTE(0.24, 0.32, 0.05)},
        [GRASS_3] = {MATTE(0.40, 0.36, 0.10)},
    };
    return place_in(scene, paints, COUNT_OF(paints));
}

/* Runs along +z and droops, with sprays of needles to either side. */
static void add_bough(placement at, float length_m, random_stream *random) {
    for (int i = 0; i < 4 + (int)(11 * length_m); i++) {
        float along = between(random, 0.15F, 1), swing_rad = between(random, -1.1F, 1.1F);
        placement twig =
            place_turned(place_moved(at, vec3(0, -0.3F * along * along, along) * length_m), swing_rad);
        twig = place_tilted(twig, between(random, 0, 0.8F));
        shape_diamond(place_moved(twig, vec3(0, 0, 0.25F)), one_of(random, NEEDLES_1, SHADES), 0.065F, 0.33F);
    }
}

static void add_fir(placement at, float spread_m, random_stream *random) {
    const int boughs = 150;
    shape_spun(at, BARK, (outline_point[]){{0.3, -1}, {0.19, 0.6}, {0.01, FIR_M}}, 3, 10);
    for (int i = 0; i < boughs; i++) {
        float level = (float)i / (float)boughs;
        placement fork = place_turned(place_moved(at, vec3(0, mix(2.8F, FIR_M, level), 0)), 2.4F * (float)i);
        add_bough(fork, spread_m * (1 - level) * between(random, 0.7F, 1), random);
    }
}

static void add_birch(placement at, int leaf, random_stream *random) {
    const int branches = 34;
    shape_spun(at, BIRCH_BARK, (outline_point[]){{0.17, -1}, {0.02, 9}}, 2, 10);
    for (int i = 0; i < branches; i++) {
        float level = (float)i / (float)branches,
              out_m = (0.4F + 1.9F * sinf(0.5F + 2.6F * level)) * between(random, 0.6F, 1);
        vec3 fork = vec3(0, mix(3, 8.6F, level), 0);
        vec3 tip = fork + level_direction(fraction_of(0.382F * (float)i)) * out_m + vec3(0, 1.2F, 0);
        shape_rod(at, BARK, fork, tip, 0.025F, 0.006F);
        for (int j = 0; j < 90; j++) {
            vec3 stalk = vec_mix(fork, tip, between(random, 0.45F, 1)), way = any_direction(random);
            placement twig = place_moved(at, stalk + way * between(random, 0.05F, 0.6F));
            shape_diamond(place_pointed(twig, any_direction(random)), j % 8 ? leaf : LEAF_1, 0.11F, 0.075F);
        }
    }
}

static void add_fern(placement at, random_stream *random) {
    for (int i = 0; i < 9; i++) {
        placement frond = place_tilted(place_turned(at, 2.4F * (float)i), between(random, 0.5F, 1.2F));
        shape_card(frond, FERN, 0.32F, between(random, 0.7F, 1));
    }
}

static void add_grass(placement at, random_stream *random) {
    for (int i = 0; i < 120; i++) {
        vec3 way = any_direction(random);
        placement root = place_turned(place_moved(at, way * vec3(0.6F, 0, 0.6F)), (float)i);
        placement blade = place_tilted(root, between(random, 1, 1.6F));
        int paint = one_of(random, GRASS_1, SHADES);
        shape_diamond(blade, paint, 0.012F, between(random, 0.2F, 0.45F));
    }
}

static surface_point rock_point(const void *context, float across, float along) {
    (void)context;
    vec3 way = on_sphere(-cosf(PI_F * along), fraction_of(across));
    return (surface_point){.position = way * vec3(1, 0.6F, 0.8F) *
                                       (0.3F + 0.5F * pattern_solid_noise(way * 1.5F, 3))};
}

static void raise_plants(placement at, nursery *plants) {
    for (int kind = 0; kind < KINDS; kind++) {
        plants->firs[kind] = scene_begin_mesh(at.scene);
        add_fir(at, 2.2F + 0.4F * (float)kind, &plants->random);
        plants->birches[kind] = scene_begin_mesh(at.scene);
        add_birch(at, LEAF_1 + kind, &plants->random);
    }
    plants->fern = scene_begin_mesh(at.scene);
    add_fern(at, &plants->random);
    plants->grass = scene_begin_mesh(at.scene);
    add_grass(at, &plants->random);
    plants->rock = scene_begin_mesh(at.scene);
    shape_surface(at, ROCK, 24, 12, rock_point, NULL);
}

static bool hinders_camera(const nursery *plants, vec3 foot, float radius_m, float height_m) {
    for (int i = 0; i < CAMERA_MARKS; i++) {
        vec3 offset = plants->eyes[i] - foot;
        if (offset[Y] < height_m && squared(offset[X]) + squared(offset[Z]) < squared(radius_m)) return true;
    }
    return false;
}

/* On the ground, within an ellipse; sites lie thickest near its middle. */
static vec3 any_site(random_stream *random, vec3 middle, vec3 radii_m) {
    vec3 way = level_direction(between(random, 0, 1));
    vec3 site = middle + way * radii_m * powf(between(random, 0, 1), 0.62F);
    return vec3(site[X], land_height_m(site[X], site[Z]), site[Z]);
}

static void plant(placement at, vec3 site, uint32_t mesh, random_stream *random) {
    placement turned = place_turned(place_moved(at, site), between(random, 0, 2 * PI_F));
    place_mesh(place_scaled(turned, between(random, 0.7F, 1.3F)), mesh, OWN_PAINTS);
}

static void plant_trees(placement at, nursery *plants) {
    for (int i = 0; i < TREE_SITES; i++) {
        vec3 site = any_site(&plants->random, all3(0), vec3(230, 0, 430));
        float stand = pattern_noise(site[X] / 28 + 5, site[Z] / 28, 2);
        if (site[Y] < 0.45F || site[Y] > TREE_LINE_M * (0.6F + stand) ||
            hinders_camera(plants, site, 4.5F, 1.5F * FIR_M))
            continue;
        if (i % 2 && length(site - GLADE) < GLADE_M) continue;
        bool is_birch = stand + site[Y] / 150 < between(&plants->random, 0.2F, 0.65F);
        plant(at, site, (is_birch ? plants->birches : plants->firs)[i % KINDS], &plants->random);
    }
}

static void plant_undergrowth(placement at, nursery *plants) {
    for (int i = 0; i < UNDERGROWTH_SITES; i++) {
        vec3 site = any_site(&plants->random, GLADE, all3(GLADE_M));
        if (site[Y] < 0.3F) continue;
        plant(at, site,
              i % 60 == 0  ? plants->rock
              : i % 4 == 1 ? plants->fern
                           : plants->grass,
              &plants->random);
    }
}

void forest_build(render_scene *scene) {
    placement at = add_paints(scene);
    set_filming(scene, SHOTS, COUNT_OF(SHOTS), 8);
    scene->tone.scale = 1.35F;
    sky_outdoors(scene, &SKY);
    nursery plants = {.random = random_open(6, 0)};
    double loop_s = camera_path_duration_s(&scene->path);
    for (int i = 0; i < CAMERA_MARKS; i++)
        plants.eyes[i] = camera_on_path(&scene->path, loop_s * i / CAMERA_MARKS).eye;
    place_scenery(at);
    shape_surface(at, LAND, LAND_STEPS, LAND_STEPS, land_point, NULL);
    shape_flat(place_moved(at, vec3(0, 0, -35)), WATER, 70, 110);
    raise_plants(at, &plants);
    plant_trees(at, &plants);
    plant_undergrowth(at, &plants);
}

/* Arcades around a pool, with trees and ornaments of glass and metal. */
#include "base/number.h"
#include "render/builtin/paints.h"
#include "render/builtin/pattern.h"
#include "render/builtin/scenes.h"
#include "render/builtin/shapes.h"
#include "render/builtin/sky.h"

/* The paints named _1 begin a run of SHADES shades. */
enum { SHADES = 3 };
enum {
    STONE_1,
    STONE_2,
    STONE_3,
    CLAY_1,
    CLAY_2,
    CLAY_3,
    LEAF_1,
    LEAF_2,
    LEAF_3,
    PLASTER,
    WALL,
    SLATE,
    TURQUOISE,
    BARK,
    FRUIT,
    BLOSSOM,
    MEADOW,
    HILL,
    FAR_HILL,
    GOLD,
    COPPER,
    SILVER,
    CRYSTAL,
    BLUE_GLASS,
    WATER,
};

static const scene_material PAINTS[] = {
    [STONE_1] = {MATTE(0.74, 0.67, 0.56)},
    [STONE_2] = {MATTE(0.66, 0.58, 0.47)},
    [STONE_3] = {MATTE(0.59, 0.52, 0.43)},
    [CLAY_1] = {MATTE(0.46, 0.15, 0.08)},
    [CLAY_2] = {MATTE(0.38, 0.12, 0.07)},
    [CLAY_3] = {MATTE(0.52, 0.21, 0.11)},
    [LEAF_1] = {MATTE(0.06, 0.15, 0.04)},
    [LEAF_2] = {MATTE(0.11, 0.23, 0.05)},
    [LEAF_3] = {MATTE(0.19, 0.30, 0.06)},
    [PLASTER] = {MATTE(0.76, 0.62, 0.44)},
    [WALL] = {MATTE(0.78, 0.48, 0.24)},
    [SLATE] = {MATTE(0.04, 0.11, 0.17)},
    [TURQUOISE] = {MATTE(0.12, 0.55, 0.55)},
    [BARK] = {MATTE(0.13, 0.08, 0.05)},
    [FRUIT] = {MATTE(0.90, 0.30, 0.02)},
    [BLOSSOM] = {MATTE(0.72, 0.05, 0.25)},
    [MEADOW] = {MATTE(0.20, 0.22, 0.07)},
    [HILL] = {MATTE(0.13, 0.21, 0.16)},
    [FAR_HILL] = {MATTE(0.19, 0.28, 0.40)},
    [GOLD] = {METAL(1.00, 0.72, 0.28), .roughness = 0.35},
    [COPPER] = {METAL(0.95, 0.56, 0.40), .roughness = 0.28},
    [SILVER] = {METAL(0.93, 0.93, 0.92), .roughness = 0.14},
    [CRYSTAL] = {GLASS(1.5), .colour = {0.99, 1.00, 1.00}},
    [BLUE_GLASS] = {GLASS(1.5), .colour = {0.45, 0.78, 0.98}},
    [WATER] = {GLASS(1.33), .colour = {0.32, 0.62, 0.60}, .shadow_pass = {0.30, 0.58, 0.56}},
};

static const sky_model SKY = {.to_sun = {-0.70, 0.52, 0.50},
                              .sun_radius_rad = 0.015F,
                              .sun_irradiance = {6.2, 4.8, 3.2},
                              .zenith_radiance = {0.10, 0.26, 0.70},
                              .horizon_radiance = {0.78, 0.82, 0.88},
                              .cloud_radiance = {1.35, 1.2, 1.08}};

static const camera_shot SHOTS[] = {
    /* Along the pool, then up to the sky. */
    {16, 42, .eye = {{-1.5, 1.25, 8.0}, {-1.6, 1.2, 5.0}, {-1.0, 1.6, 3.0}},
     .target = {{1.5, 1.6, -3.0}, {0.5, 1.8, -4.0}, {-2.0, 4.9, -6.0}}},
    /* Closing in on the crystal ball. */
    {11, 40, .eye = {{-1.8, 1.5, 6.6}, {1.2, 1.2, 6.4}, {0.2, 1.2, 5.1}},
     .target = {{1.0, 0.9, 3.4}, {1.0, 0.9, 3.4}, {1.0, 0.9, 3.4}}},
    /* Rising above the roof. */
    {13, 50, .eye = {{2.4, 1.6, -7.4}, {-1.0, 2.0, -7.8}, {-4.5, 6.5, -6.0}},
     .target = {{0.0, 0.9, 2.0}, {1.0, 1.2, 2.0}, {4.0, 5.4, 4.0}}},
};

enum { BAYS_ACROSS = 5, BAYS_ALONG = 7, ARCH_STONES = 13, ROOF_ROWS_PER_BAY = 8, PAVING_TILES = 20 };
static const float BAY_M = 2.4F, ARCH_BASE_M = 2.4F, ARCH_RADIUS_M = 0.93F, EAVES_M = 3.95F;
static const float WALL_HALF_M = 0.22F, GALLERY_M = 2.6F, TILE_M = 0.6F;
static const float POOL_HALF_WIDTH_M = 2.4F, POOL_HALF_LENGTH_M = 5.4F, WATER_LEVEL_M = 0.11F;

static int shade_of(random_stream *random, int first) { return one_of(random, first, SHADES); }

static void add_paving(placement at, random_stream *random) {
    shape_flat(place_moved(at, vec3(0, -0.05, 0)), MEADOW, 400, 400);
    shape_flat(place_moved(at, vec3(0, -0.004, 0)), CLAY_2, PAVING_TILES * TILE_M, PAVING_TILES * TILE_M);
    for (int row = -PAVING_TILES; row < PAVING_TILES; row++) {
        for (int column = -PAVING_TILES; column < PAVING_TILES; column++) {
            placement corner = place_moved(at, vec3((float)column * TILE_M, 0, (float)row * TILE_M));
            shape_flat(place_moved(corner, vec3(TILE_M / 2, 0, TILE_M / 2)), shade_of(random, STONE_1),
                       0.49F * TILE_M, 0.49F * TILE_M);
            shape_diamond(place_moved(corner, vec3(0, 0.002, 0)), SLATE, 0.12F, 0.12F);
        }
    }
}

/* Rings that spread from the middle of the pool, over a faint swell. */
static float ripple_height_m(float x, float z) {
    float distance_m = sqrtf(x * x + z * z);
    return 0.0022F * sinf(11 * distance_m) / (1 + distance_m) +
           0.0012F * sinf(3 * x + 5 * z + 2 * sinf(2 * x));
}

static surface_point water_point(const void *context, float across, float along) {
    (void)context;
    const float step_m = 0.01F;
    float x = (2 * across - 1) * POOL_HALF_WIDTH_M, z = (2 * along - 1) * POOL_HALF_LENGTH_M;
    float height_m = ripple_height_m(x, z);
    return (surface_point){.position = {x, WATER_LEVEL_M + height_m, z},
                           .normal = {height_m - ripple_height_m(x + step_m, z), step_m,
                                      height_m - ripple_height_m(x, z + step_m)}};
}

static void add_pool(placement at) {
    shape_flat(place_moved(at, vec3(0, 0.01, 0)), TURQUOISE, POOL_HALF_WIDTH_M, POOL_HALF_LENGTH_M);
    shape_surface(at, WATER, 48, 108, water_point, NULL);
    for (int side = 0; side < 4; side++) {
        float half_m = side % 2 ? POOL_HALF_LENGTH_M : POOL_HALF_WIDTH_M;
        float out_m = side % 2 ? POOL_HALF_WIDTH_M : POOL_HALF_LENGTH_M;
        shape_box(place_turned(at, (float)side * PI_F / 2), STONE_1, vec3(0.02F - half_m, 0, out_m - 0.02F),
                  vec3(half_m + 0.3F, 0.17, out_m + 0.3F));
    }
}

static void add_column(placement at) {
    static const outline_point OUTLINE[] = {{0.25, 0.14}, {0.25, 0.20}, {0.20, 0.24}, {0.21, 0.29},
                                            {0.16, 0.33}, {0.13, 1.92}, {0.17, 1.95}, {0.14, 1.99},
                                            {0.17, 2.14}, {0.26, 2.27}};
    shape_box(at, STONE_2, vec3(-0.28, 0, -0.28), vec3(0.28, 0.14, 0.28));
    shape_lathe(at, STONE_1, OUTLINE, COUNT_OF(OUTLINE));
    shape_box(at, STONE_1, vec3(-0.3, 2.27, -0.3), vec3(0.3, ARCH_BASE_M, 0.3));
}

static vec3 arch_point(int joint, float radius_m, float z_m) {
    float angle_rad = PI_F * (float)joint / ARCH_STONES;
    return vec3(radius_m * cosf(angle_rad), ARCH_BASE_M + radius_m * sinf(angle_rad), z_m);
}

/* Striped stones, the wall above them and its cornice. */
static void add_arch(placement at) {
    float proud_m = WALL_HALF_M + 0.03F, half_m = BAY_M / 2;
    for (int i = 0; i < ARCH_STONES; i++) {
        vec3 stone[] = {arch_point(i, ARCH_RADIUS_M, -proud_m), arch_point(i, half_m, -proud_m),
                        arch_point(i + 1, half_m, -proud_m), arch_point(i + 1, ARCH_RADIUS_M, -proud_m)};
        shape_prism(at, i % 2 ? STONE_1 : CLAY_1, stone, vec3(0, 0, 2 * proud_m));
        vec3 from = arch_point(i, half_m, -WALL_HALF_M), to = arch_point(i + 1, half_m, -WALL_HALF_M);
        shape_prism(at, PLASTER, (vec3[]){from, {from[X], EAVES_M, from[Z]}, {to[X], EAVES_M, to[Z]}, to},
                    vec3(0, 0, 2 * WALL_HALF_M));
    }
    shape_box(at, STONE_1, vec3(-half_m, EAVES_M, -0.32), vec3(half_m, EAVES_M + 0.12F, 0.32));
    placement boss = place_tilted(place_moved(at, vec3(half_m, 3.45, WALL_HALF_M + 0.01F)), PI_F / 2);
    shape_diamond(boss, TURQUOISE, 0.17F, 0.24F);
}

/* The wall and tiled roof behind one arch. */
static void add_gallery(placement at, random_stream *random) {
    static const outline_point ROOF_TILE[] = {{0.00, 0}, {0.12, 0}, {0.09, 0.55}};
    float half_m = BAY_M / 2;
    shape_box(at, WALL, vec3(-half_m, 0, -GALLERY_M - 0.3F), vec3(half_m, EAVES_M + 1.2F, -GALLERY_M));
    shape_box(at, SLATE, vec3(-half_m, 0, -GALLERY_M), vec3(half_m, 0.9, 0.02F - GALLERY_M));
    placement slope = place_tilted(place_moved(at, vec3(0, EAVES_M + 0.16F, 0.5)), -1.2F);
    shape_box(slope, CLAY_2, vec3(-half_m, 0.02, -0.12), vec3(half_m, 3.5, 0));
    for (int row = 0; row < ROOF_ROWS_PER_BAY; row++) {
        float x = ((float)row + 0.5F) * BAY_M / ROOF_ROWS_PER_BAY - half_m;
        for (int tile = 0; tile < 7; tile++)
            shape_lathe(place_moved(slope, vec3(x, 0.5F * (float)tile, 0)), shade_of(random, CLAY_1),
                        ROOF_TILE, COUNT_OF(ROOF_TILE));
    }
}

/* Runs along x and faces +z. The column at its far end belongs to the next side. */
static void add_arcade(placement at, int bays, bool roofed, random_stream *random) {
    for (int bay = 0; bay < bays; bay++) {
        placement middle = place_moved(at, vec3(((float)bay - (float)(bays - 1) / 2) * BAY_M, 0, 0));
        add_column(place_moved(middle, vec3(-BAY_M / 2, 0, 0)));
        add_arch(middle);
        if (roofed) add_gallery(middle, random);
    }
}

static void add_leaf(placement at, int paint, float length_m, random_stream *random) {
    shape_diamond(place_pointed(at, any_direction(random)), paint, length_m / 2, length_m / 3.5F);
}

static void add_orange_tree(placement at, random_stream *random) {
    static const outline_point POT[] = {{0.24, 0},    {0.37, 0.30}, {0.40, 0.56}, {0.45, 0.58},
                                        {0.45, 0.66}, {0.37, 0.66}, {0.36, 0.58}, {0, 0.58}};
    shape_lathe(at, CLAY_3, POT, COUNT_OF(POT));
    shape_lathe(at, BARK, (outline_point[]){{0.05, 0.5}, {0.035, 1.7}}, 2);
    placement crown = place_moved(at, vec3(0, 1.85, 0));
    shape_sphere(crown, LEAF_1, 0.45F, 12);
    for (int i = 0; i < 1200; i++) {
        vec3 way = any_direction(random);
        placement twig = place_moved(crown, way * between(random, 0.45F, 0.7F));
        add_leaf(twig, shade_of(random, LEAF_1), 0.15F, random);
        if (i % 30 == 0) shape_sphere(place_moved(crown, way * 0.67F), FRUIT, 0.05F, 8);
    }
}

static void add_cypress(placement at, float height_m, random_stream *random) {
    float radius_m = 0.095F * height_m;
    outline_point core[] = {{0.4F * radius_m, 0}, {0.85F * radius_m, 0.3F * height_m}, {0, 0.95F * height_m}};
    shape_lathe(at, LEAF_1, core, COUNT_OF(core));
    for (int i = 0; i < 2200; i++) {
        float level = between(random, 0, 1);
        float out_m = radius_m * sinf(PI_F * powf(0.04F + 0.95F * level, 0.65F)) * between(random, 0.75F, 1);
        vec3 way = level_direction(between(random, 0, 1));
        add_leaf(place_moved(at, way * out_m + vec3(0, level * height_m, 0)), i % 3 ? LEAF_1 : LEAF_2, 0.38F,
                 random);
    }
}

/* Clumps of blossom that spill over a cornice. */
static void add_vine(placement at, random_stream *random) {
    for (int clump = 0; clump < 26; clump++) {
        float x = between(random, -1, 1);
        float drop_m = between(random, 0, 1.5F) * (1 - fabsf(x)) * (1 - fabsf(x));
        placement middle = place_moved(at, vec3(1.7F * x, EAVES_M + 0.2F - drop_m, 0.35));
        for (int i = 0; i < 170; i++) {
            vec3 way = any_direction(random);
            placement twig = place_moved(middle, way * between(random, 0.1F, 0.33F));
            add_leaf(twig, i % 4 < clump % 4 + 1 ? BLOSSOM : LEAF_2, 0.12F, random);
        }
    }
}

/* Returns the middle of its top. */
static placement add_pedestal(placement at, float radius_m, float height_m) {
    outline_point outline[] = {{radius_m, 0},
                               {radius_m, WATER_LEVEL_M + 0.05F},
                               {0.6F * radius_m, WATER_LEVEL_M + 0.12F},
                               {0.5F * radius_m, height_m - 0.12F},
                               {0.85F * radius_m, height_m - 0.05F},
                               {0.85F * radius_m, height_m},
                               {0, height_m}};
    shape_lathe(at, STONE_1, outline, COUNT_OF(outline));
    return place_moved(at, vec3(0, height_m, 0));
}

static void add_ball(placement at, int paint, float radius_m) {
    placement top = add_pedestal(at, 0.7F * radius_m, 0.42F);
    shape_sphere(place_moved(top, vec3(0, radius_m + 0.002F, 0)), paint, radius_m, 64);
}

static void add_armillary(placement at) {
    const float radius_m = 1.05F;
    placement middle = place_moved(add_pedestal(at, 0.6F, 0.75F), vec3(0, radius_m + 0.04F, 0));
    shape_sphere(middle, SILVER, 0.36F, 48);
    for (int i = 0; i < 4; i++) {
        placement ring =
            place_tilted(place_turned(middle, 0.2F + 1.3F * (float)i), PI_F / 2 - 0.38F * (float)i);
        shape_ring(ring, GOLD, radius_m - 0.1F * (float)i, 0.05F);
    }
}

static void add_buildings(placement at, random_stream *random) {
    for (int side = 0; side < 4; side++) {
        int bays = side % 2 ? BAYS_ALONG : BAYS_ACROSS, bays_away = side % 2 ? BAYS_ACROSS : BAYS_ALONG;
        placement facing = place_turned(at, -(float)side * PI_F / 2);
        placement front = place_moved(facing, vec3(0, 0, -(float)bays_away * BAY_M / 2));
        /* The other sides stay open, so that the sun shines through their arches. */
        add_arcade(front, bays, side == 1, random);
        add_vine(place_moved(front, vec3(-BAY_M / 2, 0, 0)), random);
    }
}

/* A ring of hills; `context` holds its distance in metres, which also sets their height and outline. */
static surface_point hill_point(const void *context, float across, float along) {
    float distance_m = *(const float *)context, angle_rad = 2 * PI_F * across;
    float outline = 3 + sinf(5 * angle_rad + distance_m) + 0.6F * sinf(13 * angle_rad + 2 * distance_m) +
                    0.2F * sinf(37 * angle_rad);
    vec3 way = level_direction(across);
    float out_m = distance_m * (1 + along / 2), height_m = 1e-4F * distance_m * distance_m * outline;
    return (surface_point){.position = way * out_m + vec3(0, along * height_m - 0.1F, 0),
                           .normal = vec3(0, 3, 0) - way};
}

static void add_garden(placement at, random_stream *random) {
    for (int i = 0; i < 3; i++) {
        float z = 4.8F * (float)(i - 1) - 1.2F;
        add_orange_tree(place_moved(at, vec3(-4.2, 0, z)), random);
        add_orange_tree(place_moved(at, vec3(4.2, 0, z)), random);
    }
    shape_surface(at, HILL, 240, 1, hill_point, &(float){130});
    shape_surface(at, FAR_HILL, 240, 1, hill_point, &(float){290});
    static const vec3 CYPRESSES[] = {{-9, 0, -15},  {-5.5, 0, -17}, {-3, 0, -15.5},
                                     {4.5, 0, -16}, {7.5, 0, -14},  {13, 0, -11},
                                     {14, 0, 3},    {13, 0, 13},    {6, 0, 16}};
    for (int i = 0; i < COUNT_OF(CYPRESSES); i++)
        add_cypress(place_moved(at, CYPRESSES[i]), between(random, 7, 10), random);
}

void courtyard_build(render_scene *scene) {
    set_filming(scene, SHOTS, COUNT_OF(SHOTS), 12);
    sky_outdoors(scene, &SKY);
    random_stream random = random_open(1, 0);
    placement at = place_in(scene, PAINTS, COUNT_OF(PAINTS));
    place_scenery(at);
    add_paving(at, &random);
    add_pool(at);
    add_buildings(at, &random);
    add_garden(at, &random);
    add_armillary(at);
    add_ball(place_moved(at, vec3(1.0, 0, 3.4)), CRYSTAL, 0.52F);
    add_ball(place_moved(at, vec3(-1.6, 0, 1.6)), COPPER, 0.38F);
    add_ball(place_moved(at, vec3(1.7, 0, -1.4)), BLUE_GLASS, 0.38F);
}

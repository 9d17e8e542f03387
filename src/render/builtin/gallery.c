/* A vaulted hall: windows on one side, mirrors and pictures on the other, and sculptures between. */
#include "base/number.h"
#include "render/builtin/paints.h"
#include "render/builtin/pattern.h"
#include "render/builtin/scenes.h"
#include "render/builtin/shapes.h"
#include "render/builtin/sky.h"

enum {
    PLASTER,
    CRIMSON,
    VAULT,
    MARBLE,
    FLOOR,
    GILT,
    IRON,
    LOOKING_GLASS,
    CLEAR_PANE,
    STAINED_PANE,
    GLOBE,
    LAWN,
    HEDGE,
    BRONZE,
    JADE,
    PORCELAIN,
    PICTURE_1,
    PICTURE_2,
    PICTURE_3
};
enum { BAYS = 7, PICTURES = 3, ARCH_STEPS = 12, CHANDELIER_ARMS = 8 };
static const float BAY_M = 3.6F, HALF_WIDTH_M = 3.6F, WALL_M = 0.35F, CORNICE_M = 5.2F, VAULT_RISE_M = 2.2F;
static const float SILL_M = 0.7F, SPRING_M = 3.5F, OPENING_M = 1.15F, CHANDELIER_M = 4.3F;

static const sky_model SKY = {.to_sun = {-0.80, 0.52, -0.30},
                              .sun_radius_rad = 0.012F,
                              .sun_irradiance = {7.0, 5.6, 3.9},
                              .zenith_radiance = {0.16, 0.36, 0.90},
                              .horizon_radiance = {0.85, 0.92, 1.0},
                              .cloud_radiance = {1.4, 1.3, 1.2}};

static const camera_shot SHOTS[] = {
    /* Down the hall. */
    {12, 55, .eye = {{-1.9, 1.6, 11.5}, {-2.2, 1.6, 7.0}, {-1.6, 1.7, 2.5}},
     .target = {{0.8, 2.4, 0}, {1.5, 2.3, -3}, {3.0, 2.2, -5}}},
    /* From the garden, seen through a window, round to the hall. */
    {9, 46, .eye = {{-2.3, 2.1, 0.5}, {-2.2, 2.2, 1.0}, {-1.2, 1.8, 2.2}},
     .target = {{-9, 2.9, -0.6}, {-8, 3.0, -5}, {-1.5, 2.4, -9}}},
    /* Around the jade knot. */
    {8, 36, .eye = {{-2.2, 1.6, 1.6}, {-3.0, 1.7, -0.8}, {-1.4, 1.8, -2.3}},
     .target = {{0, 1.6, 0}, {0, 1.6, 0}, {0, 1.6, 0}}, .lens_radius = 0.02},
    /* Along the front, from the garden. */
    {6, 42, .eye = {{-24, 1.8, 22}, {-21, 2.0, 15}, {-16, 2.2, 9}},
     .target = {{-4, 5.5, 6}, {-4, 4.5, 2}, {-4, 3.5, -1}}},
    /* From the chandeliers down to the pictures. */
    {8, 52, .eye = {{-1.8, 4.4, -10.5}, {-2.0, 3.0, -9.0}, {-1.4, 1.8, -6.5}},
     .target = {{0.4, 4.6, -3}, {2.0, 3.2, -3}, {3.6, 2.2, -2.6}}},
};

/* Two by two slabs, set diagonally. */
static vec4 floor_texel(const void *context, float u, float v) {
    (void)context;
    bool dark = fabsf(u - 0.5F) + fabsf(v - 0.5F) < 0.5F;
    float vein = ease(1 - 14 * fabsf(pattern_noise(5 * u + 2 * v, 4 * v, 4) - 0.5F));
    return dark ? vec_mix(vec4(0.07F, 0.09F, 0.09F, 1), vec4(0.12F, 0.15F, 0.14F, 1), vein)
                : vec_mix(vec4(0.62F, 0.58F, 0.50F, 1), vec4(0.53F, 0.48F, 0.40F, 1), vein);
}

/* A fan of coloured lights between lead lines, in the upper half of a circle. */
static vec4 stained_texel(const void *context, float u, float v) {
    (void)context;
    float ring = 3 * hypotf(2 * u - 1, 1 - v),
          sector = (1 + floorf(ring)) * 4 * atan2f(1 - v, 2 * u - 1) / PI_F;
    if (fraction_of(ring) > 0.92F || fraction_of(sector + 0.04F) < 0.08F) return vec4(0, 0, 0, 1);
    return with_w(0.06F + pattern_hue(0.37F * floorf(sector) + 0.2F * floorf(ring)), 1);
}

/* Ranges of hills that fade into a sky with a low sun. */
static vec4 landscape(float u, float v, vec3 sky, vec3 haze, vec3 land, float seed) {
    vec3 colour = vec_mix(sky, haze, ease(2 * v));
    if (hypotf(u - fraction_of(seed), 1.2F * (v - 0.3F)) < 0.08F) colour = vec3(0.9F, 0.8F, 0.55F);
    for (int range = 1; range <= 5; range++)
        if (v > 0.16F + 0.12F * (float)range + 0.25F * pattern_noise(3 * u + seed, 3.7F * (float)range, 4))
            colour = vec_mix(haze, land, sqrtf((float)range / 5));
    return with_w(colour, 1);
}

static vec4 dusk_texel(const void *context, float u, float v) {
    (void)context;
    return landscape(u, v, vec3(0.35F, 0.06F, 0.12F), vec3(0.85F, 0.35F, 0.06F), vec3(0.03F, 0.01F, 0.05F),
                     1.65F);
}

static vec4 noon_texel(const void *context, float u, float v) {
    (void)context;
    return landscape(u, v, vec3(0.08F, 0.28F, 0.60F), vec3(0.60F, 0.70F, 0.55F), vec3(0.02F, 0.10F, 0.02F),
                     7.3F);
}

static vec4 night_texel(const void *context, float u, float v) {
    (void)context;
    return landscape(u, v, vec3(0.01F, 0.02F, 0.10F), vec3(0.12F, 0.32F, 0.50F), vec3(0.0F, 0.01F, 0.04F),
                     13.5F);
}

static placement add_paints(render_scene *scene) {
    uint32_t floor = pattern_colours(scene, 512, BAY_M / 3, floor_texel);
    uint32_t stained = pattern_colours(scene, 512, 1, stained_texel);
    uint32_t dusk = pattern_colours(scene, 256, 1, dusk_texel);
    uint32_t noon = pattern_colours(scene, 256, 1, noon_texel);
    uint32_t night = pattern_colours(scene, 256, 1, night_texel);
    const scene_material paints[] = {
        [PLASTER] = {MATTE(0.70, 0.64, 0.53)},
        [CRIMSON] = {MATTE(0.30, 0.04, 0.04)},
        [VAULT] = {MATTE(0.22, 0.36, 0.55)},
        [MARBLE] = {MATTE(0.76, 0.74, 0.68)},
        [FLOOR] = {COATED(1, 1, 1), .roughness = 0.1, .colour_texture = floor},
        [GILT] = {METAL(0.95, 0.66, 0.24), .roughness = 0.45},
        [IRON] = {MATTE(0.04, 0.04, 0.04)},
        [LOOKING_GLASS] = {MIRROR(0.86, 0.89, 0.87)},
        [CLEAR_PANE] = {PANE(0.97, 0.99, 0.98)},
        [STAINED_PANE] = {PANE(1, 1, 1), .colour_texture = stained},
        [GLOBE] = {GLOW(4.0, 3.1, 1.9)},
        [LAWN] = {MATTE(0.09, 0.17, 0.04)},
        [HEDGE] = {MATTE(0.03, 0.09, 0.025)},
        [BRONZE] = {METAL(0.80, 0.45, 0.22), .roughness = 0.3},
        [JADE] = {GLASS(1.5), .colour = {1, 1, 1}, .absorption = {7, 0.8, 3},
                  .shadow_pass = {0.3, 0.8, 0.55}},
        [PORCELAIN] = {PLASTIC(0.03, 0.08, 0.42), .roughness = 0.5, .clearcoat = 1,
                       .clearcoat_roughness = 0.1},
        [PICTURE_1] = {MATTE(1, 1, 1), .colour_texture = dusk},
        [PICTURE_2] = {MATTE(1, 1, 1), .colour_texture = noon},
        [PICTURE_3] = {MATTE(1, 1, 1), .colour_texture = night},
    };
    return place_in(scene, paints, COUNT_OF(paints));
}

static void add_spot(placement at, vec3 position, vec3 aim, float intensity) {
    vec3 axis = normalize(aim - position);
    shape_rod(at, IRON, position - axis * 0.25F, position - axis * 0.03F, 0.03F, 0.07F);
    scene_add_lamp(at.scene,
                   (scene_lamp){affine_point(at.to_mesh, position), affine_direction(at.to_mesh, axis),
                                vec3(1, 0.88F, 0.7F) * intensity, .cos_inner = 0.94F, .cos_outer = 0.82F});
}

static vec3 arch_point(int step, float z_m) {
    vec3 way = on_circle((float)step / (2 * ARCH_STEPS));
    return way * OPENING_M + vec3(0, SPRING_M, z_m);
}

/* The walls of a bay run along x, and face +z. */
static void add_window_wall(placement at) {
    float half_m = BAY_M / 2, pane_z = -WALL_M / 2;
    shape_box(at, PLASTER, vec3(-half_m, -0.2F, -WALL_M), vec3(-OPENING_M, CORNICE_M, 0));
    shape_box(at, PLASTER, vec3(OPENING_M, -0.2F, -WALL_M), vec3(half_m, CORNICE_M, 0));
    shape_box(at, PLASTER, vec3(-OPENING_M, -0.2F, -WALL_M), vec3(OPENING_M, SILL_M, 0));
    for (int i = 0; i < ARCH_STEPS; i++) {
        vec3 from = arch_point(i, -WALL_M), to = arch_point(i + 1, -WALL_M);
        shape_prism(at, PLASTER,
                    (vec3[]){from, {from[X], CORNICE_M, -WALL_M}, {to[X], CORNICE_M, -WALL_M}, to},
                    vec3(0, 0, WALL_M));
    }
    shape_card(place_moved(at, vec3(0, SILL_M, pane_z)), CLEAR_PANE, 2 * OPENING_M, SPRING_M - SILL_M);
    shape_card(place_moved(at, vec3(0, SPRING_M, pane_z)), STAINED_PANE, 2 * OPENING_M, OPENING_M);
    shape_box(at, MARBLE, vec3(-0.03F, SILL_M, pane_z - 0.04F), vec3(0.03F, SPRING_M, pane_z + 0.04F));
    for (int i = 1; i <= 3; i++) {
        float y = mix(SILL_M, SPRING_M, (float)i / 3);
        shape_box(at, MARBLE, vec3(-OPENING_M, y - 0.025F, pane_z - 0.03F),
                  vec3(OPENING_M, y + 0.025F, pane_z + 0.03F));
    }
}

static void add_framed(placement at, int paint, float width_m, float height_m) {
    float x = width_m / 2, edge_m = 0.11F;
    shape_card(place_moved(at, vec3(0, 0, 0.04F)), paint, width_m, height_m);
    shape_box(at, GILT, vec3(-x - edge_m, -edge_m, -0.01F), vec3(x + edge_m, 0, 0.09F));
    shape_box(at, GILT, vec3(-x - edge_m, height_m, -0.01F), vec3(x + edge_m, height_m + edge_m, 0.09F));
    shape_box(at, GILT, vec3(-x - edge_m, 0, -0.01F), vec3(-x, height_m, 0.09F));
    shape_box(at, GILT, vec3(x, 0, -0.01F), vec3(x + edge_m, height_m, 0.09F));
}

static void add_picture_wall(placement at, int bay) {
    shape_box(at, PLASTER, vec3(-BAY_M / 2, -0.2F, -WALL_M), vec3(BAY_M / 2, CORNICE_M, 0));
    if (bay % 2 == 0) {
        add_framed(place_moved(at, vec3(0, SILL_M, 0)), LOOKING_GLASS, 2.2F, 3.7F);
        return;
    }
    shape_card(place_moved(at, vec3(0, SILL_M, 0.01F)), CRIMSON, 2.7F, 3.9F);
    add_framed(place_moved(at, vec3(0, 1.4F, 0)), PICTURE_1 + bay / 2 % PICTURES, 1.8F, 2.2F);
    shape_rod(at, IRON, vec3(0, 4.8F, 0), vec3(0, 4.8F, 1.62F), 0.015F, 0.015F);
    add_spot(at, vec3(0, 4.6F, 1.5F), vec3(0, 2.3F, 0), 22);
}

/* The cornice of a bay, and the column at its start. */
static void add_order(placement at) {
    static const outline_point COLUMN[] = {{0.32, 0},  {0.32, 0.3},  {0.23, 0.4},
                                           {0.2, 4.5}, {0.25, 4.55}, {0.21, 4.6}};
    placement foot = place_moved(at, vec3(-BAY_M / 2, 0, 0.08F));
    shape_lathe(foot, MARBLE, COLUMN, COUNT_OF(COLUMN));
    shape_lathe(foot, GILT, (outline_point[]){{0.21, 4.6}, {0.24, 4.8}, {0.34, 5.0}}, 3);
    shape_box(at, MARBLE, vec3(-BAY_M / 2, 5.0F, -WALL_M - 0.2F), vec3(BAY_M / 2, CORNICE_M + 0.1F, 0.44F));
}

/* `context` holds how far the vault is drawn in, and half of its length. */
static surface_point vault_point(const void *context, float across, float along) {
    const float *sizes_m = context;
    vec3 way = on_circle(across / 2), radii_m = vec3(HALF_WIDTH_M - sizes_m[0], VAULT_RISE_M - sizes_m[0], 1);
    return (surface_point){.position = way * radii_m + vec3(0, CORNICE_M, (2 * along - 1) * sizes_m[1]),
                           .normal = -way / radii_m};
}

static void add_chandelier(placement at) {
    shape_rod(at, IRON, vec3(0, 0.55F, 0), vec3(0, CORNICE_M + VAULT_RISE_M - CHANDELIER_M, 0), 0.012F,
              0.012F);
    shape_ring(at, GILT, 0.62F, 0.02F);
    for (int arm = 0; arm < CHANDELIER_ARMS; arm++) {
        vec3 tip = level_direction((float)arm / CHANDELIER_ARMS) * 0.62F;
        shape_rod(at, GILT, tip * 0.9F, vec3(0, 0.6F, 0), 0.006F, 0.006F);
        shape_sphere(place_moved(at, tip + vec3(0, 0.09F, 0)), GLOBE, 0.075F, 12);
    }
}

static surface_point vase_point(const void *context, float across, float along) {
    (void)context;
    float phase_rad = 0.1F + 5.4F * along, radius_m = 0.2F + 0.13F * sinf(phase_rad) - 0.02F * along;
    vec3 way = level_direction(fraction_of(across));
    return (surface_point){.position = way * radius_m + vec3(0, along, 0),
                           .normal = way - vec3(0, 0.7F * cosf(phase_rad), 0)};
}

static void add_sculpture(placement at, int index) {
    shape_box(at, MARBLE, vec3(-0.42F, -0.01F, -0.42F), vec3(0.42F, 0.14F, 0.42F));
    shape_box(at, MARBLE, vec3(-0.32F, 0.1F, -0.32F), vec3(0.32F, 1.0F, 0.32F));
    placement knot = place_scaled(place_turned(place_moved(at, vec3(0, 1.6F, 0)), -1.1F), 0.38F);
    if (index == 0) shape_surface(place_moved(at, vec3(0, 1, 0)), PORCELAIN, 40, 32, vase_point, NULL);
    if (index == 1) shape_knot(knot, JADE, 2, 3, 0.27F);
    if (index == 2) shape_knot(knot, BRONZE, 3, 4, 0.17F);
}

static void add_hall(placement at) {
    float half_length_m = BAYS * BAY_M / 2, outer_m = HALF_WIDTH_M + WALL_M;
    shape_flat(at, FLOOR, HALF_WIDTH_M + 0.1F, half_length_m + 0.1F);
    shape_surface(at, VAULT, 32, 1, vault_point, (float[]){0, half_length_m + 0.1F});
    shape_surface(at, IRON, 32, 1, vault_point, (float[]){-WALL_M, half_length_m + 0.1F});
    for (int bay = 0; bay < BAYS; bay++) {
        placement middle = place_moved(at, vec3(0, 0, ((float)bay + 0.5F) * BAY_M - half_length_m));
        placement left = place_turned(place_moved(middle, vec3(-HALF_WIDTH_M, 0, 0)), PI_F / 2);
        placement right = place_turned(place_moved(middle, vec3(HALF_WIDTH_M, 0, 0)), -PI_F / 2);
        add_window_wall(left);
        add_picture_wall(right, bay);
        add_order(left);
        add_order(right);
        shape_surface(place_moved(middle, vec3(0, 0, BAY_M / 2)), MARBLE, 32, 1, vault_point,
                      (float[]){0.06F, 0.3F});
        if (bay % 2) add_sculpture(middle, bay / 2);
    }
    for (int end = 0; end < 2; end++) {
        placement wall = place_moved(place_turned(at, (float)end * PI_F), vec3(0, 0, -half_length_m));
        shape_box(wall, PLASTER, vec3(-outer_m - 0.3F, -0.2F, -WALL_M),
                  vec3(outer_m + 0.3F, CORNICE_M + VAULT_RISE_M + 0.5F, 0));
        add_framed(place_moved(wall, vec3(0, 0.4F, 0)), LOOKING_GLASS, 3.6F, 4.4F);
    }
}

static void add_garden(placement at) {
    shape_flat(place_moved(at, vec3(0, -0.1F, 0)), LAWN, 300, 300);
    for (int i = -6; i <= 6; i++) {
        float z = (float)i * BAY_M;
        shape_lathe(place_moved(at, vec3(-8, -0.1F, z + BAY_M / 2)), HEDGE,
                    (outline_point[]){{0.6, 0}, {0, 2.1}}, 2);
        shape_box(at, HEDGE, vec3(-11, -0.2F, z - 1.3F), vec3(-10.2F, 0.6F, z + 1.3F));
    }
}

void gallery_build(render_scene *scene) {
    placement at = add_paints(scene);
    set_filming(scene, SHOTS, COUNT_OF(SHOTS), 3);
    scene->bounces.diffuse = 3;
    sky_outdoors(scene, &SKY);
    place_scenery(at);
    add_hall(at);
    add_garden(at);
    uint32_t chandelier = scene_begin_mesh(scene);
    add_chandelier(at);
    for (int i = 0; i < 4; i++) {
        vec3 middle = vec3(0, CHANDELIER_M, (float)(2 * i - 3) * BAY_M);
        place_mesh(place_moved(at, middle), chandelier, OWN_PAINTS);
        scene_add_lamp(scene, (scene_lamp){.position = middle - vec3(0, 0.3F, 0),
                                           .axis = {0, -1, 0},
                                           .intensity = {7.5, 6.2, 4.4},
                                           .cos_inner = -1,
                                           .cos_outer = -1});
    }
}

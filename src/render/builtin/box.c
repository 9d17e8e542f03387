/* A small room, open at the front, under one lamp. */
#include "base/number.h"
#include "render/builtin/paints.h"
#include "render/builtin/scenes.h"
#include "render/builtin/shapes.h"

enum { CHALK, CORAL, TEAL, OCHRE, NAVY, GROUND, SILVER, CRYSTAL, LAMP };

static const scene_material PAINTS[] = {
    [CHALK] = {MATTE(0.74, 0.73, 0.70)},   [CORAL] = {MATTE(0.72, 0.13, 0.08)},
    [TEAL] = {MATTE(0.06, 0.40, 0.42)},    [OCHRE] = {MATTE(0.80, 0.50, 0.07)},
    [NAVY] = {MATTE(0.05, 0.10, 0.30)},    [GROUND] = {MATTE(0.40, 0.40, 0.42)},
    [SILVER] = {MIRROR(0.92, 0.92, 0.92)}, [CRYSTAL] = {GLASS(1.5), .colour = {1, 1, 1}},
    [LAMP] = {GLOW(4.3, 4.0, 3.4)},
};

static const camera_shot SHOTS[] = {
    /* Out of the dusk, until the room fills the view. */
    {13, 36, .eye = {{-4, 1.8, 9.5}, {-0.5, 1.3, 6.5}, {0, 1.1, 3.9}},
     .target = {{0, 1, 0}, {0, 1, 0}, {0, 1.02, 0}}},
    /* Past the mirror ball to the glass one. */
    {9, 42, .eye = {{-1.1, 1.2, 1.3}, {-0.7, 0.8, 1.7}, {0.0, 0.55, 1.55}},
     .target = {{-0.6, 1.1, -0.6}, {0.1, 0.7, -0.2}, {0.65, 0.36, 0.45}}},
    /* Across the open front, from outside. */
    {8, 34, .eye = {{4.6, 0.7, 5.5}, {3.4, 0.9, 5.6}, {2.0, 1.5, 5.2}},
     .target = {{2.4, 1.3, 0}, {0, 1.0, 0}, {-1.0, 0.9, 0}}},
};

static const float HALF_WIDTH_M = 1.6F, HALF_DEPTH_M = 1.2F, HEIGHT_M = 2.1F, WALL_M = 0.08F;

static void add_room(placement at) {
    float x = HALF_WIDTH_M, z = HALF_DEPTH_M, outer_x = x + WALL_M, back = -z - WALL_M;
    shape_flat(place_moved(at, vec3(0, -WALL_M / 2, 0)), GROUND, 300, 300);
    shape_box(at, CHALK, vec3(-outer_x, -WALL_M, back), vec3(outer_x, 0, z));
    shape_box(at, CHALK, vec3(-outer_x, HEIGHT_M, back), vec3(outer_x, HEIGHT_M + WALL_M, z));
    shape_box(at, CHALK, vec3(-x, 0, back), vec3(x, HEIGHT_M, -z));
    shape_box(at, CORAL, vec3(-outer_x, 0, back), vec3(-x, HEIGHT_M, z));
    shape_box(at, TEAL, vec3(x, 0, back), vec3(outer_x, HEIGHT_M, z));
    shape_flat(place_tilted(place_moved(at, vec3(0, HEIGHT_M - 0.01F, 0.1F)), PI_F), LAMP, 0.95F, 0.6F);
}

static void add_things(placement at) {
    placement plinth = place_turned(place_moved(at, vec3(-0.7F, 0, -0.45F)), 0.35F);
    shape_box(plinth, CHALK, vec3(-0.33F, -0.01F, -0.33F), vec3(0.33F, 0.8F, 0.33F));
    shape_sphere(place_moved(plinth, vec3(0, 1.1F, 0)), SILVER, 0.3F, 40);
    shape_sphere(place_moved(at, vec3(0.65F, 0.362F, 0.45F)), CRYSTAL, 0.36F, 40);
    shape_spun(place_moved(at, vec3(0.85F, 0, -0.65F)), OCHRE, (outline_point[]){{0.38, 0}, {0, 1.3}}, 2, 40);
    shape_box(place_turned(place_moved(at, vec3(-0.45F, 0, 0.6F)), -0.5F), NAVY, vec3(-0.14F, -0.01F, -0.14F),
              vec3(0.14F, 0.28F, 0.14F));
}

void box_build(render_scene *scene) {
    placement at = place_in(scene, PAINTS, COUNT_OF(PAINTS));
    set_filming(scene, SHOTS, COUNT_OF(SHOTS), 4);
    scene->sky_gain = vec3(0.06F, 0.085F, 0.15F);
    scene->bounces.diffuse = 2;
    place_scenery(at);
    add_room(at);
    add_things(at);
}

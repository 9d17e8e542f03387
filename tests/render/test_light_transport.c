/* Lights, shadows and the camera, against closed formulas. Most tests look at the origin of a white floor. */
#include "set.h"

#include "base/number.h"

#include <stdlib.h>

static void begin_floor(render_scene *scene) {
    scene_begin(scene);
    scene->bounces = (bounce_limits){0};
    add_sheet(scene, matte(1), all3(0), 100, 1);
}

static camera_pose at_the_origin(void) { return looking(vec3(0, 0, 0.01F), all3(0), 1e-4F); }
static scene_material glowing(float radiance) { return (scene_material){.emission = all3(radiance)}; }

/* The fraction of a point's sky, weighted by the cosine, that a rectangle overhead covers from straight up to
 * (x, y), at a height of 1. */
static double corner_factor(double x, double y) {
    return (x / hypot(1, x) * atan(y / hypot(1, x)) + y / hypot(1, y) * atan(x / hypot(1, y))) / (2 * M_PI);
}

static float square_factor(vec3 centre, float half_side) {
    vec3 low = (centre - half_side) / centre[Z], high = (centre + half_side) / centre[Z];
    return (float)(corner_factor(high[X], high[Y]) - corner_factor(low[X], high[Y]) -
                   corner_factor(high[X], low[Y]) + corner_factor(low[X], low[Y]));
}

static float noise_of(const vec3 pixels[TILE_PIXELS]) {
    float mean = mean_of(pixels)[X], sum = 0;
    for (uint32_t i = 0; i < TILE_PIXELS; i++) sum += squared(pixels[i][X] / mean - 1);
    return sqrtf(sum / TILE_PIXELS);
}

TEST(an_area_light_gives_its_form_factor_from_its_front_only) {
    const float half_sides[] = {0.01F, 1, 30};
    for (int i = 0; i < COUNT_OF(half_sides); i++) {
        for (int variant = 0; variant < 3; variant++) {
            render_scene scene;
            begin_floor(&scene);
            scene_material light = glowing(5);
            light.flags = variant == 2 ? EMITS_BOTH_SIDES : 0;
            add_sheet(&scene, light, vec3(0.3F, 0.2F, 1), half_sides[i], variant == 0 ? -1 : 1);
            float expected = variant == 1 ? 0 : 5 * square_factor(vec3(0.3F, 0.2F, 1), half_sides[i]);
            assert_colour(measure(&scene, at_the_origin(), 64), all3(expected), 0.005F * expected);
        }
    }
}

/* A thousand lights in a ceiling, of which the nearest few give most of the light. */
static void check_many_lights(uint32_t cells, float half_side, bool instanced, float most_noise) {
    render_scene scene;
    begin_floor(&scene);
    uint32_t mesh = add_square(&scene, 0, cells, -1),
             materials[] = {scene_add_material(&scene, glowing(1)), scene_add_material(&scene, glowing(7))};
    float expected = 0;
    for (int i = 0; i < 1024; i++) {
        vec3 centre = vec3((float)(i % 32 - 16) + 0.3F, (float)(i >> 5) - 16.2F, 0.7F);
        affine map = placed(centre, half_side);
        if (i % 2) map.x = -map.x; /* a mirror image has the same front */
        scene_add_object(&scene, (scene_object){map, mesh, materials[i % 3 == 0]});
        expected += (i % 3 == 0 ? 7.0F : 1.0F) * square_factor(centre, half_side);
    }
    finish(&scene);
    assert_int_equal(scene.instances.count, instanced ? 1025 : 1);
    vec3 pixels[TILE_PIXELS];
    photograph(&scene, at_the_origin(), 256, pixels);
    assert_colour(mean_of(pixels), all3(expected), 0.01F * expected);
    assert_true(noise_of(pixels) < most_noise);
    scene_free(&scene);
}

/* Choosing by power alone would leave a noise of about 1. */
TEST(many_lights_add_up_with_little_noise) {
    check_many_lights(1, 0.02F, false, 0.1F);
    check_many_lights(4, 0.02F, true, 0.1F);
    check_many_lights(4, 0.45F, true, 0.1F);
}

TEST(lamps_and_spots_fall_with_the_square_of_distance) {
    render_scene scene;
    begin_floor(&scene);
    vec3 position = vec3(3, 0, 4), down = vec3(0, 0, -1);
    scene_add_lamp(&scene, (scene_lamp){position, {0}, {10, 0, 0}, -1, -1});
    scene_add_lamp(&scene, (scene_lamp){position, down, {0, 10, 0}, 0.9F, 0.6F});
    scene_add_lamp(&scene, (scene_lamp){position, down, {0, 0, 10}, 0.9F, 0.85F});
    scene_add_lamp(&scene, (scene_lamp){-position, {0}, {10, 10, 10}, -1, -1});
    float full = 10 * 0.8F / 25 / PI_F;
    assert_colour(measure(&scene, at_the_origin(), 64), vec3(full, full * 4 / 9, 0), 0.005F * full);
}

TEST(the_sky_suns_and_emitters_share_the_samples_without_loss) {
    render_scene scene;
    begin_floor(&scene);
    scene.sky_gain = vec3(0, 0, 0.5F);
    scene_add_sun(&scene, (scene_sun){{-3, 0, 4}, {2, 0, 0}, .radius_rad = 0});
    scene_add_sun(&scene, (scene_sun){{0, -3, 4}, {1, 0, 0}, .radius_rad = 0.4F});
    add_sheet(&scene, (scene_material){.emission = {0, 9, 0}}, vec3(1, 1, 1), 0.2F, -1);
    float covered = square_factor(vec3(1, 1, 1), 0.2F);
    assert_colour(measure(&scene, at_the_origin(), 256),
                  vec3(3 * 0.8F / PI_F, 9 * covered, 0.5F * (1 - covered)), 0.003);
}

enum { MAP_WIDTH_PX = 256, MAP_HEIGHT_PX = 128, SPOT_COLUMN = 160, SPOT_ROW = 40 };

static void add_spotted_sky(render_scene *scene) {
    float(*texels)[MAP_WIDTH_PX][4] = calloc(MAP_HEIGHT_PX, sizeof *texels);
    assert_non_null(texels);
    for (int row = 0; row < MAP_HEIGHT_PX; row++)
        for (int column = 0; column < MAP_WIDTH_PX; column++) texels[row][column][Y] = 0.25F;
    texels[SPOT_ROW][SPOT_COLUMN][X] = 1e4F;
    scene->sky_texture =
        scene_add_texture(scene, scene_add_float_image(scene, **texels, MAP_WIDTH_PX, MAP_HEIGHT_PX, 1));
    scene->sky_gain = all3(2);
    free(texels);
}

TEST(one_bright_texel_of_the_sky_is_found_where_it_is) {
    float angle_rad = PI_F * (SPOT_ROW + 0.5F) / MAP_HEIGHT_PX;
    vec3 to_spot = on_sphere(cosf(angle_rad), (SPOT_COLUMN + 0.5F) / MAP_WIDTH_PX);
    float expected = 2e4F * sinf(angle_rad) * to_spot[Z] * 2 * PI_F / (MAP_WIDTH_PX * MAP_HEIGHT_PX);
    for (int shaded = 0; shaded <= 1; shaded++) {
        render_scene scene;
        begin_floor(&scene);
        add_spotted_sky(&scene);
        scene.sky_axes.x = -scene.sky_axes.x;
        if (shaded) add_sheet(&scene, matte(0), to_spot * vec3(-1, 1, 1), 0.1F, 1);
        finish(&scene);
        vec3 pixels[TILE_PIXELS];
        photograph(&scene, at_the_origin(), 64, pixels);
        assert_colour(mean_of(pixels), vec3(shaded ? 0 : expected, 0.5F, 0), 0.01F * expected);
        assert_true(shaded || noise_of(pixels) < 0.3F);
        photograph(&scene, looking(vec3(50, 0, 1), vec3(50, 0, 1) + to_spot * vec3(-1, 1, 1), 1e-4F), 1,
                   pixels);
        assert_near(mean_of(pixels)[X], 2e4, 100);
        scene_free(&scene);
    }
}

static vec3 lit_through(scene_material screen, float light_half_side) {
    render_scene scene;
    begin_floor(&scene);
    scene.bounces = (bounce_limits){1, 1, 1, 1};
    add_sheet(&scene, glowing(1 / square_factor(vec3(0, 0, 1), light_half_side)), vec3(0, 0, 1),
              light_half_side, -1);
    add_sheet(&scene, screen, vec3(0, 0, 0.5F), 100, -1);
    return measure(&scene, at_the_origin(), 64);
}

TEST(light_crosses_panes_and_veils_once) {
    const float half_sides[] = {0.01F, 3};
    for (int i = 0; i < COUNT_OF(half_sides); i++) {
        scene_material pane = {.colour = {1, 0.5F, 0}, .kind = MATERIAL_THIN_GLASS, .refractive_index = 1};
        assert_colour(lit_through(pane, half_sides[i]), pane.colour, 0.01);
        assert_colour(lit_through((scene_material){.flags = HAS_ALPHA, .opacity = 0.25F}, half_sides[i]),
                      all3(0.75F), 0.012);
        assert_colour(lit_through((scene_material){.kind = MATERIAL_NULL}, half_sides[i]), all3(1), 0.01);
        assert_colour(lit_through(matte(0), half_sides[i]), all3(0), 0);
        scene_material shortcut = {
            .colour = {1, 1, 1}, .shadow_pass = {1, 1, 1}, .kind = MATERIAL_GLASS, .refractive_index = 1};
        assert_colour(lit_through(shortcut, half_sides[i]), all3(1), 0.01);
    }
}

/* Inside a box that emits 1 and reflects a half, each bounce adds half as much as the one before. */
TEST(bounces_are_counted_and_roulette_is_fair) {
    const bounce_limits limits[] = {{0, 9, 9, 9}, {2, 9, 9, 9}, {9, 1, 9, 9}, {100, 100, 0, 0}};
    const float expected[] = {1.5F, 1.875F, 1.75F, 2};
    for (int i = 0; i < COUNT_OF(limits); i++) {
        render_scene scene;
        scene_begin(&scene);
        scene.bounces = limits[i];
        add_cube(&scene, (scene_material){.colour = all3(0.5F), .emission = all3(1)}, -1);
        assert_colour(measure(&scene, looking(all3(0), vec3(1, 2, 3), 0.5F), 128), all3(expected[i]), 0.008);
    }
}

TEST(surfaces_do_not_shadow_themselves_at_any_scale) {
    const float scales[] = {1e-5F, 1, 1e5F};
    for (int i = 0; i < COUNT_OF(scales) * 2; i++) {
        render_scene scene;
        scene_begin(&scene);
        float scale = scales[i / 2];
        basis axes = basis_around(normalize(vec3(1, 2, 3)));
        vec3 centre = vec3(700, -300, 100) * scale;
        uint32_t mesh = add_square(&scene, scene_add_material(&scene, matte(1)), i % 2 ? 50 : 1, 1);
        for (int copy = 0; copy < 2; copy++)
            scene_add_object(&scene, (scene_object){{axes.x * scale, axes.y * scale, axes.z * scale,
                                                     copy ? -centre : centre},
                                                    mesh,
                                                    NO_INDEX});
        scene_add_sun(&scene,
                      (scene_sun){axes.z * 0.1F + axes.x * sqrtf(0.99F), all3(10 * PI_F), .radius_rad = 0});
        assert_colour(measure(&scene, looking(centre + axes.z * scale, centre, scale), 4), all3(1), 0.003);
    }
}

TEST(a_vast_floor_takes_the_shadow_of_what_lies_just_above_it) {
    render_scene scene;
    scene_begin(&scene);
    add_sheet(&scene, matte(1), all3(0), 1e4F, 1);
    add_sheet(&scene, matte(0), vec3(0, 0, 0.01F), 1, 1);
    scene_add_sun(&scene, (scene_sun){{0, 0, 1}, all3(PI_F), .radius_rad = 0});
    assert_colour(measure(&scene, looking(vec3(0, 0, 0.005F), all3(0), 0.1F), 4), all3(0), 0);
}

TEST(rough_glass_that_passes_shadows_adds_no_second_sun) {
    render_scene scene;
    begin_floor(&scene);
    scene.bounces = (bounce_limits){1, 1, 1, 1};
    add_sheet(&scene,
              (scene_material){
                  .colour = {1, 1, 1}, .shadow_pass = {1, 1, 1}, .kind = MATERIAL_GLASS, .roughness = 0.5F},
              vec3(0, 0, 1), 100, 1);
    scene_add_sun(&scene, (scene_sun){{0, 0, 1}, all3(PI_F), .radius_rad = 0});
    assert_colour(measure(&scene, at_the_origin(), 16), all3(1), 0.01);
}

TEST(a_solid_absorbs_on_the_way_to_what_is_inside_it) {
    for (int variant = 0; variant < 3; variant++) {
        render_scene scene;
        scene_begin(&scene);
        scene.sky_gain = all3(1);
        scene_material tinted = {
            .colour = {1, 1, 1}, .absorption = {0, 1, 2}, .kind = MATERIAL_GLASS, .refractive_index = 1};
        scene_add_material(&scene, tinted);
        add_cube(&scene, variant == 1 ? (scene_material){.kind = MATERIAL_MIX, .amount = 0.5F} : tinted, 1);
        add_sheet(&scene, variant == 2 ? matte(1) : glowing(1), vec3(0, 0, 0.5F), 0.5F, 1);
        vec3 seen = measure(&scene, looking(vec3(0, 0, 5), all3(0), 0.1F), 64),
             one_way = vec3(1, expf(-0.5F), expf(-1));
        if (variant < 2) assert_colour(seen, one_way, 0.002);
        if (variant == 2) assert_true(seen[X] > 0.99F && seen[Z] < squared(one_way[Z]) && seen[Z] > 0.05F);
    }
}

TEST(a_mix_emits_what_its_parts_do) {
    render_scene scene;
    scene_begin(&scene);
    scene_add_material(
        &scene,
        (scene_material){.emission = all3(8), .flags = HAS_ALPHA | EMITS_BOTH_SIDES, .opacity = 0.25F});
    scene_add_material(&scene, matte(0));
    add_sheet(&scene, (scene_material){.kind = MATERIAL_MIX, .first = 0, .second = 1, .amount = 0.25F},
              all3(0), 1, -1);
    assert_colour(measure(&scene, at_the_origin(), 4), all3(1.5F), 1e-4);
}

TEST(copies_of_tiny_meshes_stay_within_a_budget) {
    render_scene scene;
    scene_begin(&scene);
    uint32_t material = scene_add_material(&scene, matte(1));
    for (int kind = 0; kind < 8; kind++) {
        uint32_t mesh = add_square(&scene, material, 2, 1);
        for (int i = 0; i < 16000; i++)
            scene_add_object(&scene, (scene_object){placed(vec3(i, kind, 0), 0.4F), mesh, NO_INDEX});
    }
    finish(&scene);
    assert_int_equal(scene.instanced_triangle_count, 8 * 8 * 16000);
    assert_in_range(scene.triangles.count, 100000, 600000);
    scene_free(&scene);
}

/* The columns across which the edge of a glowing half-plane is blurred. */
static int blurred_columns(float lens_radius, float focus_distance, bool autofocus) {
    render_scene scene;
    scene_begin(&scene);
    add_sheet(&scene, glowing(1), vec3(10, 0, 0), 10, 1);
    scene_add_camera(&scene, (camera_pose){{0, 0, 4},
                                           {0, 0, 3},
                                           {0, 1, 0},
                                           .view_deg = 90,
                                           .lens_radius = lens_radius,
                                           .focus_distance = focus_distance,
                                           .autofocus = autofocus});
    finish(&scene);
    vec3 pixels[TILE_PIXELS];
    photograph(&scene, scene.cameras.items[0], 256, pixels);
    scene_free(&scene);
    assert_true(pixels[0][X] == 0 && pixels[TILE_SIDE_PX - 1][X] == 1);
    int count = 0;
    for (uint32_t column = 0; column < TILE_SIDE_PX; column++)
        count += pixels[column][X] > 0.01F && pixels[column][X] < 0.99F;
    return count;
}

TEST(a_lens_blurs_what_is_out_of_focus) {
    assert_int_equal(blurred_columns(0, 2, false), 0);
    assert_int_equal(blurred_columns(1.5F, 4, false), 0);
    assert_int_equal(blurred_columns(1.5F, 2, false), 6); /* a circle 3 wide, in pixels 0.5 wide */
    assert_int_equal(blurred_columns(1.5F, 2, true), 0);
}

TEST(stratified_samples_converge_faster_than_random_ones) {
    render_scene scene;
    begin_floor(&scene);
    add_sheet(&scene, glowing(1), vec3(0.5F, 0, 1), 0.3F, -1);
    finish(&scene);
    vec3 few[TILE_PIXELS], many[TILE_PIXELS];
    photograph(&scene, at_the_origin(), 4, few);
    photograph(&scene, at_the_origin(), 256, many);
    scene_free(&scene);
    assert_true(noise_of(many) < noise_of(few) / 12); /* random samples would gain a factor of 8 */
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(an_area_light_gives_its_form_factor_from_its_front_only),
        cmocka_unit_test(many_lights_add_up_with_little_noise),
        cmocka_unit_test(lamps_and_spots_fall_with_the_square_of_distance),
        cmocka_unit_test(the_sky_suns_and_emitters_share_the_samples_without_loss),
        cmocka_unit_test(one_bright_texel_of_the_sky_is_found_where_it_is),
        cmocka_unit_test(light_crosses_panes_and_veils_once),
        cmocka_unit_test(bounces_are_counted_and_roulette_is_fair),
        cmocka_unit_test(surfaces_do_not_shadow_themselves_at_any_scale),
        cmocka_unit_test(a_vast_floor_takes_the_shadow_of_what_lies_just_above_it),
        cmocka_unit_test(rough_glass_that_passes_shadows_adds_no_second_sun),
        cmocka_unit_test(a_solid_absorbs_on_the_way_to_what_is_inside_it),
        cmocka_unit_test(a_mix_emits_what_its_parts_do),
        cmocka_unit_test(copies_of_tiny_meshes_stay_within_a_budget),
        cmocka_unit_test(a_lens_blurs_what_is_out_of_focus),
        cmocka_unit_test(stratified_samples_converge_faster_than_random_ones),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

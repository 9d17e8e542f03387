/* Furnace and reciprocity tests. In a furnace the sky is 1 all round, so a surface shows its albedo. */
#include "set.h"

#include "base/number.h"
#include "base/random.h"
#include "render/shading/material.h"

#define WHITE .colour = {1, 1, 1}, .specular = {1, 1, 1}
#define TINTED .colour = {0.8F, 0.5F, 0.2F}, .specular = {0.1F, 0.3F, 0.6F}
static const float COSINES[] = {1, 0.6F, 0.15F}, ROUGHNESSES[] = {0, 0.2F, 0.5F, 1};

static void begin_furnace(render_scene *scene) {
    scene_begin(scene);
    scene->sky_gain = all3(1);
    scene->bounces = (bounce_limits){200, 200, 200, 200};
}

static vec3 sheet_albedo(scene_material material, float cosine) {
    render_scene scene;
    begin_furnace(&scene);
    /* What a mix refers to. */
    scene_add_material(&scene, matte(0.9F));
    scene_add_material(&scene, (scene_material){.kind = MATERIAL_MIRROR, .specular = {0.2F, 0.1F, 0}});
    scene_add_material(&scene, (scene_material){.kind = MATERIAL_NULL});
    add_sheet(&scene, material, all3(0), 10, 1);
    return measure(&scene, looking(on_sphere(cosine, 0.1F), all3(0), 0.01F), 64);
}

static vec3 cube_albedo(scene_material material) {
    render_scene scene;
    begin_furnace(&scene);
    add_cube(&scene, material, 1);
    return measure(&scene, looking(vec3(3, 4, 5), all3(0), 1.5F), 64);
}

TEST(furnace_matte_and_mirror_show_their_colour) {
    for (int i = 0; i < COUNT_OF(COSINES); i++) {
        for (int side = -1; side <= 1; side += 2) {
            assert_colour(sheet_albedo((scene_material){TINTED, .kind = MATERIAL_MATTE}, side * COSINES[i]),
                          vec3(0.8F, 0.5F, 0.2F), 0.002);
            assert_colour(sheet_albedo((scene_material){TINTED, .kind = MATERIAL_MIRROR}, side * COSINES[i]),
                          vec3(0.1F, 0.3F, 0.6F), 0.002);
        }
    }
}

TEST(furnace_clear_glass_vanishes) {
    assert_colour(cube_albedo((scene_material){WHITE, .kind = MATERIAL_GLASS, .refractive_index = 1.5F}),
                  all3(1), 0.002);
    assert_colour(cube_albedo((scene_material){WHITE, .kind = MATERIAL_GLASS, .refractive_index = 1}),
                  all3(1), 0.002);
    assert_colour(
        cube_albedo((scene_material){WHITE, .kind = MATERIAL_PBR, .transmission = 1, .flags = IS_SOLID}),
        all3(1), 0.002);
    assert_colour(cube_albedo((scene_material){WHITE, .kind = MATERIAL_PBR, .transmission = 1}), all3(1),
                  0.002);
    for (int i = 0; i < COUNT_OF(COSINES); i++)
        assert_colour(sheet_albedo((scene_material){WHITE, .kind = MATERIAL_THIN_GLASS}, COSINES[i]), all3(1),
                      0.002);
}

TEST(furnace_glass_reflects_by_fresnel) {
    const uint32_t kinds[] = {MATERIAL_GLASS, MATERIAL_THIN_GLASS};
    for (int i = 0; i < COUNT_OF(kinds); i++) {
        scene_material red_and_green = {
            .colour = {0, 1, 0}, .specular = {1, 0, 0}, .kind = kinds[i], .refractive_index = 1.5F};
        assert_colour(sheet_albedo(red_and_green, 1), vec3(0.04F, 0.96F, 0), 0.002);
        assert_colour(sheet_albedo(red_and_green, 0.5F), vec3(0.0892F, 0.9108F, 0), 0.002);
        /* From behind and past the critical angle, a solid reflects everything and a pane nothing. */
        assert_colour(sheet_albedo(red_and_green, -0.5F), i == 0 ? vec3(1, 0, 0) : vec3(0, 0.9108F, 0),
                      0.002);
    }
}

TEST(furnace_rough_glass_gains_nothing) {
    for (int r = 1; r < COUNT_OF(ROUGHNESSES); r++) {
        for (int i = 0; i < COUNT_OF(COSINES); i++) {
            float solid = sheet_albedo(
                (scene_material){WHITE, .kind = MATERIAL_GLASS, .roughness = ROUGHNESSES[r]}, COSINES[i])[X];
            float thin = sheet_albedo(
                (scene_material){WHITE, .kind = MATERIAL_PBR, .transmission = 1, .roughness = ROUGHNESSES[r]},
                COSINES[i])[X];
            /* What would bounce between the facets is lost. */
            float least = r == 1 ? 0.95F : r == 2 ? 0.8F : 0.3F;
            assert_true(solid <= 1.002 && solid >= least);
            assert_true(thin <= 1.002 && thin >= least);
        }
    }
}

TEST(furnace_solid_glass_absorbs_along_the_way) {
    render_scene scene;
    begin_furnace(&scene);
    add_cube(
        &scene,
        (scene_material){WHITE, .absorption = {0, 0.25F, 1}, .kind = MATERIAL_GLASS, .refractive_index = 1},
        1);
    assert_colour(measure(&scene, looking(vec3(0, 0, 5), all3(0), 1), 4), vec3(1, expf(-0.5F), expf(-2)),
                  0.002);
}

TEST(furnace_white_pbr_vanishes_at_any_roughness) {
    for (int r = 0; r < COUNT_OF(ROUGHNESSES); r++) {
        for (int i = 0; i < COUNT_OF(COSINES); i++) {
            for (int metallic = 0; metallic <= 2; metallic++) {
                scene_material white = {WHITE, .kind = MATERIAL_PBR, .roughness = ROUGHNESSES[r],
                                        .metallic = (float)metallic / 2};
                assert_colour(sheet_albedo(white, COSINES[i]), all3(1), 0.006);
                white.clearcoat = 1;
                white.clearcoat_roughness = 0.1F;
                assert_colour(sheet_albedo(white, COSINES[i]), all3(0.97F), 0.036);
            }
        }
    }
}

TEST(furnace_pbr_shows_its_colour_head_on) {
    assert_colour(sheet_albedo((scene_material){TINTED, .kind = MATERIAL_PBR, .metallic = 1}, 1),
                  vec3(0.8F, 0.5F, 0.2F), 0.003);
    assert_colour(sheet_albedo((scene_material){TINTED, .kind = MATERIAL_PBR}, 1),
                  vec3(0.8F, 0.5F, 0.2F) * 0.96F + 0.04F, 0.005);
}

/* LuxCore's definition, integrated on a grid with none of the renderer's code. */
static double glossy2_albedo(double diffuse, double specular, double alpha, double cos_viewer) {
    enum { STEPS = 600 };
    double sum = 0, r = alpha * alpha, sin_viewer = sqrt(1 - cos_viewer * cos_viewer);
    for (int i = 0; i < STEPS; i++) {
        double angle_rad = (i + 0.5) * M_PI / 2 / STEPS, c = cos(angle_rad), s = sin(angle_rad);
        for (int j = 0; j < STEPS; j++) {
            double size = sqrt(2 + 2 * (c * cos_viewer + s * sin_viewer * cos((j + 0.5) * M_PI / STEPS)));
            double coat = specular + (1 - specular) * pow(1 - size / 2, 5);
            double facets = r / (M_PI * square(1 + (r - 1) * square((c + cos_viewer) / size)));
            double shadowing = c / (c * (1 - r) + r) * cos_viewer / (cos_viewer * (1 - r) + r);
            sum += (coat * facets * shadowing / (4 * c * cos_viewer) + (1 - coat) * diffuse / M_PI) * c * s;
        }
    }
    return sum * M_PI * M_PI / (STEPS * STEPS);
}

TEST(furnace_coated_matches_its_definition) {
    for (int r = 1; r < COUNT_OF(ROUGHNESSES); r++) {
        scene_material coated = {TINTED, .kind = MATERIAL_COATED, .roughness = ROUGHNESSES[r]};
        for (int i = 0; i < COUNT_OF(COSINES); i++) {
            vec3 expected = {0};
            for (int c = X; c <= Z; c++)
                expected[c] = (float)glossy2_albedo(coated.colour[c], coated.specular[c],
                                                    square(ROUGHNESSES[r]), COSINES[i]);
            assert_colour(sheet_albedo(coated, COSINES[i]), expected, 0.008);
        }
        assert_colour(sheet_albedo(coated, -0.6F), coated.colour, 0.002);
    }
}

TEST(furnace_mix_and_alpha_weigh_their_parts) {
    assert_colour(
        sheet_albedo((scene_material){.kind = MATERIAL_MIX, .first = 0, .second = 1, .amount = 0.25F}, 0.6F),
        vec3(0.725F, 0.7F, 0.675F), 0.003);
    assert_colour(
        sheet_albedo((scene_material){.kind = MATERIAL_MIX, .first = 1, .second = 2, .amount = 0.5F}, 0.6F),
        vec3(0.6F, 0.55F, 0.5F), 0.003);
    scene_material veil = {TINTED, .flags = HAS_ALPHA, .opacity = 0.25F};
    assert_colour(sheet_albedo(veil, 0.6F), veil.colour * 0.25F + 0.75F, 0.003);
    veil.opacity_cutoff = 0.2F;
    assert_colour(sheet_albedo(veil, 0.6F), veil.colour, 0.003);
    veil.opacity_cutoff = 0.3F;
    assert_colour(sheet_albedo(veil, 0.6F), all3(1), 0);
}

/* Every kind, as the bounce sees it at a point of a sheet. */
typedef struct {
    render_scene scene;
    shading_world world;
    surface_point point;
} specimen;

static const scene_material SPECIMENS[] = {
    {TINTED, .kind = MATERIAL_MATTE},
    {TINTED, .kind = MATERIAL_COATED, .roughness = 0.5F},
    {TINTED, .kind = MATERIAL_PBR, .roughness = 0.5F},
    {TINTED, .kind = MATERIAL_PBR, .roughness = 0.8F, .metallic = 1},
    {TINTED, .kind = MATERIAL_PBR, .roughness = 0.6F, .metallic = 0.4F, .clearcoat = 0.8F,
     .clearcoat_roughness = 0.4F},
    {TINTED, .kind = MATERIAL_PBR, .roughness = 0.6F, .transmission = 1},
    {TINTED, .kind = MATERIAL_PBR, .roughness = 0.6F, .transmission = 1, .flags = IS_SOLID},
    {TINTED, .kind = MATERIAL_GLASS, .roughness = 0.7F},
    {TINTED, .kind = MATERIAL_MIX, .first = 0, .second = 1, .amount = 0.3F},
    {TINTED, .kind = MATERIAL_MATTE, .flags = HAS_ALPHA, .opacity = 0.7F},
    {TINTED, .kind = MATERIAL_MIRROR},
    {TINTED, .kind = MATERIAL_GLASS},
    {TINTED, .kind = MATERIAL_THIN_GLASS},
};

static void open_specimen(specimen *it, int index) {
    scene_begin(&it->scene);
    for (int i = 0; i < index; i++) scene_add_material(&it->scene, SPECIMENS[i]);
    add_sheet(&it->scene, SPECIMENS[index], all3(0), 1, 1);
    finish(&it->scene);
    it->world = (shading_world){.scene = it->scene.data};
    it->point = surface_at(&it->world, (ray_hit){1, 0.3F, 0.3F, 0, 0});
}

static surface_bsdf bsdf_of(const specimen *it, float choice, vec3 to_viewer) {
    return material_bsdf(&it->world, it->point, material_choose(&it->world, it->point, choice),
                         to_viewer[Z] > 0);
}

static float uniform(random_stream *random) { return (float)(random_bits(random) >> 40) * 0x1p-24F; }

static vec3 any_direction(random_stream *random) {
    float z = 0.05F + 0.95F * uniform(random), side = sign_of(uniform(random) - 0.5F);
    return on_sphere(side * z, uniform(random));
}

/* Turns a direction so that the viewer is above the surface, or back again. */
static vec3 upright(vec3 direction, vec3 to_viewer) { return direction * vec3(1, 1, sign_of(to_viewer[Z])); }

/* The BSDF itself, over the square of the refractive index on the light's side: that is what is symmetric. */
static vec3 symmetric_bsdf(const specimen *it, float choice, vec3 to_viewer, vec3 to_light) {
    surface_bsdf bsdf = bsdf_of(it, choice, to_viewer);
    float index = bsdf.kind == MATERIAL_GLASS && to_light[Z] < 0 ? 1.5F : 1;
    return bsdf_evaluate(&it->world, bsdf, upright(to_viewer, to_viewer), upright(to_light, to_viewer)) /
           (fabsf(to_light[Z]) * index * index);
}

static scattering scatter(const specimen *it, float choice, vec3 to_viewer, float lobe, float u, float v) {
    scattering next =
        bsdf_sample(&it->world, bsdf_of(it, choice, to_viewer), upright(to_viewer, to_viewer), lobe, u, v);
    next.direction = upright(next.direction, to_viewer);
    return next;
}

/* Sent back, a specular path returns the way it came, and carries as much. */
static void check_specular_reciprocity(const specimen *it, vec3 to_viewer, float lobe) {
    scattering there = scatter(it, 0, to_viewer, lobe, 0, 0);
    bool crosses = there.direction[Z] * to_viewer[Z] < 0;
    scattering back = scatter(it, 0, there.direction, crosses ? BELOW_ONE : 0, 0, 0);
    assert_colour(back.direction, to_viewer, 2e-3);
    surface_bsdf near = bsdf_of(it, 0, to_viewer), far = bsdf_of(it, 0, there.direction);
    float near_chance =
        near.kind == MATERIAL_MIRROR ? 1 : reflection_chance(near, fresnel(fabsf(to_viewer[Z]), near.eta));
    float far_chance =
        far.kind == MATERIAL_MIRROR ? 1 : reflection_chance(far, fresnel(fabsf(there.direction[Z]), far.eta));
    assert_colour(there.weight * (crosses ? 1 - near_chance : near_chance),
                  back.weight * (crosses ? 1 - far_chance : far_chance), 2e-3);
}

TEST(every_material_is_reciprocal) {
    random_stream random = {1};
    for (int index = 0; index < COUNT_OF(SPECIMENS); index++) {
        specimen it;
        open_specimen(&it, index);
        float total = 0;
        for (int i = 0; i < 2000; i++) {
            vec3 a = any_direction(&random), b = any_direction(&random);
            float choice = 0.7F * uniform(&random);
            if (bsdf_is_specular(bsdf_of(&it, choice, a))) {
                check_specular_reciprocity(&it, a, i % 2 ? 0 : BELOW_ONE);
                total++;
                continue;
            }
            vec3 forwards = symmetric_bsdf(&it, choice, a, b);
            assert_colour(symmetric_bsdf(&it, choice, b, a), forwards, 1e-3F * largest(forwards) + 1e-5F);
            total += largest(forwards);
        }
        assert_true(total > 10);
        scene_free(&it.scene);
    }
}

/* Were the stated density not the true one, the two estimates would differ. */
TEST(sampling_agrees_with_evaluation) {
    enum { SIDE = 400 };
    for (int index = 0; index < COUNT_OF(SPECIMENS); index++) {
        specimen it;
        open_specimen(&it, index);
        for (int side = -1; side <= 1 && !bsdf_is_specular(bsdf_of(&it, 0, all3(1))); side += 2) {
            vec3 to_viewer = on_sphere(0.7F * (float)side, 0), sampled = {0}, evaluated = {0};
            surface_bsdf bsdf = bsdf_of(&it, 0, to_viewer);
            for (uint32_t row = 0; row < SIDE; row++) {
                vec3 row_sampled = {0}, row_evaluated = {0};
                for (uint32_t column = 0; column < SIDE; column++) {
                    float u = ((float)row + 0.5F) / SIDE, v = ((float)column + 0.5F) / SIDE;
                    scattering next = scatter(&it, 0, to_viewer, hash_fraction(row * SIDE + column), u, v);
                    vec3 to_light = on_sphere(2 * u - 1, v);
                    /* Weighted by direction, so that the lobe's place counts as well as its size. */
                    row_sampled += next.weight * (2 + next.direction[X]);
                    row_evaluated += bsdf_evaluate(&it.world, bsdf, upright(to_viewer, to_viewer), to_light) *
                                     (4 * PI_F * (2 + to_light[X]));
                }
                sampled += row_sampled / (float)(SIDE * SIDE);
                evaluated += row_evaluated / (float)(SIDE * SIDE);
            }
            assert_colour(sampled, evaluated, 0.015F * largest(evaluated));
        }
        scene_free(&it.scene);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(furnace_matte_and_mirror_show_their_colour),
        cmocka_unit_test(furnace_clear_glass_vanishes),
        cmocka_unit_test(furnace_glass_reflects_by_fresnel),
        cmocka_unit_test(furnace_rough_glass_gains_nothing),
        cmocka_unit_test(furnace_solid_glass_absorbs_along_the_way),
        cmocka_unit_test(furnace_white_pbr_vanishes_at_any_roughness),
        cmocka_unit_test(furnace_pbr_shows_its_colour_head_on),
        cmocka_unit_test(furnace_coated_matches_its_definition),
        cmocka_unit_test(furnace_mix_and_alpha_weigh_their_parts),
        cmocka_unit_test(every_material_is_reciprocal),
        cmocka_unit_test(sampling_agrees_with_evaluation),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

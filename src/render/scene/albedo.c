/* Integrates the table that ggx_albedo reads. */
#include "render/scene/steps.h"

#include "render/shading/microfacet.h"

enum { CELL_SAMPLES = 512, MEAN_STEPS = 128 };

static vec4 integrate(float cosine, float alpha) {
    vec3 to_viewer = on_sphere(cosine, 0);
    vec4 sum = {0};
    for (uint32_t i = 0; i < CELL_SAMPLES; i++) {
        /* Dense towards u = 1, where the rare steep facets are. */
        float root = ((float)i + 0.5F) / CELL_SAMPLES;
        vec3 facet =
            ggx_sample(to_viewer, alpha, 1 - root * root, (float)((i * 0x9e3779b9U) >> 8) * 0x1p-24F);
        float cos_light = mirrored(to_viewer, facet)[Z], grazing = schlick_weight(dot(to_viewer, facet));
        if (!(cos_light > 0)) continue;
        float weight = 2 * cos_light * ggx_seen_and_lit(cosine, cos_light, alpha) / ggx_seen(cosine, alpha);
        sum += vec4(1 - grazing, grazing, 0, 0) * (2 * root * weight);
    }
    return sum / (float)CELL_SAMPLES;
}

void albedo_tabulate(render_scene *scene) {
    if (!SCENE_ALLOCATED(scene, ARRAY_RESERVE(scene->albedo_table, ALBEDO_STEPS * ALBEDO_STEPS))) return;
    vec4 *table = scene->albedo_table.items;
    scene->albedo_table.count = ALBEDO_STEPS * ALBEDO_STEPS;
    for (uint32_t row = 0; row < ALBEDO_STEPS; row++) {
        vec4 *cells = &table[row * ALBEDO_STEPS], mean = {0};
        for (uint32_t column = 0; column < ALBEDO_STEPS; column++)
            cells[column] = integrate(larger(squared((float)column / (ALBEDO_STEPS - 1)), 1e-4F),
                                      alpha_of((float)row / (ALBEDO_STEPS - 1)));
        /* Of the interpolated values, so that what the diffuse lobes return adds up exactly. */
        for (int i = 0; i < MEAN_STEPS; i++) {
            float root = ((float)i + 0.5F) / MEAN_STEPS, across = root * (ALBEDO_STEPS - 1);
            int column = (int)across;
            mean += vec_mix(cells[column], cells[column + 1], across - (float)column) *
                    (4 * root * root * root / MEAN_STEPS);
        }
        for (uint32_t column = 0; column < ALBEDO_STEPS; column++)
            cells[column] += vec4(0, 0, mean[X], mean[Y]);
    }
}

/* Prepares the sampling of the sky's map, and shares the light samples between it, the suns and the tree.
 *
 * Bounces find an even sky better than light samples do, so only what stands above the map's mean is sampled
 * (Karlik and others, 2019). */
#include "render/scene/steps.h"

enum { MAX_ROWS = 256 };
/* A map whose bright parts hold less of its light than this is left to the bounces, which saves a ray. */
static const double MIN_EXCESS = 0.1;
static const double MIN_DISTANT_SHARE = 0.05;

/* With one more texel on every side, since filtering spreads a bright one that far. */
static float cell_radiance(const render_scene *scene, const scene_texture *map, int column, int row) {
    int width = (int)map->width, height = (int)map->height, columns = (int)scene->data.sky_columns,
        rows = (int)scene->data.sky_rows;
    int count = 0;
    vec4 sum = {0};
    for (int y = row * height / rows - 1; y <= (row + 1) * height / rows; y++) {
        for (int x = column * width / columns - 1; x <= (column + 1) * width / columns; x++, count++)
            sum += scene_texel(scene, map,
                               (size_t)((y + height) % height) * map->width + (size_t)((x + width) % width));
    }
    return average(sum * scene->sky_gain) / (float)count;
}

/* Turns `count` values after a zero into running sums from 0 to 1, and returns their total. */
static double accumulate(float *sums, uint32_t count) {
    double total = 0, so_far = 0;
    for (uint32_t i = 1; i <= count; i++) total += sums[i];
    sums[0] = 0;
    for (uint32_t i = 1; i <= count; i++) {
        so_far += sums[i];
        sums[i] = total > 0 ? (float)(so_far / total) : (float)i / (float)count;
    }
    return total;
}

/* Returns what sampling the map is worth: the radiance above its mean, summed over the sphere. */
static double prepare_map(render_scene *scene) {
    const scene_texture *map = &scene->textures.items[scene->sky_texture];
    uint32_t rows = 8;
    while (rows < MAX_ROWS && (2 * rows <= map->height || 4 * rows <= map->width)) rows *= 2;
    uint32_t columns = scene->data.sky_columns = 2 * (scene->data.sky_rows = rows);
    size_t count = rows + 1 + (size_t)rows * (columns + 1);
    if (!SCENE_ALLOCATED(scene, ARRAY_RESERVE(scene->sky_sums, count))) return 0;
    scene->sky_sums.count = count;
    float *row_sums = scene->sky_sums.items, *cells = row_sums + rows + 1;
    double total = 0;
    for (uint32_t row = 0; row < rows; row++) {
        double steradians = row_sums[row + 1] =
            2 * PI_F * PI_F * sinf(PI_F * ((float)row + 0.5F) / (float)rows) / (float)(rows * columns);
        for (uint32_t column = 0; column < columns; column++)
            total += steradians * (cells[row * (columns + 1) + column + 1] =
                                       cell_radiance(scene, map, (int)column, (int)row));
    }
    for (uint32_t row = 0; row < rows; row++) {
        float *sums = &cells[row * (columns + 1)];
        for (uint32_t i = 1; i <= columns; i++) sums[i] = larger(sums[i] - (float)(total / (4 * M_PI)), 0);
        row_sums[row + 1] *= (float)accumulate(sums, columns);
    }
    double excess = accumulate(row_sums, rows);
    return excess > MIN_EXCESS * total ? excess : 0;
}

void sky_prepare(render_scene *scene) {
    scene_data *data = &scene->data;
    affine *axes = &scene->sky_axes;
    axes->z = normalize(axes->z);
    axes->x = normalize(axes->x - axes->z * dot(axes->x, axes->z));
    axes->y = cross(axes->z, axes->x) * sign_of(affine_determinant(*axes));
    if (!SCENE_REQUIRE(scene,
                       affine_is_finite(*axes) && vec_is_finite(scene->sky_gain) &&
                           scene->sky_texture < scene->textures.count,
                       "the environment's gain or transform is not finite, or squashes it"))
        return;
    data->sky_gain = scene->sky_gain = vec_max(scene->sky_gain, all3(0));
    data->sky_axes = *axes;
    data->sky_texture = scene->sky_texture;
    data->sun_count = scene->suns.count;

    /* The map comes last. */
    double worth[SCENE_MAX_SUNS + 1], total = 0, raised_total = 0;
    for (uint32_t i = 0; i < data->sun_count; i++)
        total += worth[i] = average(scene->suns.items[i].irradiance);
    total += worth[data->sun_count] = scene->sky_texture == NO_TEXTURE ? 0 : prepare_map(scene);
    for (uint32_t i = 0; i <= data->sun_count; i++)
        if (worth[i] > 0) raised_total += worth[i] = fmax(worth[i], MIN_DISTANT_SHARE * total);
    data->tree_chance = scene->lights.count == 0 ? 0 : total > 0 ? 0.5F : 1;
    double chance_per_worth = total > 0 ? (1 - data->tree_chance) / raised_total : 0;
    for (uint32_t i = 0; i < data->sun_count; i++)
        scene->suns.items[i].chance = (float)(worth[i] * chance_per_worth);
    data->sky_chance = (float)(worth[data->sun_count] * chance_per_worth);
}

#include "fingerprint.h"

#include "base/number.h"
#include "base/text.h"

#include <stdio.h>
#include <stdlib.h>

void fingerprint_add_file(input_files *files, const char *path, part_error *error) {
    FILE *file = fopen(path, "rbe");
    if (!file) return; /* the loader says why, if it matters */
    const char *name = strrchr(path, '/') ? strrchr(path, '/') + 1 : path;
    crypto_generichash_state state;
    uint8_t block[1 << 16];
    digest sum;
    crypto_generichash_init(&state, NULL, 0, sizeof sum);
    crypto_generichash_update(&state, (const uint8_t *)name, strlen(name) + 1);
    for (size_t got; (got = fread(block, 1, sizeof block, file)) > 0;)
        crypto_generichash_update(&state, block, got);
    crypto_generichash_final(&state, sum.bytes, sizeof sum);
    fclose(file);
    for (size_t i = 0; i < files->count; i++)
        if (digest_equals(&files->items[i], &sum)) return;
    if (!ARRAY_PUSH(*files, sum)) (void)FAIL_MEMORY(error);
}

static void add_option(digest *sum, const char *name, double value) {
    char text[64];
    if (!is_known(value)) return;
    TEXT_FORMAT(text, "%s=%.17g", name, value);
    digest_add(sum, digest_of(text, strlen(text)));
}

digest fingerprint_finish(input_files *files, const render_settings *settings, bool is_builtin) {
    const struct {
        const char *name;
        double value;
    } options[] = {
        {"width", settings->width_px},
        {"height", settings->height_px},
        {"spp", settings->samples_per_pixel},
        {"first", settings->first_frame},
        {"seed", settings->seed},
        {"bounces", settings->bounces},
        {"fps", settings->fps},
        {"start", settings->start_s},
        {"clamp", settings->max_radiance},
        {"camera", settings->camera},
        {"orbit", settings->orbit_s},
        {"fov", settings->view_deg},
        {"lens", settings->lens_radius},
        {"focus", settings->focus_distance},
        {"accumulate", settings->accumulate},
        {"eye x", settings->eye[X]},
        {"eye y", settings->eye[Y]},
        {"eye z", settings->eye[Z]},
        {"target x", settings->target[X]},
        {"target y", settings->target[Y]},
        {"target z", settings->target[Z]},
        {"up x", settings->up[X]},
        {"up y", settings->up[Y]},
        {"up z", settings->up[Z]},
        {"sky", settings->sky ? text_find(settings->sky, (const char *[]){"studio", "none"}, 2) : UNKNOWN}};
    digest sum = {0};
    if (is_builtin) sum = digest_of(settings->scene, strlen(settings->scene));
    for (int i = 0; i < COUNT_OF(options); i++) add_option(&sum, options[i].name, options[i].value);
    for (size_t i = 0; i < files->count; i++) digest_add(&sum, files->items[i]);
    free(files->items);
    return sum;
}

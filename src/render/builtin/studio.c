#include "render/builtin/studio.h"

#include "base/number.h"
#include "render/builtin/sky.h"

enum { STUDIO_ROWS = 128 };
static const float FLOOR_RADIANCE = 0.22F, CEILING_RADIANCE = 0.52F, SOFTBOX_EDGE = 0.12F;

/* The camera stands towards -y. Sizes are those on a plane one unit away. All are well above the horizon,
 * so that none comes into view on a turntable. */
static const struct {
    vec3 direction;
    float half_width, half_height, radiance;
} SOFTBOXES[] = {
    {{-0.55, -0.62, 0.56}, 0.46, 0.36, 3.7}, /* key */
    {{0.75, -0.42, 0.52}, 0.38, 0.28, 1.8},  /* fill */
    {{0.25, 0.55, 0.80}, 0.60, 0.16, 1.7},   /* rim */
};

static vec3 studio_radiance(const void *context, vec3 direction) {
    (void)context;
    float radiance = mix(FLOOR_RADIANCE, CEILING_RADIANCE, ease(0.55F + 0.8F * direction[Z]));
    for (int i = 0; i < COUNT_OF(SOFTBOXES); i++) {
        vec3 towards = normalize(SOFTBOXES[i].direction), right = normalize(cross(towards, vec3(0, 0, 1)));
        vec3 local = basis_to_local((basis){right, cross(right, towards), towards}, direction);
        if (local[Z] < 0.1F) continue;
        vec3 inside = vec3(SOFTBOXES[i].half_width, SOFTBOXES[i].half_height, 0) - vec_abs(local / local[Z]);
        radiance += SOFTBOXES[i].radiance * ease(0.5F + inside[X] / SOFTBOX_EDGE) *
                    ease(0.5F + inside[Y] / SOFTBOX_EDGE);
    }
    return all3(radiance);
}

void studio_light(render_scene *scene) { sky_bake(scene, STUDIO_ROWS, studio_radiance, NULL); }

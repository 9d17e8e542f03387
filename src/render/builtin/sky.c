#include "render/builtin/sky.h"

#include "render/builtin/pattern.h"

enum { CLOUD_OCTAVES = 5, DOME_ROWS = 512 };
static const float CLOUD_THRESHOLD = 0.516F, CLOUD_EDGE = 0.227F;

typedef struct {
    sky_function *radiance_from;
    const void *context;
} sky_source;

static vec4 sky_texel(const void *context, float u, float v) {
    const sky_source *source = context;
    vec3 polar = on_circle(v / 2);
    return with_w(source->radiance_from(source->context, on_circle(u) * polar[Y] + vec3(0, 0, polar[X])), 1);
}

void sky_bake(render_scene *scene, int rows, sky_function *radiance_from, const void *context) {
    vec3 up = normalize(scene->up);
    vec3 back = normalize(cross(up, fabsf(up[X]) < 0.9F ? vec3(1, 0, 0) : vec3(0, 1, 0)));
    scene->sky_axes = (affine){cross(back, up), back, up, {0}};
    scene->sky_gain = all3(1);
    scene->sky_texture =
        pattern_floats(scene, 2 * rows, rows, sky_texel, &(sky_source){radiance_from, context});
}

/* The layer bends down towards the horizon. */
static float cloud_cover(vec3 direction) {
    float reach = 1.7F / (direction[Z] + 0.15F);
    float density = pattern_noise(20 + direction[X] * reach, 31 - direction[Y] * reach, CLOUD_OCTAVES);
    return ease((density - CLOUD_THRESHOLD) / CLOUD_EDGE) * ease(8 * direction[Z]);
}

static vec3 dome_radiance(const void *context, vec3 direction) {
    const sky_model *sky = context;
    if (direction[Z] <= 0) return sky->horizon_radiance;
    vec3 clear = vec_mix(sky->zenith_radiance, sky->horizon_radiance, squared(squared(1 - direction[Z])));
    return vec_mix(clear, sky->cloud_radiance, cloud_cover(direction));
}

void sky_outdoors(render_scene *scene, const sky_model *sky) {
    sky_bake(scene, DOME_ROWS, dome_radiance, sky);
    scene_add_sun(scene, (scene_sun){.direction = normalize(sky->to_sun),
                                     .irradiance = sky->sun_irradiance,
                                     .radius_rad = sky->sun_radius_rad});
}

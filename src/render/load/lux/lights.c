/* LuxCore's lights. */
#include "base/number.h"
#include "base/text.h"
#include "render/load/images.h"
#include "render/load/lux/lux.h"
#include "render/load/lux/physics.h"

#include <stdlib.h>

static const float SUN_RADIUS_RAD = 0.00465F;

vec3 lux_gain(const lux_node *light) {
    vec3 gain = lux_vector(light, "gain", all3(1));
    float temperature_k = lux_number(light, "temperature", -1);
    return temperature_k < 0
               ? gain
               : gain * blackbody_colour(temperature_k, lux_flag(light, "temperature.normalize", false));
}

float lux_power(const lux_node *light) {
    return larger(lux_number(light, "power", 0), 0) *
           larger(lux_number(light, lux_either(light, "efficiency", "efficency"), 0), 0);
}

static vec3 read_colour(const lux_node *light) {
    return lux_gain(light) * lux_vector(light, "color", all3(1));
}

static vec3 unit_or_fail(const lux_node *light, const char *field, vec3 direction) {
    if (vec_is_finite(normalize(direction))) return normalize(direction);
    lux_fail(light, field, "gives no direction");
    return vec3(0, 0, 1);
}

static vec3 read_direction(const lux_node *light, const char *field) {
    return unit_or_fail(
        light, field,
        affine_direction(lux_transform(light, "transformation"), lux_vector(light, field, vec3(0, 0, 1))));
}

static void set_sky(const lux_node *light, vec3 gain, const scene_texture *image) {
    load_job *job = light->file->job;
    render_scene *scene = job->scene;
    if (!load_ok(job) || length(gain) == 0) return;
    bool are_both_even = !image && scene->sky_texture == NO_TEXTURE;
    if (!are_both_even && length(scene->sky_gain) > 0) {
        load_warn(job, "of several environments, only the first with an image is used");
        if (scene->sky_texture != NO_TEXTURE) return;
    }
    scene->sky_gain = vec_max(are_both_even ? scene->sky_gain + gain : gain, all3(0));
    if (!vec_is_finite(scene->sky_gain)) lux_fail(light, "gain", "is too large");
    if (!image) return;
    scene_texture texture = *image;
    texture.wrap_v = WRAP_CLAMP;
    scene->sky_texture = scene_add_texture(scene, texture);
    affine axes = lux_transform(light, "transformation");
    scene->sky_axes = (affine){unit_or_fail(light, "transformation", axes.x),
                               unit_or_fail(light, "transformation", axes.y),
                               unit_or_fail(light, "transformation", axes.z),
                               {0}};
}

static void read_even_sky(const lux_node *light) { set_sky(light, read_colour(light), NULL); }

static void read_mapped_sky(const lux_node *light) {
    char path[PATH_MAX];
    if (!lux_path(light, "file", path)) return;
    scene_texture image = image_from_file(light->file->job, path, lux_gamma(light));
    set_sky(light, lux_gain(light), &image);
}

static void read_daylight_sky(const lux_node *light) {
    enum { ROWS = 64, COLUMNS = 2 * ROWS };
    vec3 to_sun = unit_or_fail(light, "dir", lux_vector(light, "dir", vec3(0, 0, 1))), gain = lux_gain(light);
    float turbidity = lux_number(light, "turbidity", 2.2F);
    vec4 *texels = load_allocate(light->file->job, ROWS * COLUMNS, sizeof *texels);
    if (!texels) return;
    bool has_ground = lux_flag(light, "ground.enable", false);
    vec3 ground = lux_vector(light, "ground.color", all3(0.75F));
    if (lux_flag(light, "ground.autoscale", true))
        ground *= gain * colour_luminance(sky_radiance_nit(vec3(0, 0, 1), to_sun, turbidity));
    for (int row = 0; row < ROWS; row++)
        for (int column = 0; column < COLUMNS; column++) {
            float down_rad = (row + 0.5F) * (float)M_PI / ROWS,
                  round_rad = (column + 0.5F) * (float)M_PI / ROWS;
            vec3 direction =
                vec3(sinf(down_rad) * cosf(round_rad), sinf(down_rad) * sinf(round_rad), cosf(down_rad));
            vec3 radiance = has_ground && direction[Z] < 0
                                ? ground
                                : gain * sky_radiance_nit(direction, to_sun, turbidity);
            texels[row * COLUMNS + column] = with_w(radiance, 1);
        }
    scene_texture image = value_add_image(light->file->job, texels, COLUMNS, ROWS, false);
    free(texels);
    set_sky(light, all3(1), &image);
}

static void read_sun(const lux_node *light) {
    vec3 to_sun = read_direction(light, "dir");
    scene_add_sun(
        light->file->job->scene,
        (scene_sun){
            .direction = to_sun,
            .irradiance = lux_gain(light) * sun_irradiance_lux(to_sun, lux_number(light, "turbidity", 2.2F)),
            .radius_rad = asinf((float)clamp(lux_number(light, "relsize", 1) * SUN_RADIUS_RAD, 0, 1))});
}

static void read_sharp_distant(const lux_node *light) {
    scene_add_sun(light->file->job->scene, (scene_sun){.direction = -read_direction(light, "direction"),
                                                       .irradiance = read_colour(light)});
}

/* Its colour is the radiance of a disc. */
static void read_distant(const lux_node *light) {
    float radius_rad = (float)clamp(lux_number(light, "theta", 10), 0.25, 90) * RADIANS_PER_DEGREE;
    scene_add_sun(light->file->job->scene,
                  (scene_sun){.direction = -read_direction(light, "direction"),
                              .irradiance = read_colour(light) * (float)(M_PI * square(sinf(radius_rad))),
                              .radius_rad = radius_rad});
}

/* The light's power, or 0 if its gain and colour alone count. */
static float power_per_colour(const lux_node *light) {
    float luminance = colour_luminance(lux_vector(light, "color", all3(1)));
    return lux_power(light) / (luminance > 0 && lux_flag(light, "normalizebycolor", true) ? luminance : 1);
}

static vec3 read_position(const lux_node *light, const char *field, vec3 otherwise) {
    return affine_point(lux_transform(light, "transformation"), lux_vector(light, field, otherwise));
}

static void read_point(const lux_node *light) {
    float power = power_per_colour(light);
    scene_add_lamp(light->file->job->scene,
                   (scene_lamp){.position = read_position(light, "position", all3(0)),
                                .axis = vec3(0, 0, 1),
                                .intensity = read_colour(light) * (power > 0 ? power : 1) / (float)(4 * M_PI),
                                .cos_inner = -1,
                                .cos_outer = -1});
}

static void add_spot(const lux_node *light, float outer_deg, float edge_deg) {
    outer_deg = (float)clamp(outer_deg, 0.1, 180);
    scene_lamp lamp = {.position = read_position(light, "position", all3(0)),
                       .intensity = read_colour(light),
                       .cos_inner =
                           cosf((outer_deg - (float)clamp(edge_deg, 0, outer_deg)) * RADIANS_PER_DEGREE),
                       .cos_outer = cosf(outer_deg * RADIANS_PER_DEGREE)};
    lamp.axis = unit_or_fail(light, "target", read_position(light, "target", vec3(0, 0, 1)) - lamp.position);
    float power = power_per_colour(light);
    if (power > 0) lamp.intensity *= power / ((float)M_PI * (2 - lamp.cos_inner - lamp.cos_outer));
    scene_add_lamp(light->file->job->scene, lamp);
}

static void read_spot(const lux_node *light) {
    add_spot(light, lux_number(light, "coneangle", 30), lux_number(light, "conedeltaangle", 5));
}
static void read_projector(const lux_node *light) { add_spot(light, lux_number(light, "fov", 45) / 2, 0); }
static void read_laser(const lux_node *light) { add_spot(light, 2, 0); }

static void read_light(const lux_node *light, const char *type) {
    static const struct {
        const char *type;
        void (*read)(const lux_node *light);
        const char *stand_in;
    } LIGHTS[] = {{"infinite", read_mapped_sky, NULL},
                  {"constantinfinite", read_even_sky, NULL},
                  {"sun", read_sun, NULL},
                  {"distant", read_distant, NULL},
                  {"sharpdistant", read_sharp_distant, NULL},
                  {"point", read_point, NULL},
                  {"spot", read_spot, NULL},
                  {"sky", read_daylight_sky, "a simpler model of daylight"},
                  {"sky2", read_daylight_sky, "a simpler model of daylight"},
                  {"sphere", read_point, "a point light"},
                  {"mappoint", read_point, "a point light"},
                  {"mapsphere", read_point, "a point light"},
                  {"projection", read_projector, "a spot light"},
                  {"laser", read_laser, "a narrow spot light"}};
    for (int i = 0; i < COUNT_OF(LIGHTS); i++) {
        if (strcmp(type, LIGHTS[i].type) != 0) continue;
        if (LIGHTS[i].stand_in)
            load_warn(light->file->job, "the light type '%s' is replaced by %s", type, LIGHTS[i].stand_in);
        LIGHTS[i].read(light);
        lux_check(light);
        return;
    }
    load_warn(light->file->job, "lights of the type '%s' are left out", type);
}

void lux_read_lights(const lux_node *scene) {
    static const char *const OLDER_NAMES[][2] = {
        {"infinitelight", "infinite"}, {"skylight", "sky"}, {"sunlight", "sun"}};
    lux_node lights = lux_child(scene, "lights");
    json_t *sections = lux_child_names(scene), *names = lux_child_names(&lights), *unused;
    for (int i = 0; i < COUNT_OF(OLDER_NAMES); i++) {
        lux_node light = lux_child(scene, OLDER_NAMES[i][0]);
        if (json_object_get(sections, OLDER_NAMES[i][0])) read_light(&light, OLDER_NAMES[i][1]);
    }
    const char *name;
    json_object_foreach(names, name, unused) {
        lux_node light = lux_child(&lights, name);
        read_light(&light, lux_text(&light, "type", "sky2"));
    }
    json_decref(sections);
    json_decref(names);
}

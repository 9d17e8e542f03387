#include "render/integrator.h"

enum { MAX_BOUNCES = 16, BOUNCES_BEFORE_ROULETTE = 1 };
static const float ROULETTE_THROUGHPUT = 0.45F; /* only dimmer paths are put at risk */
static const float SURFACE_GAP_M = 2e-4F, MIN_VIEW_COSINE = 1e-3F;

/* Two small biases that remove lone bright pixels: metal seen by way of a matte surface is at least
 * this rough, and no sample is brighter than this. */
static const float MIN_INDIRECT_ROUGHNESS = 0.4F, MAX_SAMPLE_RADIANCE = 12;

typedef struct {
    vec3 position;
    vec3 face_normal; /* on the viewer's side, like axes.z */
    basis axes;
    vec3 to_viewer; /* in those axes */
    bool from_outside;
    material paint;
} surface_point;

static vec3 blend(vec3 first, vec3 second, vec3 third, const ray_hit *hit) {
    return vec_add_scaled(vec_mix(first, second, hit->u), vec_sub(third, first), hit->v);
}

static surface_point surface_at(const render_scene *scene, const ray_hit *hit, vec3 to_viewer) {
    const scene_triangle *triangle = &scene->triangles[hit->triangle];
    const scene_vertex *a = &scene->vertices[triangle->vertices[0]];
    const scene_vertex *b = &scene->vertices[triangle->vertices[1]];
    const scene_vertex *c = &scene->vertices[triangle->vertices[2]];
    vec3 face = vec_scale(vec_unit(hit->face_normal), vec_dot(hit->face_normal, to_viewer) < 0 ? -1 : 1);
    vec3 outwards = vec_unit(blend(a->normal, b->normal, c->normal, hit));
    bool from_outside = vec_dot(outwards, face) > 0;
    vec3 normal = vec_scale(outwards, from_outside ? 1 : -1);
    /* Near a silhouette, a smoothed normal can face away from the viewer. */
    basis axes = basis_around(vec_dot(normal, to_viewer) > MIN_VIEW_COSINE ? normal : face);
    vec3 local = basis_to_local(&axes, to_viewer);
    local.z = larger(local.z, MIN_VIEW_COSINE);
    return (surface_point){blend(a->position, b->position, c->position, hit),
                           face,
                           axes,
                           local,
                           from_outside,
                           scene->materials[triangle->material]};
}

/* Starts just off the surface, so that the ray cannot hit where it began. */
static ray leave(const surface_point *point, vec3 direction) {
    float gap_m = copysignf(SURFACE_GAP_M, vec_dot(direction, point->face_normal));
    return (ray){vec_add_scaled(point->position, point->face_normal, gap_m), direction};
}

static vec3 direct_sunlight(const sky_model *sky, const ray_tracer *tracer, const surface_point *point,
                            sample_pair sample, uint64_t *rays) {
    vec3 to_sun = sky_sample_sun(sky, sample), local = basis_to_local(&point->axes, to_sun);
    if (local.z <= 0 || vec_dot(to_sun, point->face_normal) <= 0) return (vec3){0, 0, 0};
    ++*rays;
    if (tracer_is_blocked(tracer, leave(point, to_sun))) return (vec3){0, 0, 0};
    return vec_mul(sky->sun_irradiance, material_evaluate(&point->paint, point->to_viewer, local));
}

/* Russian roulette: ends dim paths early, and brightens the survivors to make up for them. */
static bool survives(vec3 *throughput, int bounce, path_sampler *sampler) {
    float chance = vec_largest(*throughput) / ROULETTE_THROUGHPUT;
    if (!(chance > 0)) return false;
    if (chance >= 1 || bounce < BOUNCES_BEFORE_ROULETTE) return true;
    *throughput = vec_scale(*throughput, 1 / chance);
    return sampler_draw(sampler).u < chance;
}

vec3 integrator_radiance(const render_scene *scene, const ray_tracer *tracer, ray path, path_sampler sampler,
                         uint64_t *rays) {
    vec3 radiance = {0, 0, 0}, throughput = {1, 1, 1};
    bool sun_was_sampled = false, met_matte = false;
    for (int bounce = 0; bounce < MAX_BOUNCES; bounce++) {
        ray_hit hit;
        ++*rays;
        if (!tracer_nearest_hit(tracer, path, &hit)) {
            vec3 light = sky_dome_radiance(&scene->sky, path.direction);
            if (!sun_was_sampled) light = vec_add(light, sky_sun_radiance(&scene->sky, path.direction));
            radiance = vec_add(radiance, vec_mul(throughput, light));
            break;
        }
        surface_point point = surface_at(scene, &hit, vec_scale(path.direction, -1));
        if (met_matte) point.paint.roughness = larger(point.paint.roughness, MIN_INDIRECT_ROUGHNESS);
        met_matte |= point.paint.kind == MATERIAL_MATTE;
        if (!material_is_specular(&point.paint)) {
            vec3 light = direct_sunlight(&scene->sky, tracer, &point, sampler_draw(&sampler), rays);
            radiance = vec_add(radiance, vec_mul(throughput, light));
            sun_was_sampled = true;
        }
        scattering next =
            material_scatter(&point.paint, point.to_viewer, point.from_outside, sampler_draw(&sampler));
        throughput = vec_mul(throughput, next.weight);
        if (!survives(&throughput, bounce, &sampler)) break;
        path = leave(&point, basis_to_world(&point.axes, next.direction));
    }
    return vec_scale(radiance, MAX_SAMPLE_RADIANCE / larger(vec_largest(radiance), MAX_SAMPLE_RADIANCE));
}

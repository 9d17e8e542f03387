/* Path tracing, with next-event estimation and multiple importance sampling.
 *
 * Whoever includes this file first defines, for unit directions:
 *     ray_hit trace_nearest(world_ref world, vec3 origin, vec3 direction, float reach)
 *     bool trace_blocked(world_ref world, vec3 origin, vec3 direction, float reach)
 * A GPU runs path_trace. The CPU takes the same steps, for many paths at a time. */
#ifndef PART_RENDER_SHADING_PATH_H
#define PART_RENDER_SHADING_PATH_H

#include "render/shading/lights.h"

/* See-through surfaces that one path, or one shadow ray, may cross. They count as no bounce. */
#define MAX_CROSSINGS 64U
/* Paths dimmer than this are ended by chance, and the survivors brightened to make up for it. */
#define ROULETTE_THROUGHPUT 0.5F

STRUCT(path_state) {
    vec3 origin, direction, throughput;
    light_receiver last; /* where lights were last sampled */
    float
        last_density; /* of the direction taken there; 0 if no light sample could have found what it finds */
    float reach;      /* 0 once the path has ended */
    uint key, sample_index;
    uint bounces, crossings;
    uint bounces_by_kind; /* a byte for each */
    bool is_ending;       /* it may still find a light, but not scatter */
};

STRUCT(shadow_ray) {
    vec3 origin, direction;
    vec3 light;  /* what it adds to the sample if nothing is in the way */
    float reach; /* 0: there is none */
    uint key;
};

STRUCT(path_step) {
    path_state next;
    shadow_ray shadow;
    vec3 emitted;
};

static inline path_state path_begin(world_ref world, uint x_px, uint y_px, uint sample_index) {
    uint key = hash(hash(y_px << 16U | x_px) + FRAME(key));
    sample_set drawn = sampler_draw(key, sample_index);
    vec3 on_film = xyz(FRAME(top_left) + FRAME(pixel_right) * (to_float(x_px) + drawn.u[X]) +
                       FRAME(pixel_down) * (to_float(y_px) + drawn.v[X]));
    vec3 origin = xyz(FRAME(eye)), ahead = on_film;
    if (FRAME(is_orthographic) != 0U) {
        origin += on_film;
        ahead = xyz(FRAME(forward));
    }
    if (FRAME(focus_distance) > 0.0F) {
        vec3 disc = on_circle(drawn.v[Y]) * sqrtf(drawn.u[Y]);
        vec3 on_lens = xyz(FRAME(lens_right) * disc[X] + FRAME(lens_up) * disc[Y]);
        origin += on_lens;
        ahead -= on_lens / FRAME(focus_distance);
    }
    float stretch = length(ahead);
    path_state path = {origin + ahead * FRAME(near_distance),
                       ahead / stretch,
                       all3(1.0F),
                       {origin, all3(0.0F)},
                       0.0F,
                       smaller((FRAME(far_distance) - FRAME(near_distance)) * stretch, FAR_AWAY),
                       key,
                       sample_index,
                       0U,
                       0U,
                       0U,
                       false};
    return path;
}

/* The power heuristic. A density of 0 for `used` stands for a direction that only it can find. */
static inline float sampling_weight(float used, float other) {
    return used > 0.0F ? 1.0F / (1.0F + squared(other / used)) : 1.0F;
}

/* Also drops what is not a number, so that one degenerate triangle cannot spoil a pixel. */
static inline vec3 limited(world_ref world, vec3 light) {
    if (average(light) * 3.0F <= FRAME(max_radiance)) return light;
    return average(light) < FAR_AWAY ? light * smaller(FRAME(max_radiance) / largest(light), 1.0F)
                                     : all3(0.0F);
}

/* What a path that has hit nothing adds to its sample. */
static inline vec3 path_escape(world_ref world, path_state path) {
    vec4 sky = sky_evaluate(world, path.direction);
    vec3 light = xyz(sky) * sampling_weight(path.last_density, sky[W]);
    for (uint index = 0U; index < SCENE(sun_count); index++) {
        scene_sun sun = ITEM(suns, index);
        if (sun_covers(sun, path.direction))
            light += sun_radiance(sun) * sampling_weight(path.last_density, sun.chance / sun_steradians(sun));
    }
    return limited(world, path.throughput * light);
}

static inline vec3 path_emission(world_ref world, path_state path, ray_hit hit, surface_point point) {
    if (largest(xyz(ITEM(materials, point.material).emission)) == 0.0F) return all3(0.0F);
    vec3 light =
        surface_emission(world, point, -path.direction) * material_opacity(world, point, point.material);
    if (path.last_density > 0.0F)
        light *=
            sampling_weight(path.last_density, emitter_density(world, path.last, hit, point, path.direction));
    return limited(world, path.throughput * light);
}

static inline path_state path_cross(path_state path, surface_point point, float travelled) {
    path.origin = surface_exit(point, path.direction);
    path.reach = ++path.crossings <= MAX_CROSSINGS ? larger(path.reach - travelled, 0.0F) : 0.0F;
    return path;
}

/* Where a path scatters. Local directions are in `axes`; `outwards` is the triangle's normal on the viewer's
 * side. */
STRUCT(path_vertex) {
    surface_point point;
    surface_bsdf bsdf;
    basis axes;
    vec3 outwards, to_viewer;
};

/* A smoothed normal must not let light through a wall, nor turn a refraction into a reflection. */
static inline bool sides_agree(path_vertex at, vec3 direction, vec3 local) {
    return dot(direction, at.outwards) * local[Z] > 0.0F;
}

static inline light_receiver receiver_at(path_vertex at) {
    light_receiver receiver = {at.point.position, bsdf_transmits(at.bsdf) ? all3(0.0F) : at.axes.z};
    return receiver;
}

static inline shadow_ray path_connect(world_ref world, path_state path, path_vertex at, sample_set drawn) {
    shadow_ray shadow = {all3(0.0F), all3(0.0F), all3(0.0F), 0.0F,
                         path.key + path.sample_index * 0x9e3779b1U};
    light_sample light = light_choose(world, receiver_at(at), drawn.u[X], drawn.v[X], drawn.u[Z]);
    vec3 to_light = basis_to_local(at.axes, light.direction);
    if (!(light.density > 0.0F && sides_agree(at, light.direction, to_light))) return shadow;
    vec4 scattered = bsdf_evaluate(world, at.bsdf, at.to_viewer, to_light);
    float weight = (light.can_be_hit ? sampling_weight(light.density, scattered[W]) : 1.0F) / light.density;
    shadow.light = limited(world, path.throughput * xyz(scattered) * light.radiance * weight);
    if (!(largest(shadow.light) > 0.0F)) return shadow;
    shadow.origin = surface_exit(at.point, light.direction);
    shadow.direction = light.direction;
    shadow.reach = FAR_AWAY;
    if (!light.is_distant) {
        float span = length(light.end - shadow.origin);
        shadow.direction = (light.end - shadow.origin) / span;
        shadow.reach = span * (1.0F - 1e-5F);
    }
    return shadow;
}

static inline bool path_may_bounce(world_ref world, path_state path, uint bounce) {
    uint limit = bounce == BOUNCE_DIFFUSE  ? FRAME(max_diffuse)
                 : bounce == BOUNCE_GLOSSY ? FRAME(max_glossy)
                                           : FRAME(max_specular);
    return path.bounces < FRAME(max_bounces) && (path.bounces_by_kind >> 8U * bounce & 255U) < limit;
}

static inline path_state path_bounce(world_ref world, path_state path, path_vertex at, scattering next,
                                     bool passes_shadows, float roulette) {
    path.direction = basis_to_world(at.axes, next.direction);
    path.throughput *= next.weight;
    if (!sides_agree(at, path.direction, next.direction)) {
        if (next.density > 0.0F) path.throughput = all3(0.0F);
        path.direction -= at.outwards * (2.0F * dot(path.direction, at.outwards));
    }
    /* What a light sample brought through this glass must not be found again by refraction. */
    if (!(passes_shadows && next.density == 0.0F && next.direction[Z] < 0.0F)) {
        path.last = receiver_at(at);
        path.last_density = next.density;
    }
    path.origin = surface_exit(at.point, path.direction);
    path.is_ending = !path_may_bounce(world, path, next.bounce);
    path.bounces++;
    path.bounces_by_kind += 1U << 8U * next.bounce;
    float survival = smaller(largest(path.throughput) * (1.0F / ROULETTE_THROUGHPUT), 1.0F);
    path.reach = roulette < survival && dot(path.direction, path.direction) < 2.0F ? FAR_AWAY : 0.0F;
    path.throughput /= larger(survival, 1e-30F);
    return path;
}

/* Of the four random pairs, X places the light sample and Y the bounce; Z is the light's spare and chooses
 * the lobe, and W the material and the roulette. */
static inline path_step path_advance(world_ref world, path_state path, ray_hit hit) {
    surface_point point = surface_at(world, hit);
    float facing = -dot(path.direction, point.front);
    path_step result = {path, {all3(0.0F), all3(0.0F), all3(0.0F), 0.0F, 0U}, all3(0.0F)};
    if (path.bounces == 0U && (ITEM(materials, point.material).flags & HIDES_BACK) != 0U && facing < 0.0F) {
        result.next = path_cross(path, point, hit.distance);
        return result;
    }
    if ((ITEM(materials, point.material).flags & IS_SOLID) != 0U && facing < 0.0F)
        path.throughput *= vec_exp(xyz(ITEM(materials, point.material).absorption) * -hit.distance);
    result.emitted = path_emission(world, path, hit, point);
    result.next.reach = 0.0F;
    if (path.is_ending && ITEM(materials, point.material).lets_shadows_through == 0U) return result;

    path.key = hash(path.key + 0x9e3779b1U);
    sample_set drawn = sampler_draw(path.key, path.sample_index);
    material_choice chosen = material_choose(world, point, drawn.u[W]);
    path.throughput *= chosen.weight;
    if (chosen.material == NO_INDEX) {
        result.next = path_cross(path, point, hit.distance);
        return result;
    }
    basis axes = basis_around(material_normal(world, point, chosen.material, -path.direction));
    path_vertex at = {point, material_bsdf(world, point, chosen, facing > 0.0F), axes,
                      point.front * sign_of(facing), basis_to_local(axes, -path.direction)};
    if (!path.is_ending && !bsdf_is_specular(at.bsdf)) result.shadow = path_connect(world, path, at, drawn);
    scattering next = bsdf_sample(world, at.bsdf, at.to_viewer, drawn.v[Z], drawn.u[Y], drawn.v[Y]);
    if (next.bounce == BOUNCE_STRAIGHT_ON) {
        path.throughput *= next.weight;
        result.next = path_cross(path, point, hit.distance);
    } else if (!path.is_ending) {
        bool passes_shadows = largest(xyz(ITEM(materials, chosen.material).shadow_pass)) > 0.0F;
        result.next = path_bounce(world, path, at, next, passes_shadows, drawn.v[W]);
    }
    return result;
}

/* What a shadow ray adds to its sample, and in W how many rays that took. */
static inline vec4 shadow_trace(world_ref world, shadow_ray shadow) {
    if (SCENE(shadows_can_pass) == 0U)
        return with_w(trace_blocked(world, shadow.origin, shadow.direction, shadow.reach) ? all3(0.0F)
                                                                                          : shadow.light,
                      1.0F);
    vec3 end = shadow.origin + shadow.direction * shadow.reach;
    for (uint rays = 1U;; rays++) {
        ray_hit hit = trace_nearest(world, shadow.origin, shadow.direction, shadow.reach);
        if (hit.instance == NO_INDEX) return with_w(shadow.light, to_float(rays));
        surface_point point = surface_at(world, hit);
        shadow.light *=
            material_shadow_pass(world, point, shadow.direction, hash_fraction(shadow.key + rays));
        if (!(largest(shadow.light) > 0.0F) || rays > MAX_CROSSINGS)
            return with_w(all3(0.0F), to_float(rays));
        shadow.origin = surface_exit(point, shadow.direction);
        if (shadow.reach == FAR_AWAY) continue;
        /* Aimed anew, or the step off the surface could carry it into the light itself. */
        if (dot(end - shadow.origin, shadow.direction) <= 0.0F) return with_w(shadow.light, to_float(rays));
        shadow.reach = length(end - shadow.origin);
        shadow.direction = (end - shadow.origin) / shadow.reach;
    }
}

/* One sample of a pixel, and in W how many rays it took. */
static inline vec4 path_trace(world_ref world, uint x_px, uint y_px, uint sample_index) {
    vec4 sum = all4(0.0F);
    for (path_state path = path_begin(world, x_px, y_px, sample_index); path.reach > 0.0F;) {
        ray_hit hit = trace_nearest(world, path.origin, path.direction, path.reach);
        if (hit.instance == NO_INDEX) return sum + with_w(path_escape(world, path), 1.0F);
        path_step taken = path_advance(world, path, hit);
        sum += with_w(taken.emitted, 1.0F);
        if (taken.shadow.reach > 0.0F) sum += shadow_trace(world, taken.shadow);
        path = taken.next;
    }
    return sum;
}

#endif

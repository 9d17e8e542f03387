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
#define ROULETTE_THROUGHPUT 0.75F

STRUCT(path_state) {
    vec3 origin, direction, throughput;
    light_receiver last; /* where lights were last sampled */
    float
        last_density; /* of the direction taken there; 0 if no light sample could have found what it finds */
    float reach;      /* 0 once the path has ended */
    uint key, sample_digits;
    uint bounces, crossings;
    uint bounces_by_kind; /* a byte for each */
    uint medium;          /* the absorbing material that it has entered, or NO_INDEX */
    bool is_ending;       /* it may still find a light, but not scatter */
};

STRUCT(shadow_ray) {
    vec3 origin, direction;
    vec3 light;  /* what it adds to the sample if nothing is in the way */
    float reach; /* 0: there is none */
    uint key;
};

static inline uint next_key(uint key) { return (key ^ key >> 15U) * 0x735a2d97U + 0x9e3779b1U; }

static inline path_state path_begin(world_ref world, uint x_px, uint y_px, uint sample_index) {
    uint key = hash(hash(y_px << 16U | x_px) + FRAME(key));
    sample_set drawn = sampler_draw(key, sampler_digits(sample_index));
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
                       next_key(key),
                       sampler_digits(sample_index),
                       0U,
                       0U,
                       0U,
                       NO_INDEX,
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
static inline vec3 path_escape(world_ref world, path_state path, vec3 place_on_sky) {
    vec3 light = sky_radiance(world, place_on_sky) *
                 sampling_weight(path.last_density, sky_density_at(world, place_on_sky));
    for (uint index = 0U; index < SCENE(sun_count); index++) {
        scene_sun sun = ITEM(suns, index);
        if (sun_covers(sun, path.direction))
            light += sun_radiance(sun) * sampling_weight(path.last_density, sun.chance / sun_steradians(sun));
    }
    return limited(world, path.throughput * light);
}

static inline vec3 path_emission(world_ref world, path_state path, ray_hit hit, surface_point point) {
    vec3 light =
        surface_emission(world, point, -path.direction) * material_opacity(world, point, point.material);
    if (path.last_density == 0.0F) return light;
    return light *
           sampling_weight(path.last_density, emitter_density(world, path.last, hit, point, path.direction));
}

/* Where a path has met a surface. Local directions are in `axes`. */
STRUCT(path_vertex) {
    vec3 position;
    vec3 outwards; /* the triangle's unit normal, on the viewer's side */
    basis axes;
    vec3 to_viewer;
    vec3 throughput; /* up to here; black if the path ends */
    vec3 emitted;    /* what the surface adds to the sample */
    surface_bsdf bsdf;
    float gap, travelled;
    uint material; /* the part of a mix that was chosen */
    bool from_front;
};

/* The random numbers for a path's next vertex. Of the four pairs, X places the light sample and Y the bounce;
 * Z is the light's spare and chooses the lobe, and W the material and the roulette. */
static inline sample_set path_draw(path_state path) { return sampler_draw(path.key, path.sample_digits); }

/* What path_meet gives for a plain material in no medium, in far fewer steps. */
static inline path_vertex path_meet_plain(world_ref world, path_state path, ray_hit hit) {
    surface_point point = surface_at(world, hit);
    float side = sign_of(-dot(path.direction, point.front));
    surface_bsdf matte = {material_colour(world, point, point.material),
                          all3(0.0F),
                          MATERIAL_MATTE,
                          0.0F,
                          0.0F,
                          0.0F,
                          0.0F,
                          0.0F};
    path_vertex at = {point.position, point.front * side, basis_around(surface_normal(point) * side),
                      all3(0.0F),     path.throughput,    all3(0.0F),
                      matte,          point.gap,          hit.distance,
                      point.material, side > 0.0F};
    return at;
}

static inline path_vertex path_meet(world_ref world, path_state path, ray_hit hit, sample_set drawn) {
    surface_point point = surface_at(world, hit);
    uint flags = ITEM(materials, point.material).flags;
    float facing = -dot(path.direction, point.front);
    basis axes = {vec3(1.0F, 0.0F, 0.0F), vec3(0.0F, 1.0F, 0.0F), vec3(0.0F, 0.0F, 1.0F)};
    surface_bsdf nothing = {all3(0.0F), all3(0.0F), MATERIAL_NULL, 0.0F, 0.0F, 0.0F, 0.0F, 1.0F};
    path_vertex at = {point.position,
                      point.front * sign_of(facing),
                      axes,
                      -path.direction,
                      path.throughput,
                      all3(0.0F),
                      nothing,
                      point.gap,
                      hit.distance,
                      point.material,
                      facing > 0.0F};
    if ((flags & HIDES_BACK) != 0U && path.bounces == 0U && facing < 0.0F) return at;
    /* A solid's back also shows where the path is, if it began in there or has come out of another solid. */
    uint medium =
        path.medium == NO_INDEX && (flags & IS_SOLID) != 0U && facing < 0.0F ? point.material : path.medium;
    if (medium != NO_INDEX) at.throughput *= vec_exp(xyz(ITEM(materials, medium).absorption) * -hit.distance);
    if (ITEM(materials, point.material).emits != 0U)
        at.emitted = limited(world, at.throughput * path_emission(world, path, hit, point));
    if (path.is_ending && ITEM(materials, point.material).lets_shadows_through == 0U) {
        at.throughput = all3(0.0F);
        return at;
    }
    material_choice chosen = material_choose(world, point, drawn.u[W]);
    at.throughput *= chosen.weight;
    if (chosen.material == NO_INDEX) return at;
    at.axes = basis_around(material_normal(world, point, chosen.material, -path.direction));
    at.to_viewer = basis_to_local(at.axes, -path.direction);
    at.bsdf = material_bsdf(world, point, chosen, at.from_front);
    at.material = chosen.material;
    /* A light sample has crossed this glass already; as rough glass, it would take another. */
    if (at.bsdf.kind == MATERIAL_GLASS && path.last_density > 0.0F &&
        ITEM(materials, at.material).shadow_pass[W] > 0.0F)
        at.bsdf.roughness = 0.0F;
    return at;
}

static inline vec3 vertex_exit(path_vertex at, vec3 direction) {
    return at.position + at.outwards * (at.gap * sign_of(dot(direction, at.outwards)));
}

/* A smoothed normal must not let light through a wall, nor turn a refraction into a reflection. */
static inline bool sides_agree(path_vertex at, vec3 direction, vec3 local) {
    return dot(direction, at.outwards) * local[Z] > 0.0F;
}

static inline light_receiver receiver_at(path_vertex at) {
    light_receiver receiver = {at.position, bsdf_transmits(at.bsdf) ? all3(0.0F) : at.axes.z};
    return receiver;
}

static inline bool path_wants_light(path_state path, path_vertex at) {
    return !path.is_ending && at.bsdf.kind != MATERIAL_NULL && !bsdf_is_specular(at.bsdf);
}

static inline light_sample path_choose_light(world_ref world, path_vertex at, sample_set drawn) {
    return light_choose(world, receiver_at(at), drawn.u[X], drawn.v[X], drawn.u[Z]);
}

static inline shadow_ray path_connect(world_ref world, path_state path, path_vertex at, light_sample light) {
    vec3 to_light = basis_to_local(at.axes, light.direction);
    vec4 scattered = bsdf_evaluate(world, at.bsdf, at.to_viewer, to_light);
    float weight =
        1.0F /
        (light.density + (light.source != FROM_LAMP ? scattered[W] * (scattered[W] / light.density) : 0.0F));
    vec3 arriving = at.throughput * xyz(scattered) * light_radiance(world, light) * weight;
    bool is_distant = light.source <= FROM_SUN;
    vec3 origin = vertex_exit(at, light.direction), way = is_distant ? light.direction : light.end - origin;
    float span = length(way), reach = is_distant ? FAR_AWAY : span * (1.0F - 1e-5F);
    /* One comparison, since a branch for each reason would be hard to predict. */
    float worth =
        smaller(smaller(light.density, dot(light.direction, at.outwards) * to_light[Z]), average(arriving));
    shadow_ray shadow = {origin, way / span, arriving, worth > 0.0F ? reach : 0.0F,
                         path.key ^ path.sample_digits};
    return shadow;
}

static inline bool path_may_bounce(world_ref world, path_state path, uint bounce) {
    uint limit = bounce == BOUNCE_DIFFUSE  ? FRAME(max_diffuse)
                 : bounce == BOUNCE_GLOSSY ? FRAME(max_glossy)
                                           : FRAME(max_specular);
    return path.bounces < FRAME(max_bounces) && (path.bounces_by_kind >> 8U * bounce & 255U) < limit;
}

static inline path_state path_bounce(world_ref world, path_state path, path_vertex at, scattering next,
                                     float roulette) {
    path.direction = basis_to_world(at.axes, next.direction);
    if (!sides_agree(at, path.direction, next.direction)) {
        if (next.density > 0.0F) path.throughput = all3(0.0F);
        path.direction -= at.outwards * (2.0F * dot(path.direction, at.outwards));
    }
    bool refracts = at.bsdf.kind == MATERIAL_GLASS && next.direction[Z] < 0.0F;
    if (refracts) {

        path.medium = at.from_front && largest(xyz(ITEM(materials, at.material).absorption)) > 0.0F
                          ? at.material
                          : NO_INDEX;
    }
    /* What a light sample brought through this glass must not be found again by refraction. */
    if (!(refracts && next.density == 0.0F && ITEM(materials, at.material).shadow_pass[W] > 0.0F)) {
        path.last = receiver_at(at);
        path.last_density = next.density;
    }
    path.is_ending = !path_may_bounce(world, path, next.bounce);
    path.bounces++;
    path.bounces_by_kind += 1U << 8U * next.bounce;

    float survival = sqrtf(smaller(largest(path.throughput) * (1.0F / ROULETTE_THROUGHPUT), 1.0F));
    /* A direction that is not a number ends the path too. */
    path.reach = smaller(survival - roulette, dot(path.direction, path.direction)) > 0.0F ? FAR_AWAY : 0.0F;
    path.throughput /= larger(survival, 1e-30F);
    return path;
}

static inline path_state path_continue(world_ref world, path_state path, path_vertex at, sample_set drawn) {
    scattering next = bsdf_sample(world, at.bsdf, at.to_viewer, drawn.v[Z], drawn.u[Y], drawn.v[Y]);
    path.throughput = at.throughput * next.weight;
    if (next.bounce == BOUNCE_STRAIGHT_ON)
        path.reach = ++path.crossings <= MAX_CROSSINGS && largest(path.throughput) > 0.0F
                         ? path.reach - at.travelled
                         : 0.0F;
    else if (path.is_ending)
        path.reach = 0.0F;
    else
        path = path_bounce(world, path, at, next, drawn.v[W]);
    path.origin = vertex_exit(at, path.direction);
    if (path.is_ending && !light_may_lie_along(world, path.origin, path.direction)) path.reach = 0.0F;
    path.key = next_key(path.key);
    return path;
}

/* What a shadow ray adds to its sample, and in W how many rays that took. */
static inline vec4 shadow_trace(world_ref world, shadow_ray shadow) {
    shadow.light = limited(world, shadow.light);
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
        if (hit.instance == NO_INDEX)
            return sum + with_w(path_escape(world, path, sky_place(world, path.direction)), 1.0F);
        sample_set drawn = path_draw(path);
        path_vertex at = path_meet(world, path, hit, drawn);
        sum += with_w(at.emitted, 1.0F);
        if (path_wants_light(path, at)) {
            shadow_ray shadow = path_connect(world, path, at, path_choose_light(world, at, drawn));
            if (shadow.reach > 0.0F) sum += shadow_trace(world, shadow);
        }
        path = path_continue(world, path, at, drawn);
    }
    return sum;
}

#endif

/* Finds what rays hit, with Embree 3 or 4. Any number of threads may trace at once. */
#ifndef PART_RENDER_CPU_TRACER_H
#define PART_RENDER_CPU_TRACER_H

#include "render/scene/scene.h"

#if EMBREE_MAJOR == 4
#include <embree4/rtcore.h>
#else
#include <embree3/rtcore.h>
#endif

typedef struct ray_tracer {
    RTCDevice device;
    RTCScene scene;
} ray_tracer;

/* The scene is finished and outlives the tracer, which is closed even after a failure. */
bool tracer_open(ray_tracer *tracer, const render_scene *scene, part_error *error);
void tracer_close(ray_tracer *tracer);

#if EMBREE_MAJOR == 4
#define EMBREE_QUERY_1(function, scene, ray) function(scene, ray, NULL)
#define EMBREE_QUERY_8(function, valid, scene, rays) function(valid, scene, rays, NULL)
#else
#define EMBREE_CONTEXT (&(struct RTCIntersectContext){.instID = {RTC_INVALID_GEOMETRY_ID}})
#define EMBREE_QUERY_1(function, scene, ray) function(scene, EMBREE_CONTEXT, ray)
#define EMBREE_QUERY_8(function, valid, scene, rays) function(valid, scene, EMBREE_CONTEXT, rays)
#endif

static inline void tracer_set_ray(struct RTCRay *ray, vec3 origin, vec3 direction, float reach) {
    const vec4 lanes[] = {with_w(origin, 0), with_w(direction, 0),
                          (vec4)((uvec4)vec4(reach, 0, 0, 0) | uvec4(0, ~0U, 0, 0))};
    _Static_assert(sizeof lanes == sizeof *ray, "origin and near end, direction and time, far end and mask");
    memcpy(ray, lanes, sizeof lanes);
}

/* Instance 0's triangles are geometry 0 of the top scene itself. */
static inline uint tracer_instance(uint geometry, uint instance) {
    return geometry == RTC_INVALID_GEOMETRY_ID   ? NO_INDEX
           : instance == RTC_INVALID_GEOMETRY_ID ? 0
                                                 : instance;
}

static inline ray_hit trace_nearest(world_ref world, vec3 origin, vec3 direction, float reach) {
    struct RTCRayHit query;
    tracer_set_ray(&query.ray, origin, direction, reach);
    query.hit = (struct RTCHit){.geomID = RTC_INVALID_GEOMETRY_ID, .instID = {RTC_INVALID_GEOMETRY_ID}};
    EMBREE_QUERY_1(rtcIntersect1, world->tracer->scene, &query);
    return (ray_hit){query.ray.tfar, query.hit.u, query.hit.v,
                     tracer_instance(query.hit.geomID, query.hit.instID[0]), query.hit.primID};
}

static inline bool trace_blocked(world_ref world, vec3 origin, vec3 direction, float reach) {
    struct RTCRay query;
    tracer_set_ray(&query, origin, direction, reach);
    EMBREE_QUERY_1(rtcOccluded1, world->tracer->scene, &query);
    return query.tfar < 0;
}

#endif

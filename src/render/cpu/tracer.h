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
#define EMBREE_QUERY(function, ray, ...) function(__VA_ARGS__, ray, NULL)
#else
#define EMBREE_QUERY(function, ray, ...)                                                                     \
    function(__VA_ARGS__, &(struct RTCIntersectContext){.instID = {RTC_INVALID_GEOMETRY_ID}}, ray)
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
    EMBREE_QUERY(rtcIntersect1, &query, world->tracer->scene);
    return (ray_hit){query.ray.tfar, query.hit.u, query.hit.v,
                     tracer_instance(query.hit.geomID, query.hit.instID[0]), query.hit.primID};
}

static inline bool trace_blocked(world_ref world, vec3 origin, vec3 direction, float reach) {
    struct RTCRay query;
    tracer_set_ray(&query, origin, direction, reach);
    EMBREE_QUERY(rtcOccluded1, &query, world->tracer->scene);
    return query.tfar < 0;
}

enum { PACKET_RAYS = 8 };

/* Rays that run close together are faster side by side; scattered ones are slower. */
typedef struct {
    struct RTCRayHit8 query;
    int valid[PACKET_RAYS];
} ray_packet;

static inline void packet_clear(ray_packet *packet) {
    packet->query.ray = (struct RTCRay8){0};
    memset(packet->query.ray.mask, 0xff, sizeof packet->query.ray.mask);
    memset(packet->query.hit.geomID, 0xff, sizeof packet->query.hit.geomID);
    memset(packet->query.hit.instID, 0xff, sizeof packet->query.hit.instID);
    memset(packet->valid, 0, sizeof packet->valid);
}

static inline void packet_set(ray_packet *packet, uint lane, vec3 origin, vec3 direction, float reach) {
    struct RTCRay8 *rays = &packet->query.ray;
    packet->valid[lane] = -1;
    rays->org_x[lane] = origin[X];
    rays->org_y[lane] = origin[Y];
    rays->org_z[lane] = origin[Z];
    rays->dir_x[lane] = direction[X];
    rays->dir_y[lane] = direction[Y];
    rays->dir_z[lane] = direction[Z];
    rays->tfar[lane] = reach;
}

static inline void packet_trace(world_ref world, ray_packet *packet) {
    EMBREE_QUERY(rtcIntersect8, &packet->query, packet->valid, world->tracer->scene);
}

static inline ray_hit packet_hit(const ray_packet *packet, uint lane) {
    const struct RTCHit8 *hits = &packet->query.hit;
    return (ray_hit){packet->query.ray.tfar[lane], hits->u[lane], hits->v[lane],
                     tracer_instance(hits->geomID[lane], hits->instID[0][lane]), hits->primID[lane]};
}

#endif

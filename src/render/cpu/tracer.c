#include "render/tracer.h"

#include <embree3/rtcore.h>
#include <stdlib.h>

struct ray_tracer {
    RTCDevice device;
    RTCScene scene;
};

static bool check_device(RTCDevice device, const char *action, part_error *error) {
    enum RTCError code = rtcGetDeviceError(device);
    if (device && code == RTC_ERROR_NONE) return true;
    if (code == RTC_ERROR_OUT_OF_MEMORY) return FAIL_MEMORY(error);
    if (code == RTC_ERROR_UNSUPPORTED_CPU)
        return FAIL(error, ERROR_UNSUPPORTED, "Embree does not support this processor");
    return FAIL(error, ERROR_SYSTEM, "Embree could not %s (error %d)", action, (int)code);
}

/* Embree reads 16 bytes of each position; the normal that follows it is the padding. */
static bool build(ray_tracer *tracer, const render_scene *scene, part_error *error) {
    tracer->scene = rtcNewScene(tracer->device);
    RTCGeometry mesh = tracer->scene ? rtcNewGeometry(tracer->device, RTC_GEOMETRY_TYPE_TRIANGLE) : NULL;
    if (mesh) {
        rtcSetSharedGeometryBuffer(mesh, RTC_BUFFER_TYPE_VERTEX, 0, RTC_FORMAT_FLOAT3, scene->vertices, 0,
                                   sizeof(scene_vertex), scene->vertex_count);
        rtcSetSharedGeometryBuffer(mesh, RTC_BUFFER_TYPE_INDEX, 0, RTC_FORMAT_UINT3, scene->triangles, 0,
                                   sizeof(scene_triangle), scene->triangle_count);
        rtcCommitGeometry(mesh);
        rtcAttachGeometry(tracer->scene, mesh);
        rtcReleaseGeometry(mesh);
        rtcCommitScene(tracer->scene);
    }
    return check_device(tracer->device, "build the scene", error);
}

ray_tracer *tracer_create(const render_scene *scene, part_error *error) {
    ray_tracer *tracer = calloc(1, sizeof *tracer);
    if (!tracer) {
        (void)FAIL_MEMORY(error);
        return NULL;
    }
    /* One thread builds the same tree every time, and the tree decides ties between triangles. */
    tracer->device = rtcNewDevice("threads=1");
    if (check_device(tracer->device, "start", error) && build(tracer, scene, error)) return tracer;
    tracer_destroy(tracer);
    return NULL;
}

void tracer_destroy(ray_tracer *tracer) {
    if (!tracer) return;
    if (tracer->scene) rtcReleaseScene(tracer->scene);
    if (tracer->device) rtcReleaseDevice(tracer->device);
    free(tracer);
}

static struct RTCRay to_embree(ray path) {
    return (struct RTCRay){.org_x = path.origin.x,
                           .org_y = path.origin.y,
                           .org_z = path.origin.z,
                           .dir_x = path.direction.x,
                           .dir_y = path.direction.y,
                           .dir_z = path.direction.z,
                           .tfar = INFINITY,
                           .mask = UINT32_MAX};
}

bool tracer_nearest_hit(const ray_tracer *tracer, ray path, ray_hit *hit) {
    struct RTCIntersectContext context;
    rtcInitIntersectContext(&context);
    struct RTCRayHit query = {.ray = to_embree(path), .hit.geomID = RTC_INVALID_GEOMETRY_ID};
    rtcIntersect1(tracer->scene, &context, &query);
    const struct RTCHit *found = &query.hit;
    *hit = (ray_hit){found->primID, found->u, found->v, {found->Ng_x, found->Ng_y, found->Ng_z}};
    return found->geomID != RTC_INVALID_GEOMETRY_ID;
}

bool tracer_is_blocked(const ray_tracer *tracer, ray path) {
    struct RTCIntersectContext context;
    rtcInitIntersectContext(&context);
    struct RTCRay query = to_embree(path);
    rtcOccluded1(tracer->scene, &context, &query);
    return query.tfar < 0;
}

#include "render/cpu/tracer.h"

#include <stdlib.h>

/* Splitting triangles gives a faster tree, but builds a few times slower. */
enum { MAX_TRIANGLES_TO_SPLIT = 400000 };

static bool check_device(RTCDevice device, const char *action, part_error *error) {
    enum RTCError code = rtcGetDeviceError(device);
    if (device && code == RTC_ERROR_NONE) return true;
    if (code == RTC_ERROR_OUT_OF_MEMORY)
        return FAIL(error, ERROR_SYSTEM, "there is not enough memory for the scene");
    if (code == RTC_ERROR_UNSUPPORTED_CPU)
        return FAIL(error, ERROR_UNSUPPORTED, "Embree does not support this processor");
    return FAIL(error, ERROR_SYSTEM, "Embree could not %s (error %d)", action, (int)code);
}

static void attach(RTCScene to, RTCGeometry geometry, uint32_t id) {
    rtcCommitGeometry(geometry);
    rtcAttachGeometryByID(to, geometry, id);
    rtcReleaseGeometry(geometry);
}

/* Embree takes a NULL handle as one more error, so failures are looked for once, at the end. */
static RTCScene begin_mesh(RTCDevice device, const render_scene *scene, const scene_mesh *mesh) {
    RTCScene built = rtcNewScene(device);
    if (scene->triangles.count <= MAX_TRIANGLES_TO_SPLIT)
        rtcSetSceneBuildQuality(built, RTC_BUILD_QUALITY_HIGH);
    if (mesh->triangle_count == 0) return built;
    RTCGeometry geometry = rtcNewGeometry(device, RTC_GEOMETRY_TYPE_TRIANGLE);
    rtcSetSharedGeometryBuffer(geometry, RTC_BUFFER_TYPE_VERTEX, 0, RTC_FORMAT_FLOAT3, scene->vertices.items,
                               0, sizeof(scene_vertex), mesh->first_vertex + mesh->vertex_count);
    rtcSetSharedGeometryBuffer(geometry, RTC_BUFFER_TYPE_INDEX, 0, RTC_FORMAT_UINT3,
                               &scene->triangles.items[mesh->first_triangle], 0, sizeof(scene_triangle),
                               mesh->triangle_count);
    attach(built, geometry, 0);
    return built;
}

static void add_instance(const ray_tracer *tracer, RTCScene mesh, affine to_world, uint32_t id) {
    const vec4 columns[] = {with_w(to_world.x, 0), with_w(to_world.y, 0), with_w(to_world.z, 0),
                            with_w(to_world.origin, 1)};
    RTCGeometry geometry = rtcNewGeometry(tracer->device, RTC_GEOMETRY_TYPE_INSTANCE);
    rtcSetGeometryInstancedScene(geometry, mesh);
    rtcSetGeometryTransform(geometry, 0, RTC_FORMAT_FLOAT4X4_COLUMN_MAJOR, columns);
    attach(tracer->scene, geometry, id);
}

bool tracer_open(ray_tracer *tracer, const render_scene *scene, part_error *error) {
    /* One thread builds the same tree every time, and the tree decides ties between triangles. */
    *tracer = (ray_tracer){.device = rtcNewDevice("threads=1")};
    if (!check_device(tracer->device, "start", error)) return false;
    RTCScene *meshes = calloc(scene->meshes.count, sizeof(RTCScene));
    if (!meshes) return FAIL_MEMORY(error);
    tracer->scene = begin_mesh(tracer->device, scene, &scene->meshes.items[0]);
    for (size_t i = 1; i < scene->meshes.count; i++)
        rtcCommitScene(meshes[i] = begin_mesh(tracer->device, scene, &scene->meshes.items[i]));
    for (uint32_t i = 1; i < scene->instances.count; i++)
        add_instance(tracer, meshes[scene->instances.items[i].mesh], scene->instances.items[i].to_world, i);
    rtcCommitScene(tracer->scene);
    for (size_t i = 1; i < scene->meshes.count; i++) rtcReleaseScene(meshes[i]);
    free(meshes);
    return check_device(tracer->device, "build the scene", error);
}

void tracer_close(ray_tracer *tracer) {
    if (tracer->scene) rtcReleaseScene(tracer->scene);
    if (tracer->device) rtcReleaseDevice(tracer->device);
}

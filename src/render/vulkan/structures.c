#include "render/vulkan/structures.h"

#include <stdlib.h>

enum {
    STRUCTURE_ALIGNMENT = 256,
    BLOCK_BYTES = 256 * MEBIBYTE,  /* unless one structure needs more */
    SCRATCH_BYTES = 64 * MEBIBYTE, /* likewise */
    BATCH_BUILDS = 256,
    TRIANGLE_BYTES = 3 * sizeof(uint32_t),
};
static const VkBufferUsageFlags INPUT_USAGE =
    VK_BUFFER_USAGE_ACCELERATION_STRUCTURE_BUILD_INPUT_READ_ONLY_BIT_KHR;

/* Every driver allows this much. */
_Static_assert(SCENE_MAX_OBJECTS < (1 << 24) - 1 && SCENE_MAX_TRIANGLES < (1 << 29), "too many to build");

/* What one structure is built from. */
typedef struct {
    VkAccelerationStructureGeometryKHR geometry;
    VkAccelerationStructureBuildRangeInfoKHR range;
} build_input;

static build_input input_of(const card_structures *structures, const render_scene *scene, size_t index,
                            VkDeviceAddress vertices) {
    build_input input = {.geometry = {.sType = VK_STRUCTURE_TYPE_ACCELERATION_STRUCTURE_GEOMETRY_KHR,
                                      .flags = VK_GEOMETRY_OPAQUE_BIT_KHR}};
    if (index == structures->top) {
        input.range.primitiveCount = structures->instance_count;
        input.geometry.geometryType = VK_GEOMETRY_TYPE_INSTANCES_KHR;
        input.geometry.geometry.instances = (VkAccelerationStructureGeometryInstancesDataKHR){
            .sType = VK_STRUCTURE_TYPE_ACCELERATION_STRUCTURE_GEOMETRY_INSTANCES_DATA_KHR,
            .data.deviceAddress = structures->instances.address};
        return input;
    }
    const scene_mesh *mesh = &scene->meshes.items[index];
    input.range.primitiveCount = mesh->triangle_count;
    input.geometry.geometryType = VK_GEOMETRY_TYPE_TRIANGLES_KHR;
    input.geometry.geometry.triangles = (VkAccelerationStructureGeometryTrianglesDataKHR){
        .sType = VK_STRUCTURE_TYPE_ACCELERATION_STRUCTURE_GEOMETRY_TRIANGLES_DATA_KHR,
        .vertexFormat = VK_FORMAT_R32G32B32_SFLOAT,
        .vertexData.deviceAddress = vertices + mesh->first_vertex * sizeof(scene_vertex),
        .vertexStride = sizeof(scene_vertex),
        .maxVertex = mesh->vertex_count - 1,
        .indexType = VK_INDEX_TYPE_UINT32,
        .indexData.deviceAddress =
            structures->indices.address + (VkDeviceSize)mesh->first_triangle * TRIANGLE_BYTES};
    return input;
}

static VkAccelerationStructureTypeKHR level(bool is_top) {
    return is_top ? VK_ACCELERATION_STRUCTURE_TYPE_TOP_LEVEL_KHR
                  : VK_ACCELERATION_STRUCTURE_TYPE_BOTTOM_LEVEL_KHR;
}

static VkAccelerationStructureBuildGeometryInfoKHR build_of(const build_input *input) {
    return (VkAccelerationStructureBuildGeometryInfoKHR){
        .sType = VK_STRUCTURE_TYPE_ACCELERATION_STRUCTURE_BUILD_GEOMETRY_INFO_KHR,
        .type = level(input->geometry.geometryType == VK_GEOMETRY_TYPE_INSTANCES_KHR),
        .flags = VK_BUILD_ACCELERATION_STRUCTURE_PREFER_FAST_TRACE_BIT_KHR,
        .mode = VK_BUILD_ACCELERATION_STRUCTURE_MODE_BUILD_KHR,
        .geometryCount = 1,
        .pGeometries = &input->geometry};
}

static VkDeviceSize scratch_alignment(const vulkan_context *context) {
    return context->adapter->building.minAccelerationStructureScratchOffsetAlignment;
}

static void measure(const vulkan_context *context, card_structures *structures, const render_scene *scene,
                    size_t index) {
    build_input input = input_of(structures, scene, index, 0);
    VkAccelerationStructureBuildGeometryInfoKHR build = build_of(&input);
    VkAccelerationStructureBuildSizesInfoKHR sizes = {
        .sType = VK_STRUCTURE_TYPE_ACCELERATION_STRUCTURE_BUILD_SIZES_INFO_KHR};
    context->vkGetAccelerationStructureBuildSizesKHR(context->device,
                                                     VK_ACCELERATION_STRUCTURE_BUILD_TYPE_DEVICE_KHR, &build,
                                                     &input.range.primitiveCount, &sizes);
    structures->all[index].bytes = round_up(sizes.accelerationStructureSize, STRUCTURE_ALIGNMENT);
    structures->all[index].scratch_bytes = round_up(sizes.buildScratchSize, scratch_alignment(context));
}

static void add_up(card_structures *structures, const render_scene *scene) {
    VkDeviceSize bytes = 0, all_scratch_bytes = 0, room_bytes = SCRATCH_BYTES;
    for (size_t i = 0; i <= structures->top; i++) {
        const structure *each = &structures->all[i];
        bytes += each->bytes;
        all_scratch_bytes += each->scratch_bytes;
        if (each->scratch_bytes > room_bytes) room_bytes = each->scratch_bytes;
    }
    structures->scratch_bytes = all_scratch_bytes < room_bytes ? all_scratch_bytes : room_bytes;
    structures->peak_bytes = bytes + structures->scratch_bytes + scene->triangles.count * TRIANGLE_BYTES +
                             structures->instance_count * sizeof(VkAccelerationStructureInstanceKHR);
}

bool structures_plan(const vulkan_context *context, card_structures *structures, const render_scene *scene,
                     part_error *error) {
    *structures = (card_structures){.all = calloc(scene->meshes.count + 1, sizeof(structure)),
                                    .top = scene->meshes.count};
    if (!structures->all) return FAIL_MEMORY(error);
    for (size_t i = 0; i < scene->instances.count; i++) {
        const scene_instance *instance = &scene->instances.items[i];
        if (instance->triangle_count == 0) continue;
        structures->instance_count++;
        if (!structures->all[instance->mesh].bytes) measure(context, structures, scene, instance->mesh);
    }
    measure(context, structures, scene, structures->top);
    add_up(structures, scene);
    return true;
}

/* Puts the structures from `first` to before `end` in one new buffer. */
static bool create_block(vulkan_context *context, card_structures *structures, size_t first, size_t end,
                         VkDeviceSize bytes, part_error *error) {
    if (!ARRAY_PUSH(structures->blocks, (vulkan_buffer){0})) return FAIL_MEMORY(error);
    vulkan_buffer *block = &structures->blocks.items[structures->blocks.count - 1];
    if (!buffer_create_on_card(context, block, bytes, VK_BUFFER_USAGE_ACCELERATION_STRUCTURE_STORAGE_BIT_KHR,
                               error))
        return false;
    VkAccelerationStructureCreateInfoKHR info = {
        .sType = VK_STRUCTURE_TYPE_ACCELERATION_STRUCTURE_CREATE_INFO_KHR, .buffer = block->handle};
    for (size_t i = first; i < end; i++, info.offset += info.size) {
        structure *each = &structures->all[i];
        info.size = each->bytes;
        info.type = level(i == structures->top);
        if (!each->bytes) continue;
        VkAccelerationStructureDeviceAddressInfoKHR made = {
            .sType = VK_STRUCTURE_TYPE_ACCELERATION_STRUCTURE_DEVICE_ADDRESS_INFO_KHR};
        VkResult result = context->vkCreateAccelerationStructureKHR(context->device, &info, NULL,
                                                                    &made.accelerationStructure);
        if (!vulkan_check(result, "create an acceleration structure", error)) return false;
        each->handle = made.accelerationStructure;
        each->address = context->vkGetAccelerationStructureDeviceAddressKHR(context->device, &made);
    }
    return true;
}

static bool create_all(vulkan_context *context, card_structures *structures, part_error *error) {
    for (size_t first = 0, end = 0; first <= structures->top; first = end) {
        VkDeviceSize bytes = 0;
        while (end <= structures->top && (bytes == 0 || bytes + structures->all[end].bytes <= BLOCK_BYTES))
            bytes += structures->all[end++].bytes;
        if (!create_block(context, structures, first, end, bytes, error)) return false;
    }
    return true;
}

/* A build takes indices side by side. They count from the mesh's first vertex, since a driver may size its
 * scratch by the highest. */
static bool upload_indices(vulkan_context *context, card_structures *structures, const render_scene *scene,
                           part_error *error) {
    uint32_t(*packed)[3] = calloc(scene->triangles.count, TRIANGLE_BYTES);
    if (!packed) return FAIL_MEMORY(error);
    for (size_t m = 0; m < scene->meshes.count; m++) {
        const scene_mesh *mesh = &scene->meshes.items[m];
        if (!structures->all[m].bytes) continue;
        for (uint32_t t = mesh->first_triangle; t < mesh->first_triangle + mesh->triangle_count; t++)
            for (int corner = 0; corner < 3; corner++)
                packed[t][corner] = scene->triangles.items[t].vertices[corner] - mesh->first_vertex;
    }
    bool ok = buffer_upload(context, &structures->indices, packed, scene->triangles.count * TRIANGLE_BYTES,
                            INPUT_USAGE, error);
    free(packed);
    return ok;
}

static VkTransformMatrixKHR rows_of(affine map) {
    return (VkTransformMatrixKHR){{{map.x[X], map.y[X], map.z[X], map.origin[X]},
                                   {map.x[Y], map.y[Y], map.z[Y], map.origin[Y]},
                                   {map.x[Z], map.y[Z], map.z[Z], map.origin[Z]}}};
}

static bool upload_instances(vulkan_context *context, card_structures *structures, const render_scene *scene,
                             part_error *error) {
    VkAccelerationStructureInstanceKHR *placed = calloc(structures->instance_count, sizeof *placed);
    if (!placed) return FAIL_MEMORY(error);
    size_t count = 0;
    for (size_t i = 0; i < scene->instances.count; i++) {
        const scene_instance *instance = &scene->instances.items[i];
        if (instance->triangle_count == 0) continue;
        placed[count++] = (VkAccelerationStructureInstanceKHR){
            .transform = rows_of(instance->to_world),
            .instanceCustomIndex = i,
            .mask = 0xff,
            .flags = VK_GEOMETRY_INSTANCE_TRIANGLE_FACING_CULL_DISABLE_BIT_KHR,
            .accelerationStructureReference = structures->all[instance->mesh].address};
    }
    bool ok =
        buffer_upload(context, &structures->instances, placed, count * sizeof *placed, INPUT_USAGE, error);
    free(placed);
    return ok;
}

/* Builds, all at once, as many from `*next` to before `end` as the scratch buffer has room for. */
static bool build_batch(vulkan_context *context, const card_structures *structures, const render_scene *scene,
                        VkDeviceAddress vertices, size_t *next, size_t end, part_error *error) {
    build_input inputs[BATCH_BUILDS];
    VkAccelerationStructureBuildGeometryInfoKHR builds[BATCH_BUILDS];
    const VkAccelerationStructureBuildRangeInfoKHR *ranges[BATCH_BUILDS];
    VkDeviceAddress scratch = round_up(structures->scratch.address, scratch_alignment(context));
    VkDeviceSize used_bytes = 0;
    uint32_t count = 0;
    for (; *next < end && count < BATCH_BUILDS; ++*next) {
        const structure *each = &structures->all[*next];
        if (!each->handle) continue;
        if (used_bytes + each->scratch_bytes > structures->scratch_bytes) break;
        inputs[count] = input_of(structures, scene, *next, vertices);
        builds[count] = build_of(&inputs[count]);
        builds[count].dstAccelerationStructure = each->handle;
        builds[count].scratchData.deviceAddress = scratch + used_bytes;
        ranges[count] = &inputs[count].range;
        used_bytes += each->scratch_bytes;
        count++;
    }
    if (count == 0) return true;
    VkCommandBuffer commands = setup_begin(context, error);
    if (!commands) return false;
    context->vkCmdBuildAccelerationStructuresKHR(commands, count, builds, ranges);
    return setup_run(context, error);
}

static void destroy_inputs(const vulkan_context *context, card_structures *structures) {
    buffer_destroy(context, &structures->indices);
    buffer_destroy(context, &structures->instances);
    buffer_destroy(context, &structures->scratch);
}

bool structures_build(vulkan_context *context, card_structures *structures, const render_scene *scene,
                      VkDeviceAddress vertices, part_error *error) {
    if (!create_all(context, structures, error) || !upload_indices(context, structures, scene, error) ||
        !upload_instances(context, structures, scene, error) ||
        !buffer_create_on_card(context, &structures->scratch,
                               structures->scratch_bytes + scratch_alignment(context),
                               VK_BUFFER_USAGE_STORAGE_BUFFER_BIT, error))
        return false;
    size_t next = 0;
    while (next < structures->top)
        if (!build_batch(context, structures, scene, vertices, &next, structures->top, error)) return false;
    if (!build_batch(context, structures, scene, vertices, &next, structures->top + 1, error)) return false;
    destroy_inputs(context, structures);
    return true;
}

void structures_destroy(const vulkan_context *context, card_structures *structures) {
    if (!structures->all) return;
    destroy_inputs(context, structures);
    for (size_t i = structures->top + 1; i-- > 0;)
        context->vkDestroyAccelerationStructureKHR(context->device, structures->all[i].handle, NULL);
    for (size_t i = 0; i < structures->blocks.count; i++)
        buffer_destroy(context, &structures->blocks.items[i]);
    structures_forget(structures);
}

void structures_forget(card_structures *structures) {
    free(structures->all);
    free(structures->blocks.items);
    *structures = (card_structures){0};
}

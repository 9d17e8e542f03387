#include "render/vulkan/launcher.h"

enum { STARTED, ENDED, TIMESTAMP_COUNT };

/* These are within what every driver allows. */
_Static_assert(LAUNCH_MAX_JOBS * sizeof(tile_job) <= 65536, "too much for vkCmdUpdateBuffer");
_Static_assert(LAUNCH_MAX_JOBS *TILE_SIDE_PX <= 65535, "too tall a launch");
_Static_assert(LAUNCH_SUMS_BYTES <= 1 << 27, "too large a storage buffer");

static bool create_pool(const vulkan_context *context, card_launcher *launcher, part_error *error) {
    VkDescriptorPoolSize sizes[BINDING_COUNT];
    for (int i = 0; i < BINDING_COUNT; i++)
        sizes[i] = (VkDescriptorPoolSize){BINDING_TYPES[i], SUBMISSION_COUNT};
    VkDescriptorPoolCreateInfo info = {.sType = VK_STRUCTURE_TYPE_DESCRIPTOR_POOL_CREATE_INFO,
                                       .maxSets = SUBMISSION_COUNT,
                                       .poolSizeCount = BINDING_COUNT,
                                       .pPoolSizes = sizes};
    return vulkan_check(vkCreateDescriptorPool(context->device, &info, NULL, &launcher->pool),
                        "create descriptors", error);
}

static bool create_slot(vulkan_context *context, const card_launcher *launcher, launch_slot *slot,
                        part_error *error) {
    VkDescriptorSetAllocateInfo set = {.sType = VK_STRUCTURE_TYPE_DESCRIPTOR_SET_ALLOCATE_INFO,
                                       .descriptorPool = launcher->pool,
                                       .descriptorSetCount = 1,
                                       .pSetLayouts = &launcher->pipeline.set_layout};
    VkQueryPoolCreateInfo queries = {.sType = VK_STRUCTURE_TYPE_QUERY_POOL_CREATE_INFO,
                                     .queryType = VK_QUERY_TYPE_TIMESTAMP,
                                     .queryCount = TIMESTAMP_COUNT};
    VkBufferUsageFlags uniform = VK_BUFFER_USAGE_UNIFORM_BUFFER_BIT,
                       storage = VK_BUFFER_USAGE_STORAGE_BUFFER_BIT;
    return buffer_create_on_card(context, &slot->frame, sizeof(frame_data), uniform, error) &&
           buffer_create_on_card(context, &slot->jobs, sizeof slot->list.jobs, storage, error) &&
           buffer_create_on_host(context, &slot->sums, LAUNCH_SUMS_BYTES, storage, error) &&
           vulkan_check(vkAllocateDescriptorSets(context->device, &set, &slot->bindings),
                        "create descriptors", error) &&
           vulkan_check(vkCreateQueryPool(context->device, &queries, NULL, &slot->timestamps),
                        "create timestamp queries", error);
}

static void bind_slot(const vulkan_context *context, const launch_slot *slot, VkAccelerationStructureKHR top,
                      VkBuffer scene) {
    VkWriteDescriptorSetAccelerationStructureKHR structure = {
        .sType = VK_STRUCTURE_TYPE_WRITE_DESCRIPTOR_SET_ACCELERATION_STRUCTURE_KHR,
        .accelerationStructureCount = 1,
        .pAccelerationStructures = &top};
    VkBuffer buffers[BINDING_COUNT] = {[BINDING_SCENE] = scene,
                                       [BINDING_FRAME] = slot->frame.handle,
                                       [BINDING_JOBS] = slot->jobs.handle,
                                       [BINDING_SUMS] = slot->sums.handle};
    for (uint32_t i = 0; i < BINDING_COUNT; i++) {
        VkDescriptorBufferInfo whole = {.buffer = buffers[i], .range = VK_WHOLE_SIZE};
        VkWriteDescriptorSet write = {.sType = VK_STRUCTURE_TYPE_WRITE_DESCRIPTOR_SET,
                                      .pNext = i == BINDING_STRUCTURE ? &structure : NULL,
                                      .dstSet = slot->bindings,
                                      .dstBinding = i,
                                      .descriptorCount = 1,
                                      .descriptorType = BINDING_TYPES[i],
                                      .pBufferInfo = i == BINDING_STRUCTURE ? NULL : &whole};
        vkUpdateDescriptorSets(context->device, 1, &write, 0, NULL);
    }
}

bool launcher_create(vulkan_context *context, card_launcher *launcher, VkAccelerationStructureKHR top,
                     VkBuffer scene, part_error *error) {
    launcher->work_limit = LAUNCH_LEAST_WORK;
    if (!pipeline_create(context, &launcher->pipeline, error) || !create_pool(context, launcher, error))
        return false;
    for (int i = 0; i < SUBMISSION_COUNT; i++) {
        if (!create_slot(context, launcher, &launcher->slots[i], error)) return false;
        bind_slot(context, &launcher->slots[i], top, scene);
    }
    return true;
}

void launcher_destroy(const vulkan_context *context, card_launcher *launcher) {
    vkDestroyDescriptorPool(context->device, launcher->pool, NULL);
    for (int i = 0; i < SUBMISSION_COUNT; i++) {
        launch_slot *slot = &launcher->slots[i];
        vkDestroyQueryPool(context->device, slot->timestamps, NULL);
        buffer_destroy(context, &slot->frame);
        buffer_destroy(context, &slot->jobs);
        buffer_destroy(context, &slot->sums);
    }
    pipeline_destroy(context, &launcher->pipeline);
}

/* Both timestamps wait for all earlier work, so no time is counted for two launches. */
static void record_launch(const vulkan_context *context, const path_pipeline *pipeline,
                          const launch_slot *slot, VkCommandBuffer commands, const frame_data *frame) {
    VkPipelineStageFlags tracing = VK_PIPELINE_STAGE_RAY_TRACING_SHADER_BIT_KHR;
    vkCmdResetQueryPool(commands, slot->timestamps, 0, TIMESTAMP_COUNT);
    vkCmdWriteTimestamp(commands, VK_PIPELINE_STAGE_BOTTOM_OF_PIPE_BIT, slot->timestamps, STARTED);
    vkCmdUpdateBuffer(commands, slot->frame.handle, 0, sizeof *frame, frame);
    vkCmdUpdateBuffer(commands, slot->jobs.handle, 0, slot->list.count * sizeof(tile_job), slot->list.jobs);
    record_barrier(commands, VK_PIPELINE_STAGE_TRANSFER_BIT, VK_ACCESS_TRANSFER_WRITE_BIT, tracing,
                   VK_ACCESS_UNIFORM_READ_BIT | VK_ACCESS_SHADER_READ_BIT);
    pipeline_record_launch(context, pipeline, commands, slot->bindings, slot->list.count);
    record_barrier(commands, tracing, VK_ACCESS_SHADER_WRITE_BIT, VK_PIPELINE_STAGE_HOST_BIT,
                   VK_ACCESS_HOST_READ_BIT);
    vkCmdWriteTimestamp(commands, VK_PIPELINE_STAGE_BOTTOM_OF_PIPE_BIT, slot->timestamps, ENDED);
}

/* A fence without timestamps means that a reset has dropped the work. */
static bool collect(const vulkan_context *context, card_launcher *launcher, const launch_slot *slot,
                    const tile_batch *batch, part_error *error) {
    uint64_t ticks[TIMESTAMP_COUNT];
    VkResult result = vkGetQueryPoolResults(context->device, slot->timestamps, 0, TIMESTAMP_COUNT,
                                            sizeof ticks, ticks, sizeof *ticks, VK_QUERY_RESULT_64_BIT);
    if (result == VK_NOT_READY) result = VK_ERROR_DEVICE_LOST;
    if (!vulkan_check(result, "read timestamps", error) || !buffer_refresh(context, &slot->sums, error))
        return false;
    uint64_t elapsed = (ticks[ENDED] - ticks[STARTED]) & context->adapter->timestamp_mask;
    double seconds = (double)elapsed * context->adapter->timestamp_period_s;
    jobs_gather(&slot->list, slot->sums.mapped, seconds, batch);
    launcher->work_limit = jobs_next_limit(&slot->list, seconds, launcher->work_limit);
    return true;
}

bool launcher_draw(vulkan_context *context, card_launcher *launcher, const tile_batch *batch, double limit_s,
                   part_error *error) {
    job_cursor cursor = {0};
    for (int turn = 0, idle = 0; idle < SUBMISSION_COUNT; turn = (turn + 1) % SUBMISSION_COUNT) {
        launch_slot *slot = &launcher->slots[turn];
        submission *work = &context->submissions[turn];
        if (work->is_pending && !(submission_wait(context, work, limit_s, error) &&
                                  collect(context, launcher, slot, batch, error)))
            return false;
        jobs_take(&slot->list, batch, &cursor, launcher->work_limit);
        if (slot->list.count == 0) {
            idle++;
            continue;
        }
        if (!submission_begin(work, error)) return false;
        record_launch(context, &launcher->pipeline, slot, work->commands, batch->frame);
        if (!submission_send(context, work, error)) return false;
    }
    return true;
}

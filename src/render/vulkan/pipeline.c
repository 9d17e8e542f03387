#include "render/vulkan/pipeline.h"

#include <stdlib.h>

#define EMBED_SHADER(name, file)                                                                             \
    __asm__(".pushsection .rodata\n.balign 4\n" #name ":\n.incbin \"" SHADERS "/" file ".spv\"\n" #name      \
            "_bytes:\n.long " #name "_bytes - " #name "\n.popsection");                                      \
    extern __attribute__((visibility("hidden"))) const uint32_t name[], name##_bytes

EMBED_SHADER(paths_code, "paths.rgen");
EMBED_SHADER(nearest_miss_code, "nearest.rmiss");
EMBED_SHADER(blocked_miss_code, "blocked.rmiss");
EMBED_SHADER(nearest_hit_code, "nearest.rchit");

/* Each shader is a group of its own. */
enum { GENERATION, FIRST_MISS, HIT = FIRST_MISS + 2, SHADER_COUNT };

static const struct {
    VkShaderStageFlagBits stage;
    const uint32_t *code, *bytes;
} SHADER_CODE[SHADER_COUNT] = {
    [GENERATION] = {VK_SHADER_STAGE_RAYGEN_BIT_KHR, paths_code, &paths_code_bytes},
    [FIRST_MISS + MISS_NEAREST] = {VK_SHADER_STAGE_MISS_BIT_KHR, nearest_miss_code, &nearest_miss_code_bytes},
    [FIRST_MISS + MISS_BLOCKED] = {VK_SHADER_STAGE_MISS_BIT_KHR, blocked_miss_code, &blocked_miss_code_bytes},
    [HIT] = {VK_SHADER_STAGE_CLOSEST_HIT_BIT_KHR, nearest_hit_code, &nearest_hit_code_bytes},
};

const VkDescriptorType BINDING_TYPES[BINDING_COUNT] = {
    [BINDING_STRUCTURE] = VK_DESCRIPTOR_TYPE_ACCELERATION_STRUCTURE_KHR,
    [BINDING_SCENE] = VK_DESCRIPTOR_TYPE_UNIFORM_BUFFER,
    [BINDING_FRAME] = VK_DESCRIPTOR_TYPE_UNIFORM_BUFFER,
    [BINDING_JOBS] = VK_DESCRIPTOR_TYPE_STORAGE_BUFFER,
    [BINDING_SUMS] = VK_DESCRIPTOR_TYPE_STORAGE_BUFFER,
};

static bool create_layout(const vulkan_context *context, path_pipeline *pipeline, part_error *error) {
    VkDescriptorSetLayoutBinding bindings[BINDING_COUNT];
    for (uint32_t i = 0; i < BINDING_COUNT; i++)
        bindings[i] = (VkDescriptorSetLayoutBinding){.binding = i,
                                                     .descriptorType = BINDING_TYPES[i],
                                                     .descriptorCount = 1,
                                                     .stageFlags = VK_SHADER_STAGE_RAYGEN_BIT_KHR};
    VkDescriptorSetLayoutCreateInfo set = {.sType = VK_STRUCTURE_TYPE_DESCRIPTOR_SET_LAYOUT_CREATE_INFO,
                                           .bindingCount = BINDING_COUNT,
                                           .pBindings = bindings};
    VkPipelineLayoutCreateInfo layout = {.sType = VK_STRUCTURE_TYPE_PIPELINE_LAYOUT_CREATE_INFO,
                                         .setLayoutCount = 1,
                                         .pSetLayouts = &pipeline->set_layout};
    VkResult result = vkCreateDescriptorSetLayout(context->device, &set, NULL, &pipeline->set_layout);
    if (result == VK_SUCCESS)
        result = vkCreatePipelineLayout(context->device, &layout, NULL, &pipeline->layout);
    return vulkan_check(result, "lay out the pipeline", error);
}

static VkResult create_stage(const vulkan_context *context, uint32_t shader,
                             VkPipelineShaderStageCreateInfo *stage) {
    *stage = (VkPipelineShaderStageCreateInfo){.sType = VK_STRUCTURE_TYPE_PIPELINE_SHADER_STAGE_CREATE_INFO,
                                               .stage = SHADER_CODE[shader].stage,
                                               .pName = "main"};
    VkShaderModuleCreateInfo module = {.sType = VK_STRUCTURE_TYPE_SHADER_MODULE_CREATE_INFO,
                                       .codeSize = *SHADER_CODE[shader].bytes,
                                       .pCode = SHADER_CODE[shader].code};
    return vkCreateShaderModule(context->device, &module, NULL, &stage->module);
}

static VkRayTracingShaderGroupCreateInfoKHR group_of(uint32_t shader) {
    return (VkRayTracingShaderGroupCreateInfoKHR){
        .sType = VK_STRUCTURE_TYPE_RAY_TRACING_SHADER_GROUP_CREATE_INFO_KHR,
        .type = shader == HIT ? VK_RAY_TRACING_SHADER_GROUP_TYPE_TRIANGLES_HIT_GROUP_KHR
                              : VK_RAY_TRACING_SHADER_GROUP_TYPE_GENERAL_KHR,
        .generalShader = shader == HIT ? VK_SHADER_UNUSED_KHR : shader,
        .closestHitShader = shader == HIT ? shader : VK_SHADER_UNUSED_KHR,
        .anyHitShader = VK_SHADER_UNUSED_KHR,
        .intersectionShader = VK_SHADER_UNUSED_KHR};
}

static bool compile(const vulkan_context *context, path_pipeline *pipeline, part_error *error) {
    VkPipelineShaderStageCreateInfo stages[SHADER_COUNT] = {0};
    VkRayTracingShaderGroupCreateInfoKHR groups[SHADER_COUNT];
    VkResult result = VK_SUCCESS;
    for (uint32_t i = 0; i < SHADER_COUNT && result == VK_SUCCESS; i++) {
        groups[i] = group_of(i);
        result = create_stage(context, i, &stages[i]);
    }
    VkRayTracingPipelineCreateInfoKHR info = {.sType = VK_STRUCTURE_TYPE_RAY_TRACING_PIPELINE_CREATE_INFO_KHR,
                                              .stageCount = SHADER_COUNT,
                                              .pStages = stages,
                                              .groupCount = SHADER_COUNT,
                                              .pGroups = groups,
                                              .maxPipelineRayRecursionDepth = 1,
                                              .layout = pipeline->layout};
    if (result == VK_SUCCESS)
        result = context->vkCreateRayTracingPipelinesKHR(context->device, VK_NULL_HANDLE, VK_NULL_HANDLE, 1,
                                                         &info, NULL, &pipeline->handle);
    for (int i = 0; i < SHADER_COUNT; i++) vkDestroyShaderModule(context->device, stages[i].module, NULL);
    return vulkan_check(result, "compile the shaders", error);
}

/* Each record is aligned as strictly as the start of a region must be, so that any can be one. */
static bool create_table(vulkan_context *context, path_pipeline *pipeline, part_error *error) {
    const VkPhysicalDeviceRayTracingPipelinePropertiesKHR *limits = &context->adapter->tracing;
    VkDeviceSize alignment = round_up(limits->shaderGroupBaseAlignment, limits->shaderGroupHandleAlignment);
    VkDeviceSize stride = round_up(limits->shaderGroupHandleSize, alignment);
    if (!buffer_create_on_card(context, &pipeline->table, SHADER_COUNT * stride + alignment,
                               VK_BUFFER_USAGE_SHADER_BINDING_TABLE_BIT_KHR, error))
        return false;
    VkDeviceAddress start = round_up(pipeline->table.address, alignment);
    pipeline->generation = (VkStridedDeviceAddressRegionKHR){start + GENERATION * stride, stride, stride};
    pipeline->misses =
        (VkStridedDeviceAddressRegionKHR){start + FIRST_MISS * stride, stride, (HIT - FIRST_MISS) * stride};
    pipeline->hits = (VkStridedDeviceAddressRegionKHR){start + HIT * stride, stride, stride};

    char *records = calloc(SHADER_COUNT, stride);
    VkResult result = records ? VK_SUCCESS : VK_ERROR_OUT_OF_HOST_MEMORY;
    for (uint32_t i = 0; i < SHADER_COUNT && result == VK_SUCCESS; i++)
        result = context->vkGetRayTracingShaderGroupHandlesKHR(
            context->device, pipeline->handle, i, 1, limits->shaderGroupHandleSize, records + i * stride);
    bool ok = vulkan_check(result, "fill the shader table", error) &&
              buffer_write(context, &pipeline->table, start - pipeline->table.address, records,
                           SHADER_COUNT * stride, error);
    free(records);
    return ok;
}

bool pipeline_create(vulkan_context *context, path_pipeline *pipeline, part_error *error) {
    return create_layout(context, pipeline, error) && compile(context, pipeline, error) &&
           create_table(context, pipeline, error);
}

void pipeline_destroy(const vulkan_context *context, path_pipeline *pipeline) {
    buffer_destroy(context, &pipeline->table);
    vkDestroyPipeline(context->device, pipeline->handle, NULL);
    vkDestroyPipelineLayout(context->device, pipeline->layout, NULL);
    vkDestroyDescriptorSetLayout(context->device, pipeline->set_layout, NULL);
}

void pipeline_record_launch(const vulkan_context *context, const path_pipeline *pipeline,
                            VkCommandBuffer commands, VkDescriptorSet bindings, uint32_t job_count) {
    VkPipelineBindPoint point = VK_PIPELINE_BIND_POINT_RAY_TRACING_KHR;
    vkCmdBindPipeline(commands, point, pipeline->handle);
    vkCmdBindDescriptorSets(commands, point, pipeline->layout, 0, 1, &bindings, 0, NULL);
    VkStridedDeviceAddressRegionKHR no_callables = {0};
    context->vkCmdTraceRaysKHR(commands, &pipeline->generation, &pipeline->misses, &pipeline->hits,
                               &no_callables, TILE_SIDE_PX, job_count * TILE_SIDE_PX, 1);
}

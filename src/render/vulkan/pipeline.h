/* The compiled shaders, and the table through which rays find them. */
#ifndef PART_RENDER_VULKAN_PIPELINE_H
#define PART_RENDER_VULKAN_PIPELINE_H

#include "render/vulkan/buffer.h"
#include "render/vulkan/shaders/interface.h"

extern const VkDescriptorType BINDING_TYPES[BINDING_COUNT];

typedef struct {
    VkDescriptorSetLayout set_layout;
    VkPipelineLayout layout;
    VkPipeline handle;
    vulkan_buffer table;
    VkStridedDeviceAddressRegionKHR generation, misses, hits;
} path_pipeline;

/* `pipeline` starts as all zeros. The caller destroys it, even after a failure. */
bool pipeline_create(vulkan_context *context, path_pipeline *pipeline, part_error *error);
void pipeline_destroy(const vulkan_context *context, path_pipeline *pipeline);

void pipeline_record_launch(const vulkan_context *context, const path_pipeline *pipeline,
                            VkCommandBuffer commands, VkDescriptorSet bindings, uint32_t job_count);

#endif

/* An opened card and its one queue. */
#ifndef PART_RENDER_VULKAN_CONTEXT_H
#define PART_RENDER_VULKAN_CONTEXT_H

#include "render/vulkan/adapter.h"
#include "render/vulkan/result.h"

/* How long a card may take before it counts as hung. */
static const double LAUNCH_LIMIT_S = 10, SETUP_LIMIT_S = 300;

/* The loader exports no extension's functions. */
#define EXTENSION_FUNCTIONS(each)                                                                            \
    each(vkGetAccelerationStructureBuildSizesKHR) each(vkCreateAccelerationStructureKHR)                     \
        each(vkDestroyAccelerationStructureKHR) each(vkGetAccelerationStructureDeviceAddressKHR)             \
            each(vkCmdBuildAccelerationStructuresKHR) each(vkCreateRayTracingPipelinesKHR)                   \
                each(vkGetRayTracingShaderGroupHandlesKHR) each(vkCmdTraceRaysKHR)
#define FUNCTION_MEMBER(name) PFN_##name name;

/* Commands, and the means to tell when they are done. */
typedef struct {
    VkCommandBuffer commands;
    VkFence fence;
    bool is_pending;
} submission;

enum { SUBMISSION_COUNT = 2 }; /* the card works on one while the host sees to the other */

typedef struct {
    const vulkan_adapter *adapter;
    VkDevice device;
    VkQueue queue;
    VkCommandPool pool;
    submission submissions[SUBMISSION_COUNT];
    bool ran_out_of_memory;
    EXTENSION_FUNCTIONS(FUNCTION_MEMBER)
} vulkan_context;

/* The caller closes it, even after a failure. */
bool context_open(vulkan_context *context, const vulkan_adapter *adapter, part_error *error);
/* Waits a short while for what is pending. If this is false, the card hangs and nothing may be destroyed. */
bool context_settle(vulkan_context *context);
void context_close(vulkan_context *context);

bool submission_begin(submission *work, part_error *error);
bool submission_send(const vulkan_context *context, submission *work, part_error *error);
/* Returns at once if it is not pending. */
bool submission_wait(const vulkan_context *context, submission *work, double limit_s, part_error *error);

/* For work before the first frame. `setup_run` waits for it, and all later work sees what it wrote. */
VkCommandBuffer setup_begin(vulkan_context *context, part_error *error);
bool setup_run(vulkan_context *context, part_error *error);

void record_barrier(VkCommandBuffer commands, VkPipelineStageFlags earlier, VkAccessFlags writes,
                    VkPipelineStageFlags later, VkAccessFlags uses);

#endif

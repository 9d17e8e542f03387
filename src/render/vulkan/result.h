/* Vulkan's results as errors. */
#ifndef PART_RENDER_VULKAN_RESULT_H
#define PART_RENDER_VULKAN_RESULT_H

#include "base/error.h"

#include <vulkan/vulkan.h>

/* Unless `result` is VK_SUCCESS, fails with "cannot <action>: <cause>". */
bool vulkan_check(VkResult result, const char *action, part_error *error);

#endif

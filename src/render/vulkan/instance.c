#include "render/vulkan/instance.h"

#include "base/text.h"
#include "render/vulkan/result.h"

#include <stdlib.h>

enum { MAX_LISTED = 4 * VULKAN_MAX_CARDS }; /* several drivers may list each card */

static VKAPI_ATTR VkBool32 VKAPI_CALL pass_on(VkDebugUtilsMessageSeverityFlagBitsEXT severity,
                                              VkDebugUtilsMessageTypeFlagsEXT types,
                                              const VkDebugUtilsMessengerCallbackDataEXT *data, void *notes) {
    (void)severity, (void)types;
    notify(notes, "Vulkan: %s", data->pMessage);
    return VK_FALSE;
}

static bool create_instance(vulkan_instance *instance, const notifier *notes, part_error *error) {
    /* General messages are left out: they are the loader's, about drivers for cards that are not there. */
    VkDebugUtilsMessengerCreateInfoEXT messenger = {
        .sType = VK_STRUCTURE_TYPE_DEBUG_UTILS_MESSENGER_CREATE_INFO_EXT,
        .messageSeverity =
            VK_DEBUG_UTILS_MESSAGE_SEVERITY_WARNING_BIT_EXT | VK_DEBUG_UTILS_MESSAGE_SEVERITY_ERROR_BIT_EXT,
        .messageType =
            VK_DEBUG_UTILS_MESSAGE_TYPE_VALIDATION_BIT_EXT | VK_DEBUG_UTILS_MESSAGE_TYPE_PERFORMANCE_BIT_EXT,
        .pfnUserCallback = pass_on,
        .pUserData = (void *)notes};
    VkApplicationInfo application = {.sType = VK_STRUCTURE_TYPE_APPLICATION_INFO,
                                     .pApplicationName = "part-render",
                                     .apiVersion = VK_API_VERSION_1_3};
    const char *extension = VK_EXT_DEBUG_UTILS_EXTENSION_NAME; /* the loader itself provides it */
    VkInstanceCreateInfo info = {.sType = VK_STRUCTURE_TYPE_INSTANCE_CREATE_INFO,
                                 .pNext = &messenger,
                                 .pApplicationInfo = &application,
                                 .enabledExtensionCount = 1,
                                 .ppEnabledExtensionNames = &extension};
    VkInstance handle;
    if (!vulkan_check(vkCreateInstance(&info, NULL, &handle), "start Vulkan", error)) return false;
    instance->handle = handle;
    PFN_vkCreateDebugUtilsMessengerEXT create =
        (PFN_vkCreateDebugUtilsMessengerEXT)vkGetInstanceProcAddr(handle, "vkCreateDebugUtilsMessengerEXT");
    return vulkan_check(create(handle, &messenger, NULL, &instance->messenger), "start Vulkan", error);
}

/* Of two drivers for one card, the first that can render is kept. */
static void add_adapter(vulkan_system *system, VkPhysicalDevice handle) {
    vulkan_adapter adapter, *known = system->instance->adapters;
    adapter_describe(&adapter, handle);
    for (int i = 0; i < system->count; i++) {
        if (!adapters_are_one_card(&known[i], &adapter)) continue;
        if (known[i].card.lacks && !adapter.card.lacks) known[i] = adapter;
        return;
    }
    if (system->count < VULKAN_MAX_CARDS) known[system->count++] = adapter;
}

static bool list_cards(vulkan_system *system, part_error *error) {
    VkPhysicalDevice handles[MAX_LISTED];
    uint32_t count = MAX_LISTED;
    VkResult result = vkEnumeratePhysicalDevices(system->instance->handle, &count, handles);
    if (result == VK_ERROR_INITIALIZATION_FAILED) return true; /* the loader's word for no card at all */
    if (result != VK_INCOMPLETE && !vulkan_check(result, "list Vulkan's devices", error)) return false;
    for (uint32_t i = 0; i < count; i++) add_adapter(system, handles[i]);
    for (int i = 0; i < system->count; i++) {
        vulkan_card *card = &system->instance->adapters[i].card;
        if (!card->id[0]) TEXT_FORMAT(card->id, "%svulkan-%d", card->is_software ? "cpu-" : "", i);
        system->cards[i] = *card;
    }
    return true;
}

bool vulkan_start(vulkan_system *system, const notifier *notes, part_error *error) {
    *system = (vulkan_system){.instance = calloc(1, sizeof *system->instance)};
    if (!system->instance) return FAIL_MEMORY(error);
    if (create_instance(system->instance, notes, error) && list_cards(system, error)) return true;
    vulkan_stop(system);
    return false;
}

void vulkan_stop(vulkan_system *system) {
    vulkan_instance *instance = system->instance;
    if (instance && instance->messenger) {
        PFN_vkDestroyDebugUtilsMessengerEXT destroy =
            (PFN_vkDestroyDebugUtilsMessengerEXT)vkGetInstanceProcAddr(instance->handle,
                                                                       "vkDestroyDebugUtilsMessengerEXT");
        destroy(instance->handle, instance->messenger, NULL);
    }
    if (instance && !instance->has_hung_device) vkDestroyInstance(instance->handle, NULL);
    free(instance);
    *system = (vulkan_system){0};
}

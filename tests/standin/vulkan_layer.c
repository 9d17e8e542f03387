/* The layer's place in the loader's chain, and what it says about each card. */
#include "vulkan_layer.h"

#include <dlfcn.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <vulkan/vk_layer.h>

enum { MAX_CARDS = 16, MAX_EXTENSIONS = 1024 };

static struct {
    PFN_vkGetInstanceProcAddr function;
    NEXT_INSTANCE_FUNCTIONS(NEXT_MEMBER)
} next;
static VkInstance the_instance;
static VkPhysicalDevice listed[MAX_CARDS];

static int number_of(VkPhysicalDevice card) {
    for (int i = 0; i < MAX_CARDS; i++)
        if (listed[i] == card) return i;
    abort();
}

static bool read_settings(VkPhysicalDevice card, card_settings *settings) {
    char variable[32];
    snprintf(variable, sizeof variable, "STANDIN_VULKAN_%d", number_of(card));
    const char *text = getenv(variable), *found;
    if (!text) return false;
    *settings = (card_settings){.heap_bytes = 8 * 0x1p30, .budget_bytes = INFINITY, .piece_bytes = 0x1p30};
    settings->allocations = settings->lost_after = settings->hangs_after = INFINITY;
#define READ(name)                                                                                           \
    if ((found = strstr(text, #name "="))) settings->name = strtod(found + sizeof #name, NULL);
    CARD_SETTINGS(READ)
    return true;
}

static VkResult standin_vkEnumeratePhysicalDevices(VkInstance instance, uint32_t *count,
                                                   VkPhysicalDevice *cards) {
    VkResult result = next.vkEnumeratePhysicalDevices(instance, count, cards);
    for (uint32_t i = 0; cards && result == VK_SUCCESS && i < *count && i < MAX_CARDS; i++)
        listed[i] = cards[i];
    return result;
}

static VkResult standin_vkEnumerateDeviceExtensionProperties(VkPhysicalDevice card, const char *layer,
                                                             uint32_t *count, VkExtensionProperties *out) {
    card_settings settings;
    if (layer || !read_settings(card, &settings))
        return next.vkEnumerateDeviceExtensionProperties(card, layer, count, out);
    static VkExtensionProperties all[MAX_EXTENSIONS + 1];
    uint32_t total = MAX_EXTENSIONS;
    next.vkEnumerateDeviceExtensionProperties(card, NULL, &total, all);
    for (uint32_t i = 0; settings.cannot_trace && i < total; i++)
        if (strcmp(all[i].extensionName, VK_KHR_RAY_TRACING_PIPELINE_EXTENSION_NAME) == 0)
            all[i] = all[--total];
    if (settings.bus) all[total++] = (VkExtensionProperties){VK_EXT_PCI_BUS_INFO_EXTENSION_NAME, 2};
    if (!out || *count > total) *count = total;
    if (out) memcpy(out, all, *count * sizeof *out);
    return *count < total ? VK_INCOMPLETE : VK_SUCCESS;
}

static void standin_vkGetPhysicalDeviceProperties(VkPhysicalDevice card, VkPhysicalDeviceProperties *out) {
    next.vkGetPhysicalDeviceProperties(card, out);
    card_settings settings;
    if (!read_settings(card, &settings)) return;
    out->deviceType = VK_PHYSICAL_DEVICE_TYPE_DISCRETE_GPU;
    snprintf(out->deviceName, sizeof out->deviceName, "Simulated card %d", number_of(card));
    if (settings.tile_s) out->limits.timestampPeriod = TIMESTAMP_PERIOD_NS;
}

static void write_uuid(const card_settings *settings, uint8_t *uuid) {
    memcpy(uuid, (uint8_t[VK_UUID_SIZE]){[3] = (uint8_t)settings->bus, [6] = 0x40, [8] = 0x80}, VK_UUID_SIZE);
    for (int i = 0; i < 6; i++) uuid[VK_UUID_SIZE - 1 - i] = (uint8_t)((uint64_t)settings->serial >> 8 * i);
}

static void disguise(const card_settings *settings, void *part) {
    switch (((VkBaseOutStructure *)part)->sType) {
    case VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_ID_PROPERTIES:
        write_uuid(settings, ((VkPhysicalDeviceIDProperties *)part)->deviceUUID);
        break;
    case VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_DRIVER_PROPERTIES:
        ((VkPhysicalDeviceDriverProperties *)part)->driverID = (VkDriverId)settings->driver;
        break;
    case VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_PCI_BUS_INFO_PROPERTIES_EXT:
        ((VkPhysicalDevicePCIBusInfoPropertiesEXT *)part)->pciBus = (uint32_t)settings->bus;
        break;
    case VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_MAINTENANCE_3_PROPERTIES:
        ((VkPhysicalDeviceMaintenance3Properties *)part)->maxMemoryAllocationSize =
            (VkDeviceSize)settings->piece_bytes;
        break;
    case VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_RAY_TRACING_PIPELINE_PROPERTIES_KHR:
        ((VkPhysicalDeviceRayTracingPipelinePropertiesKHR *)part)->shaderGroupBaseAlignment = TABLE_ALIGNMENT;
        break;
    case VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_ACCELERATION_STRUCTURE_PROPERTIES_KHR: {
        VkPhysicalDeviceAccelerationStructurePropertiesKHR *building = part;
        building->minAccelerationStructureScratchOffsetAlignment = SCRATCH_ALIGNMENT;
        break;
    }
    default: break;
    }
}

static void standin_vkGetPhysicalDeviceProperties2(VkPhysicalDevice card, VkPhysicalDeviceProperties2 *out) {
    next.vkGetPhysicalDeviceProperties2(card, out);
    card_settings settings;
    if (!read_settings(card, &settings)) return;
    standin_vkGetPhysicalDeviceProperties(card, &out->properties);
    for (VkBaseOutStructure *part = out->pNext; part; part = part->pNext) disguise(&settings, part);
}

static void standin_vkGetPhysicalDeviceMemoryProperties(VkPhysicalDevice card,
                                                        VkPhysicalDeviceMemoryProperties *out) {
    next.vkGetPhysicalDeviceMemoryProperties(card, out);
    card_settings settings;
    if (!read_settings(card, &settings) || settings.is_plain) return;
    VkMemoryPropertyFlags cached = VK_MEMORY_PROPERTY_HOST_VISIBLE_BIT | VK_MEMORY_PROPERTY_HOST_CACHED_BIT;
    *out = (VkPhysicalDeviceMemoryProperties){
        .memoryTypeCount = TYPE_COUNT,
        .memoryTypes =
            {[TYPE_ON_CARD] = {VK_MEMORY_PROPERTY_DEVICE_LOCAL_BIT, 1}, [TYPE_ON_HOST] = {cached, 0}},
        .memoryHeapCount = 2,
        .memoryHeaps = {{out->memoryHeaps[0].size, 0},
                        {(VkDeviceSize)settings.heap_bytes, VK_MEMORY_HEAP_DEVICE_LOCAL_BIT}}};
}

static void standin_vkGetPhysicalDeviceMemoryProperties2(VkPhysicalDevice card,
                                                         VkPhysicalDeviceMemoryProperties2 *out) {
    next.vkGetPhysicalDeviceMemoryProperties2(card, out);
    card_settings settings;
    if (!read_settings(card, &settings) || settings.is_plain) return;
    standin_vkGetPhysicalDeviceMemoryProperties(card, &out->memoryProperties);
    VkPhysicalDeviceMemoryBudgetPropertiesEXT *budget = out->pNext; /* nothing else extends this */
    if (budget) budget->heapBudget[1] = (VkDeviceSize)fmin(settings.budget_bytes, settings.heap_bytes);
}

static void standin_vkGetPhysicalDeviceQueueFamilyProperties(VkPhysicalDevice card, uint32_t *count,
                                                             VkQueueFamilyProperties *out) {
    next.vkGetPhysicalDeviceQueueFamilyProperties(card, count, out);
    card_settings settings;
    if (out && read_settings(card, &settings) && settings.tile_s) out->timestampValidBits = TIMESTAMP_BITS;
}

/* The loader's link to the next layer. Its structures for instances and devices begin alike. */
static void *find_link(const void *info, VkStructureType type) {
    const VkLayerInstanceCreateInfo *part = info;
    while (part->sType != type || part->function != VK_LAYER_LINK_INFO) part = part->pNext;
    return (void *)part;
}

/* LeakSanitizer can only tell these libraries' leaks from the program's while they are loaded. */
static void keep_libraries_loaded(void) {
    dlopen("libvulkan_lvp.so", RTLD_LAZY | RTLD_NOLOAD | RTLD_NODELETE);
    dlopen("libVkLayer_khronos_validation.so", RTLD_LAZY | RTLD_NOLOAD | RTLD_NODELETE);
}

static VkResult standin_vkCreateInstance(const VkInstanceCreateInfo *info,
                                         const VkAllocationCallbacks *allocator, VkInstance *instance) {
    VkLayerInstanceCreateInfo *link = find_link(info->pNext, VK_STRUCTURE_TYPE_LOADER_INSTANCE_CREATE_INFO);
    next.function = link->u.pLayerInfo->pfnNextGetInstanceProcAddr;
    link->u.pLayerInfo = link->u.pLayerInfo->pNext;
    VkResult result =
        ((PFN_vkCreateInstance)next.function(NULL, "vkCreateInstance"))(info, allocator, instance);
    if (result != VK_SUCCESS) return result;
    the_instance = *instance;
    keep_libraries_loaded();
#define LOAD(name) next.name = (PFN_##name)next.function(*instance, #name);
    NEXT_INSTANCE_FUNCTIONS(LOAD)
    /* A program for Vulkan 1.0 has it only under this name. */
    PFN_vkVoidFunction extended = next.function(*instance, "vkGetPhysicalDeviceProperties2KHR");
    if (extended) next.vkGetPhysicalDeviceProperties2 = (PFN_vkGetPhysicalDeviceProperties2)extended;
    return result;
}

static VkResult standin_vkCreateDevice(VkPhysicalDevice card, const VkDeviceCreateInfo *info,
                                       const VkAllocationCallbacks *allocator, VkDevice *device) {
    VkLayerDeviceCreateInfo *link = find_link(info->pNext, VK_STRUCTURE_TYPE_LOADER_DEVICE_CREATE_INFO);
    PFN_vkGetDeviceProcAddr next_function = link->u.pLayerInfo->pfnNextGetDeviceProcAddr;
    link->u.pLayerInfo = link->u.pLayerInfo->pNext;
    PFN_vkCreateDevice create = (PFN_vkCreateDevice)next.function(the_instance, "vkCreateDevice");
    VkResult result = create(card, info, allocator, device);
    card_settings settings;
    if (result == VK_SUCCESS)
        standin_adopt(*device, next_function, number_of(card),
                      read_settings(card, &settings) && !settings.is_plain ? &settings : NULL);
    return result;
}

static PFN_vkVoidFunction instance_function(VkInstance instance, const char *name) {
#define OFFER(function)                                                                                      \
    if (strcmp(name, #function) == 0) return (PFN_vkVoidFunction)standin_##function;
    OFFER(vkCreateInstance)
    OFFER(vkCreateDevice)
    NEXT_INSTANCE_FUNCTIONS(OFFER)
    if (strcmp(name, "vkGetPhysicalDeviceProperties2KHR") == 0)
        return (PFN_vkVoidFunction)standin_vkGetPhysicalDeviceProperties2;
    if (strcmp(name, "vkGetInstanceProcAddr") == 0) return (PFN_vkVoidFunction)instance_function;
    return next.function ? next.function(instance, name) : NULL;
}

VkResult vkNegotiateLoaderLayerInterfaceVersion(VkNegotiateLayerInterface *pVersionStruct) {
    pVersionStruct->loaderLayerInterfaceVersion = 2;
    pVersionStruct->pfnGetInstanceProcAddr = instance_function;
    pVersionStruct->pfnGetDeviceProcAddr = standin_device_function;
    return VK_SUCCESS;
}

#include "render/vulkan/adapter.h"

#include "base/text.h"

#include <stdlib.h>

enum { MAX_QUEUE_FAMILIES = 32 };

const char *const NEEDED_EXTENSIONS[NEEDED_EXTENSION_COUNT] = {
    VK_KHR_RAY_TRACING_PIPELINE_EXTENSION_NAME, VK_KHR_ACCELERATION_STRUCTURE_EXTENSION_NAME,
    VK_KHR_DEFERRED_HOST_OPERATIONS_EXTENSION_NAME};

typedef struct {
    bool needed, pci_address, budget;
} extension_support;

static bool lists(const VkExtensionProperties *extensions, uint32_t count, const char *name) {
    for (uint32_t i = 0; i < count; i++)
        if (strcmp(extensions[i].extensionName, name) == 0) return true;
    return false;
}

static extension_support read_extensions(VkPhysicalDevice handle) {
    extension_support has = {0};
    uint32_t count = 0;
    if (vkEnumerateDeviceExtensionProperties(handle, NULL, &count, NULL) != VK_SUCCESS || !count) return has;
    VkExtensionProperties *all = calloc(count, sizeof *all);
    if (all && vkEnumerateDeviceExtensionProperties(handle, NULL, &count, all) >= VK_SUCCESS) {
        has.needed = true;
        for (int i = 0; i < NEEDED_EXTENSION_COUNT; i++)
            has.needed &= lists(all, count, NEEDED_EXTENSIONS[i]);
        has.pci_address = lists(all, count, VK_EXT_PCI_BUS_INFO_EXTENSION_NAME);
        has.budget = lists(all, count, VK_EXT_MEMORY_BUDGET_EXTENSION_NAME);
    }
    free(all);
    return has;
}

/* Fills in one structure of properties, which the card must support. */
static void read_properties(VkPhysicalDevice handle, VkStructureType type, void *properties) {
    memcpy(properties, &(VkBaseOutStructure){.sType = type}, sizeof(VkBaseOutStructure));
    VkPhysicalDeviceProperties2 all = {.sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_PROPERTIES_2,
                                       .pNext = properties};
    vkGetPhysicalDeviceProperties2(handle, &all);
}

static void read_pci_address(vulkan_adapter *adapter) {
    VkPhysicalDevicePCIBusInfoPropertiesEXT pci = {0};
    read_properties(adapter->handle, VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_PCI_BUS_INFO_PROPERTIES_EXT, &pci);
    TEXT_FORMAT(adapter->card.pci_address, "%04x:%02x:%02x.%x", pci.pciDomain, pci.pciBus, pci.pciDevice,
                pci.pciFunction);
    TEXT_COPY(adapter->card.id, adapter->card.pci_address);
}

/* Only NVIDIA's own driver gives the UUID that NVML knows. */
static void read_uuid(vulkan_adapter *adapter) {
    VkPhysicalDeviceIDProperties identity = {0};
    VkPhysicalDeviceDriverProperties driver = {0};
    read_properties(adapter->handle, VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_ID_PROPERTIES, &identity);
    read_properties(adapter->handle, VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_DRIVER_PROPERTIES, &driver);
    memcpy(adapter->uuid, identity.deviceUUID, VK_UUID_SIZE);
    if (driver.driverID != VK_DRIVER_ID_NVIDIA_PROPRIETARY) return;
    char *id = adapter->card.id;
    TEXT_COPY(adapter->card.id, "GPU");
    for (size_t i = 0; i < VK_UUID_SIZE; i++) {
        bool begins_group = i == 0 || i == 4 || i == 6 || i == 8 || i == 10;
        size_t length = strlen(id);
        text_format(id + length, DEVICE_TEXT_BYTES - length, "%s%02x", begins_group ? "-" : "",
                    adapter->uuid[i]);
    }
}

static void read_memory(vulkan_adapter *adapter) {
    const VkPhysicalDeviceMemoryProperties *memory = &adapter->memory;
    vkGetPhysicalDeviceMemoryProperties(adapter->handle, &adapter->memory);
    /* Every card has a local type, and the plainest comes first. */
    for (uint32_t i = memory->memoryTypeCount; i-- > 0;)
        if (memory->memoryTypes[i].propertyFlags & VK_MEMORY_PROPERTY_DEVICE_LOCAL_BIT)
            adapter->local_heap = memory->memoryTypes[i].heapIndex;
    adapter->card.memory_bytes = memory->memoryHeaps[adapter->local_heap].size;
}

static void read_limits(vulkan_adapter *adapter, uint32_t api_version) {
    VkPhysicalDevice handle = adapter->handle;
    read_properties(handle, VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_RAY_TRACING_PIPELINE_PROPERTIES_KHR,
                    &adapter->tracing);
    read_properties(handle, VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_ACCELERATION_STRUCTURE_PROPERTIES_KHR,
                    &adapter->building);
    VkPhysicalDeviceMaintenance3Properties allocation = {0};
    VkPhysicalDeviceMaintenance4Properties buffer = {.maxBufferSize = UINT64_MAX};
    read_properties(handle, VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_MAINTENANCE_3_PROPERTIES, &allocation);
    if (api_version >= VK_API_VERSION_1_3)
        read_properties(handle, VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_MAINTENANCE_4_PROPERTIES, &buffer);
    adapter->max_buffer_bytes = allocation.maxMemoryAllocationSize;
    if (buffer.maxBufferSize < adapter->max_buffer_bytes) adapter->max_buffer_bytes = buffer.maxBufferSize;
}

static bool choose_queue(vulkan_adapter *adapter) {
    VkQueueFamilyProperties families[MAX_QUEUE_FAMILIES];
    uint32_t count = 0;
    vkGetPhysicalDeviceQueueFamilyProperties(adapter->handle, &count, NULL);
    if (count > MAX_QUEUE_FAMILIES) count = MAX_QUEUE_FAMILIES;
    vkGetPhysicalDeviceQueueFamilyProperties(adapter->handle, &count, families);
    for (uint32_t i = 0; i < count; i++) {
        if (!(families[i].queueFlags & VK_QUEUE_COMPUTE_BIT) || !families[i].timestampValidBits) continue;
        adapter->queue_family = i;
        adapter->timestamp_mask = UINT64_MAX >> (64 - families[i].timestampValidBits);
        return true;
    }
    return false;
}

void needed_features_fill(needed_features *features) {
    *features = (needed_features){
        .all = {.sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_FEATURES_2, .pNext = &features->core},
        .core = {.sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_2_FEATURES,
                 .pNext = &features->building,
                 .bufferDeviceAddress = VK_TRUE},
        .building = {.sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_ACCELERATION_STRUCTURE_FEATURES_KHR,
                     .pNext = &features->tracing,
                     .accelerationStructure = VK_TRUE},
        .tracing = {.sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_RAY_TRACING_PIPELINE_FEATURES_KHR,
                    .rayTracingPipeline = VK_TRUE}};
}

static bool has_features(VkPhysicalDevice handle) {
    needed_features has;
    needed_features_fill(&has);
    vkGetPhysicalDeviceFeatures2(handle, &has.all);
    return has.core.bufferDeviceAddress && has.building.accelerationStructure &&
           has.tracing.rayTracingPipeline;
}

void adapter_describe(vulkan_adapter *adapter, VkPhysicalDevice handle) {
    VkPhysicalDeviceProperties properties;
    vkGetPhysicalDeviceProperties(handle, &properties);
    extension_support has = read_extensions(handle);
    *adapter = (vulkan_adapter){.handle = handle,
                                .timestamp_period_s = properties.limits.timestampPeriod * 1e-9,
                                .tells_budget = has.budget};
    vulkan_card *card = &adapter->card;
    TEXT_COPY(card->name, properties.deviceName);
    text_make_printable(card->name);
    card->is_software = properties.deviceType == VK_PHYSICAL_DEVICE_TYPE_CPU;
    read_memory(adapter);
    if (has.pci_address && !card->is_software && properties.apiVersion >= VK_API_VERSION_1_1)
        read_pci_address(adapter);
    if (properties.apiVersion < VK_API_VERSION_1_2) {
        card->lacks = "Vulkan 1.2";
        return;
    }
    read_uuid(adapter);
    if (!has.needed || !has_features(handle))
        card->lacks = "ray-tracing pipelines";
    else if (!choose_queue(adapter))
        card->lacks = "a compute queue with timestamps";
    else
        read_limits(adapter, properties.apiVersion);
}

bool adapters_are_one_card(const vulkan_adapter *a, const vulkan_adapter *b) {
    static const uint8_t unknown[VK_UUID_SIZE];
    if (a->card.pci_address[0] && b->card.pci_address[0])
        return strcmp(a->card.pci_address, b->card.pci_address) == 0;
    return memcmp(a->uuid, unknown, VK_UUID_SIZE) != 0 && memcmp(a->uuid, b->uuid, VK_UUID_SIZE) == 0;
}

VkDeviceSize adapter_free_bytes(const vulkan_adapter *adapter) {
    if (!adapter->tells_budget) return adapter->card.memory_bytes;
    VkPhysicalDeviceMemoryBudgetPropertiesEXT budget = {
        .sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_MEMORY_BUDGET_PROPERTIES_EXT};
    VkPhysicalDeviceMemoryProperties2 memory = {
        .sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_MEMORY_PROPERTIES_2, .pNext = &budget};
    vkGetPhysicalDeviceMemoryProperties2(adapter->handle, &memory);
    VkDeviceSize allowed = budget.heapBudget[adapter->local_heap],
                 used = budget.heapUsage[adapter->local_heap];
    return allowed > used ? allowed - used : 0;
}

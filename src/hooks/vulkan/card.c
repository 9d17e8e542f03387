#include "hooks/vulkan/card.h"

#include "client/presenter.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static bool tells_pci_address(const next_instance *instance, VkPhysicalDevice card) {
    uint32_t count = 0;
    instance->vkEnumerateDeviceExtensionProperties(card, NULL, &count, NULL);
    VkExtensionProperties *extensions = calloc(count + 1, sizeof *extensions);
    if (!extensions) return false;
    bool found = false;
    if (instance->vkEnumerateDeviceExtensionProperties(card, NULL, &count, extensions) >= 0)
        for (uint32_t i = 0; i < count; i++)
            found |= strcmp(extensions[i].extensionName, VK_EXT_PCI_BUS_INFO_EXTENSION_NAME) == 0;
    free(extensions);
    return found;
}

static void read_pci_address(const next_instance *instance, VkPhysicalDevice card, card_traits *traits) {
    if (!instance->get_properties2 || !tells_pci_address(instance, card)) return;
    VkPhysicalDevicePCIBusInfoPropertiesEXT pci = {
        .sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_PCI_BUS_INFO_PROPERTIES_EXT};
    VkPhysicalDeviceProperties2 properties = {.sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_PROPERTIES_2,
                                              .pNext = &pci};
    instance->get_properties2(card, &properties);
    snprintf(traits->name, sizeof traits->name, "%04x:%02x:%02x.%x", pci.pciDomain, pci.pciBus, pci.pciDevice,
             pci.pciFunction);
}

static void read_families(const next_instance *instance, VkPhysicalDevice card, card_traits *traits) {
    VkQueueFamilyProperties families[MAX_FAMILIES];
    uint32_t count = MAX_FAMILIES;
    instance->vkGetPhysicalDeviceQueueFamilyProperties(card, &count, families);
    for (uint32_t i = 0; i < count; i++) {
        uint32_t bits = families[i].timestampValidBits;
        if (!(families[i].queueFlags & (VK_QUEUE_GRAPHICS_BIT | VK_QUEUE_COMPUTE_BIT))) continue;
        traits->working_families |= 1U << i;
        if (bits == 0 || !(traits->tick_s > 0)) continue;
        traits->timed_families |= 1U << i;
        if (bits < traits->tick_bits) traits->tick_bits = bits;
    }
}

static void read_memory_types(const next_instance *instance, VkPhysicalDevice card, card_traits *traits) {
    const VkMemoryPropertyFlags wanted =
        VK_MEMORY_PROPERTY_HOST_VISIBLE_BIT | VK_MEMORY_PROPERTY_HOST_COHERENT_BIT;
    VkPhysicalDeviceMemoryProperties memory;
    instance->vkGetPhysicalDeviceMemoryProperties(card, &memory);
    for (uint32_t i = 0; i < memory.memoryTypeCount; i++) {
        VkMemoryPropertyFlags flags = memory.memoryTypes[i].propertyFlags;
        if ((flags & wanted) == wanted) traits->coherent_memory_types |= 1U << i;
        if (flags & VK_MEMORY_PROPERTY_HOST_CACHED_BIT) traits->cached_memory_types |= 1U << i;
    }
}

card_traits card_examine(const next_instance *instance, VkPhysicalDevice card) {
    VkPhysicalDeviceProperties properties;
    instance->vkGetPhysicalDeviceProperties(card, &properties);
    card_traits traits = {.tick_s = 1e-9 * properties.limits.timestampPeriod, .tick_bits = 64};
    if (properties.deviceType == VK_PHYSICAL_DEVICE_TYPE_CPU)
        memcpy(traits.name, PRESENTER_SOFTWARE, sizeof PRESENTER_SOFTWARE);
    else
        read_pci_address(instance, card, &traits);
    read_families(instance, card, &traits);
    read_memory_types(instance, card, &traits);
    return traits;
}

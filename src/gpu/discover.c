#include "gpu/discover.h"

#include "base/text.h"
#include "gpu/amd.h"
#include "gpu/intel.h"
#include "gpu/nvidia.h"
#include "gpu/nvml_library.h"
#include "gpu/sysfs.h"

#include <stdlib.h>
#include <string.h>

/* Takes the card: a PCI device can be found twice, and is kept once. */
static void add_sorted(gpu_list *list, gpu *card) {
    if (!card) return;
    int at = 0;
    while (at < list->count && strcmp(list->cards[at]->pci_address, card->pci_address) < 0) at++;
    if (list->count == GPU_LIST_MAX ||
        (at < list->count && strcmp(list->cards[at]->pci_address, card->pci_address) == 0)) {
        gpu_close(card);
        return;
    }
    for (int i = list->count++; i > at; i--) list->cards[i] = list->cards[i - 1];
    list->cards[at] = card;
}

/* `drm` is NULL for a device that was not found through class/drm. */
static void consider(const char *device, const char *drm, gpu_list *nvidia, gpu_list *others) {
    char driver[32], address[32];
    sysfs_read_uevent(device, "DRIVER", driver, sizeof driver);
    if (!sysfs_read_uevent(device, "PCI_SLOT_NAME", address, sizeof address)) return;
    text_make_printable(address);
    gpu *card = NULL;
    bool is_nvidia = strcmp(driver, "nvidia") == 0;
    if (is_nvidia) card = nvidia_by_address(address);
    if (drm && strcmp(driver, "amdgpu") == 0) card = amd_create(device);
    if (drm && (strcmp(driver, "i915") == 0 || strcmp(driver, "xe") == 0)) card = intel_create(drm, driver);
    if (!card) return;
    TEXT_COPY(card->id, address);
    TEXT_COPY(card->pci_address, address);
    TEXT_COPY(card->folder, device);
    if (gpu_is_asleep(card)) sysfs_name_card(card, is_nvidia ? "NVIDIA" : driver[0] == 'a' ? "AMD" : "Intel");
    add_sorted(is_nvidia ? nvidia : others, card);
}

static void scan_sysfs(gpu_list *nvidia, gpu_list *others) {
    glob_t found = sysfs_list(sysfs_root(), "class/drm/card[0-9]*");
    for (size_t i = 0; i < found.gl_pathc; i++) {
        char device[SYSFS_PATH_BYTES];
        bool is_connector = strchr(strrchr(found.gl_pathv[i], '/'), '-');
        if (!is_connector && TEXT_FORMAT(device, "%s/device", found.gl_pathv[i]))
            consider(device, found.gl_pathv[i], nvidia, others);
    }
    globfree(&found);
    found = sysfs_list(sysfs_root(), "bus/pci/devices/*"); /* NVIDIA's driver can run without DRM */
    for (size_t i = 0; i < found.gl_pathc; i++) consider(found.gl_pathv[i], NULL, nvidia, others);
    globfree(&found);
}

static bool is_wanted(const gpu_selection *selection, const gpu *card, gpu_list *list) {
    if (selection_shows(card)) return selection_names(selection, card);
    list->hidden++;
    return false;
}

/* Takes the card. */
static void offer(const gpu_selection *selection, gpu *card, gpu_list *list) {
    if (is_wanted(selection, card, list) && list->count < GPU_LIST_MAX)
        list->cards[list->count++] = card;
    else
        gpu_close(card);
}

/* Returns how many cards NVML counts. Cards that their number rules out are never asked anything. */
static int offer_from_nvml(const gpu_selection *selection, gpu_list *list) {
    const nvml_library *nvml = nvml_acquire(&list->nvml_fault);
    if (!nvml) return 0;
    unsigned count = 0;
    if (!nvml_check(NVML_CALL(nvml, DeviceGetCount_v2, &count), "count NVIDIA's cards", &list->nvml_fault))
        count = 0;
    for (int i = 0; i < (int)count && i < GPU_LIST_MAX; i++) {
        gpu unasked = {.vendor = "nvidia", .index = i, .vendor_index = i};
        if (!is_wanted(selection, &unasked, list)) continue;
        gpu *card = nvidia_by_index(i, &list->nvml_fault);
        if (!card) {
            error_prefix(&list->nvml_fault, "GPU %d: ", i);
            continue;
        }
        card->index = card->vendor_index = i;
        offer(selection, card, list);
    }
    nvml_release();
    return (int)count;
}

/* Enumerating through NVML would wake a sleeping card, so each waking one is reached by its address. */
static int offer_around_sleepers(const gpu_selection *selection, gpu_list *nvidia, gpu_list *list) {
    for (int i = 0; i < nvidia->count; i++) {
        gpu *card = nvidia->cards[i];
        card->index = card->vendor_index = i;
        if (!is_wanted(selection, card, list) ||
            (!gpu_is_asleep(card) && !card->backend->attach(card, &list->nvml_fault)))
            continue;
        nvidia->cards[i] = NULL;
        offer(selection, card, list);
    }
    return nvidia->count;
}

static bool check_name(const char *name, const gpu_list *list, part_error *error) {
    int matches = 0;
    bool sleeper_may_match = false;
    for (int i = 0; i < list->count; i++) {
        matches += gpu_answers_to(list->cards[i], name);
        sleeper_may_match |= selection_names(&(gpu_selection){&name, 1}, list->cards[i]);
    }
    if (matches > 1)
        return FAIL(error, ERROR_INVALID, "--gpu %s fits %d cards; give more of the id", name, matches);
    if (matches == 1 || sleeper_may_match) return true;
    return FAIL(error, ERROR_INVALID, "--gpu %s names no %s; `part devices` lists the numbers and ids", name,
                list->hidden ? "card that " SELECTION_VARIABLES " leaves visible" : "card here");
}

bool gpu_discover(const gpu_selection *selection, gpu_list *list, part_error *error) {
    gpu_list nvidia = {0}, others = {0};
    *list = (gpu_list){0};
    scan_sysfs(&nvidia, &others);
    bool any_asleep = false;
    for (int i = 0; i < nvidia.count; i++) any_asleep |= gpu_is_asleep(nvidia.cards[i]);
    int index =
        any_asleep ? offer_around_sleepers(selection, &nvidia, list) : offer_from_nvml(selection, list);
    gpu_list_close(&nvidia);
    for (int i = 0, amd_count = 0; i < others.count; i++) {
        gpu *card = others.cards[i];
        card->index = index++;
        card->vendor_index = strcmp(card->vendor, "amd") == 0 ? amd_count++ : -1;
        offer(selection, card, list);
    }
    for (int i = 0; i < selection->name_count; i++) {
        if (check_name(selection->names[i], list, error)) continue;
        gpu_list_close(list);
        return false;
    }
    return true;
}

void gpu_list_close(gpu_list *list) {
    for (int i = 0; i < list->count; i++) gpu_close(list->cards[i]);
    list->count = 0;
}

static gpu *find_in_sysfs(const char *id, part_error *error) {
    gpu_list nvidia = {0}, others = {0};
    gpu *card = NULL;
    scan_sysfs(&nvidia, &others);
    for (int i = 0; i < others.count && !card; i++) {
        if (strcmp(others.cards[i]->id, id) != 0) continue;
        card = others.cards[i];
        others.cards[i] = NULL;
    }
    gpu_list_close(&nvidia);
    gpu_list_close(&others);
    if (!card) error_set(error, ERROR_MISSING, "the card is not in the system");
    return card;
}

gpu *gpu_open_by_id(const char *id, part_error *error) {
    gpu *card = strchr(id, ':') ? find_in_sysfs(id, error) : nvidia_by_uuid(id, error);
    if (!card || gpu_open(card, error)) return card;
    gpu_close(card);
    return NULL;
}

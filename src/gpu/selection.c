#include "gpu/selection.h"

#include "base/text.h"
#include "gpu/nvidia.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>

static bool is_uuid(const char *name) { return strncasecmp(name, "GPU-", 4) == 0 && name[4]; }
static bool is_instance(const char *name) { return text_starts_with(name, "MIG-"); }
static bool is_nvidia(const gpu *card) { return strcmp(card->vendor, "nvidia") == 0; }
static bool has_uuid(const gpu *card) { return is_uuid(card->id); }

static bool starts_uuid(const gpu *card, const char *name, size_t length) {
    return is_uuid(name) &&
           (strncasecmp(card->id, name, length) == 0 || strncasecmp(card->alias, name, length) == 0);
}

/* NVML writes the PCI domain with eight digits, sysfs with four, and lspci leaves it out. */
static bool is_address_of(const gpu *card, const char *name) {
    const char *bus = strchr(name, ':'), *own_bus = strchr(card->pci_address, ':');
    if (!bus || !own_bus) return false;
    unsigned long own_domain = strtoul(card->pci_address, NULL, 16);
    if (!strchr(bus + 1, ':')) return own_domain == 0 && strcasecmp(name, own_bus + 1) == 0;
    char *end;
    return strtoul(name, &end, 16) == own_domain && end == bus && strcasecmp(bus, own_bus) == 0;
}

static bool holds_instance(const gpu *card, const char *name) {
    const char *parent = name + strlen("MIG-"); /* the older form is MIG-GPU-<uuid>/<gi>/<ci> */
    if (is_uuid(parent)) return starts_uuid(card, parent, strcspn(parent, "/"));
    gpu *whole = nvidia_by_uuid(name, NULL);
    bool holds = whole && strcmp(whole->id, card->id) == 0;
    gpu_close(whole);
    return holds;
}

bool gpu_answers_to(const gpu *card, const char *name) {
    long long number;
    if (text_to_integer(name, &number)) return number == card->index;
    if (is_instance(name)) return has_uuid(card) && holds_instance(card, name);
    return strcasecmp(card->id, name) == 0 || starts_uuid(card, name, strlen(name)) ||
           is_address_of(card, name);
}

static bool may_answer_to(const gpu *card, const char *name) {
    if (is_nvidia(card) && !has_uuid(card) && (is_uuid(name) || is_instance(name))) return true;
    return gpu_answers_to(card, name) || (!card->pci_address[0] && strchr(name, ':'));
}

/* The place of the card in a runtime's list, where it is `number`; or -1. Without a list it keeps its number.
 */
static int place_in(const char *variable, const gpu *card, int number) {
    const char *value = getenv(variable);
    if (!value || number < 0) return number;
    for (int place = 0;; place++, value++) {
        char entry[GPU_ID_BYTES];
        size_t length = strcspn(value, ",");
        TEXT_FORMAT(entry, "%.*s", (int)length, value);
        const char *name = text_trim(entry);
        long long given = -1;
        bool numbered = is_digit(*name) && text_to_integer(name, &given);
        /* The runtimes stop at the first entry that they cannot use. */
        if (!numbered && !is_uuid(name) && !is_instance(name)) return -1;
        if (numbered ? given == number : may_answer_to(card, name)) return place;
        value += length;
        if (!*value) return -1;
    }
}

bool selection_shows(const gpu *card) {
    if (is_nvidia(card)) return place_in("CUDA_VISIBLE_DEVICES", card, card->vendor_index) >= 0;
    if (strcmp(card->vendor, "amd") != 0) return true;
    int place = place_in("ROCR_VISIBLE_DEVICES", card, card->vendor_index);
    const char *hip = getenv("HIP_VISIBLE_DEVICES"); /* which hides nothing when it is empty */
    return (hip && *hip ? place_in("HIP_VISIBLE_DEVICES", card, place) : place) >= 0;
}

bool selection_names(const gpu_selection *selection, const gpu *card) {
    for (int i = 0; i < selection->name_count; i++)
        if (may_answer_to(card, selection->names[i])) return true;
    return selection->name_count == 0;
}

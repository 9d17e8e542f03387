/* The cards and their drivers. */
#include "doctor.h"

#include "base/text.h"
#include "devices_look.h"
#include "gpu/sysfs.h"

#include <stdlib.h>
#include <string.h>

enum { OVERDRIVE_BIT = 0x4000, DISPLAY_CLASS = 3 };

static void add_to_list(char *list, size_t size, const char *item) {
    size_t used = strlen(list);
    text_format(list + used, size - used, "%s%s", used ? ", " : "", item);
}

static void check_readings(json_t *findings, const device_view *view) {
    const gpu_sample *sample = &view->sample;
    const struct {
        const char *name;
        double value;
    } readings[] = {{"power", sample->power_w},           {"energy", sample->energy_j},
                    {"load", sample->utilization},        {"core clock", sample->core_mhz},
                    {"memory clock", sample->memory_mhz}, {"temperature", sample->temperature_c}};
    char given[128] = "", lacking[128] = "";
    for (int i = 0; i < COUNT_OF(readings); i++)
        add_to_list(is_known(readings[i].value) ? given : lacking, sizeof given, readings[i].name);
    bool has_watts = is_known(sample->power_w) || is_known(sample->energy_j);
    doctor_found(&(doctor_topic){findings, "readings", "readings", view->card->index},
                 has_watts ? FOUND_OK : FOUND_ABSENT, NULL, "%s%s%s%s", *given ? given : "none",
                 *given && *lacking ? "; no " : "", *given ? lacking : "",
                 has_watts ? "" : "; so a saving cannot be measured");
}

static void check_control(const doctor_topic *topic, const gpu_control *control, bool through_partd) {
    found_state state = control->state == CONTROL_NO ? FOUND_ABSENT : FOUND_UNKNOWN;
    char reason[sizeof control->reason + 64];
    /* Where sudo would do, partd does too, and is the better advice. */
    const char *sudo = strstr(control->reason, "run PART with sudo");
    if (sudo && !through_partd)
        TEXT_FORMAT(reason, "%.*suse partd (see below), or %s", (int)(sudo - control->reason),
                    control->reason, sudo);
    else
        TEXT_FORMAT(reason, "%s%s", through_partd && state == FOUND_UNKNOWN ? "through partd: " : "",
                    control->reason);
    if (control->state == CONTROL_YES)
        doctor_found(topic, FOUND_OK, NULL, "can be set %s", through_partd ? "through partd" : "directly");
    else
        doctor_found_reason(topic, state, reason, NULL);
}

static void check_card(json_t *findings, const device_view *view) {
    const gpu *card = view->card;
    char title[16], text[1024];
    TEXT_FORMAT(title, "GPU %d", card->index);
    doctor_topic topic = {findings, "card", title, card->index};
    const char *name = card->name[0] ? card->name : card->vendor;
    if (strcmp(view->state, "asleep") == 0) {
        doctor_found(&topic, FOUND_UNKNOWN, "run `part doctor` again while a program uses the card",
                     "%s (%s) is asleep, and asking would wake it", name, card->id);
        return;
    }
    if (view->fault.kind) {
        TEXT_FORMAT(text, "%s (%s): %s; %s", name, card->id, view->fault.message, card->cap_control.reason);
        doctor_found_reason(&topic, FOUND_BROKEN, text, NULL);
        return;
    }
    doctor_found(&topic, FOUND_OK, NULL, "%s (%s)", name, card->id);
    check_readings(findings, view);
    if (view->partd_fault.kind)
        doctor_found(&(doctor_topic){findings, "card_in_partd", "in partd", card->index},
                     view->partd_fault.kind == ERROR_BUSY ? FOUND_UNKNOWN : FOUND_BROKEN,
                     "see `journalctl -u partd.service`", "%s", view->partd_fault.message);
    check_control(&(doctor_topic){findings, "clock_control", "clock ceiling", card->index},
                  &card->clock_control, view->through_partd);
    check_control(&(doctor_topic){findings, "power_control", "power cap", card->index}, &card->cap_control,
                  view->through_partd);
    check_control(&(doctor_topic){findings, "memory_control", "memory clock", card->index},
                  &card->memory_control, view->through_partd);
    if (card->partitioned)
        doctor_found(
            &(doctor_topic){findings, "mig", "MIG", card->index}, FOUND_NOTE,
            view->through_partd ? NULL
                                : "use partd (see below), which sets what the most demanding job needs",
            "the card is partitioned: a setting holds for every instance, and there is no load reading");
}

static bool is_of(const gpu *card, const char *vendor) { return strcmp(card->vendor, vendor) == 0; }

/* Cards that PART cannot list, because another driver has them or none does. */
static bool check_unlisted(json_t *findings) {
    static const char *const VENDORS[] = {"10DE", "1002", "8086"}, *const DRIVERS[] = {"nvidia", "amdgpu",
                                                                                       "i915", "xe"};
    static const char *const STEPS[] = {"install NVIDIA's driver and reboot", "have the amdgpu driver run it",
                                        "have the i915 or xe driver run it"};
    bool nvidia_is_bound = false;
    glob_t devices = sysfs_list(sysfs_root(), "bus/pci/devices/*");
    for (size_t i = 0; i < devices.gl_pathc; i++) {
        const char *device = devices.gl_pathv[i];
        char class[16], id[16], vendor[5], driver[32];
        sysfs_read_uevent(device, "PCI_CLASS", class, sizeof class);
        sysfs_read_uevent(device, "PCI_ID", id, sizeof id);
        sysfs_read_uevent(device, "DRIVER", driver, sizeof driver);
        TEXT_COPY(vendor, id);
        nvidia_is_bound |= strcmp(driver, "nvidia") == 0;
        int maker = text_find(vendor, VENDORS, COUNT_OF(VENDORS));
        if (maker < 0 || strtoul(class, NULL, 16) >> 16 != DISPLAY_CLASS ||
            text_find(driver, DRIVERS, COUNT_OF(DRIVERS)) >= 0)
            continue;
        doctor_found(&(doctor_topic){findings, "driver", "driver", -1}, FOUND_ABSENT,
                     strcmp(driver, "vfio-pci") == 0 ? "run PART in the virtual machine that has the card"
                                                     : STEPS[maker],
                     "the card at %s is run by %s", strrchr(device, '/') + 1, *driver ? driver : "no driver");
    }
    globfree(&devices);
    return nvidia_is_bound;
}

static void check_nvml(json_t *findings, const gpu_list *list, bool nvidia_is_bound) {
    doctor_topic topic = {findings, "nvml", "NVML", -1};
    const part_error *fault = &list->nvml_fault;
    const gpu *card = NULL;
    for (int i = 0; i < list->count; i++)
        if (is_of(list->cards[i], "nvidia") && (!card || !card->opened)) card = list->cards[i];
    if (fault->kind == ERROR_MISSING && nvidia_is_bound)
        doctor_found(
            &topic, FOUND_ABSENT,
            "install the driver's libnvidia-ml.so.1; in a container, set NVIDIA_DRIVER_CAPABILITIES=all",
            "NVIDIA's driver runs a card, but PART %s", fault->message);
    else if (fault->kind == ERROR_MISSING)
        doctor_found(&topic, FOUND_ABSENT, NULL,
                     "only NVIDIA's cards need it, and its driver runs none here");
    else if (fault->kind)
        doctor_found_reason(&topic, FOUND_BROKEN, fault->message, "see `nvidia-smi` and `sudo dmesg`");
    else if (card && card->opened)
        doctor_found(&topic, FOUND_OK, NULL, "driver %s", card->driver_version);
    else if (card && gpu_is_asleep(card))
        doctor_found(&topic, FOUND_UNKNOWN, NULL, "not loaded, since that would wake the card");
    else
        doctor_found(&topic, FOUND_OK, NULL, "it loads, and shows no card");
}

static void check_overdrive(json_t *findings, const gpu_list *list) {
    bool any = false, may_need = false;
    for (int i = 0; i < list->count; i++) {
        const gpu *card = list->cards[i];
        any |= is_of(card, "amd");
        may_need |= is_of(card, "amd") && (!card->opened || card->found.method == CLOCKS_NONE);
    }
    char text[32], step[160], *end;
    if (!any || !sysfs_read_text(sysfs_root(), "module/amdgpu/parameters/ppfeaturemask", text, sizeof text))
        return;
    unsigned long mask = strtoul(text, &end, 0); /* older kernels write it in decimal */
    doctor_topic topic = {findings, "amd_overdrive", "AMD overdrive", -1};
    TEXT_FORMAT(step, "add amdgpu.ppfeaturemask=0x%lx to the kernel's command line, and reboot",
                mask | OVERDRIVE_BIT);
    if (*end)
        doctor_found(&topic, FOUND_UNKNOWN, NULL, "ppfeaturemask holds '%s', which is no number", text);
    else if (mask & OVERDRIVE_BIT)
        doctor_found(&topic, FOUND_OK, NULL, "on (ppfeaturemask is 0x%lx)", mask);
    else if (may_need)
        doctor_found(&topic, FOUND_ABSENT, step,
                     "off (ppfeaturemask is 0x%lx); most Radeons need it for a clock ceiling", mask);
    else
        doctor_found(&topic, FOUND_OK, NULL, "off, and no card here needs it");
}

void doctor_check_cards(json_t *findings) {
    doctor_topic topic = {findings, "cards", "cards", -1};
    gpu_list list;
    device_view views[GPU_LIST_MAX];
    gpu_discover(&(gpu_selection){0}, &list, NULL); /* only a name can make it fail */
    devices_look(&list, views);
    devices_ask_partd(&list, views);
    for (int i = 0; i < list.count; i++) check_card(findings, &views[i]);
    if (!sysfs_exists(sysfs_root(), "."))
        doctor_found(&topic, FOUND_BROKEN, "mount sysfs, or correct PART_SYSFS_ROOT", "%s does not exist",
                     sysfs_root());
    else if (list.hidden > 0)
        doctor_found(&topic, FOUND_NOTE, "unset " SELECTION_VARIABLES, "%d hidden by the environment",
                     list.hidden);
    else if (list.count == 0)
        doctor_found(&topic, FOUND_ABSENT, NULL,
                     "no GPU found; pacing, `part demo` and `part compare` need none");
    check_nvml(findings, &list, check_unlisted(findings));
    check_overdrive(findings, &list);
    gpu_list_close(&list);
}

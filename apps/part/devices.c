#include "commands.h"
#include "common/options.h"
#include "devices_look.h"
#include "gpu/amd.h"
#include "gpu/discover.h"
#include "gpu/restore.h"
#include "gpu/sysfs.h"
#include "output.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static const char *const THROTTLE_NAMES[] = {"power", "thermal", "current", "other"};
static const char *const CONTROL_NAMES[] = {
    [CONTROL_NO] = "no", [CONTROL_UNTRIED] = "unknown", [CONTROL_YES] = "yes"};

static double offset_mhz(const gpu *card) {
    return card->found.method == CLOCKS_OFFSET ? card->found.ceiling_mhz - AMD_OFFSET_BASE_MHZ : UNKNOWN;
}

/* RDNA4's absolute clocks are nominal, so only its offset is shown. */
static double absolute_mhz(const gpu *card, double mhz) {
    return card->found.method == CLOCKS_OFFSET ? UNKNOWN : mhz;
}

static double lowest_ceiling_mhz(const gpu *card) {
    return card->clock_step_count > 0 ? card->clock_steps_mhz[gpu_lowest_clock_step(card)] : UNKNOWN;
}

static json_t *encode_control(const gpu_control *control) {
    return json_pack("{s:s, s:o}", "state", CONTROL_NAMES[control->state], "reason",
                     control->state == CONTROL_YES ? json_null() : json_from_text(control->reason));
}

static json_t *encode_throttle(int reasons) {
    json_t *names = reasons == THROTTLE_UNKNOWN ? json_null() : json_array();
    for (int bit = 0; bit < COUNT_OF(THROTTLE_NAMES) && reasons != THROTTLE_UNKNOWN; bit++)
        if (reasons & 1 << bit) json_array_append_new(names, json_string(THROTTLE_NAMES[bit]));
    return names;
}

static json_t *encode_device(const device_view *view) {
    const gpu *card = view->card;
    const gpu_sample *sample = &view->sample;
    json_t *device = json_pack(
        "{s:i, s:o, s:s, s:o, s:o, s:s}", "index", card->index, "id", json_from_text(card->id), "vendor",
        card->vendor, "name", json_from_text(card->name), "pci_address",
        card->pci_address[0] ? json_from_text(card->pci_address) : json_null(), "state", view->state);
    const named_reading readings[] = {{"utilization", sample->utilization},
                                      {"power_w", sample->power_w},
                                      {"energy_j", sample->energy_j},
                                      {"core_mhz", sample->core_mhz},
                                      {"memory_mhz", sample->memory_mhz},
                                      {"temperature_c", sample->temperature_c},
                                      {"power_limit_w", known_or(card->found.cap_w, card->enforced_cap_w)},
                                      {"power_limit_enforced_w", card->enforced_cap_w},
                                      {"power_limit_min_w", card->cap_min_w},
                                      {"power_limit_max_w", card->cap_max_w},
                                      {"power_limit_default_w", card->cap_default_w},
                                      {"core_max_mhz", absolute_mhz(card, card->max_mhz)},
                                      {"core_ceiling_mhz", absolute_mhz(card, card->found.ceiling_mhz)},
                                      {"core_offset_mhz", offset_mhz(card)}};
    json_set_readings(device, readings, COUNT_OF(readings));
    json_object_set_new(device, "throttle_reasons", encode_throttle(sample->throttle));
    json_object_set_new(device, "clock_control", encode_control(&card->clock_control));
    json_object_set_new(device, "power_control", encode_control(&card->cap_control));
    json_object_set_new(device, "memory_control", encode_control(&card->memory_control));
    json_object_set_new(device, "through_partd", json_boolean(view->through_partd));
    json_object_set_new(device, "error",
                        view->fault.kind == ERROR_NONE ? json_null() : json_from_text(view->fault.message));
    return device;
}

static void print_control(const char *label, const gpu_control *control, double low, double high,
                          const char *unit) {
    printf("    %-15s", label);
    if (control->state == CONTROL_YES)
        printf("yes, from %.0f to %.0f%s\n", low, high, unit);
    else
        printf("%s: %s\n", control->state == CONTROL_NO ? "no" : "unknown until tried", control->reason);
}

static void print_readings(const gpu *card, const gpu_sample *sample) {
    printf("    %-15s%s\n", "load", format_figure(100 * sample->utilization, 0, "%").text);
    printf("    %-15s%s\n", "power", format_figure(sample->power_w, 1, " W").text);
    printf("    %-15s%s (default %s, minimum %s, maximum %s)\n", "power limit",
           format_figure(known_or(card->found.cap_w, card->enforced_cap_w), 0, " W").text,
           format_figure(card->cap_default_w, 0, " W").text, format_figure(card->cap_min_w, 0, " W").text,
           format_figure(card->cap_max_w, 0, " W").text);
    printf("    %-15score %s, memory %s\n", "clocks", format_figure(sample->core_mhz, 0, " MHz").text,
           format_figure(sample->memory_mhz, 0, " MHz").text);
    printf("    %-15s%s\n    %-15s", "temperature", format_figure(sample->temperature_c, 0, " C").text,
           "throttled by");
    if (sample->throttle <= 0) printf("%s", sample->throttle == 0 ? "nothing" : "unknown");
    for (int bit = 0; bit < COUNT_OF(THROTTLE_NAMES) && sample->throttle > 0; bit++)
        if (sample->throttle & 1 << bit)
            printf("%s%s", sample->throttle & ((1 << bit) - 1) ? ", " : "", THROTTLE_NAMES[bit]);
    printf("\n");
}

static void print_device(const device_view *view) {
    const gpu *card = view->card;
    printf("%-3d %s\n    %-15s%s\n", card->index, card->name[0] ? card->name : card->vendor, "id", card->id);
    if (strcmp(view->state, "ready") == 0)
        print_readings(card, &view->sample);
    else
        printf("    %-15s%s%s%s\n", "state", view->state, view->fault.kind ? ": " : "", view->fault.message);
    if (view->through_partd) printf("    %-15sthrough partd; the limits shown are the owner's\n", "controls");
    if (view->partd_fault.kind) printf("    %-15sdirect, since %s\n", "controls", view->partd_fault.message);
    double base_mhz = card->found.method == CLOCKS_OFFSET ? AMD_OFFSET_BASE_MHZ : 0;
    print_control("sets clocks", &card->clock_control, lowest_ceiling_mhz(card) - base_mhz,
                  known_or(card->found.ceiling_mhz, card->max_mhz) - base_mhz,
                  base_mhz > 0 ? " MHz of offset" : " MHz");
    print_control("sets power cap", &card->cap_control, gpu_cap_floor_w(card, card->found.cap_w),
                  card->found.cap_w, " W");
    print_control("sets memory", &card->memory_control,
                  gpu_fit_limits(card, (gpu_limits){.memory_mhz = 0}).memory_mhz,
                  gpu_fit_limits(card, (gpu_limits){.memory_mhz = INFINITY}).memory_mhz, " MHz");
}

static void print_devices(const gpu_list *list, const device_view *views) {
    for (int i = 0; i < list->count; i++) {
        if (i > 0) printf("\n");
        print_device(&views[i]);
    }
    if (list->count == 0 && list->hidden == 0)
        printf("No GPU found. PART looks for NVIDIA's driver, and for cards run by amdgpu, i915 or xe.\n"
               "`part demo` and `part compare` need none: they simulate their cards.\n");
    if (list->hidden > 0)
        printf("%s%d hidden by " SELECTION_VARIABLES ".\n", list->count ? "\n" : "", list->hidden);
    if (gpu_writes_forbidden()) printf("\nPART_READ_ONLY is set, so nothing will be changed.\n");
}

int command_devices(int argc, char **argv) {
    bool json = false;
    option_list names = {0};
    const option_spec options[] = {
        {"gpu", "ID", "only this card: its number, id or PCI address (repeatable)", .list = &names},
        {"json", NULL, "print JSON; unknown readings are null", .flag = &json},
    };
    const command_spec spec = {
        "part devices",
        "[OPTION]...",
        "Shows each GPU and what PART can control on it. Writes nothing, and wakes no sleeping card.",
        options,
        COUNT_OF(options),
        0,
        false};
    part_error error;
    gpu_list list;
    if (options_parse(&spec, argc, argv, &error) < 0 ||
        !gpu_discover(&(gpu_selection){names.items, names.count}, &list, &error))
        return fail_with(&error, EXIT_BAD_INPUT);
    if (list.nvml_fault.kind != ERROR_NONE &&
        (list.nvml_fault.kind != ERROR_MISSING || (list.count == 0 && !json)))
        notify(&NOTES, "NVIDIA: %s", list.nvml_fault.message);
    if (!sysfs_exists(sysfs_root(), "."))
        notify(&NOTES, "%s does not exist; check PART_SYSFS_ROOT", sysfs_root());
    char state[PATH_MAX];
    if (state_folder(state, NULL)) restore_remind(state, &NOTES);

    device_view views[GPU_LIST_MAX];
    devices_look(&list, views);
    devices_ask_partd(&list, views);
    int status = EXIT_SUCCESS;
    if (json) {
        json_t *devices = json_array();
        for (int i = 0; i < list.count; i++) json_array_append_new(devices, encode_device(&views[i]));
        status = print_json(json_pack("{s:o}", "devices", devices));
    } else {
        print_devices(&list, views);
    }
    gpu_list_close(&list);
    return status;
}

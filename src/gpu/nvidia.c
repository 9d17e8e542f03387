/* NVIDIA cards, through NVML. */
#include "gpu/nvidia.h"

#include "base/privilege.h"
#include "base/text.h"
#include "gpu/nvml_library.h"
#include "gpu/nvml_processes.h"
#include "gpu/sysfs.h"

#include <stdlib.h>
#include <string.h>

enum { MAX_LISTED_CLOCKS = 2048, ASSUMED_STEP_MHZ = 15 };

typedef struct {
    gpu base;
    const nvml_library *nvml;
    nv_device device;
    nv_status loss; /* the last answer that said the card is gone */
} nvidia_card;

#define CALL(nvidia, name, ...) NVML_CALL((nvidia)->nvml, Device##name, (nvidia)->device, __VA_ARGS__)

static bool answered(nvidia_card *nvidia, nv_status status) {
    if (nvml_error_kind(status) == ERROR_LOST) nvidia->loss = status;
    return status == NV_SUCCESS;
}

static double read_watts(nvidia_card *nvidia, nv_status (*getter)(nv_device, unsigned *)) {
    unsigned milliwatts;
    return getter && answered(nvidia, getter(nvidia->device, &milliwatts)) ? milliwatts / 1e3 : UNKNOWN;
}

static double read_mhz(nvidia_card *nvidia, nv_clock_type clock) {
    unsigned mhz = 0;
    return answered(nvidia, CALL(nvidia, GetClockInfo, clock, &mhz)) && mhz > 0 ? mhz : UNKNOWN;
}

static double read_temperature_c(nvidia_card *nvidia) {
    nv_temperature newer = {NV_TEMPERATURE_VERSION, NV_TEMPERATURE_GPU, 0};
    unsigned older = 0;
    if (answered(nvidia, CALL(nvidia, GetTemperatureV, &newer))) return newer.value;
    return answered(nvidia, CALL(nvidia, GetTemperature, NV_TEMPERATURE_GPU, &older)) ? older : UNKNOWN;
}

static int read_throttle(nvidia_card *nvidia) {
    unsigned long long bits = 0;
    if (!answered(nvidia, CALL(nvidia, GetCurrentClocksEventReasons, &bits)) &&
        !answered(nvidia, CALL(nvidia, GetCurrentClocksThrottleReasons, &bits)))
        return THROTTLE_UNKNOWN;
    return (bits & (NV_REASON_POWER_CAP | NV_REASON_POWER_BRAKE) ? THROTTLE_POWER : 0) |
           (bits & (NV_REASON_SOFTWARE_THERMAL | NV_REASON_HARDWARE_THERMAL) ? THROTTLE_THERMAL : 0) |
           (bits & (NV_REASON_HARDWARE_SLOWDOWN | NV_REASON_SYNC_BOOST) ? THROTTLE_OTHER : 0);
}

static bool read_card(gpu *card, unsigned what, gpu_sample *sample, part_error *error) {
    nvidia_card *nvidia = (nvidia_card *)card;
    unsigned long long millijoules = 0;
    nv_utilization percent = {0};
    nvidia->loss = NV_SUCCESS;
    if ((what & READ_ENERGY) && answered(nvidia, CALL(nvidia, GetTotalEnergyConsumption, &millijoules)))
        sample->energy_j = (double)millijoules / 1e3;
    if ((what & READ_UTILIZATION) && answered(nvidia, CALL(nvidia, GetUtilizationRates, &percent)))
        sample->utilization = percent.gpu / 100.0;
    if (what & READ_POWER) sample->power_w = read_watts(nvidia, nvidia->nvml->DeviceGetPowerUsage);
    if (what & READ_CORE_CLOCK) sample->core_mhz = read_mhz(nvidia, NV_CLOCK_GRAPHICS);
    if (what & READ_MEMORY_CLOCK) sample->memory_mhz = read_mhz(nvidia, NV_CLOCK_MEMORY);
    if (what & READ_TEMPERATURE) sample->temperature_c = read_temperature_c(nvidia);
    if (what & READ_THROTTLE) sample->throttle = read_throttle(nvidia);
    return nvml_check(nvidia->loss, "read the card", error);
}

static void read_settings(gpu *card, gpu_settings *settings) {
    nvidia_card *nvidia = (nvidia_card *)card;
    settings->cap_w = read_watts(nvidia, nvidia->nvml->DeviceGetPowerManagementLimit);
    settings->method = CLOCKS_LOCK;
}

static void list_memory_steps(nvidia_card *nvidia) {
    unsigned listed[MAX_LISTED_CLOCKS] = {0}, count = MAX_LISTED_CLOCKS;
    if (CALL(nvidia, GetSupportedMemoryClocks, &count, listed) != NV_SUCCESS || count > MAX_LISTED_CLOCKS)
        count = 0;
    double steps[MAX_LISTED_CLOCKS];
    for (unsigned i = 0; i < count; i++) steps[i] = listed[i];
    gpu_set_memory_steps(&nvidia->base, steps, (int)count);
}

/* The core clocks that go with the fastest memory clock. */
static void list_clock_steps(nvidia_card *nvidia) {
    gpu *card = &nvidia->base;
    unsigned listed[MAX_LISTED_CLOCKS] = {0}, count = MAX_LISTED_CLOCKS, max_mhz = 0;
    unsigned memory_mhz =
        card->memory_step_count ? (unsigned)card->memory_steps_mhz[card->memory_step_count - 1] : 0;
    if (CALL(nvidia, GetMaxClockInfo, NV_CLOCK_GRAPHICS, &max_mhz) == NV_SUCCESS && max_mhz > 0)
        card->max_mhz = max_mhz;

    if (CALL(nvidia, GetSupportedGraphicsClocks, memory_mhz, &count, listed) != NV_SUCCESS || count == 0 ||
        count > MAX_LISTED_CLOCKS) {
        gpu_space_clock_steps(card, card->max_mhz / 4, card->max_mhz, ASSUMED_STEP_MHZ);
        return;
    }
    double steps[MAX_LISTED_CLOCKS];
    for (unsigned i = 0; i < count; i++) steps[i] = listed[i];
    sort_ascending(steps, count);
    int kept = count < GPU_MAX_CLOCK_STEPS ? (int)count : GPU_MAX_CLOCK_STEPS;
    for (int i = 0; i < kept; i++)
        card->clock_steps_mhz[i] = steps[kept > 1 ? i * ((int)count - 1) / (kept - 1) : 0];
    card->clock_step_count = kept;
    card->max_mhz = steps[count - 1];
}

static void describe_controls(nvidia_card *nvidia) {
    gpu *card = &nvidia->base;
    const nvml_library *nvml = nvidia->nvml;
    gpu_control_set(
        &card->cap_control, CONTROL_UNTRIED, "%s",
        privilege_is_administrator()
            ? "NVML tells only when asked to set it"
            : "NVML tells only when asked to set it, and normally wants root: run PART with sudo");
    card->clock_control = card->memory_control = card->cap_control;
    unsigned architecture = NV_ARCHITECTURE_AMPERE; /* a driver that cannot say is given the chance */
    nv_virtualization virtualization = 0;
    if (!nvml->DeviceSetPowerManagementLimit)
        gpu_control_set(&card->cap_control, CONTROL_NO,
                        "this driver's NVML cannot set caps; update the driver");
    if (!nvml->DeviceSetGpuLockedClocks || !nvml->DeviceResetGpuLockedClocks)
        gpu_control_set(&card->clock_control, CONTROL_NO,
                        "this driver's NVML cannot lock clocks; update the driver");
    if (!nvml->DeviceSetMemoryLockedClocks || !nvml->DeviceResetMemoryLockedClocks)
        gpu_control_set(&card->memory_control, CONTROL_NO,
                        "this driver's NVML cannot lock the memory clock; update the driver");
    if (CALL(nvidia, GetArchitecture, &architecture) == NV_SUCCESS && architecture < NV_ARCHITECTURE_AMPERE)
        gpu_control_set(&card->memory_control, CONTROL_NO, "memory clock locks need an Ampere or newer card");
    if (architecture < NV_ARCHITECTURE_VOLTA)
        gpu_control_set(&card->clock_control, CONTROL_NO,
                        "clock locks need a Volta or newer card; the power cap serves instead");
    if (CALL(nvidia, GetVirtualizationMode, &virtualization) == NV_SUCCESS &&
        virtualization == NV_VGPU_GUEST) {
        gpu_control_set(&card->cap_control, CONTROL_NO, "this is a vGPU guest; run PART on the host");
        card->clock_control = card->memory_control = card->cap_control;
    }
}

static void read_cap_range(gpu *card) {
    unsigned low_mw = 0, high_mw = 0;
    if (CALL((nvidia_card *)card, GetPowerManagementLimitConstraints, &low_mw, &high_mw) != NV_SUCCESS)
        return;
    card->cap_min_w = low_mw / 1e3;
    card->cap_max_w = high_mw / 1e3;
}

static bool describe(gpu *card, part_error *error) {
    nvidia_card *nvidia = (nvidia_card *)card;
    char name[NV_TEXT_BYTES + 1] = "";
    unsigned mig = 0, pending_mig = 0;
    nvidia->loss = NV_SUCCESS;
    TEXT_COPY(card->name, answered(nvidia, CALL(nvidia, GetName, name, NV_TEXT_BYTES)) ? name : "NVIDIA GPU");
    text_make_printable(card->name);
    card->cap_default_w = read_watts(nvidia, nvidia->nvml->DeviceGetPowerManagementDefaultLimit);
    card->enforced_cap_w =
        known_or(read_watts(nvidia, nvidia->nvml->DeviceGetEnforcedPowerLimit), card->found.cap_w);
    card->partitioned = CALL(nvidia, GetMigMode, &mig, &pending_mig) == NV_SUCCESS && mig == NV_MIG_ENABLED;
    if (NVML_CALL(nvidia->nvml, SystemGetDriverVersion, card->driver_version,
                  sizeof card->driver_version - 1) != NV_SUCCESS)
        TEXT_COPY(card->driver_version, "unknown");
    list_memory_steps(nvidia);
    list_clock_steps(nvidia);
    describe_controls(nvidia);
    return nvml_check(nvidia->loss, "read the card", error);
}

static bool set_cap(gpu *card, double cap_w, part_error *error) {
    return nvml_check(CALL((nvidia_card *)card, SetPowerManagementLimit, (unsigned)lround(cap_w * 1e3)),
                      "set the power cap", error);
}

static bool set_ceiling(gpu *card, const gpu_settings *owner, double mhz, part_error *error) {
    (void)owner;
    return nvml_check(
        CALL((nvidia_card *)card, SetGpuLockedClocks, (unsigned)card->clock_steps_mhz[0], (unsigned)mhz),
        "lock the clock", error);
}

static bool set_memory(gpu *card, double mhz, part_error *error) {
    return nvml_check(
        CALL((nvidia_card *)card, SetMemoryLockedClocks, (unsigned)card->memory_steps_mhz[0], (unsigned)mhz),
        "lock the memory clock", error);
}

static bool check_unlocked(nv_status status, const char *action, part_error *error) {
    bool unlocked = nvml_check(status, action, error);
    /* The card took a lock, so this answer is one of the spurious ones. */
    if (status == NV_NOT_SUPPORTED && error) error->kind = ERROR_BUSY;
    return unlocked;
}

static bool restore_clocks(gpu *card, const gpu_settings *owner, part_error *error) {
    (void)owner;
    const nvidia_card *nvidia = (nvidia_card *)card;
    return check_unlocked(NVML_CALL(nvidia->nvml, DeviceResetGpuLockedClocks, nvidia->device),
                          "unlock the clock", error);
}

static bool restore_memory(gpu *card, const gpu_settings *owner, part_error *error) {
    (void)owner;
    const nvidia_card *nvidia = (nvidia_card *)card;
    return check_unlocked(NVML_CALL(nvidia->nvml, DeviceResetMemoryLockedClocks, nvidia->device),
                          "unlock the memory clock", error);
}

static bool find_processes(gpu *card, gpu_process_list *list) {
    const nvidia_card *nvidia = (nvidia_card *)card;
    return nvml_find_processes(nvidia->nvml, nvidia->device, false, list);
}

static void time_processes(gpu *card, gpu_process_list *list, unsigned long long *seen_us) {
    const nvidia_card *nvidia = (nvidia_card *)card;
    nvml_time_processes(nvidia->nvml, nvidia->device, list, seen_us);
}

static int list_processes(gpu *card, bool compute_only, pid_t *pids, int room) {
    const nvidia_card *nvidia = (nvidia_card *)card;
    gpu_process_list list = {0};
    nvml_find_processes(nvidia->nvml, nvidia->device, compute_only, &list);
    int count = 0;
    for (; count < room && (size_t)count < list.count; count++) pids[count] = list.items[count].pid;
    free(list.items);
    return count;
}

static void close_card(gpu *card) {
    if (((nvidia_card *)card)->nvml) nvml_release();
}

static bool identify(nvidia_card *nvidia, part_error *error) {
    gpu *card = &nvidia->base;
    char uuid[NV_TEXT_BYTES + 1] = "";
    nv_pci pci = {0};
    if (!nvml_check(CALL(nvidia, GetUUID, uuid, NV_TEXT_BYTES), "read the card's UUID", error)) return false;
    TEXT_COPY(card->id, uuid);
    text_make_printable(card->id);
    if (!card->pci_address[0] && CALL(nvidia, GetPciInfo_v3, &pci) == NV_SUCCESS) {
        TEXT_FORMAT(card->pci_address, "%04x:%02x:%02x.0", pci.domain, pci.bus, pci.device);
        TEXT_FORMAT(card->folder, "%s/bus/pci/devices/%s", sysfs_root(), card->pci_address);
        if (!sysfs_exists(card->folder, ".")) card->folder[0] = '\0';
    }
    return true;
}

static bool attach(gpu *card, part_error *error) {
    nvidia_card *nvidia = (nvidia_card *)card;
    if (!nvidia->nvml) nvidia->nvml = nvml_acquire(error);
    if (!nvidia->nvml) return false;
    return nvidia->device || (nvml_check(NVML_CALL(nvidia->nvml, DeviceGetHandleByPciBusId_v2,
                                                   card->pci_address, &nvidia->device),
                                         "reach the card", error) &&
                              identify(nvidia, error));
}

gpu *nvidia_by_address(const char *pci_address) {
    static const gpu_backend BACKEND = {.describe = describe,
                                        .read = read_card,
                                        .read_settings = read_settings,
                                        .set_cap = set_cap,
                                        .read_cap_range = read_cap_range,
                                        .set_ceiling = set_ceiling,
                                        .restore_clocks = restore_clocks,
                                        .close = close_card,
                                        .attach = attach,
                                        .list_processes = list_processes,
                                        .find_processes = find_processes,
                                        .time_processes = time_processes,
                                        .set_memory = set_memory,
                                        .restore_memory = restore_memory};
    nvidia_card *nvidia = calloc(1, sizeof *nvidia);
    if (!nvidia) return NULL;
    gpu_init(&nvidia->base, &BACKEND, "nvidia");
    TEXT_COPY(nvidia->base.id, pci_address);
    TEXT_COPY(nvidia->base.pci_address, pci_address);
    return &nvidia->base;
}

static bool look_up(nvidia_card *nvidia, int index, const char *uuid, part_error *error) {
    nvidia->nvml = nvml_acquire(error);
    if (!nvidia->nvml) return false;
    nv_status status =
        uuid ? NVML_CALL(nvidia->nvml, DeviceGetHandleByUUID, uuid, &nvidia->device)
             : NVML_CALL(nvidia->nvml, DeviceGetHandleByIndex_v2, (unsigned)index, &nvidia->device);
    if (status == NV_SUCCESS && uuid && text_starts_with(uuid, "MIG-"))
        status = CALL(nvidia, GetDeviceHandleFromMigDeviceHandle, &nvidia->device);
    return nvml_check(status, "reach the card", error) && identify(nvidia, error);
}

static gpu *create(int index, const char *uuid, part_error *error) {
    gpu *card = nvidia_by_address("");
    if (card ? look_up((nvidia_card *)card, index, uuid, error) : FAIL_MEMORY(error)) return card;
    gpu_close(card);
    return NULL;
}

gpu *nvidia_by_index(int index, part_error *error) { return create(index, NULL, error); }
gpu *nvidia_by_uuid(const char *uuid, part_error *error) { return create(0, uuid, error); }

/* A stand-in NVML over the stand-in machine. With STANDIN_OLD_DRIVER, it lacks the newer symbols. */
#include "base/clock.h"
#include "gpu/nvml_api.h"
#include "machine.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

/* The product's own list, so that a signature that differs from it fails to compile. */
#define DECLARE(name, ...) nv_status nvml##name(__VA_ARGS__);
NV_FUNCTIONS(DECLARE)
const char *nvmlErrorString(nv_status status);

enum { IDLE_MEMORY_MHZ = 405, MIDDLE_MEMORY_MHZ = 5001, LOWEST_MHZ = 210, STEP_MHZ = 15 };

static standin_card *card_of(nv_device device) { return (standin_card *)device; }

/* Counts the call, and answers for a card that is stuck or gone. */
static nv_status enter(nv_device device) {
    standin_card *card = card_of(device);
    card->calls++;
    if (card->block_s > 0) {
        double block_s = card->block_s;
        card->block_s = 0;
        clock_sleep(block_s);
    }
    return (nv_status)card->read_error;
}

#define ENTER(device, fault)                                                                                 \
    standin_card *card = card_of(device);                                                                    \
    nv_status status = enter(device);                                                                        \
    if (status == NV_SUCCESS) status = (nv_status)(fault);                                                   \
    if (status != NV_SUCCESS) return status

#define ENTER_TO_WRITE(device, fault) ENTER(device, machine_refuses_writes() ? NV_NO_PERMISSION : (fault))

#define GETTER(name, type, fault, value)                                                                     \
    nv_status nvmlDevice##name(nv_device device, type *out) { /* NOLINT(bugprone-macro-parentheses) */       \
        ENTER(device, fault);                                                                                \
        *out = (type)llround(value);                                                                         \
        return NV_SUCCESS;                                                                                   \
    }

/* Open between the two calls, as the real library's /dev/nvidiactl is, so that /proc shows who holds NVML. */
static int control_fd = -1;

/* The first card keeps the count of sessions. */
nv_status nvmlInit_v2(void) {
    if (machine_cards()) machine_cards()->nvml_sessions++;
    const char *answer = getenv("STANDIN_NVML_INIT");
    if (control_fd < 0) control_fd = memfd_create("nvidiactl", MFD_CLOEXEC);
    return answer ? (nv_status)strtol(answer, NULL, 10) : machine_cards() ? NV_SUCCESS : NV_DRIVER_NOT_LOADED;
}

nv_status nvmlShutdown(void) {
    machine_cards()->nvml_sessions--;
    close(control_fd);
    control_fd = -1;
    return NV_SUCCESS;
}

const char *nvmlErrorString(nv_status status) {
    return status == NV_NO_PERMISSION   ? "Insufficient Permissions"
           : status == NV_NOT_SUPPORTED ? "Not Supported"
           : status == NV_GPU_IS_LOST   ? "GPU is lost"
                                        : "Error";
}

/* NVIDIA's cards come first in the machine. */
nv_status nvmlDeviceGetCount_v2(unsigned *count) {
    for (*count = 0; *count < MACHINE_CARDS && machine_cards()[*count].kind == KIND_NVIDIA;) ++*count;
    return NV_SUCCESS;
}

nv_status nvmlDeviceGetHandleByIndex_v2(unsigned index, nv_device *device) {
    if (index >= MACHINE_CARDS || machine_cards()[index].kind != KIND_NVIDIA) return NV_INVALID_ARGUMENT;
    *device = (nv_device)&machine_cards()[index];
    return enter(*device);
}

static void write_uuid(const standin_card *card, char *out, size_t size) {
    snprintf(out, size, "GPU-%08x-0000-4000-8000-%012llx", machine_index(card) + 1,
             (unsigned long long)card->serial);
}

nv_status nvmlDeviceGetHandleByUUID(const char *uuid, nv_device *device) {
    for (unsigned index = 0; index < MACHINE_CARDS; index++) {
        char own[NV_TEXT_BYTES];
        write_uuid(&machine_cards()[index], own, sizeof own);
        if (strlen(uuid) > 3 && strcmp(own + 3, uuid + 3) == 0)
            return nvmlDeviceGetHandleByIndex_v2(index, device);
    }
    return NV_NOT_FOUND;
}

nv_status nvmlDeviceGetHandleByPciBusId_v2(const char *address, nv_device *device) {
    return nvmlDeviceGetHandleByIndex_v2((unsigned)strtoul(strchr(address, ':') + 1, NULL, 16) - 1, device);
}

nv_status nvmlDeviceGetUUID(nv_device device, char *out, unsigned size) {
    ENTER(device, 0);
    write_uuid(card, out, size);
    return NV_SUCCESS;
}

nv_status nvmlDeviceGetName(nv_device device, char *out, unsigned size) {
    ENTER(device, 0);
    snprintf(out, size, "Stand-in %d", getenv("STANDIN_ALIKE") ? 0 : machine_index(card));
    return NV_SUCCESS;
}

nv_status nvmlDeviceGetPciInfo_v3(nv_device device, nv_pci *pci) {
    ENTER(device, 0);
    *pci = (nv_pci){.bus = (unsigned)machine_index(card) + 1};
    return NV_SUCCESS;
}

GETTER(GetPowerUsage, unsigned, card->power_error, 1e3 * card_power_w(card))
GETTER(GetPowerManagementLimit, unsigned, 0, 1e3 * card->cap_w)
GETTER(GetPowerManagementDefaultLimit, unsigned, 0, 1e3 * card->cap_default_w)

nv_status nvmlDeviceGetPowerManagementLimitConstraints(nv_device device, unsigned *low, unsigned *high) {
    ENTER(device, 0);
    *low = (unsigned)(1e3 * card->cap_min_w);
    *high = (unsigned)(1e3 * card->cap_max_w);
    return NV_SUCCESS;
}

nv_status nvmlDeviceGetUtilizationRates(nv_device device, nv_utilization *out) {
    ENTER(device, card->mig || card->vgpu_guest ? NV_NOT_SUPPORTED : 0);
    *out = (nv_utilization){(unsigned)lround(100 * card_utilization(card)), 0};
    return NV_SUCCESS;
}

nv_status nvmlDeviceGetClockInfo(nv_device device, nv_clock_type clock, unsigned *out) {
    ENTER(device, 0);
    *out = (unsigned)(clock == NV_CLOCK_MEMORY ? card_memory_mhz(card) : card_mhz(card));
    return NV_SUCCESS;
}

nv_status nvmlDeviceGetMaxClockInfo(nv_device device, nv_clock_type clock, unsigned *out) {
    ENTER(device, 0);
    *out = (unsigned)(clock == NV_CLOCK_MEMORY ? card->memory_top_mhz : card->top_mhz);
    return NV_SUCCESS;
}

nv_status nvmlDeviceGetTemperature(nv_device device, nv_sensor sensor, unsigned *out) {
    ENTER(device, sensor == NV_TEMPERATURE_GPU ? card->temperature_error : NV_INVALID_ARGUMENT);
    *out = (unsigned)(35 + card->extra_c + card_power_w(card) / 10);
    return NV_SUCCESS;
}

GETTER(GetCurrentClocksThrottleReasons, unsigned long long, 0,
       card->cap_w < card->busy_w ? NV_REASON_POWER_CAP : 1)

nv_status nvmlDeviceSetPowerManagementLimit(nv_device device, unsigned milliwatts) {
    ENTER_TO_WRITE(device, card->cap_error);
    if (!card_takes_cap(card, milliwatts / 1e3)) return NV_INVALID_ARGUMENT;
    card_note_write(card, "cap %g", milliwatts / 1e3);
    card->cap_w = milliwatts / 1e3;
    return NV_SUCCESS;
}

#ifndef STANDIN_OLD_DRIVER
static double stepped_energy_j(standin_card *card) {
    double at_s = card->counter_step_s ? floor(clock_now_s() / card->counter_step_s) : clock_now_s();
    if (at_s != card->counter_at_s) card->counter_j = card_energy_j(card);
    card->counter_at_s = at_s;
    return card->counter_j;
}

GETTER(GetTotalEnergyConsumption, unsigned long long, card->energy_error, 1e3 * stepped_energy_j(card))
GETTER(GetEnforcedPowerLimit, unsigned, 0, 1e3 * card->cap_w)
GETTER(GetVirtualizationMode, nv_virtualization, 0, card->vgpu_guest ? NV_VGPU_GUEST : 0)

nv_status nvmlDeviceGetDeviceHandleFromMigDeviceHandle(nv_device instance, nv_device *device) {
    *device = instance;
    return NV_SUCCESS;
}

nv_status nvmlDeviceGetMigMode(nv_device device, unsigned *now, unsigned *pending) {
    ENTER(device, 0);
    *now = *pending = (unsigned)card->mig;
    return NV_SUCCESS;
}

nv_status nvmlDeviceGetSupportedMemoryClocks(nv_device device, unsigned *count, unsigned *out) {
    ENTER(device, *count < 3 ? NV_INSUFFICIENT_SIZE : 0);
    out[0] = IDLE_MEMORY_MHZ;
    out[1] = (unsigned)card->memory_top_mhz;
    out[2] = MIDDLE_MEMORY_MHZ;
    *count = card->memory_w > 0 ? 3 : 2;
    return NV_SUCCESS;
}

nv_status nvmlDeviceGetSupportedGraphicsClocks(nv_device device, unsigned memory_mhz, unsigned *count,
                                               unsigned *out) {
    ENTER(device, memory_mhz == card->memory_top_mhz ? 0 : NV_NOT_FOUND);
    unsigned room = *count;
    *count = ((unsigned)card->top_mhz - LOWEST_MHZ) / STEP_MHZ + 1;
    for (unsigned i = 0; i < *count && i < room; i++) out[i] = (unsigned)card->top_mhz - i * STEP_MHZ;
    return room < *count ? NV_INSUFFICIENT_SIZE : NV_SUCCESS;
}

static nv_status list_processes(const standin_card *card, int use, unsigned *count, nv_process *out) {
    standin_process all[MACHINE_PROCESSES + 1];
    unsigned room = *count;
    *count = 0;
    for (int i = 0, total = card_processes(card, all); i < total; i++)
        if (all[i].use == use && ++*count <= room)
            out[*count - 1] = (nv_process){.pid = (unsigned)all[i].pid};
    return *count > room ? NV_INSUFFICIENT_SIZE : NV_SUCCESS;
}

nv_status nvmlDeviceGetComputeRunningProcesses_v3(nv_device device, unsigned *count, nv_process *out) {
    ENTER(device, card->mig && machine_refuses_writes() ? NV_NO_PERMISSION : card->process_list_error);
    return list_processes(card, USE_COMPUTE, count, out);
}

nv_status nvmlDeviceGetGraphicsRunningProcesses_v3(nv_device device, unsigned *count, nv_process *out) {
    ENTER(device, card->mig ? NV_NOT_SUPPORTED : card->process_list_error);
    return list_processes(card, USE_GRAPHICS, count, out);
}

/* In place of the driver's buffer of samples, this remembers the times at this process's last call. */
nv_status nvmlDeviceGetProcessUtilization(nv_device device, nv_process_sample *out, unsigned *count,
                                          unsigned long long since_us) {
    static struct {
        double at_s;
        int count;
        standin_process all[MACHINE_PROCESSES + 1];
    } earlier[MACHINE_CARDS];
    ENTER(device, card->mig ? NV_NOT_SUPPORTED : card->process_times_error);
    standin_process all[MACHINE_PROCESSES + 1];
    int total = card_processes(card, all), index = machine_index(card);
    unsigned room = out ? *count : 0;
    *count = (unsigned)total;
    if (*count > room) return NV_INSUFFICIENT_SIZE;
    double now_s = clock_now_s();
    unsigned long long now_us = (unsigned long long)(1e6 * clock_read_s(CLOCK_REALTIME));
    *count = 0;
    for (int i = 0; i < total && now_us > since_us; i++) {
        double gpu_s = all[i].gpu_s;
        for (int k = 0; k < earlier[index].count; k++)
            if (earlier[index].all[k].pid == all[i].pid) gpu_s -= earlier[index].all[k].gpu_s;
        long percent = lround(100 * fmin(1, gpu_s / (now_s - earlier[index].at_s)));
        if (percent > 0)
            out[(*count)++] = (nv_process_sample){
                .pid = (unsigned)all[i].pid, .time_us = now_us, .core = (unsigned)percent};
    }
    earlier[index].at_s = now_s;
    earlier[index].count = total;
    memcpy(earlier[index].all, all, (size_t)total * sizeof *all);
    return *count > 0 ? NV_SUCCESS : NV_NOT_FOUND;
}

nv_status nvmlDeviceSetGpuLockedClocks(nv_device device, unsigned low_mhz, unsigned high_mhz) {
    ENTER_TO_WRITE(device, card->lock_error);
    if (low_mhz > high_mhz || low_mhz < LOWEST_MHZ || high_mhz > card->top_mhz) return NV_INVALID_ARGUMENT;
    card_note_write(card, "lock %u", high_mhz);
    card->ceiling_mhz = high_mhz;
    return NV_SUCCESS;
}

nv_status nvmlDeviceResetGpuLockedClocks(nv_device device) {
    ENTER_TO_WRITE(device, card->undo_error);
    card_note_write(card, "reset");
    card->ceiling_mhz = 0;
    return NV_SUCCESS;
}

nv_status nvmlDeviceSetMemoryLockedClocks(nv_device device, unsigned low_mhz, unsigned high_mhz) {
    ENTER_TO_WRITE(device, card->memory_error);
    if (low_mhz > high_mhz || low_mhz < IDLE_MEMORY_MHZ || high_mhz > card->memory_top_mhz)
        return NV_INVALID_ARGUMENT;
    card_note_write(card, "memory %u", high_mhz);
    card->memory_ceiling_mhz = high_mhz;
    return NV_SUCCESS;
}

nv_status nvmlDeviceResetMemoryLockedClocks(nv_device device) {
    ENTER_TO_WRITE(device, card->undo_error);
    card_note_write(card, "unlock-memory");
    card->memory_ceiling_mhz = 0;
    return NV_SUCCESS;
}

nv_status nvmlSystemGetDriverVersion(char *out, unsigned size) {
    snprintf(out, size, "999.01");
    return NV_SUCCESS;
}
#endif

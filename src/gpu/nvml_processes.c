#include "gpu/nvml_processes.h"

#include <stdlib.h>

/* A list can grow between learning its length and fetching it. */
enum { FIRST_ROOM = 256, MOST_ROOM = 1 << 16, ATTEMPTS = 4 };

static unsigned more_room(unsigned room, unsigned needed) {
    return (unsigned)fmin(2.0 * fmax(room, needed), MOST_ROOM);
}

/* One that both computes and draws is in both of the driver's lists. */
static bool enter(gpu_process_list *list, pid_t pid, bool computes) {
    for (size_t i = 0; i < list->count; i++)
        if (list->items[i].pid == pid) return true;
    return ARRAY_PUSH(*list, (gpu_process){pid, computes, UNKNOWN});
}

static nv_status append(const nvml_library *nvml, nv_device device, bool computes, gpu_process_list *list) {
    nv_status status = NV_INSUFFICIENT_SIZE;
    for (unsigned attempt = 0, room = FIRST_ROOM; attempt < ATTEMPTS && status == NV_INSUFFICIENT_SIZE;
         attempt++) {
        nv_process *listed = calloc(room, sizeof *listed);
        if (!listed) break;
        unsigned count = room;
        status = computes ? NVML_CALL(nvml, DeviceGetComputeRunningProcesses_v3, device, &count, listed)
                          : NVML_CALL(nvml, DeviceGetGraphicsRunningProcesses_v3, device, &count, listed);
        for (unsigned i = 0; status == NV_SUCCESS && i < count && i < room; i++)
            if (!enter(list, (pid_t)listed[i].pid, computes)) status = NV_INSUFFICIENT_SIZE;
        free(listed);
        room = more_room(room, count);
    }
    return status;
}

bool nvml_find_processes(const nvml_library *nvml, nv_device device, bool compute_only,
                         gpu_process_list *list) {
    list->count = 0;
    nv_status computing = append(nvml, device, true, list);
    nv_status drawing = compute_only ? NV_SUCCESS : append(nvml, device, false, list);
    /* A card that cannot draw, as under MIG, has no graphics list and needs none. */
    return computing == NV_SUCCESS && (drawing == NV_SUCCESS || drawing == NV_NOT_SUPPORTED);
}

/* The driver leaves out a process that did no work, and may give several samples of one that did. */
static double mean_busy(const nv_process_sample *samples, unsigned count, pid_t pid) {
    double sum = 0, found = 0;
    for (unsigned i = 0; i < count; i++) {
        if ((pid_t)samples[i].pid != pid) continue;
        sum += samples[i].core <= 100 ? samples[i].core / 100.0 : UNKNOWN;
        found++;
    }
    return found > 0 ? sum / found : 0;
}

void nvml_time_processes(const nvml_library *nvml, nv_device device, gpu_process_list *list,
                         unsigned long long *seen_us) {
    nv_process_sample *samples = NULL;
    nv_status status = NV_INSUFFICIENT_SIZE;
    unsigned count = 0, room = 0;
    for (int attempt = 0; attempt < ATTEMPTS && status == NV_INSUFFICIENT_SIZE; attempt++) {
        count = room = attempt == 0 ? FIRST_ROOM : more_room(room, count);
        free(samples);
        samples = calloc(room, sizeof *samples);
        if (!samples) return;
        status = NVML_CALL(nvml, DeviceGetProcessUtilization, device, samples, &count, *seen_us);
    }
    if (status != NV_SUCCESS || count > room) count = 0;
    /* The first samples span an unknown time; and until there are any, "none" may mean that there never are.
     */
    bool known = *seen_us > 0 && (status == NV_SUCCESS || status == NV_NOT_FOUND || status == NV_NO_DATA);
    for (size_t i = 0; known && i < list->count; i++)
        list->items[i].busy = mean_busy(samples, count, list->items[i].pid);
    unsigned long long newest_us = 0;
    for (unsigned i = 0; i < count; i++)
        if (samples[i].time_us > newest_us) newest_us = samples[i].time_us;
    if (newest_us > 0) *seen_us = newest_us;
    free(samples);
}

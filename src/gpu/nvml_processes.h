/* The processes on an NVIDIA card. gpu_backend describes these. */
#ifndef PART_GPU_NVML_PROCESSES_H
#define PART_GPU_NVML_PROCESSES_H

#include "gpu/gpu.h"
#include "gpu/nvml_library.h"

bool nvml_find_processes(const nvml_library *nvml, nv_device device, bool compute_only,
                         gpu_process_list *list);
void nvml_time_processes(const nvml_library *nvml, nv_device device, gpu_process_list *list,
                         unsigned long long *seen_us);

#endif

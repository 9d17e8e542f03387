/* Compiles only if PART's NVML constants and structures match NVIDIA's header. */
#include "gpu/nvml_api.h"

#include <nvml.h>
#include <stddef.h>

#define SAME(ours, theirs) _Static_assert((long long)(ours) == (long long)(theirs), #ours);
#define SAME_ERROR(name) SAME(NV_##name, NVML_ERROR_##name)
#define SAME_FIELD(type, field, their_type, their_field)                                                     \
    SAME(offsetof(type, field), offsetof(their_type, their_field))                                           \
    SAME(sizeof(((type *)0)->field), sizeof(((their_type *)0)->their_field))

/* clang-format off */
SAME(NV_SUCCESS, NVML_SUCCESS)
SAME_ERROR(UNINITIALIZED) SAME_ERROR(INVALID_ARGUMENT) SAME_ERROR(NOT_SUPPORTED) SAME_ERROR(NO_PERMISSION)
SAME_ERROR(NOT_FOUND) SAME_ERROR(INSUFFICIENT_SIZE) SAME_ERROR(INSUFFICIENT_POWER)
SAME_ERROR(DRIVER_NOT_LOADED) SAME_ERROR(IRQ_ISSUE) SAME_ERROR(LIBRARY_NOT_FOUND)
SAME_ERROR(FUNCTION_NOT_FOUND) SAME_ERROR(GPU_IS_LOST) SAME_ERROR(RESET_REQUIRED)
SAME_ERROR(OPERATING_SYSTEM) SAME_ERROR(LIB_RM_VERSION_MISMATCH) SAME_ERROR(NO_DATA) SAME_ERROR(ARGUMENT_VERSION_MISMATCH)
SAME_ERROR(DEPRECATED) SAME_ERROR(TIMEOUT) SAME_ERROR(GPU_NOT_FOUND)

SAME(NV_CLOCK_GRAPHICS, NVML_CLOCK_GRAPHICS)
SAME(NV_CLOCK_MEMORY, NVML_CLOCK_MEM)
SAME(NV_TEMPERATURE_GPU, NVML_TEMPERATURE_GPU)
SAME(NV_TEMPERATURE_VERSION, nvmlTemperature_v1)
SAME(NV_ARCHITECTURE_VOLTA, NVML_DEVICE_ARCH_VOLTA)
SAME(NV_ARCHITECTURE_AMPERE, NVML_DEVICE_ARCH_AMPERE)
SAME(NV_MIG_ENABLED, NVML_DEVICE_MIG_ENABLE)
SAME(NV_VGPU_GUEST, NVML_GPU_VIRTUALIZATION_MODE_VGPU)
SAME(NV_TEXT_BYTES, NVML_DEVICE_UUID_V2_BUFFER_SIZE)
SAME(NV_TEXT_BYTES, NVML_DEVICE_NAME_V2_BUFFER_SIZE)
SAME(NV_REASON_POWER_CAP, nvmlClocksEventReasonSwPowerCap)
SAME(NV_REASON_HARDWARE_SLOWDOWN, nvmlClocksThrottleReasonHwSlowdown)
SAME(NV_REASON_SYNC_BOOST, nvmlClocksEventReasonSyncBoost)
SAME(NV_REASON_SOFTWARE_THERMAL, nvmlClocksEventReasonSwThermalSlowdown)
SAME(NV_REASON_HARDWARE_THERMAL, nvmlClocksThrottleReasonHwThermalSlowdown)
SAME(NV_REASON_POWER_BRAKE, nvmlClocksThrottleReasonHwPowerBrakeSlowdown)

SAME(sizeof(nv_status), sizeof(nvmlReturn_t))
SAME(sizeof(nv_clock_type), sizeof(nvmlClockType_t))
SAME(sizeof(nv_sensor), sizeof(nvmlTemperatureSensors_t))
SAME(sizeof(nv_virtualization), sizeof(nvmlGpuVirtualizationMode_t))

SAME(sizeof(nv_pci), sizeof(nvmlPciInfo_t))
SAME_FIELD(nv_pci, domain, nvmlPciInfo_t, domain)
SAME_FIELD(nv_pci, bus, nvmlPciInfo_t, bus)
SAME_FIELD(nv_pci, device, nvmlPciInfo_t, device)
SAME_FIELD(nv_pci, bus_id, nvmlPciInfo_t, busId)
SAME(sizeof(nv_utilization), sizeof(nvmlUtilization_t))
SAME_FIELD(nv_utilization, gpu, nvmlUtilization_t, gpu)
SAME(sizeof(nv_temperature), sizeof(nvmlTemperature_t))
SAME_FIELD(nv_temperature, version, nvmlTemperature_t, version)
SAME_FIELD(nv_temperature, sensor, nvmlTemperature_t, sensorType)
SAME_FIELD(nv_temperature, value, nvmlTemperature_t, temperature)
SAME(sizeof(nv_process), sizeof(nvmlProcessInfo_t))
SAME_FIELD(nv_process, pid, nvmlProcessInfo_t, pid)
SAME(sizeof(nv_process_sample), sizeof(nvmlProcessUtilizationSample_t))
SAME_FIELD(nv_process_sample, pid, nvmlProcessUtilizationSample_t, pid)
SAME_FIELD(nv_process_sample, time_us, nvmlProcessUtilizationSample_t, timeStamp)
SAME_FIELD(nv_process_sample, core, nvmlProcessUtilizationSample_t, smUtil)
    /* clang-format on */

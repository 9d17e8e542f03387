/* The part of NVML's binary interface that PART uses, declared here so that building needs no CUDA.
 * tests/abi checks every type, constant and signature against NVIDIA's header. */
#ifndef PART_GPU_NVML_API_H
#define PART_GPU_NVML_API_H

typedef struct nvmlDevice_st *nv_device;

enum {
    NV_SUCCESS = 0,
    NV_UNINITIALIZED = 1,
    NV_INVALID_ARGUMENT = 2,
    NV_NOT_SUPPORTED = 3,
    NV_NO_PERMISSION = 4,
    NV_NOT_FOUND = 6,
    NV_INSUFFICIENT_SIZE = 7,
    NV_INSUFFICIENT_POWER = 8,
    NV_DRIVER_NOT_LOADED = 9,
    NV_TIMEOUT = 10,
    NV_IRQ_ISSUE = 11,
    NV_LIBRARY_NOT_FOUND = 12,
    NV_FUNCTION_NOT_FOUND = 13,
    NV_GPU_IS_LOST = 15,
    NV_RESET_REQUIRED = 16,
    NV_OPERATING_SYSTEM = 17,
    NV_LIB_RM_VERSION_MISMATCH = 18,
    NV_NO_DATA = 21,
    NV_ARGUMENT_VERSION_MISMATCH = 25,
    NV_DEPRECATED = 26,
    NV_GPU_NOT_FOUND = 28,
};

enum {
    NV_CLOCK_GRAPHICS = 0,
    NV_CLOCK_MEMORY = 2,
    NV_TEMPERATURE_GPU = 0,
    NV_TEMPERATURE_VERSION = 0x0100000C
};
enum {
    NV_ARCHITECTURE_VOLTA = 5,
    NV_ARCHITECTURE_AMPERE = 7,
    NV_MIG_ENABLED = 1,
    NV_VGPU_GUEST = 2,
    NV_TEXT_BYTES = 96
};
enum {
    NV_REASON_POWER_CAP = 0x4,
    NV_REASON_HARDWARE_SLOWDOWN = 0x8,
    NV_REASON_SYNC_BOOST = 0x10,
    NV_REASON_SOFTWARE_THERMAL = 0x20,
    NV_REASON_HARDWARE_THERMAL = 0x40,
    NV_REASON_POWER_BRAKE = 0x80,
};

/* The check against NVIDIA's header compares the layouts, then substitutes its types for these. */
#ifndef NV_TYPES_SUBSTITUTED
typedef int nv_status, nv_clock_type, nv_sensor, nv_virtualization;

typedef struct {
    char legacy_bus_id[16];
    unsigned domain, bus, device, device_id, subsystem_id;
    char bus_id[32];
} nv_pci;

typedef struct {
    unsigned gpu, memory;
} nv_utilization;

typedef struct {
    unsigned version;
    int sensor, value;
} nv_temperature;

typedef struct {
    unsigned pid;
    unsigned long long memory_bytes;
    unsigned gpu_instance, compute_instance;
} nv_process;

typedef struct {
    unsigned pid;
    unsigned long long time_us;
    unsigned core, memory, encoder, decoder; /* percent */
} nv_process_sample;
#endif

/* Each is named without its "nvml", and returns an nv_status. */
#define NV_FUNCTIONS(X)                                                                                      \
    X(Init_v2, void)                                                                                         \
    X(Shutdown, void)                                                                                        \
    X(SystemGetDriverVersion, char *, unsigned)                                                              \
    X(DeviceGetCount_v2, unsigned *)                                                                         \
    X(DeviceGetHandleByIndex_v2, unsigned, nv_device *)                                                      \
    X(DeviceGetHandleByUUID, const char *, nv_device *)                                                      \
    X(DeviceGetHandleByPciBusId_v2, const char *, nv_device *)                                               \
    X(DeviceGetDeviceHandleFromMigDeviceHandle, nv_device, nv_device *)                                      \
    X(DeviceGetUUID, nv_device, char *, unsigned)                                                            \
    X(DeviceGetName, nv_device, char *, unsigned)                                                            \
    X(DeviceGetPciInfo_v3, nv_device, nv_pci *)                                                              \
    X(DeviceGetArchitecture, nv_device, unsigned *)                                                          \
    X(DeviceGetMigMode, nv_device, unsigned *, unsigned *)                                                   \
    X(DeviceGetVirtualizationMode, nv_device, nv_virtualization *)                                           \
    X(DeviceGetPowerUsage, nv_device, unsigned *)                                                            \
    X(DeviceGetTotalEnergyConsumption, nv_device, unsigned long long *)                                      \
    X(DeviceGetUtilizationRates, nv_device, nv_utilization *)                                                \
    X(DeviceGetClockInfo, nv_device, nv_clock_type, unsigned *)                                              \
    X(DeviceGetMaxClockInfo, nv_device, nv_clock_type, unsigned *)                                           \
    X(DeviceGetSupportedMemoryClocks, nv_device, unsigned *, unsigned *)                                     \
    X(DeviceGetSupportedGraphicsClocks, nv_device, unsigned, unsigned *, unsigned *)                         \
    X(DeviceGetTemperature, nv_device, nv_sensor, unsigned *)                                                \
    X(DeviceGetTemperatureV, nv_device, nv_temperature *)                                                    \
    X(DeviceGetCurrentClocksEventReasons, nv_device, unsigned long long *)                                   \
    X(DeviceGetCurrentClocksThrottleReasons, nv_device, unsigned long long *)                                \
    X(DeviceGetComputeRunningProcesses_v3, nv_device, unsigned *, nv_process *)                              \
    X(DeviceGetGraphicsRunningProcesses_v3, nv_device, unsigned *, nv_process *)                             \
    X(DeviceGetProcessUtilization, nv_device, nv_process_sample *, unsigned *, unsigned long long)           \
    X(DeviceGetPowerManagementLimit, nv_device, unsigned *)                                                  \
    X(DeviceGetPowerManagementDefaultLimit, nv_device, unsigned *)                                           \
    X(DeviceGetPowerManagementLimitConstraints, nv_device, unsigned *, unsigned *)                           \
    X(DeviceGetEnforcedPowerLimit, nv_device, unsigned *)                                                    \
    X(DeviceSetPowerManagementLimit, nv_device, unsigned)                                                    \
    X(DeviceSetGpuLockedClocks, nv_device, unsigned, unsigned)                                               \
    X(DeviceResetGpuLockedClocks, nv_device)                                                                 \
    X(DeviceSetMemoryLockedClocks, nv_device, unsigned, unsigned)                                            \
    X(DeviceResetMemoryLockedClocks, nv_device)

#endif

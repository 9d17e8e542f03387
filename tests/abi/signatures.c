/* Compiles only if each function that PART resolves has the signature that NVIDIA's header gives it. */
#define NVML_NO_UNVERSIONED_FUNC_DEFS
#include <nvml.h>

typedef nvmlReturn_t nv_status;
typedef nvmlClockType_t nv_clock_type;
typedef nvmlTemperatureSensors_t nv_sensor;
typedef nvmlGpuVirtualizationMode_t nv_virtualization;
typedef nvmlPciInfo_t nv_pci;
typedef nvmlUtilization_t nv_utilization;
typedef nvmlTemperature_t nv_temperature;
typedef nvmlProcessInfo_t nv_process;
typedef nvmlProcessUtilizationSample_t nv_process_sample;

#define NV_TYPES_SUBSTITUTED
#include "gpu/nvml_api.h"

#define CHECK(name, ...)                                                                                     \
    _Static_assert(_Generic(&nvml##name, nv_status(*)(__VA_ARGS__) : 1, default : 0), #name);
NV_FUNCTIONS(CHECK)
_Static_assert(_Generic(&nvmlErrorString, const char *(*)(nv_status) : 1, default : 0), "ErrorString");

#include "gpu/nvml_library.h"

#include <dlfcn.h>
#include <pthread.h>
#include <stdlib.h>

/* NVML's own state is per process, so this is too. The library stays mapped once loaded. */
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static nvml_library library;
static void *handle;
static int users;

static bool load(part_error *error) {
    const char *path = getenv("PART_NVML_LIBRARY");
    if (path && !*path) return FAIL(error, ERROR_MISSING, "PART_NVML_LIBRARY is empty");
    handle = dlopen(path ? path : "libnvidia-ml.so.1", RTLD_NOW | RTLD_LOCAL);
    if (!handle)
        return FAIL(error, ERROR_MISSING, "cannot load %s: %s", path ? "PART_NVML_LIBRARY" : "NVML",
                    dlerror());
#define RESOLVE(name, ...) *(void **)&library.name = dlsym(handle, "nvml" #name);
    RESOLVE(ErrorString, void)
    NV_FUNCTIONS(RESOLVE)
    return true;
}

const nvml_library *nvml_acquire(part_error *error) {
    pthread_mutex_lock(&lock);
    bool ready = users > 0 ||
                 ((handle || load(error)) && nvml_check(NVML_CALL(&library, Init_v2), "start NVML", error));
    users += ready;
    pthread_mutex_unlock(&lock);
    return ready ? &library : NULL;
}

void nvml_release(void) {
    pthread_mutex_lock(&lock);
    if (--users == 0 && library.Shutdown) library.Shutdown();
    pthread_mutex_unlock(&lock);
}

error_kind nvml_error_kind(nv_status status) {
    switch (status) {
    case NV_SUCCESS: return ERROR_NONE;
    case NV_INVALID_ARGUMENT: return ERROR_INVALID;
    case NV_NOT_SUPPORTED:
    case NV_FUNCTION_NOT_FOUND:
    case NV_ARGUMENT_VERSION_MISMATCH:
    case NV_DEPRECATED: return ERROR_UNSUPPORTED;
    case NV_NO_PERMISSION:
    case NV_OPERATING_SYSTEM: return ERROR_DENIED;
    case NV_NOT_FOUND:
    case NV_DRIVER_NOT_LOADED:
    case NV_LIBRARY_NOT_FOUND:
    case NV_GPU_NOT_FOUND: return ERROR_MISSING;
    case NV_INSUFFICIENT_POWER:
    case NV_IRQ_ISSUE:
    case NV_GPU_IS_LOST:
    case NV_RESET_REQUIRED: return ERROR_LOST;
    case NV_LIB_RM_VERSION_MISMATCH: return ERROR_SYSTEM;
    case NV_TIMEOUT: return ERROR_TIMED_OUT;
    default: return ERROR_BUSY;
    }
}

bool nvml_check(nv_status status, const char *action, part_error *error) {
    if (status == NV_SUCCESS) return true;
    const char *cause = library.ErrorString ? library.ErrorString(status) : NULL;
    if (status == NV_FUNCTION_NOT_FOUND) cause = "this driver's NVML lacks the function";
    if (status == NV_LIB_RM_VERSION_MISMATCH)
        cause = "the library and the kernel module differ in version; reboot after a driver update";
    return FAIL(error, nvml_error_kind(status), "cannot %s: %s (NVML code %d)", action,
                cause ? cause : "error", status);
}

/* NVML, loaded at run time. */
#ifndef PART_GPU_NVML_LIBRARY_H
#define PART_GPU_NVML_LIBRARY_H

#include "base/error.h"
#include "gpu/nvml_api.h"

typedef struct {
    const char *(*ErrorString)(nv_status);
#define NV_MEMBER(name, ...) nv_status (*name)(__VA_ARGS__); /* NOLINT(bugprone-macro-parentheses) */
    NV_FUNCTIONS(NV_MEMBER)
#undef NV_MEMBER
} nvml_library;

/* A missing symbol is a missing feature. */
#define NVML_CALL(library, name, ...) ((library)->name ? (library)->name(__VA_ARGS__) : NV_FUNCTION_NOT_FOUND)

/* Loads PART_NVML_LIBRARY, or the system's library if that is not set, and starts a session.
 * ERROR_MISSING means only that there is no NVIDIA driver. */
const nvml_library *nvml_acquire(part_error *error);
/* Ends the session with its last user: an open one keeps a laptop's card awake. */
void nvml_release(void);

/* True on NV_SUCCESS; otherwise the error reads "cannot <action>: <cause>". */
bool nvml_check(nv_status status, const char *action, part_error *error);
error_kind nvml_error_kind(nv_status status);

#endif

/* Attribute files under /sys, or under PART_SYSFS_ROOT. */
#ifndef PART_GPU_SYSFS_H
#define PART_GPU_SYSFS_H

#include "gpu/gpu.h"

#include <glob.h>

enum { SYSFS_PAGE_BYTES = 4096, SYSFS_PATH_BYTES = 512 };

const char *sysfs_root(void);

/* Returns the number of bytes read, or -1 with errno set. */
int sysfs_read_bytes(const char *folder, const char *name, void *bytes, int room);
/* Drops the NUL bytes that amdgpu leaves between sections, and the white space at the end. */
bool sysfs_read_text(const char *folder, const char *name, char *text, int room);
/* UNKNOWN if the file is missing, unreadable, empty or not a number. */
double sysfs_read_number(const char *folder, const char *name);
/* One value from the device's uevent file. */
bool sysfs_read_uevent(const char *device, const char *key, char *value, size_t size);
bool sysfs_exists(const char *folder, const char *name);
bool sysfs_is_asleep(const char *device);
/* False, with ERROR_LOST, once the device has left the system. */
bool sysfs_check_present(const char *device, part_error *error);

/* One command in one write, as the kernel expects. */
bool sysfs_write(const char *folder, const char *name, part_error *error, const char *format, ...)
    __attribute__((format(printf, 4, 5)));
/* Says whether this user may write the file, and if not, what to do. */
void sysfs_describe_access(const char *folder, const char *name, gpu_control *control);

/* The paths under `folder` that match `pattern`; release them with globfree. */
glob_t sysfs_list(const char *folder, const char *pattern);
/* The device's hwmon folder, or "". */
void sysfs_find_hwmon(const char *device, char hwmon[SYSFS_PATH_BYTES]);
/* The temperature channel with the first of these labels that exists, else the first channel there is. */
void sysfs_find_temperature(const char *hwmon, const char *const labels[2], char name[32]);
/* The card's marketing name where the system knows it, else its vendor and PCI id. */
void sysfs_name_card(gpu *card, const char *vendor_name);

#endif

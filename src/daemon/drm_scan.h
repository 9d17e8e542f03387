/* One scan of /proc for the processes on AMD and Intel cards, which all cards share. Any thread may call
 * these. */
#ifndef PART_DAEMON_DRM_SCAN_H
#define PART_DAEMON_DRM_SCAN_H

#include "gpu/gpu.h"

/* What the scan remembers is freed when its last user leaves. */
void drm_scan_join(void);
void drm_scan_leave(void);
/* Replaces the list. False if it may lack some. */
bool drm_scan_find(const char *pci_address, double now_s, gpu_process_list *list);

#endif

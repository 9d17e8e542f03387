#ifndef PART_GPU_NVIDIA_H
#define PART_GPU_NVIDIA_H

#include "gpu/gpu.h"

/* Each asks NVML for the card's identity and nothing more. A MIG instance's UUID gives its whole card. */
gpu *nvidia_by_index(int index, part_error *error);
gpu *nvidia_by_uuid(const char *uuid, part_error *error);

/* Calls nothing: the id is the PCI address until the card is opened. NULL when out of memory. */
gpu *nvidia_by_address(const char *pci_address);

#endif

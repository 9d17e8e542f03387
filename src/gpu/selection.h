/* Which cards the user means: --gpu, and the runtimes' variables. */
#ifndef PART_GPU_SELECTION_H
#define PART_GPU_SELECTION_H

#include "gpu/gpu.h"

#define SELECTION_VARIABLES "CUDA_VISIBLE_DEVICES, ROCR_VISIBLE_DEVICES or HIP_VISIBLE_DEVICES"

typedef struct {
    const char *const *names; /* from --gpu; none means every visible card */
    int name_count;
} gpu_selection;

/* Whether `name` is the card's id, its PCI address, its number, or the start of its UUID. */
bool gpu_answers_to(const gpu *card, const char *name);

/* Whether the vendor's variable leaves the card visible. Without an id, the answer is "perhaps". */
bool selection_shows(const gpu *card);
/* Whether --gpu is absent or names the card; again "perhaps" without an id. */
bool selection_names(const gpu_selection *selection, const gpu *card);

#endif

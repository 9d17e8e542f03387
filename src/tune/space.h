/* The settings that tuning may try on a card. */
#ifndef PART_TUNE_SPACE_H
#define PART_TUNE_SPACE_H

#include "base/array.h"
#include "gpu/gpu.h"

enum { AXIS_MAX_VALUES = 96 };

/* The values of one control; leaving it alone is always tried too. */
typedef struct {
    bool wanted;
    int count; /* 0: PART chooses them */
    double values[AXIS_MAX_VALUES];
    bool is_percent[AXIS_MAX_VALUES]; /* of the default cap, or of the highest clock */
} tune_axis;

typedef struct {
    tune_axis axes[LIMIT_KINDS];
    int steps; /* settings along each axis of a full sweep; 0 for a search, which gets a fine grid */
} space_request;

typedef struct {
    ARRAY(gpu_limits) settings; /* the first leaves every control alone */
    gpu_limits top;             /* what that comes to; UNKNOWN for a control that no setting has */
} tune_space;

/* Every combination of the wanted axes that are `usable`. A search passes over core clocks above
 * `reached_mhz`, the clock at the default settings, which may be UNKNOWN. Fails for a given value that the
 * card does not allow. */
bool space_build(const space_request *request, const gpu *card, const bool usable[LIMIT_KINDS],
                 double reached_mhz, tune_space *space, part_error *error);
void space_free(tune_space *space);

#endif

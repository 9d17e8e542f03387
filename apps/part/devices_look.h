/* One look at each card, for `part devices` and `part doctor`. It wakes none. */
#ifndef PART_APPS_DEVICES_LOOK_H
#define PART_APPS_DEVICES_LOOK_H

#include "gpu/discover.h"

/* Intel's power and load are differences between two reads. */
static const double COUNTER_SPAN_S = 0.2;

typedef struct {
    const gpu *card;
    const char *state; /* "ready", "asleep" or "failed" */
    gpu_sample sample;
    part_error fault;
    bool through_partd;
    part_error partd_fault; /* why a partd that admits this user did not describe the card */
} device_view;

void devices_look(const gpu_list *list, device_view *views);
/* Where partd admits this user, gives each ready card the controls and owner's settings that it has there. */
void devices_ask_partd(const gpu_list *list, device_view *views);

#endif

/* Samples one card within a budget of driver calls, and keeps its energy. */
#ifndef PART_GPU_METER_H
#define PART_GPU_METER_H

#include "gpu/gpu.h"

/* Drivers refresh their counters about this often, so reading faster gains nothing. */
static const double METER_PERIOD_S = 0.1;

typedef struct {
    gpu_sample fresh;             /* what this round read */
    double power_w, from_s, to_s; /* mean power over a span, if this round gave one */
} meter_reading;

typedef struct {
    gpu_sample latest;         /* the newest value of each reading, while it is recent */
    const char *counter_fault; /* why the energy counter is not used, or NULL */

    bool watches_memory; /* reads the memory clock too, now and then */

    unsigned round;
    double last_s, known_at_s[5];
    double counter_j, counter_moved_s; /* the counter when it last moved */
    double counted_j, integrated_j, integrated_s;
    double compared_j, compared_s, lowest_w, highest_w;
} gpu_meter;

/* The totals at one sample. Which of the two to trust may become clear only later. */
typedef struct {
    gpu_sample fresh;
    double counted_j, integrated_j;
} meter_point;

void meter_init(gpu_meter *meter);
/* Call it every METER_PERIOD_S. False if the card is lost. */
bool meter_sample(gpu_meter *meter, gpu *card, double now_s, meter_reading *reading, part_error *error);
/* Since the first sample: from the counter if that can be trusted, else from power readings. */
double meter_energy_j(const gpu_meter *meter);
/* "counter", "power", or NULL when the card gives neither. */
const char *meter_energy_source(const gpu_meter *meter);

#endif

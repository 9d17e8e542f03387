/* One guess at how a workload's power and throughput follow a card's settings. */
#ifndef PART_TUNE_SURFACE_H
#define PART_TUNE_SURFACE_H

#include "base/random.h"

enum { SURFACE_MAX_SAMPLES = 64 };

/* The clocks are fractions of the highest. The cap is in the samples' unit of power; UNKNOWN for none. */
typedef struct {
    double cap, core, memory;
} surface_setting;

/* Power and throughput may be in any unit that puts them near 1. */
typedef struct {
    surface_setting setting;
    double power, throughput;
} surface_sample;

/* docs/search.md has the equations. */
typedef struct {
    double power_scale, time_scale;
    double fixed_time, core_time, memory_time, serial;
    double static_power, memory_power, traffic_power, clock_power, work_power;
    double knee, voltage_rise, held_clock;
    double cap_use, cap_softness;
} surface;

typedef struct {
    double clock;      /* at which the core really runs */
    double throttling; /* how far the cap holds that below the ceiling */
    double power, throughput;
} surface_point;

/* The clock at which the card would draw its cap, whatever the ceiling. The slow part of a prediction. */
double surface_capped_clock(const surface *guess, surface_setting setting);
surface_point surface_at(const surface *guess, surface_setting setting, double capped_clock);

/* Draws a surface from those that cards and workloads have, and bends it as little as will fit the samples.
 * Many such fits show what the samples leave open. Returns the misfit: a sum of squared standard errors. */
double surface_fit(const surface_sample *samples, int count, random_stream random, surface *guess);

#endif

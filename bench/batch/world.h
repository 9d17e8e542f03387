/* A batch job on simulated cards in virtual time, under the real meter, steward and batch controller. */
#ifndef PART_BENCH_BATCH_WORLD_H
#define PART_BENCH_BATCH_WORLD_H

#include "batch/batch.h"
#include "govern/binding.h"
#include "sim/card.h"

enum { WORLD_CARDS = 4, JOB_PHASES = 4 };

/* In each unit of work every card does the same amount, and then the host does its part. */
typedef struct {
    double length_s, unit_s; /* at full speed; a length of 0 ends the list */
    double memory_bound;     /* the fraction of the cards' time that does not follow the core clock */
    double roofline;         /* or: the clock may fall by this fraction before the speed does at all */
    double host_share;       /* of a unit's time */
    double activity;         /* scales the cards' power above idle; 0 stands for 1 */
    double pause_s;          /* of silence before the phase */
    double demand;           /* if not 0, units are asked for at this fraction of full speed */
} job_phase;

typedef struct {
    job_phase phases[JOB_PHASES];
    int repeats;     /* of the phases, after the first time through */
    double noise;    /* of each unit's work, relative */
    double drift;    /* by which a unit's work grows in a minute, relative */
    double jitter_s; /* the mean delay of a mark on its way */
    int buffered;    /* marks arrive this many at a time */
    int restart;     /* the count starts again after this many units */

    const char *cards[WORLD_CARDS];
    double delay_s; /* 0 for each profile's own */
    control_choice control;
    bool no_power, no_counter;
    int rungs;             /* if not 0, the cards have only this many clocks */
    double loses_clocks_s; /* if not 0, when the clock ceilings stop working */
    struct {
        double mhz, from_s, to_s;
    } forced; /* a clock that someone else holds the cards at for a while */

    batch_config goal;
    uint64_t seed;
    /* Optional: hears each decision. */
    void (*watch)(void *context, double time_s, const batch_decision *decision);
    void *context;
} world_setup;

typedef struct {
    double duration_s, slowdown; /* the true throughput lost, with pauses and low demand left out */
    /* With the host's. The oracle knows the curves, and keeps within the slowdown in each phase. */
    double energy_j, full_speed_j, oracle_j;
    int writes;
    batch_status believed;
} world_result;

bool world_run(const world_setup *setup, world_result *result, part_error *error);

#endif

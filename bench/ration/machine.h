/* Simulated cards under the rationing, read and written as partd does it. For its benchmark and its tests. */
#ifndef PART_BENCH_RATION_MACHINE_H
#define PART_BENCH_RATION_MACHINE_H

#include "govern/binding.h"
#include "ration/ration.h"
#include "sim/card.h"

enum { MACHINE_CARDS = 8, MACHINE_SLICES_PER_S = 20 };

typedef struct {
    sim_card *card;
    gpu_meter meter;
    gpu_steward steward;
    ration_card ration;
    card_ladder ladder;
    /* These may be changed between runs. */
    double duty; /* the part of the time for which it has work; 1 at first */
    bool absent, no_power, no_temperature;
    /* Over the last run. */
    double speed; /* against that at its owner's settings */
    double power_w, hottest_c;
} machine_card;

typedef struct {
    machine_card cards[MACHINE_CARDS];
    int count;
    power_limits limits;
    bool equal_caps; /* in place of the rationing */
    ration_plan plan;
    long slice;
    double energy_j[MACHINE_SLICES_PER_S]; /* over the last second */
} rationed_machine;

typedef struct {
    double mean_w, worst_second_w;
    double last_over_s; /* when the last second that was more than 2% over the budget began; 0 if none */
    double speed;       /* the geometric mean over the cards with work */
    double writes_per_card_s;
} machine_score;

/* The machine starts as all zeros. `knob` may be KNOB_NONE. */
bool machine_add(rationed_machine *machine, const char *profile, knob_kind knob, uint64_t seed,
                 part_error *error);
void machine_free(rationed_machine *machine);
machine_score machine_run(rationed_machine *machine, double seconds);
/* The most speed that the budget could buy for busy cards, by their true curves at their present heat. */
double machine_best_speed(const rationed_machine *machine);

#endif

/* Plays a load on simulated cards under one policy. */
#ifndef PART_SIM_EXPERIMENT_H
#define PART_SIM_EXPERIMENT_H

#include "control/controller.h"
#include "formats/load.h"
#include "sim/card.h"

/* The controller's policies, then the oracle. */
enum { SIM_ORACLE = POLICY_COUNT, SIM_POLICY_COUNT, SIM_MAX_POINTS = 400 };

const char *sim_policy_name(int policy);

/* A frame that has just ended, and that the controller has been told of. */
typedef struct {
    int index;
    double end_s, energy_j; /* since the start */
    bool avoidably_late;
    const controller *control; /* NULL under a policy that has none */
} sim_frame;

/* Sees every frame, warm-up included. */
typedef struct {
    void (*frame)(void *context, const sim_frame *frame);
    void *context;
} sim_watcher;

typedef struct {
    card_profile cards[CONTROL_MAX_CARDS];
    int card_count;
    const frame_load *load;
    double fps;
    double demand; /* the load's mean, as a fraction of all cards' full speed at the target */
    double warm_up_s;
    uint64_t seed;
    sim_blur blur;
    control_method method;
    const sim_watcher *watcher; /* or NULL */
} experiment;

/* Means over a run of frames. Its time is the load's own: the frame's number over the target rate. */
typedef struct {
    double time_s, fps, power_w, demand;
    double mhz[CONTROL_MAX_CARDS], share[CONTROL_MAX_CARDS];
} sim_point;

/* The figures leave out the warm-up; the points do not. */
typedef struct {
    int policy;
    double power_w, fps, joules_per_frame;
    double late, unavoidably_late; /* fractions of the frames */
    int frames;
    double simulated_s;
    int point_count;
    sim_point points[SIM_MAX_POINTS];
} sim_result;

bool experiment_run(const experiment *setup, int policy, sim_result *result, part_error *error);

#endif

/* Plays a load on simulated cards under one policy. */
#ifndef PART_SIM_EXPERIMENT_H
#define PART_SIM_EXPERIMENT_H

#include "control/controller.h"
#include "formats/load.h"
#include "govern/binding.h"
#include "sim/card.h"

/* The controller's policies, then re-implementations of other tools, then the oracle. */
enum { SIM_ZEUS = POLICY_COUNT, SIM_AUTOTDP, SIM_GEOPM, SIM_ORACLE, SIM_POLICY_COUNT };
enum { SIM_MAX_POINTS = 400, SIM_MAX_NODES = 64 };

const char *sim_policy_name(int policy);
/* -1 for an unknown name. */
int sim_policy_find(const char *name);
/* What the policy does, in a few words. */
const char *sim_policy_note(int policy);
bool sim_policy_is_reimplementation(int policy);
bool sim_policy_keeps_limits(int policy);

/* The most avoidably late frames with which a policy still counts as holding the target. */
static const double SIM_LATE_LIMIT = 0.015;

/* A budget is to hold from this long after the first frame. */
static const double SIM_BUDGET_GRACE_S = 3;

/* A frame that has just ended, and that the controller has been told of. */
typedef struct {
    int index;
    double end_s, energy_j; /* since the start */
    bool avoidably_late;
    const controller *control; /* the first node's; NULL under a policy that has none */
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
    control_choice control;     /* for the controller's policies; the others keep their own controls */
    bool fixed_split;           /* the program ignores its shares, and splits by the cards' full speeds */
    bool pacing_only;           /* the controller sets nothing, as without --apply */
    int node_count;             /* each with these cards and a governor of its own; 0 means 1 */
    power_limits limits;        /* for each node; not every policy keeps them */
} experiment;

/* Means over a run of frames. Its time is the load's own: the frame's number over the target rate.
 * Power is the sum over the nodes; clocks and shares are the first node's. */
typedef struct {
    double time_s, fps, power_w, demand;
    double mhz[CONTROL_MAX_CARDS], share[CONTROL_MAX_CARDS];
} sim_point;

/* The figures leave out the warm-up; the points do not. */
typedef struct {
    int policy;
    char tuning[64]; /* how a rival was set up, in words; "" for any other policy */
    double power_w, fps, joules_per_frame;
    double late, unavoidably_late; /* fractions of the frames */
    /* Over one-second windows, and UNKNOWN if there is none: the rate's standard deviation, and the
     * fraction of them within 5% of the target. */
    double fps_deviation, steady_fraction;
    double low_fps; /* from the 99th percentile of the intervals between finished frames */
    /* Of the first node: its mean power in its worst second, from SIM_BUDGET_GRACE_S on (UNKNOWN if there is
     * none), and the highest temperature of any of its cards. */
    double worst_second_w, peak_temperature_c;
    int frames;
    double simulated_s;
    bool learned_failed; /* the plain controller took over from a network */
    int point_count;
    sim_point points[SIM_MAX_POINTS];
} sim_result;

static inline int experiment_node_count(const experiment *setup) {
    return setup->node_count > 1 ? setup->node_count : 1;
}

static inline int experiment_first_counted_frame(const experiment *setup) {
    return (int)fmin(ceil(setup->warm_up_s * setup->fps), 1e9);
}

/* Keeps no state between calls, so several threads may call it at once. */
bool experiment_run(const experiment *setup, int policy, sim_result *result, part_error *error);

#endif

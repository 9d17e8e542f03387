/* After GEOPM's gpu_activity agent: each card's clock lies between its efficient and its top one, as far up
 * as its processors are active. It knows no target. */
#include "base/text.h"
#include "sim/rival.h"

/* The simulator has no SM activity. It is either the part of the busy time that scales with the clock, or
 * the utilisation, which is then used alone. */
enum { CLOCK_BOUND_PART, UTILIZATION_ALONE };
enum { BIAS_STEPS = 20 };

typedef struct {
    double efficient_mhz[CONTROL_MAX_CARDS];
} geopm_memory;

static int step_count(const experiment *setup, int way) {
    (void)setup, (void)way;
    return BIAS_STEPS + 1;
}

/* GEOPM's phi: 0 holds the top clock, and 1 the efficient one. */
static double bias(rival_tuning tuning) { return (double)tuning.step / BIAS_STEPS; }

static void describe(const experiment *setup, rival_tuning tuning, char *text, size_t size) {
    (void)setup;
    text_format(text, size, "phi %.2f, activity from %s", bias(tuning),
                tuning.way == CLOCK_BOUND_PART ? "the clock-bound time" : "utilisation");
}

/* What a site's sweep would find: the clock at which a piece of work takes the least energy. */
static double sweep_efficient_mhz(const sim_card *card) {
    double least_j = INFINITY, mhz = card->steps[0].mhz;
    for (const sim_step *step = card->steps; step < card->steps + card->step_count; step++) {
        double energy_j = step->busy_w / step->speed;
        if (energy_j > least_j) continue;
        least_j = energy_j;
        mhz = step->mhz;
    }
    return mhz;
}

static void decide(sim_node *node, rival_tuning tuning, const frame_counter *counter, void *memory) {
    (void)counter;
    double *efficient_mhz = ((geopm_memory *)memory)->efficient_mhz;
    double low = fmax(0, 1 - 2 * bias(tuning)), high = 1 - fmax(0, 2 * bias(tuning) - 1);
    for (int i = 0; i < node->count; i++) {
        const sim_card *card = node->cards[i];
        if (efficient_mhz[i] == 0) efficient_mhz[i] = sweep_efficient_mhz(card);
        double activity = tuning.way == CLOCK_BOUND_PART ? card->profile.curve.clock_bound
                                                         : known_or(node->meters[i].latest.utilization, 1);
        double position = low + (high - low) * activity, top_mhz = card->steps[card->step_count - 1].mhz;
        node->decision.setting[i] = position < 1
                                        ? round(efficient_mhz[i] + position * (top_mhz - efficient_mhz[i]))
                                        : card->device.max_mhz;
    }
}

const rival RIVAL_GEOPM = {USE_CLOCKS, sizeof(geopm_memory), step_count, describe, decide};

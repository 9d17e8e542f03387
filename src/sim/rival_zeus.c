/* After Zeus's power limit optimiser: one cap, chosen from a profile and never changed. The tuning that
 * every rival gets is that profile. */
#include "base/text.h"
#include "sim/rival.h"

enum { SAME_WATTS, SAME_FRACTION };
enum { FRACTION_STEPS = 20, MAX_WATT_STEPS = 64 };
static const double STEP_W = 25;

static double highest_cap_w(const experiment *setup) {
    double highest_w = 0;
    for (int i = 0; i < setup->card_count; i++) highest_w = fmax(highest_w, setup->cards[i].cap_default_w);
    return highest_w;
}

static int step_count(const experiment *setup, int way) {
    if (way == SAME_FRACTION) return FRACTION_STEPS + 1;
    double lowest_w = INFINITY;
    for (int i = 0; i < setup->card_count; i++) lowest_w = fmin(lowest_w, setup->cards[i].cap_min_w);
    return 1 + (int)fmin((highest_cap_w(setup) - lowest_w) / STEP_W, MAX_WATT_STEPS);
}

static double common_cap_w(const experiment *setup, int step) { return highest_cap_w(setup) - step * STEP_W; }

static double range_fraction(int step) { return 1 - (double)step / FRACTION_STEPS; }

static void describe(const experiment *setup, rival_tuning tuning, char *text, size_t size) {
    if (tuning.way == SAME_WATTS)
        text_format(text, size, "every cap as near %.0f W as it goes", common_cap_w(setup, tuning.step));
    else
        text_format(text, size, "every cap at %.0f%% of its range", 100 * range_fraction(tuning.step));
}

static void decide(sim_node *node, rival_tuning tuning, const frame_counter *counter, void *memory) {
    (void)counter, (void)memory;
    if (tuning.way == SAME_FRACTION) {
        rival_spread_caps(node, range_fraction(tuning.step));
        return;
    }
    for (int i = 0; i < node->count; i++) {
        cap_range range = rival_cap_range(node, i);
        double cap_w = fmax(common_cap_w(node->setup, tuning.step), range.low_w);
        node->decision.setting[i] = cap_w < range.high_w ? cap_w : UNKNOWN;
    }
}

const rival RIVAL_ZEUS = {USE_CAPS, 0, step_count, describe, decide};

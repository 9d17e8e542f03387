#include "sim/rival.h"

#include <stdlib.h>

/* Shares follow a change of speed at once, and average over anything small enough to be noise. */
static const double CLEAR_IMBALANCE = 0.04, NOISE_GAIN = 0.1;

typedef struct {
    const rival *tool;
    rival_tuning tuning;
    frame_counter counter;
    void *memory;
} rival_state;

static void balance_shares(sim_node *node, const frame_report *frame) {
    double balanced[CONTROL_MAX_CARDS], total = 0, imbalance = 0, *share = node->decision.share;
    for (int i = 0; i < node->count; i++) {
        if (frame->seconds[i] <= 0) return; /* too short to time */
        total += balanced[i] = frame->share[i] / frame->seconds[i];
    }
    for (int i = 0; i < node->count; i++) {
        balanced[i] /= total;
        imbalance = fmax(imbalance, fabs(balanced[i] / share[i] - 1));
    }
    double gain = imbalance > CLEAR_IMBALANCE ? 1 : NOISE_GAIN;
    for (int i = 0; i < node->count; i++) share[i] += gain * (balanced[i] - share[i]);
}

static void count_frame(sim_node *node, const frame_report *frame) {
    frame_counter *counter = &((rival_state *)node->state)->counter;
    counter->frames++;
    counter->end_s = frame->end_s;
    counter->busy_s += frame->end_s - frame->start_s;
    balance_shares(node, frame);
}

static void ask_rival(sim_node *node) {
    rival_state *state = node->state;
    state->tool->decide(node, state->tuning, &state->counter, state->memory);
    node_apply(node);
}

static void destroy_rival(void *state) {
    free(((rival_state *)state)->memory);
    free(state);
}

bool govern_by_rival(sim_cluster *cluster, const rival *tool, rival_tuning tuning, part_error *error) {
    static const sim_governor RIVAL = {
        .decide = ask_rival, .observe_frame = count_frame, .destroy = destroy_rival};
    for (sim_node *node = cluster->nodes; node < cluster->nodes + cluster->count; node++) {
        rival_state *state = node->state = calloc(1, sizeof *state);
        if (!state) return FAIL_MEMORY(error);
        node->governor = &RIVAL;
        *state = (rival_state){.tool = tool, .tuning = tuning};
        if (tool->memory_bytes > 0) {
            state->memory = calloc(1, tool->memory_bytes);
            if (!state->memory) return FAIL_MEMORY(error);
        }
        node_take_cards(node, tool->control);
        node->decision.period_s = 1 / cluster->setup->fps;
        for (int i = 0; i < node->count; i++) {
            node->decision.setting[i] = UNKNOWN;
            node->decision.share[i] = 1.0 / node->count;
        }
        ask_rival(node);
    }
    return true;
}

cap_range rival_cap_range(const sim_node *node, int card) {
    const card_ladder *ladder = &node->facts[card].ladder;
    const sim_card *own = node->cards[card];
    double draw_w = ceil(own->steps[own->step_count - 1].busy_w);
    return (cap_range){ladder->count > 0 ? fmin(ladder->rungs[0], draw_w) : draw_w, draw_w};
}

void rival_spread_caps(sim_node *node, double fraction) {
    for (int i = 0; i < node->count; i++) {
        cap_range range = rival_cap_range(node, i);
        double span_w = range.high_w - range.low_w;
        node->decision.setting[i] = span_w > 0 ? round(range.low_w + fraction * span_w) : UNKNOWN;
    }
}

/* One simulated machine: cards, with the same meters and stewards as a live run, and whoever governs them. */
#ifndef PART_SIM_NODE_H
#define PART_SIM_NODE_H

#include "sim/experiment.h"

typedef struct sim_node sim_node;

/* What a node asks of its governor. Any of them may be NULL. */
typedef struct {
    void (*observe_card)(sim_node *node, int card, const card_report *report);
    /* Called after each round of readings. It fills in the node's decision, and calls node_apply. */
    void (*decide)(sim_node *node);
    void (*begin_frame)(sim_node *node, int index);
    void (*observe_frame)(sim_node *node, const frame_report *frame);
    void (*destroy)(void *state);
} sim_governor;

enum { PEAK_STEPS = 50 }; /* a second is looked at from so many starts */

/* The worst that a node's cards have done, by their true power and temperature. */
typedef struct {
    double second_w, temperature_c;
    double energy_j[PEAK_STEPS]; /* at each of the last steps */
    long steps;
} node_peaks;

struct sim_node {
    const experiment *setup;
    int count;
    sim_card *cards[CONTROL_MAX_CARDS];
    gpu_meter meters[CONTROL_MAX_CARDS];
    gpu_steward stewards[CONTROL_MAX_CARDS];
    card_facts facts[CONTROL_MAX_CARDS];
    double top_speed;
    double now_s, next_sample_s;
    frame_report frame; /* the last */
    node_peaks peaks;   /* followed only under a limit */

    const sim_governor *governor;
    void *state; /* the governor's */
    control_decision decision;
};

/* `node` starts as all zeros, and needs node_close even if this fails. `index` chooses its noise. */
bool node_open(sim_node *node, const experiment *setup, const sim_blur *blur, int index, part_error *error);
void node_close(sim_node *node);

/* Starts the meters and the stewards, and fills in the facts for the chosen control. */
void node_take_cards(sim_node *node, control_choice choice);
/* Hands the decision's settings to the stewards. */
void node_apply(sim_node *node);

/* Renders the node's part of a frame, and tells the governor. */
void node_play_frame(sim_node *node, int index, double work);
void node_wait_until(sim_node *node, double time_s);
double node_energy_j(const sim_node *node);

#endif

/* Re-implementations of other tools' policies, for comparison in the simulator. Each runs under a frame
 * limiter with balanced shares, and is tuned beforehand on the very load that it is judged on. */
#ifndef PART_SIM_RIVAL_H
#define PART_SIM_RIVAL_H

#include "sim/cluster.h"

/* Every rival can be adapted in two ways, and each way has steps from the most cautious to the boldest. */
enum { RIVAL_WAYS = 2 };

typedef struct {
    int way, step;
} rival_tuning;

/* What a frame counter, such as an overlay's, has seen. */
typedef struct {
    int frames;
    double end_s;  /* of the last frame */
    double busy_s; /* the sum of the frames' times, less the limiter's waits */
} frame_counter;

typedef struct {
    control_choice control;
    size_t memory_bytes; /* for each node; it starts as zeros */
    int (*step_count)(const experiment *setup, int way);
    void (*describe)(const experiment *setup, rival_tuning tuning, char *text, size_t size);
    /* Fills in the settings of the node's decision, at the start and after each round of readings. */
    void (*decide)(sim_node *node, rival_tuning tuning, const frame_counter *counter, void *memory);
} rival;

extern const rival RIVAL_ZEUS, RIVAL_AUTOTDP, RIVAL_GEOPM;

bool govern_by_rival(sim_cluster *cluster, const rival *tool, rival_tuning tuning, part_error *error);

/* The caps that make a difference to a card: from the lowest allowed up to what it draws flat out. Both are
 * that draw if no cap can slow it. */
typedef struct {
    double low_w, high_w;
} cap_range;

cap_range rival_cap_range(const sim_node *node, int card);
/* Puts every card's cap at the same fraction of its range. */
void rival_spread_caps(sim_node *node, double fraction);

#endif

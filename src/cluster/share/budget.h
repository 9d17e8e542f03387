/* Holds all nodes together within a power budget. It does no I/O and reads no clock.
 *
 * Pacing holds it: the next frame is not released until the last one's energy is paid for. The rate that this
 * allows is also given to the governors as their target, and to the pool, so that the watts buy the most
 * frames. */
#ifndef PART_CLUSTER_SHARE_BUDGET_H
#define PART_CLUSTER_SHARE_BUDGET_H

#include <stdbool.h>

/* Starts with `budget_w` set, to 0 for none, and the rest zero. */
typedef struct {
    double budget_w;
    double paid_s;   /* when the frames so far are paid for */
    double period_s; /* that the budget buys */
    bool is_under_idle;
} cluster_budget;

typedef struct {
    double release_s, work_j;
    double steady_w, rest_w; /* what the cards draw anyway: between frames, and once they have dozed off */
} frame_bill;

void budget_charge(cluster_budget *budget, const frame_bill *bill, double target_period_s);

#endif

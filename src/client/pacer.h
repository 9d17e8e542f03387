/* When each frame starts. Shared by libpart and the simulator. */
#ifndef PART_CLIENT_PACER_H
#define PART_CLIENT_PACER_H

typedef struct {
    double due_s, start_s; /* of the last frame */
} pacer;

/* Frames are due on a fixed grid, so that the rate is exact. Time lost to a slow frame is won back a
 * little in each frame, never in a burst; time lost to a long pause is let go. */
static inline double pacer_next_start_s(pacer *state, double now_s, double period_s) {
    const double least_haste = 0.04, most_haste = 0.2, longest_debt_s = 0.25;
    double haste = most_haste * (state->start_s - state->due_s) / longest_debt_s;
    double due_s = state->due_s + period_s;
    double start_s = state->start_s + (1 - (haste > least_haste ? haste : least_haste)) * period_s;
    if (period_s <= 0 || now_s - due_s > longest_debt_s || state->start_s == 0) due_s = start_s = now_s;
    if (start_s < due_s) start_s = due_s;
    if (start_s < now_s) start_s = now_s;
    *state = (pacer){due_s, start_s};
    return start_s;
}

#endif

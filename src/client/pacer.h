/* When each frame starts. Shared by libpart and the simulator. */
#ifndef PART_CLIENT_PACER_H
#define PART_CLIENT_PACER_H

typedef struct {
    double due_s; /* when the last frame was due */
} pacer;

/* Frames start on a fixed grid, so that one slow frame does not shift the rest. At most one period is
 * ever made up: after a long hitch the grid moves instead of releasing a burst of frames. */
static inline double pacer_next_start_s(pacer *state, double now_s, double period_s) {
    double due_s = state->due_s + period_s;
    if (period_s <= 0 || due_s < now_s - 4 * period_s) due_s = now_s;
    if (due_s < now_s - period_s) due_s = now_s - period_s;
    state->due_s = due_s;
    return due_s > now_s ? due_s : now_s;
}

#endif

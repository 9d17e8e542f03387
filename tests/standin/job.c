/* The batch program in tests. It works flat out by sleeping for as long as the stand-in cards would take,
 * prints "step N" after each step, and at the end "rate R": steps a second, pauses left out.
 *
 *   job CARD... -- STEPS:GPU_MS[:MEMORY_BOUND] | pause:SECONDS | report:frames | report:amounts ...
 *
 * Each card does each step. MEMORY_BOUND is the fraction of it that the core clock does not speed up.
 * After `report`, each step is also told to libpart: as a frame, or as an amount of 2.5. */
#include "base/clock.h"
#include "machine.h"
#include "part.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

typedef struct {
    standin_card *cards[MACHINE_CARDS];
    int card_count;
    long steps;
    double working_s;
    part_client *part;
    bool in_frames;
} job;

static void work(job *state, char *phase) {
    long steps = strtol(phase, &phase, 10);
    double gpu_s = strtod(phase + 1, &phase) / 1e3, memory_bound = *phase ? strtod(phase + 1, NULL) : 0.1;
    /* Steps follow each other by the cards' time, so that a late wake-up does not count as work. */
    for (double done_s = clock_now_s(); steps-- > 0;) {
        double longest_s = 0;
        if (state->in_frames) part_frame_begin(state->part);
        for (int i = 0; i < state->card_count; i++)
            longest_s = fmax(longest_s, card_mixed_work(state->cards[i], gpu_s, memory_bound));
        done_s += longest_s;
        state->working_s += longest_s;
        clock_sleep_until(done_s);
        if (state->in_frames)
            part_frame_end(state->part);
        else
            part_progress(state->part, 2.5);
        printf("step %ld\n", ++state->steps);
        fflush(stdout);
    }
}

static void report(job *state, const char *how) {
    if (!state->part) state->part = part_connect();
    state->in_frames = strcmp(how, "frames") == 0;
}

int main(int argc, char **argv) {
    job state = {0};
    if (!machine_cards()) return 3;
    int at = 1;
    for (; at < argc && strcmp(argv[at], "--") != 0 && state.card_count < MACHINE_CARDS; at++) {
        standin_card *card = state.cards[state.card_count++] = &machine_cards()[strtol(argv[at], NULL, 10)];
        card_join(card, USE_COMPUTE);
        card->process = getpid();
    }
    for (at++; at < argc; at++) {
        if (strncmp(argv[at], "pause:", 6) == 0)
            clock_sleep(strtod(argv[at] + 6, NULL));
        else if (strncmp(argv[at], "report:", 7) == 0)
            report(&state, argv[at] + 7);
        else
            work(&state, argv[at]);
    }
    for (int i = 0; i < state.card_count; i++) card_leave(state.cards[i]);
    part_disconnect(state.part);
    if (state.steps > 0) printf("rate %.4f\n", (double)state.steps / state.working_s);
    return 0;
}

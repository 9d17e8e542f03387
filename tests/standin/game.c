/* The program under government in tests. It "renders" by sleeping for as long as the stand-in cards would
 * take, and logs each frame to the file "frames": start, GPU seconds, then each card's share.
 *
 *   game [-p] [-f] [-s] [-g] [-oFILE] [CARD[=NAME]]... -- FRAMES:GPU_MS[:CPU_MS] | pause:SECONDS ...
 *
 * NAME is what the game calls a card through libpart, if it names it at all. -p overlaps
 * CPU and GPU time, -f keeps to equal shares whatever it is told, and -s survives SIGTERM. -g makes the
 * drivers list it as a graphics process, and -o logs to another file. Flags come before cards. */
#include "base/clock.h"
#include "machine.h"
#include "part.h"

#include <math.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

typedef struct {
    standin_card *cards[MACHINE_CARDS];
    const char *names[MACHINE_CARDS];
    int count, use;
    bool pipelined, fixed;
    part_client *client;
    FILE *log;
} game;

static void play_frame(game *state, double gpu_s, double cpu_s) {
    double shares[MACHINE_CARDS], seconds[MACHINE_CARDS], total = 0, longest_s = 0;
    part_frame_begin(state->client);
    for (int i = 0; i < state->count; i++)
        total += shares[i] =
            state->names[i] && !state->fixed ? part_frame_share(state->client, state->names[i]) : 1;
    double start_s = clock_now_s();
    for (int i = 0; i < state->count; i++) {
        seconds[i] = shares[i] > 0 ? card_work(state->cards[i], gpu_s * shares[i] / total) : 0;
        longest_s = fmax(longest_s, seconds[i]);
    }
    clock_sleep_until(start_s + (state->pipelined ? fmax(longest_s, cpu_s) : longest_s + cpu_s));
    for (int i = 0; i < state->count; i++)
        if (state->names[i]) part_gpu_done(state->client, state->names[i], shares[i] / total, seconds[i]);
    part_frame_end(state->client);
    fprintf(state->log, "%.6f %.6f", start_s, longest_s);
    for (int i = 0; i < state->count; i++) fprintf(state->log, " %.5f", shares[i]);
    fputc('\n', state->log);
    fflush(state->log);
}

static void play_phase(game *state, char *phase) {
    if (strncmp(phase, "pause:", 6) == 0) {
        clock_sleep(strtod(phase + 6, NULL));
        return;
    }
    long frames = strtol(phase, &phase, 10);
    double gpu_ms = strtod(phase + 1, &phase), cpu_ms = *phase ? strtod(phase + 1, NULL) : 0;
    while (frames-- > 0) play_frame(state, gpu_ms / 1e3, cpu_ms / 1e3);
}

static void add_card(game *state, const char *word) {
    char *rest;
    standin_card *card = state->cards[state->count] = &machine_cards()[strtol(word, &rest, 10)];
    state->names[state->count++] = *rest == '=' ? rest + 1 : NULL;
    card_join(card, state->use);
    if (!*rest) card->process = getpid();
}

int main(int argc, char **argv) {
    game state = {.use = USE_COMPUTE};
    const char *log_path = "frames";
    if (!machine_cards()) return 3;
    int at = 1;
    for (; at < argc && strcmp(argv[at], "--") != 0; at++) {
        state.pipelined |= strcmp(argv[at], "-p") == 0;
        state.fixed |= strcmp(argv[at], "-f") == 0;
        if (strcmp(argv[at], "-s") == 0) signal(SIGTERM, SIG_IGN);
        if (strcmp(argv[at], "-g") == 0) state.use = USE_GRAPHICS;
        if (strncmp(argv[at], "-o", 2) == 0) log_path = argv[at] + 2;
        if (argv[at][0] != '-' && state.count < MACHINE_CARDS) add_card(&state, argv[at]);
    }
    state.log = machine_open_log(log_path);
    if (!state.log) return 3;
    state.client = part_connect();
    for (at++; at < argc; at++) play_phase(&state, argv[at]);
    part_disconnect(state.client);
    for (int i = 0; i < state.count; i++) card_leave(state.cards[i]);
    return fclose(state.log) != 0;
}

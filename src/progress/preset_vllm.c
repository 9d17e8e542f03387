/* Each engine prints its mean rates since its line before. Lines that come together make one mark. */
#include "progress/preset.h"

enum { PROMPT_RATE = 1, GENERATION_RATE, WAITING, ENGINE };
enum { ENGINES = 256 };
static const double DEFAULT_PERIOD_S = 10, GAP_PERIODS = 1.5, ROUND_S = 0.2;

typedef struct {
    bool seen, idle, in_round;
    double line_s, period_s;
} vllm_engine;

typedef struct {
    vllm_engine engines[ENGINES];
    bool in_round;
    progress_mark round;
} vllm_state;

static void end_round(vllm_state *state, progress_marks *marks) {
    if (state->round.work > 0 || state->round.starts_anew) marks_add(marks, state->round);
    for (int i = 0; i < ENGINES; i++) state->engines[i].in_round = false;
    state->in_round = false;
}

static void flush(void *context, double now_s, progress_marks *marks) {
    vllm_state *state = context;
    if (state->in_round && now_s >= state->round.time_s + ROUND_S) end_round(state, marks);
}

static void read_line(void *context, const line_pattern *match, double time_s, progress_marks *marks) {
    vllm_state *state = context;
    double rate = preset_number(match, PROMPT_RATE) + preset_number(match, GENERATION_RATE);
    double number = known_or(preset_number(match, ENGINE), 0);
    if (!is_known(rate) || number >= ENGINES) return;
    vllm_engine *engine = &state->engines[(int)number];
    if (engine->in_round) end_round(state, marks);
    flush(state, time_s, marks);
    if (!state->in_round) state->round = (progress_mark){.time_s = time_s, .waits_for_demand = true};
    state->in_round = true;

    /* An idle engine's lines vanish, and the first one after that covers one period, not the whole gap. */
    double span_s = engine->seen ? time_s - engine->line_s : 0;
    double period_s = engine->period_s > 0 ? engine->period_s : DEFAULT_PERIOD_S;
    bool after_gap = engine->idle || span_s > GAP_PERIODS * period_s;
    state->round.work += rate * (after_gap ? fmin(span_s, period_s) : span_s);
    state->round.starts_anew |= rate > 0 && (after_gap || !engine->seen);
    state->round.waits_for_demand &= preset_number(match, WAITING) == 0;
    *engine = (vllm_engine){.seen = true,
                            .idle = rate == 0,
                            .in_round = true,
                            .line_s = time_s,
                            .period_s = engine->idle ? period_s : span_s};
}

/* The engine's number comes first in the line but last among the groups, as older versions print none. */
const progress_preset PRESET_VLLM = {
    .name = "vllm",
    .unit = "tokens",
    .pattern =
        "^(?=.*?Avg prompt throughput: ([\\d.]+) tokens/s, Avg generation throughput: ([\\d.]+) tokens/s,"
        ".*? (?:Waiting|Pending): (\\d+) reqs)(?:.*?Engine (\\d+): Avg)?",
    .state_bytes = sizeof(vllm_state),
    .read = read_line,
    .flush = flush,
};

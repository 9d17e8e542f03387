/* A program may show several bars, at once or in turn. One is followed: that which moves most often. */
#include "base/text.h"
#include "progress/preset.h"

#include <string.h>

enum { COUNT = 1, TOTAL, ELAPSED, UNIT = ELAPSED + 3 };
enum { BARS = 32, MOVES_TO_LEAD = 3 };
static const double ELAPSED_SLACK_S = 1.5, SHORTEST_LEAD_S = 0.05;

typedef struct {
    char kind[64]; /* its total and unit; a description may change with every update */
    double count, start_s, born_s;
    long long shown; /* the number of its latest update among all bars'; 0 for a free slot */
    bool ended;
    /* Its first update since the followed bar last moved, and its moves since then. */
    bool has_base;
    double base_s, base_count;
    int moves;
} tqdm_bar;

typedef struct {
    tqdm_bar bars[BARS], *followed;
    long long updates;
    double moved_s;
} tqdm_state;

static bool is_as_old(const tqdm_bar *bar, const tqdm_bar *update) {
    return fabs(bar->start_s - update->start_s) < ELAPSED_SLACK_S;
}

/* Of the bars that could have printed the update: one of the right age, and then the latest shown. */
static tqdm_bar *find_bar(tqdm_state *state, const tqdm_bar *update) {
    tqdm_bar *best = NULL;
    for (tqdm_bar *bar = state->bars; bar < state->bars + BARS; bar++) {
        if (!bar->shown || bar->count > update->count || strcmp(bar->kind, update->kind) != 0) continue;
        int better = best ? is_as_old(bar, update) - is_as_old(best, update) : 1;
        if (better > 0 || (better == 0 && bar->shown > best->shown)) best = bar;
    }
    return best;
}

static tqdm_bar *add_bar(tqdm_state *state, const tqdm_bar *update) {
    tqdm_bar *oldest = NULL;
    for (tqdm_bar *bar = state->bars; bar < state->bars + BARS; bar++)
        if (bar != state->followed && (!oldest || bar->shown < oldest->shown)) oldest = bar;
    if (state->followed && strcmp(state->followed->kind, update->kind) == 0) state->followed->ended = true;
    *oldest = *update;
    return oldest;
}

/* An outer bar moves once between two inner ones, and so never leads. */
static bool takes_the_lead(const tqdm_state *state, const tqdm_bar *bar, double time_s) {
    bool succeeds = !state->followed || (state->followed->ended && bar->born_s >= state->moved_s);
    return time_s >= bar->base_s + SHORTEST_LEAD_S && bar->moves >= (succeeds ? 1 : MOVES_TO_LEAD);
}

static void follow(tqdm_state *state, tqdm_bar *bar, double step, double time_s, progress_marks *marks) {
    if (bar != state->followed) {
        marks_add(marks, (progress_mark){.time_s = bar->base_s, .starts_anew = true});
        step = bar->count - bar->base_count;
    }
    marks_add(marks, (progress_mark){.time_s = time_s, .work = step});
    state->followed = bar;
    state->moved_s = time_s;
    for (int i = 0; i < BARS; i++) state->bars[i].has_base = false;
}

static void read_line(void *context, const line_pattern *match, double time_s, progress_marks *marks) {
    tqdm_state *state = context;
    double total = preset_number(match, TOTAL);
    tqdm_bar update = {.count = preset_number(match, COUNT),
                       .start_s = time_s - preset_seconds(match, ELAPSED),
                       .born_s = time_s};
    if (!is_known(update.count)) return;
    pattern_group unit = pattern_get(match, UNIT);
    TEXT_FORMAT(update.kind, "%.17g %.*s", total, (int)unit.length, unit.text);
    tqdm_bar *bar = find_bar(state, &update);
    if (!bar) bar = add_bar(state, &update);
    double step = update.count - bar->count;
    bar->count = update.count;
    bar->start_s = update.start_s;
    bar->ended = update.count >= total;
    bar->shown = ++state->updates;
    if (bar->has_base) {
        bar->moves += step > 0;
    } else if (step > 0 || bar->born_s == time_s) { /* a redrawn count is older than its line */
        bar->has_base = true;
        bar->base_s = time_s;
        bar->base_count = bar->count;
        bar->moves = 0;
    }
    if (step > 0 && (bar == state->followed || takes_the_lead(state, bar, time_s)))
        follow(state, bar, step, time_s, marks);
}

/* "420/1000 [00:21<00:29, 19.80it/s" or "420it [00:21,  2.50s/it" */
const progress_preset PRESET_TQDM = {
    .name = "tqdm",
    .unit = "iterations",
    .pattern = "(?<![\\w.])(\\d[\\d.]*+[kMGT]?+)(?:/(\\S++)|[^\\d\\[]{0,24}?) "
               "\\[(?:(\\d+):)?(\\d+):(\\d+)(?:<[^,]*+)?, *+(?:\\?|[\\d.]++[kMGT]?+)"
               "(?|([^/,\\]]*+)/s[,\\]]|s/([^,\\]]*+)[,\\]])",
    .state_bytes = sizeof(tqdm_state),
    .read = read_line,
};

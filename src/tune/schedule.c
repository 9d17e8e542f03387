#include "tune/schedule.h"

#include "base/random.h"
#include "tune/search.h"

#include <stdlib.h>

typedef struct {
    const schedule_request *request;
    schedule_step *step;
    int fewest_runs;
    uint64_t lowest_draw;
} round_pick;

static int point_count(const schedule_request *request) {
    return request->series ? request->series->point_count : 0;
}

/* A setting that the card did not keep gets one more chance. */
static bool is_given_up(const series_point *point) { return point->unstable || point->failures > 1; }

static const series_point *find_point(const schedule_request *request, gpu_limits setting) {
    for (int i = 0; i < point_count(request); i++)
        if (limits_are_same(request->series->points[i].setting, setting)) return &request->series->points[i];
    return NULL;
}

static bool may_be_set(const tune_space *space, gpu_limits setting) {
    for (limit_kind kind = 0; kind < LIMIT_KINDS; kind++)
        if (is_known(limit_of(setting, kind)) && !is_known(limit_of(space->top, kind))) return false;
    return true;
}

/* A setting's place in a round's order. */
static uint64_t draw(uint64_t seed, int round, gpu_limits setting) {
    if (round == 0 && limits_are_none(setting)) return 0;
    random_stream stream = random_open(seed, (uint64_t)round);
    for (limit_kind kind = 0; kind < LIMIT_KINDS; kind++)
        stream = random_open(random_bits(&stream), (uint64_t)llround(known_or(limit_of(setting, kind), 0)));
    return random_bits(&stream);
}

static void consider(round_pick *pick, gpu_limits setting, const series_point *point) {
    int runs = point ? point->runs : 0;
    if ((point && is_given_up(point)) || runs >= pick->request->repeats) return;
    pick->step->runs_left += pick->request->repeats - runs;
    uint64_t place = draw(pick->request->seed, runs, setting);
    if (runs > pick->fewest_runs || (runs == pick->fewest_runs && place > pick->lowest_draw)) return;
    pick->fewest_runs = runs;
    pick->lowest_draw = place;
    pick->step->next = setting;
}

static bool ask_search(const schedule_request *request, int *next, int *tried, part_error *error) {
    search_trial *trials = calloc((size_t)point_count(request) + 1, sizeof *trials);
    if (!trials) return FAIL_MEMORY(error);
    *tried = 0;
    for (int i = 0; i < point_count(request); i++) {
        const series_point *point = &request->series->points[i];
        if (!may_be_set(request->space, point->setting)) continue;
        if (point->unstable || (point->runs == 0 && is_given_up(point)))

            trials[(*tried)++] = (search_trial){point->setting, true, UNKNOWN, UNKNOWN, UNKNOWN};
        else if (point->runs > 0)
            trials[(*tried)++] = (search_trial){point->setting, false, point->power_w.mean,
                                                point->throughput.mean, point->host_w};
    }
    search_request search = {.candidates = request->space->settings.items,
                             .candidate_count = (int)request->space->settings.count,
                             .top = request->space->top,
                             .objective = request->objective,
                             .card_count = request->card_count,
                             .budget = request->trials,
                             .trials = trials,
                             .trial_count = *tried};

    bool chosen = search_next(&search, next, error);
    free(trials);
    return chosen;
}

bool schedule_next(const schedule_request *request, schedule_step *step, part_error *error) {
    *step = (schedule_step){NO_LIMITS, 0};
    round_pick pick = {request, step, request->repeats, 0};
    const tune_space *space = request->space;
    if (request->trials == 0) {
        for (size_t i = 0; i < space->settings.count; i++)
            consider(&pick, space->settings.items[i], find_point(request, space->settings.items[i]));
        return true;
    }
    for (int i = 0; i < point_count(request); i++) {
        const series_point *point = &request->series->points[i];
        if (point->runs > 0 && may_be_set(space, point->setting)) consider(&pick, point->setting, point);
    }
    int next, tried;
    if (!ask_search(request, &next, &tried, error)) return false;
    if (next < 0) return true;
    step->next = space->settings.items[next];
    step->runs_left +=
        request->repeats * (int)fmax(1, fmin(request->trials, (double)space->settings.count) - tried);
    return true;
}

#include "govern/alternation.h"

static const double LEARNING_S = 8; /* the controller probes the cards for 7.5 s */
/* A setting acts within 0.5 s, a power reading may be a mean over 1 s, and counters step every 0.1 s. */
static const double SETTLING_S = 1.6, SETTLING_FRAMES = 3;
/* Lengths vary, so that the periods cannot keep in step with a load that repeats. */
static const double COUNTING_S = 3, COUNTING_FRAMES = 10, LENGTH_SPREAD = 0.2;
static const double PAUSE_S = 1, PAUSE_FRAMES = 2, STEP_S = 0.1;

static double settling_s(double frame_s) { return fmax(SETTLING_S, SETTLING_FRAMES * frame_s); }
static double counting_s(double frame_s) { return fmax(COUNTING_S, COUNTING_FRAMES * frame_s); }

double alternation_needs_s(double fps, int pairs) {
    double period_s = settling_s(1 / fps) + (1 + LENGTH_SPREAD) * counting_s(1 / fps);
    return LEARNING_S + pairs * SIDES * (period_s + 2 * fmax(STEP_S, 1 / fps));
}

void alternation_init(alternation *plan, double fps, uint64_t seed) {
    *plan = (alternation){.frame_s = 1 / fps, .random = random_open(seed, 0)};
}

static bool is_metered(const run_reading *now) {
    for (int i = 0; i < now->card_count; i++)
        if (!is_known(now->cards[i].energy_j)) return false;
    return now->card_count > 0;
}

static bool is_disturbed(const alternation *plan, const run_reading *now) {
    const run_reading *last = &plan->last;
    /* From the frame last seen, which also finds a pause that PART slept through. */
    bool paused = now->time_s - last->frames.last_end_s > PAUSE_S + PAUSE_FRAMES * plan->frame_s;
    return paused || now->frames.frames == 0 || now->hands_off || now->overruled ||
           now->setup != last->setup || now->card_count != last->card_count || !is_metered(now);
}

static void enter(alternation *plan, alternation_stage stage, double until_s) {
    plan->stage = stage;
    plan->until_s = until_s;
}

/* A coin for each pair, rather than a fixed pattern, makes the interval hold whatever the load does. */
static void begin_pair(alternation *plan, double now_s) {
    plan->learned = true;
    plan->second = false;
    plan->side = random_happens(&plan->random, 0.5) ? SIDE_GOVERNED : SIDE_LIMITER;
    plan->count_s =
        counting_s(plan->frame_s) * random_between(&plan->random, 1 - LENGTH_SPREAD, 1 + LENGTH_SPREAD);
    enter(plan, STAGE_SETTLING, now_s + settling_s(plan->frame_s));
}

static counted_period period_between(const run_reading *from, const run_reading *to) {
    counted_period period = {.duration_s = to->time_s - from->time_s,
                             .frames = to->frames.frames - from->frames.frames,
                             .late_frames = to->frames.late_frames - from->frames.late_frames};
    period.fps = (double)period.frames / (to->frames.last_start_s - from->frames.last_start_s);
    for (int i = 0; i < to->card_count; i++)
        period.power_w +=
            (to->cards[i].energy_j - from->cards[i].energy_j) / (to->cards[i].read_s - from->cards[i].read_s);
    return period;
}

static void abandon_pair(alternation *plan) {
    plan->result.pairs_left_out += plan->stage >= STAGE_SETTLING;
    plan->stage = STAGE_WAITING;
}

static void end_period(alternation *plan, const run_reading *now) {
    counted_period period = plan->periods[plan->side] = period_between(&plan->opening, now);
    if (!(period.power_w > 0 && period.fps > 0 && isfinite(period.power_w * period.fps))) {
        abandon_pair(plan);
    } else if (plan->second) {
        period_pairs_add(&plan->result.pairs, plan->periods);
        begin_pair(plan, now->time_s);
    } else {
        plan->second = true;
        plan->side = plan->side == SIDE_GOVERNED ? SIDE_LIMITER : SIDE_GOVERNED;
        enter(plan, STAGE_SETTLING, now->time_s + settling_s(plan->frame_s));
    }
}

static void advance(alternation *plan, const run_reading *now) {
    if (plan->stage == STAGE_WAITING && !plan->learned) {
        enter(plan, STAGE_LEARNING, now->time_s + LEARNING_S);
    } else if (plan->stage == STAGE_SETTLING) {
        plan->opening = *now;
        enter(plan, STAGE_COUNTING, now->time_s + plan->count_s);
    } else if (plan->stage == STAGE_COUNTING) {
        end_period(plan, now);
    } else {
        begin_pair(plan, now->time_s);
    }
}

void alternation_step(alternation *plan, const run_reading *now) {
    /* Periods begin and end just after a frame, so none can hide the start of a pause. */
    bool new_frame = now->frames.frames > plan->last.frames.frames;
    if (new_frame) plan->result.unmetered = !is_metered(now);
    plan->result.overruled |= now->overruled;
    if (now->setup != plan->last.setup) plan->learned = false;
    if (is_disturbed(plan, now))
        abandon_pair(plan);
    else if (new_frame && (plan->stage == STAGE_WAITING || now->time_s >= plan->until_s))
        advance(plan, now);
    plan->last = *now;
}

bool alternation_wants_limiter(const alternation *plan) {
    return plan->stage >= STAGE_SETTLING && plan->side == SIDE_LIMITER;
}

const char *alternation_activity(const alternation *plan) {
    static const char *const NAMES[] = {
        [STAGE_WAITING] = "waiting", [STAGE_LEARNING] = "learning", [STAGE_SETTLING] = "settling"};
    if (plan->stage != STAGE_COUNTING) return NAMES[plan->stage];
    return plan->side == SIDE_GOVERNED ? "governed" : "limiter";
}

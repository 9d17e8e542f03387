/* The controller's output side: forecast, policy, guard, shares. */
#include "base/text.h"
#include "control/state.h"

#include <stdlib.h>
#include <string.h>

static const char *const POLICY_NAMES[POLICY_COUNT] = {"static", "limiter", "simple", "paper", "part"};
static const double WARM_UP_S = 0.4, STALL_S = 0.5;
static const double RATE_MARGIN = 1.003; /* the average frame must fit, or the rate itself would sag */
static const double RESERVE = 1.06;      /* this much more speed, to be had at once, counts as a reserve */
static const double PASSING_SHORTFALL = 0.97, REST_EVERY_S = 2, EASY_STEP = 0.15;
enum { WARM_UP_FRAMES = 8 };

const char *policy_name(policy_kind policy) { return POLICY_NAMES[policy]; }

int policy_find(const char *name) { return text_find(name, POLICY_NAMES, POLICY_COUNT); }

static control_method settle_method(policy_kind policy, control_method method) {
    if (!method.weights || (policy != POLICY_PART && policy != POLICY_PAPER)) {
        bool simpler = policy == POLICY_PART && method.forecast > FORECAST_PLAIN;
        return (control_method){simpler ? method.forecast : FORECAST_PLAIN, MARGIN_PLAIN, NULL, NULL};
    }
    if (method.forecast == FORECAST_DEFAULT) method.forecast = FORECAST_GRU;
    if (method.margin == MARGIN_DEFAULT) method.margin = MARGIN_PPO;
    if (policy == POLICY_PAPER) method.margin = MARGIN_PLAIN;
    return method;
}

controller *controller_create(const controller_config *config) {
    controller *control = calloc(1, sizeof *control);
    if (!control) return NULL;
    control->config = *config;
    control->config.method = settle_method(config->policy, config->method);
    if (config->policy == POLICY_PAPER && !config->method.weights) control->config.policy = POLICY_PART;
    control->choice = PLAIN_CHOICE;
    control->chosen_s = control->late_s = control->cut_s = -INFINITY;
    control->period_s = control->frame_interval_s = 1 / config->fps;
    control->decided_s = UNKNOWN;
    speed_model_init(&control->speeds);
    forecast_init(&control->forecast);
    guard_init(&control->guard, control->period_s);
    limits_init(&control->keeper);
    return control;
}

void controller_destroy(controller *control) { free(control); }

static void reset_card(controller *control, int card) {
    probe_init(&control->probes[card]);
    control->plan.rung[card] = control->cards[card].response.ladder.count - 1;
    control->moved_s[card] = -INFINITY;
    control->limit_level[card] = 1;
}

int controller_add_card(controller *control, const card_facts *facts, const card_memory *memory) {
    if (control->card_count == CONTROL_MAX_CARDS) return -1;
    int card = control->card_count++;
    card_model_init(&control->cards[card], facts, memory);
    speed_model_add_card(&control->speeds, memory ? memory->speed_exponent : UNKNOWN);
    reset_card(control, card);
    /* Its speed is unknown, so all cards work flat out until it has been measured. */
    control->warm_from_s = control->last_frame.end_s;
    control->warm_from_frame = control->status.frames;
    return card;
}

void controller_set_ladder(controller *control, int card, const card_ladder *ladder) {
    card_response *response = &control->cards[card].response;
    response_init(response, ladder, response->max_mhz);
    reset_card(control, card);
}

void controller_set_limits(controller *control, power_limits limits) {
    control->config.limits = limits;
    if (limits_apply(control)) return;
    limits_init(&control->keeper);
    limit_status lifted = {0};
    memcpy(lifted.held_s, control->status.limits.held_s, sizeof lifted.held_s);
    control->status.limits = lifted;
}

/* What is known of the cards and the load holds at any rate. What the guard concluded does not. */
void controller_set_fps(controller *control, double fps) {
    if (fps == control->config.fps) return;
    if (fps > control->config.fps) { /* full speed, until a few frames have come at the new rate */
        control->warm_from_s = control->last_frame.end_s;
        control->warm_from_frame = control->status.frames;
    }
    control->config.fps = fps;
    control->period_s = control->frame_interval_s = 1 / fps;
    frame_guard earlier = control->guard;
    guard_init(&control->guard, control->period_s);
    control->guard.best_fps = earlier.best_fps;
    memcpy(control->guard.missed_s, earlier.missed_s, sizeof earlier.missed_s);
}

void controller_ease_fps(controller *control, double fps) {
    if (fabs(log(fps / control->config.fps)) > EASY_STEP) controller_set_fps(control, fps);
    control->config.fps = fps;
    control->period_s = control->guard.period_s = 1 / fps;
}

void controller_set_imposed(controller *control, int card, double setting) {
    control->cards[card].imposed = setting;
}

void controller_forget_power(controller *control, int card, double idle_w) {
    card_model_forget_power(&control->cards[card], idle_w);
    probe_init(&control->probes[card]);
}

void controller_drop_card(controller *control, int card) {
    control->cards[card].dropped = true;
    guard_pause(&control->guard);
}

void controller_remember_card(const controller *control, int card, card_memory *memory) {
    card_model_remember(&control->cards[card], speed_model_exponent(&control->speeds, card), memory);
}

controller_status controller_report(const controller *control) {
    controller_status status = control->status;
    memcpy(status.missed_s, control->guard.missed_s, sizeof status.missed_s);
    status.best_fps = control->guard.best_fps;
    return status;
}

void controller_terms(const controller *control, card_terms *terms) {
    bool any_left = false; /* if every card has failed, the program must still be told to render */
    for (int i = 0; i < control->card_count; i++) any_left |= !control->cards[i].dropped;
    for (int i = 0; i < control->card_count; i++) {
        const card_model *card = &control->cards[i];
        terms[i] = (card_terms){.offer = card->dropped && any_left ? NULL : &card->offer,
                                .pinned_rung = -1,
                                .was_working = control->plan.share[i] > 0,
                                .dozes = card->response.dozes};
    }
}

static void refresh_models(controller *control, double now_s) {
    int stalest = -1; /* one fit for each decision keeps every decision quick */
    for (int i = 0; i < control->card_count; i++)
        if (control->cards[i].power.stale &&
            (stalest < 0 ||
             known_or(control->cards[i].fitted_s, -INFINITY) <= control->cards[stalest].fitted_s))
            stalest = i;
    if (stalest >= 0) card_model_refit(&control->cards[stalest], now_s);
    for (int i = 0; i < control->card_count; i++)
        card_model_update_offer(&control->cards[i], &control->speeds, i);
    forecast_prepare(&control->forecast);
    guard_update(&control->guard, now_s);
    if (limits_apply(control)) limits_update(control, now_s);
}

static frame_demand guarded_demand(const controller *control, const allocation *flat_out) {
    const frame_guard *guard = &control->guard;
    frame_demand demand = {.forecast = &control->forecast,
                           .period_s = control->period_s,
                           .min_speed = guard->limit_speed,
                           .margin = control->choice.margin,
                           .fixed_share = controller_fixed_share(control),
                           .round = control->decisions,
                           .allowance = limits_for_planning(control, flat_out),
                           .overhead_s = control->overhead_s};
    if (isfinite(guard->limit_speed)) return demand;
    double gpu_budget_s = fmax(control->period_s - control->overhead_s, 1e-3 * control->period_s);
    double for_rate = RATE_MARGIN * forecast_mean(&control->forecast) / gpu_budget_s;
    demand.min_speed = fmin(fmax(for_rate, guard->floor_speed), 2 * control->top_speed);
    demand.late_price = late_account_price(&control->lateness, control->forecast.noise);
    return demand;
}

/* Under a limit, shares are chosen even where clocks are not. */
static allocation split_at_given_clocks(controller *control, card_terms *terms, const frame_demand *demand,
                                        double now_s) {
    bool may_rest = now_s >= control->keeper.may_rest_s;
    if (may_rest) control->keeper.may_rest_s = now_s + REST_EVERY_S;
    for (int i = 0; i < control->card_count; i++) {
        /* A card that its driver has slowed looks cheap, but only until it is given work. */
        terms[i].pinned_rung = control->cards[i].response.requests[0].rung;
        terms[i].was_working = control->split.share[i] > 0;
        terms[i].stays_awake = terms[i].was_working && !may_rest;
    }
    return allocate(terms, control->card_count, demand);
}

/* Shares act at once and clocks do not, so each card is counted at the slower of its present and coming
 * clocks. A resting card is then a reserve that covers the wait. */
static allocation split_work(controller *control, const frame_demand *demand, double now_s) {
    card_terms terms[CONTROL_MAX_CARDS];
    controller_terms(control, terms);
    for (int i = 0; i < control->card_count; i++) {
        int rung = response_slowest_rung(&control->cards[i].response, now_s);
        terms[i].pinned_rung =
            control->config.advise_only || rung < control->plan.rung[i] ? rung : control->plan.rung[i];
        terms[i].full_time = control->probes[i].rung >= 0;
    }
    /* Work is moved away from a card only for measured power, never for a guess at it. */
    bool chooses = demand && control->config.policy == POLICY_PART && !control->config.advise_only;
    allocation all_in = allocate_flat_out(terms, control->card_count, controller_fixed_share(control));
    control->has_reserve = chooses && all_in.speed > RESERVE * control->split.speed;
    bool limited = demand && demand->allowance && !limits_allow(control, &all_in);
    if (limited && chooses) return allocate(terms, control->card_count, demand);
    if (limited) return split_at_given_clocks(control, terms, demand, now_s);
    if (!chooses) return all_in;
    /* A slight shortfall while clocks rise is not worth waking a card for: the pacer makes it up. */
    frame_demand for_now = *demand;
    double planned = allocate_flat_out(terms, control->card_count, control->plan.share).speed;
    for_now.min_speed = clamp(0.9999 * planned, PASSING_SHORTFALL * demand->min_speed, demand->min_speed);
    return allocate(terms, control->card_count, &for_now);
}

static void estimate_saving(controller *control, const allocation *flat_out, double elapsed_s) {
    double work_per_s = known_or(forecast_mean(&control->forecast), 0) / control->frame_interval_s;
    allocation used = control->plan;
    if (!control->config.advise_only) {
        card_terms terms[CONTROL_MAX_CARDS];
        controller_terms(control, terms);
        for (int i = 0; i < control->card_count; i++)
            terms[i].pinned_rung = control->cards[i].response.requests[0].rung;
        used = allocate_flat_out(terms, control->card_count, control->last_frame.share);
    }
    work_per_s = fmin(work_per_s, used.speed); /* doing less work is no saving */
    for (int i = 0; i < control->card_count; i++) {
        const card_model *card = &control->cards[i];
        if (card->metered && !card->dropped)
            control->status.saved_j += elapsed_s * (allocation_card_w(flat_out, i, &card->offer, work_per_s) -
                                                    allocation_card_w(&used, i, &card->offer, work_per_s));
    }
}

static void publish(const controller *control, const allocation *flat_out, bool stalled,
                    control_decision *decision) {
    bool is_static = control->config.policy == POLICY_STATIC;
    *decision = (control_decision){.period_s = is_static ? 0 : control->period_s};
    /* A program that ignores its shares is still offered the best ones, in case it takes them later. */
    card_terms terms[CONTROL_MAX_CARDS];
    controller_terms(control, terms);
    allocation balanced =
        controller_fixed_share(control) ? allocate_flat_out(terms, control->card_count, NULL) : *flat_out;
    int usable = 0;
    for (int i = 0; i < control->card_count; i++) usable += terms[i].offer != NULL;
    for (int i = 0; i < control->card_count; i++) {
        const card_ladder *ladder = &control->cards[i].response.ladder;
        bool leave_alone = stalled || control->cards[i].dropped || ladder->knob == KNOB_NONE;
        /* To ask only for what is imposed would pass for content with it, and it would never be raised. */
        int rung = control->plan.rung[i];
        if (rung >= card_model_allowed_rung(&control->cards[i])) rung = ladder->count - 1;
        decision->setting[i] = leave_alone ? UNKNOWN : ladder->rungs[rung];
        decision->flat_out_share[i] = balanced.share[i];
        decision->share[i] = is_static                         ? (terms[i].offer ? 1.0 / usable : 0)
                             : controller_fixed_share(control) ? balanced.share[i]
                                                               : control->split.share[i];
    }
    decision->can_speed_up = !control->config.advise_only && control->plan.speed < 0.999 * flat_out->speed &&
                             !isfinite(control->guard.limit_speed) && !control->keeper.cause;
}

/* Half of what the card is believed to manage beside the others, and of what its heat allows, so that no
 * frame waits for it. 0 if it is too hot to be tried. */
static double trial_share(const controller *control, int index, double now_s) {
    const card_model *card = &control->cards[index];
    int rung = response_slowest_rung(&card->response, now_s);
    double speed = card->offer.speed[rung], share = speed / (speed + control->split.speed);
    if (!limits_apply(control)) return share / 2;
    double duty = allowance_card_duty(&control->keeper.allowance, index, &card->offer, rung);
    double cool_share = duty * control->period_s * speed / control->keeper.work;
    return cool_share < share && is_sliver(cool_share) ? 0 : fmin(share, cool_share) / 2;
}

static void add_trials(const controller *control, double now_s, control_decision *decision) {
    for (int i = 0; i < control->card_count; i++) {
        if (control->cards[i].dropped || decision->share[i] > 0 ||
            !setback_wants_trial(&control->speeds.setbacks[i], now_s))
            continue;
        double share = trial_share(control, i, now_s);
        for (int other = 0; other < control->card_count; other++) decision->share[other] *= 1 - share;
        decision->share[i] = share;
    }
}

void controller_decide(controller *control, double now_s, control_decision *decision) {
    refresh_models(control, now_s);
    card_terms terms[CONTROL_MAX_CARDS];
    controller_terms(control, terms);
    allocation flat_out = allocate_flat_out(terms, control->card_count, controller_fixed_share(control));
    allocation plan = flat_out;
    control->top_speed = flat_out.speed;

    bool stalled = control->forecast.frames == 0 ||
                   now_s - control->last_frame.end_s >
                       STALL_S + 2 * fmax(control->frame_interval_s, control->keeper.period_s);
    bool warm = !stalled && control->status.frames - control->warm_from_frame >= WARM_UP_FRAMES &&
                now_s - control->warm_from_s >= WARM_UP_S;
    if (warm) margin_choose(control, now_s);
    policy_kind policy = control->config.policy;
    frame_demand demand = guarded_demand(control, &flat_out);
    if (warm && policy == POLICY_PART) plan = policy_part_plan(control, &demand, now_s);
    if (warm && policy == POLICY_PAPER) plan = policy_paper_plan(control, &demand, now_s);
    if (warm && policy == POLICY_SIMPLE) plan = policy_simple_plan(control, &demand, now_s);
    for (int i = 0; i < control->card_count; i++) {
        if (plan.rung[i] != control->plan.rung[i]) control->moved_s[i] = now_s;
        if (!warm) control->probes[i].rung = -1;
    }
    control->plan = plan;
    control->split = split_work(control, warm ? &demand : NULL, now_s);
    if (!stalled) estimate_saving(control, &flat_out, clamp(known_or(now_s - control->decided_s, 0), 0, 1));
    publish(control, &flat_out, stalled, decision);
    add_trials(control, now_s, decision);
    if (limits_apply(control)) limits_report(control, limits_pace(control, decision), stalled, now_s);
    control->decided_s = now_s;
    control->decisions++;
    memcpy(control->offered_share, decision->share, sizeof decision->share);
}

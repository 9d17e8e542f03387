#include "batch/state.h"

#include <stdlib.h>

static const double HORIZON_S = 20, HORIZON_SPANS = 10; /* over which a debt is repaid */
static const double OPEN_S = 100, OPEN_SPANS = 60;      /* for which time is priced anew */
static const double LONGEST_WAIT_S = 90, LONGEST_WAIT_SPANS = 30, WAIT_GROWTH = 6, LONG_DESCENT = 0.2;
static const double RECHECK_SHARE = 0.03, MOST_RECHECK_SHARE = 0.15;
static const double DWELL_S = 2, MOVE_S = 0.7, LONGEST_TICK_S = 1, LONG_SPAN_S = 2;
enum { FIRST_DIFFERENCES = 3 };

const char *batch_activity_name(batch_activity activity) {
    static const char *const NAMES[] = {[BATCH_WAITING] = "waiting",
                                        [BATCH_MEASURING] = "measuring",
                                        [BATCH_SAVING] = "saving",
                                        [BATCH_LOW_DEMAND] = "low-demand",
                                        [BATCH_OVERRULED] = "overruled"};
    return NAMES[activity];
}

batch_controller *batch_create(const batch_config *config) {
    batch_controller *control = calloc(1, sizeof *control);
    if (!control) return NULL;
    control->config = *config;
    batch_forget_phase(control);
    return control;
}

void batch_destroy(batch_controller *control) { free(control); }

static void start_over(batch_controller *control) {
    batch_forget_phase(control);
    gauge_note_change(&control->gauge, control->now_s);
}

int batch_add_card(batch_controller *control, const card_facts *facts) {
    batch_gauge *gauge = &control->gauge;
    if (gauge->card_count == CONTROL_MAX_CARDS) return -1;
    gauge->cards[gauge->card_count++] = (gauge_card){.facts = *facts, .applied = UNKNOWN};
    start_over(control);
    return gauge->card_count - 1;
}

void batch_set_ladder(batch_controller *control, int card, const card_ladder *ladder) {
    control->gauge.cards[card].facts.ladder = *ladder;
    start_over(control);
}

void batch_drop_card(batch_controller *control, int card) {
    control->gauge.cards[card].dropped = true;
    batch_set_ladder(control, card, &(card_ladder){.knob = KNOB_NONE});
}

void batch_set_overruled(batch_controller *control, bool overruled) {
    if (overruled || control->overruled) gauge_note_change(&control->gauge, control->now_s);
    control->overruled = overruled;
}

void batch_observe_setting(batch_controller *control, int card, double time_s, double value) {
    control->gauge.cards[card].applied = value;
    gauge_note_change(&control->gauge, time_s);
}

void batch_observe_card(batch_controller *control, int card, const card_report *report) {
    gauge_add_report(&control->gauge, card, report);
}

void batch_observe_mark(batch_controller *control, const progress_mark *mark) {
    pulse_mark(&control->pulse, mark);
}

/* From the end of one recheck to the next, in a phase that is no longer young: short if the loss is in doubt.
 */
static double recheck_wait_s(const batch_controller *control) {
    double room = control->config.slowdown - phase_loss(&control->phase, control->home);
    double tolerance = fmax(0.003 + 0.06 * control->config.slowdown, room / 2);
    double doubt = curve_doubt(&control->phase.rate, control->home, FULL_SPEED);
    double share = fmin(RECHECK_SHARE * square(doubt / tolerance), MOST_RECHECK_SHARE);
    return fmin(batch_spans_s(control, LONGEST_WAIT_SPANS, LONGEST_WAIT_S),
                control->recheck_length_s / fmax(share, 1e-6));
}

/* The time that the job may still lose; below 0, a debt. */
static double credit_s(const batch_controller *control) {
    ledger_totals totals = ledger_total(&control->ledger, &control->phase);
    return control->config.slowdown * totals.working_s - totals.lost_s + control->carried_s;
}

/* A debt is repaid. Of a credit, only what the rechecks earn is spent, so that no long part of the job is
 * much slower than was asked. */
static double allowed_loss(const batch_controller *control) {
    double slowdown = control->config.slowdown, horizon_s = batch_spans_s(control, HORIZON_SPANS, HORIZON_S);
    double earned = slowdown * control->recheck_length_s / recheck_wait_s(control);
    return slowdown + clamp(credit_s(control) / horizon_s, -slowdown, earned);
}

/* Time beyond the allowance is saved up for first. */
static int alternate(batch_controller *control, phase_choice choice, double allowed) {
    const batch_phase *phase = &control->phase;
    bool saving = control->activity == BATCH_SAVING;
    double earned_s =
        saving ? (allowed - phase_loss(phase, control->stop)) * (control->now_s - control->chosen_s) : 0;
    control->chosen_s = control->now_s;
    control->dither_s = choice.beyond == choice.within ? 0 : fmax(control->dither_s + earned_s, 0);
    if (choice.beyond == choice.within) return choice.within;
    bool at_either = saving && (control->stop == choice.within || control->stop == choice.beyond);
    if (at_either && control->now_s < control->moved_s + DWELL_S) return control->stop;
    double stay_s = batch_spans_s(control, 1, control->stop == choice.beyond ? 0 : DWELL_S);
    bool affords = control->dither_s > stay_s * (phase_loss(phase, choice.beyond) - allowed);
    return affords ? choice.beyond : choice.within;
}

static void choose_stop(batch_controller *control) {
    const batch_phase *phase = &control->phase;
    double allowed = allowed_loss(control);
    phase_choice choice = phase_choose(phase, control->home, allowed);
    control->home = alternate(control, choice, allowed);
    double affordable = allowed + credit_s(control) / (batch_spans_s(control, 1, 0) + MOVE_S);
    int scout = phase_choose_scout(phase, choice.within, allowed, affordable);
    batch_move(control, scout == choice.within ? control->home : scout);
    control->activity = BATCH_SAVING;
}

void batch_set_slowdown(batch_controller *control, double slowdown) {
    if (slowdown == control->config.slowdown) return;
    control->carried_s +=
        (control->config.slowdown - slowdown) * ledger_total(&control->ledger, &control->phase).working_s;
    control->config.slowdown = slowdown;
    control->dither_s = 0;
    if (control->activity == BATCH_SAVING)
        choose_stop(control);
    else if (control->activity == BATCH_LOW_DEMAND)
        batch_move(control, FULL_SPEED); /* from where it is chosen afresh */
}

static void end_recheck(batch_controller *control) {
    control->recheck_length_s =
        fmin(control->now_s - control->moved_s, batch_spans_s(control, 1, 0) + MOVE_S);
    control->rechecked_s = control->now_s;
}

static void begin_recheck(batch_controller *control) {
    control->status.rechecks++;
    control->rechecked_depth =
        fmax(control->rechecked_depth, control->phase.route.stops[control->home].depth);
    control->longest_wait_s = WAIT_GROWTH * fmin(control->longest_wait_s,
                                                 batch_spans_s(control, LONGEST_WAIT_SPANS, LONGEST_WAIT_S));
    batch_move(control, FULL_SPEED);
    control->activity = BATCH_MEASURING;
}

/* After each span that taught something. */
static void plan(batch_controller *control) {
    double length_s = control->previous.length_s;
    ledger_settle(&control->ledger, &control->phase, length_s / batch_spans_s(control, OPEN_SPANS, OPEN_S));
    if (control->phase.rate.differences < (length_s < LONG_SPAN_S ? FIRST_DIFFERENCES : 1)) return;
    control->under_way = true;
    if (control->activity == BATCH_MEASURING) end_recheck(control);
    if (control->stop == FULL_SPEED) control->rechecked_s = control->now_s;
    /* A new phase that begins on the way down can pass for a job that loses nothing by it. */
    bool descended =
        control->phase.route.stops[control->home].depth > control->rechecked_depth + LONG_DESCENT;
    double wait_s =
        fmin(recheck_wait_s(control), descended ? batch_first_wait_s(control) : control->longest_wait_s);
    if (control->now_s > control->rechecked_s + wait_s)
        begin_recheck(control);
    else
        choose_stop(control);
}

static void wait_at_full_speed(batch_controller *control) {
    batch_move(control, FULL_SPEED);
    gauge_clear(&control->gauge);
    control->activity = BATCH_WAITING;
}

/* The rate is the demand's, so nothing is learned or booked. A queue ends this, and is met at full speed. */
static void serve_low_demand(batch_controller *control) {
    if (control->activity != BATCH_LOW_DEMAND) {
        start_over(control);
        control->moved_s = control->now_s;
    }
    control->activity = BATCH_LOW_DEMAND;
    if (control->stop != FULL_SPEED || control->now_s < control->moved_s + DWELL_S) return;
    batch_lay_route(control);
    batch_move(control, phase_choose_blindly(&control->phase, control->config.slowdown));
}

static void follow_beat(batch_controller *control, const pulse_beat *beat) {
    if (control->activity == BATCH_LOW_DEMAND) start_over(control);
    if (control->activity == BATCH_WAITING || control->activity == BATCH_LOW_DEMAND) {
        /* After a pause the job most likely goes on as before; if not, that shows. */
        control->activity = control->home == FULL_SPEED ? BATCH_MEASURING : BATCH_SAVING;
        control->chosen_s = control->now_s;
        control->gauge.resumed_s = beat->to_s;
        batch_move(control, control->home);
        gauge_clear(&control->gauge);
        return;
    }
    gauge_add_beat(&control->gauge, beat, &control->phase.route.stops[control->stop]);
    if (batch_learn(control)) plan(control);
}

/* A recheck that cannot have full speed is put off. Otherwise the wish stands, for when it can be met. */
static void give_way(batch_controller *control) {
    if (control->activity != BATCH_MEASURING || control->home == FULL_SPEED) return;
    control->rechecked_s = control->chosen_s = control->now_s;
    control->activity = BATCH_SAVING;
    batch_move(control, control->home);
}

static bool is_measuring_rate(const batch_controller *control) {
    return !control->overruled && (control->activity == BATCH_MEASURING || control->activity == BATCH_SAVING);
}

void batch_decide(batch_controller *control, double now_s, bool hands_off, batch_decision *decision) {
    /* After a gap in the ticks, the job has been suspended and its cards given back. */
    hands_off |= now_s - control->now_s > LONGEST_TICK_S;
    if (is_measuring_rate(control) && !hands_off)
        control->ledger.open_s[control->stop] += now_s - control->now_s;
    if (control->overruled && !hands_off) control->status.overruled_s += now_s - control->now_s;
    control->now_s = now_s;
    pulse_beat beat;
    bool beats = pulse_take(&control->pulse, &beat), stopped = pulse_has_stopped(&control->pulse, now_s);
    control->status.stalls += stopped && !hands_off && control->activity != BATCH_WAITING;
    if (hands_off || stopped)
        wait_at_full_speed(control);
    else if (beats && beat.waits_for_demand)
        serve_low_demand(control);
    else if (control->overruled)
        give_way(control);
    else if (beats)
        follow_beat(control, &beat);
    if (control->activity == BATCH_SAVING && !curve_is_known(&control->phase.rate))
        control->activity = BATCH_MEASURING;
    for (int i = 0; i < CONTROL_MAX_CARDS; i++)
        decision->setting[i] = control->phase.route.stops[control->stop].setting[i];
    decision->activity = control->overruled && !hands_off && !stopped ? BATCH_OVERRULED : control->activity;
    decision->slowdown = is_measuring_rate(control) ? phase_loss(&control->phase, control->stop) : UNKNOWN;
}

batch_status batch_report(const batch_controller *control) {
    ledger_totals totals = ledger_total(&control->ledger, &control->phase);
    batch_status status = control->status;
    status.slowdown = status.phases > 0 && totals.working_s > 0 ? totals.lost_s / totals.working_s : UNKNOWN;
    status.saved_j = totals.metered_s > 0 ? totals.saved_j : UNKNOWN;
    return status;
}

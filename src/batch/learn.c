/* Feeds the curves with spans, and tells a new phase from noise. */
#include "batch/state.h"

static const double SHORTEST_SPAN_S = 0.45, LONGEST_NOISY_SPAN_S = 4, LONGEST_SPAN_S = 30;
static const double SPAN_GROWTH = 1.5, CONVINCING_SPAN_S = 4;
static const double LEAST_RATE_CHANGE = 0.025, LEAST_POWER_CHANGE = 0.08;
static const double ASSUMED_CARD_W = 200, USUAL_DRAW_OF_RATED = 0.8;
static const double MEMORY_S = 6000, MEMORY_SPANS = 3000;
static const double CLEAN_SHARE = 0.01;    /* of a span, that may have passed at the stop before */
static const double WARMING_CHANGE = 0.25; /* in the logarithm of the rate */
enum { RESTLESS_SPANS = 8, CALM_SPANS = 40, MOST_FALSE_STARTS = 3 };

void batch_move(batch_controller *control, int stop) {
    if (stop == control->stop) return;
    control->earlier_stop = control->stop;
    control->stop = stop;
    control->moved_s = control->now_s;
    control->visit_spans = 0;
    control->rate_suspicion = control->power_suspicion = 0;
    gauge_note_change(&control->gauge, control->now_s);
}

static void start_phase(batch_controller *control, const route_card *cards, int card_count) {
    double assumed_w = 0;
    for (int i = 0; i < control->gauge.card_count; i++)
        assumed_w += known_or(USUAL_DRAW_OF_RATED * control->gauge.cards[i].facts.rated_w, ASSUMED_CARD_W);
    phase_start(&control->phase, cards, card_count, fmax(assumed_w, 1), control->config.host_w);
}

void batch_forget_phase(batch_controller *control) {
    ledger_settle(&control->ledger, &control->phase, 1);
    batch_move(control, FULL_SPEED);
    start_phase(control, NULL, 0);
    control->home = control->earlier_stop = FULL_SPEED;
    control->phase_spans = 0;
    control->rate_suspicion = control->power_suspicion = control->dither_s = 0;
    control->span_s = fmax(control->span_s, SHORTEST_SPAN_S);
}

void batch_lay_route(batch_controller *control) {
    route_card cards[CONTROL_MAX_CARDS];
    gauge_describe_cards(&control->gauge, cards);
    start_phase(control, cards, control->gauge.card_count);
}

static void learn_noise(batch_controller *control, const gauge_span *span) {
    batch_phase *phase = &control->phase;
    const gauge_span *previous = &control->previous;
    if (control->visit_spans++ == 0 || previous->earlier_share > CLEAN_SHARE) return;
    double length_s = 2 / (1 / span->length_s + 1 / previous->length_s);
    curve_compare(&phase->rate, log(span->rate / previous->rate), length_s);
    if (is_known(span->power_w) && is_known(previous->power_w))
        curve_compare(&phase->power, log(span->power_w / previous->power_w), length_s);
}

/* A noisy job is measured for longer, and a small allowance needs a finer measurement. */
static void fit_span_to_noise(batch_controller *control) {
    double noise = sqrt(control->phase.rate.noise_s / control->span_s);
    double wanted = clamp(control->config.slowdown / 5, 0.007, 0.025);
    if (noise > wanted && control->span_s < LONGEST_NOISY_SPAN_S)
        control->span_s *= SPAN_GROWTH;
    else if (noise < wanted / 2 && control->phase_spans % CALM_SPANS == CALM_SPANS - 1)
        control->span_s = fmax(control->span_s / 2, SHORTEST_SPAN_S);
}

/* Time since the change was priced by the old phase, and may have cost as much as it now seems. A change
 * that only a recheck shows came, on average, halfway since the one before. */
static void charge_for_surprise(batch_controller *control, double surprise, double length_s) {
    const batch_phase *phase = &control->phase;
    int stop = control->stop;
    if (stop == FULL_SPEED) {
        stop = control->home;
        surprise = -surprise;
        length_s = fmax(0, control->moved_s - control->rechecked_s) / 2;
    }
    double offset = curve_offset(&phase->rate, stop);
    double worst = fmax(offset + surprise, -phase->route.stops[stop].critical_depth);
    control->ledger.settled.lost_s += length_s * fmax(0, exp(offset) - exp(worst));
}

/* One odd span is passed over, unless it is long. Returns false if this one is not to be learned from. */
static bool fits_phase(batch_controller *control, const curve_point *rate, const curve_point *power) {
    double by_rate = curve_surprise(&control->phase.rate, rate, LEAST_RATE_CHANGE);
    double by_power = curve_surprise(&control->phase.power, power, LEAST_POWER_CHANGE);
    bool odd = by_rate != 0 || by_power != 0;
    bool was_odd = control->rate_suspicion != 0 || control->power_suspicion != 0;
    bool confirmed = by_rate * control->rate_suspicion > 0 || by_power * control->power_suspicion > 0;
    control->rate_suspicion = by_rate;
    control->power_suspicion = by_power;
    if (!confirmed && !(odd && rate->length_s >= CONVINCING_SPAN_S)) return !odd || was_odd;
    /* Phases that are too short to follow are averaged over instead. */
    if (control->phase_spans < RESTLESS_SPANS && control->status.phases > 1)
        control->span_s = fmin(2 * control->span_s, LONGEST_SPAN_S);
    charge_for_surprise(control, by_rate, rate->length_s * (confirmed ? 2 : 1));
    bool at_full_speed = control->stop == FULL_SPEED;
    batch_forget_phase(control);
    return at_full_speed;
}

static void open_phase(batch_controller *control) {
    batch_lay_route(control);
    control->status.phases++;
    control->longest_wait_s = batch_first_wait_s(control);
    control->rechecked_depth = 0;
}

/* A job's first steps often load or compile. Taken for noise, they would blur all that follows. */
static bool was_false_start(const batch_controller *control, const gauge_span *span) {
    return !control->under_way && control->visit_spans > 0 && control->false_starts < MOST_FALSE_STARTS &&
           fabs(log(span->rate / control->previous.rate)) > WARMING_CHANGE;
}

static void forget_false_start(batch_controller *control) {
    control->false_starts++;
    control->phase = (batch_phase){0};
    control->ledger = (batch_ledger){0};
    control->status.phases = control->visit_spans = 0;
    control->span_s = 0;
    batch_forget_phase(control);
}

bool batch_learn(batch_controller *control) {
    batch_phase *phase = &control->phase;
    gauge_span span;
    if (!gauge_read(&control->gauge, control->span_s, &span)) return false;
    if (was_false_start(control, &span)) forget_false_start(control);
    curve_point rate = {control->stop, control->earlier_stop, span.earlier_share, log(span.rate),
                        span.length_s};
    curve_point power = {control->stop, control->stop, 0, log(span.power_w), span.length_s};
    /* The noise is learned first while little is known of it, or every span could seem a new phase. */
    bool early = phase->rate.differences < 2;
    if (early) learn_noise(control, &span);
    bool fits = fits_phase(control, &rate, &power);
    if (!early && control->stop == rate.stop) learn_noise(control, &span);
    control->previous = span;
    /* Everything in a phase is set against its first span, so that must be all at full speed. */
    fits &= curve_is_known(&phase->rate) || span.earlier_share <= CLEAN_SHARE;
    if (fits && !curve_is_known(&phase->rate)) {
        open_phase(control);
        rate.earlier_stop = FULL_SPEED;
    }
    if (fits) {
        double memory_s = batch_spans_s(control, MEMORY_SPANS, MEMORY_S);
        curve_learn(&phase->rate, &rate, memory_s);
        curve_learn(&phase->power, &power, memory_s);
        control->phase_spans++;
        fit_span_to_noise(control);
    }
    gauge_clear(&control->gauge);
    return fits;
}

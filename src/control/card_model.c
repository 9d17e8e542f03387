#include "control/card_model.h"

#include <string.h>

static const double BURST_S = 0.008; /* shorter frames are merged, so that the history spans two seconds */
static const double READING_S = 0.1, POINT_S = 0.28, POINT_FRAMES = 3, MIN_DUTY = 0.05,
                    MAX_CLOCK_SPREAD = 1.04;
static const double REFIT_S = 0.5, REMEMBERED_WEIGHT_S = 1.1, DUTY_WINDOW_S = 0.3, SAME_EXPONENT = 0.003;

void card_model_init(card_model *card, const card_facts *facts, const card_memory *memory) {
    memset(card, 0, sizeof *card);
    response_init(&card->response, &facts->ladder, facts->max_mhz);
    power_model_init(&card->power, facts->rated_w, facts->idle_w);
    card->utilization = card->power_w = card->temperature_c = UNKNOWN;
    card->rated_w = facts->rated_w;
    card->fitted_s = card->imposed = UNKNOWN;
    card->power_window_s = known_or(facts->power_window_s, READING_S);
    card->metered = facts->rated_w > 0;
    if (!memory || !(card->response.max_mhz > 0)) return;
    card->response.soonest_s = memory->soonest_s;
    card->response.latest_s = memory->latest_s;
    for (int i = 0; i < memory->point_count; i++) {
        power_point point = memory->points[i];
        point.clock /= card->response.max_mhz;
        point.weight_s = fmin(point.weight_s, REMEMBERED_WEIGHT_S);
        power_model_add(&card->power, point);
    }
    for (int round = 0; round < 3; round++) power_model_fit(&card->power);
}

void card_model_forget_power(card_model *card, double idle_w) {
    power_model_init(&card->power, card->rated_w, idle_w);
    card->check = (power_check){0};
    card->gathered = (power_point){0};
    card->pending_count = 0;
    card->fitted_s = UNKNOWN;
}

void card_model_remember(const card_model *card, double speed_exponent, card_memory *memory) {
    const power_model *power = &card->power;
    double idle_w = power_model_idle_w(power);
    *memory = (card_memory){.speed_exponent = speed_exponent,
                            .soonest_s = card->response.soonest_s,
                            .latest_s = card->response.latest_s};
    for (int i = 0; i < POWER_BINS && card->response.max_mhz > 0; i++) {
        power_point point = power->bins[i];
        if (point.weight_s <= 0) continue;
        point.clock *= card->response.max_mhz;
        if (point.duty > 0) point.power_w = fmax(idle_w + (point.power_w - idle_w) * power->activity, 0.1);
        memory->points[memory->point_count++] = point;
    }
}

/* GPU time up to a moment; UNKNOWN if the history does not reach back that far. */
static double busy_until_s(const card_model *card, double time_s) {
    for (long i = card->burst_count - 1; i >= 0 && i >= card->burst_count - CARD_BURSTS; i--) {
        const work_burst *burst = &card->bursts[i % CARD_BURSTS];
        if (burst->start_s > time_s) continue;
        double done =
            time_s >= burst->end_s ? 1 : (time_s - burst->start_s) / (burst->end_s - burst->start_s);
        return burst->busy_before_s + done * burst->busy_s;
    }
    return UNKNOWN;
}

static double duty_between(const card_model *card, double from_s, double to_s) {
    return clamp((busy_until_s(card, to_s) - busy_until_s(card, from_s)) / (to_s - from_s), 0, 1);
}

static void gather(card_model *card, const card_report *report) {
    double from_s = report->power_from_s, to_s = report->power_to_s, duty = duty_between(card, from_s, to_s);
    /* The reading's age is uncertain, and a card that has just stopped work is not yet idle. */
    clock_range range = response_range(&card->response, from_s - READING_S / 4, to_s + READING_S / 2);
    bool resting = duty_between(card, from_s - fmax(3 * READING_S, 2 * card->frame_interval_s), to_s) == 0;
    bool steady = range.high < MAX_CLOCK_SPREAD * range.low && card->response.strayed_s < from_s;
    bool usable = resting || (is_known(duty) && steady);
    power_point *sum = &card->gathered;
    double clock = (range.low + range.high) / 2, weight_s = fmin(to_s - from_s, 2 * READING_S);
    bool same = sum->weight_s == 0 || (resting == card->gathering_rest &&
                                       (resting || fabs(clock * sum->weight_s / sum->clock - 1) < 0.03));
    card->gathering_rest = resting;
    if (!usable || !same) *sum = (power_point){0};
    if (!usable) return;
    /* One reading may span two steps of the counter or none, and one slow frame may span many
     * readings, so points are means over a few of each. */
    *sum = (power_point){sum->clock + weight_s * clock, sum->duty + weight_s * duty,
                         sum->power_w + weight_s * report->power_w, sum->weight_s + weight_s};
    if (sum->weight_s < fmax(POINT_S, POINT_FRAMES * card->frame_interval_s - READING_S / 2)) return;
    if (resting || sum->duty > MIN_DUTY * sum->weight_s)
        power_model_add(&card->power, (power_point){sum->clock / sum->weight_s, sum->duty / sum->weight_s,
                                                    sum->power_w / sum->weight_s, sum->weight_s});
    *sum = (power_point){0};
}

double card_model_clock(const card_model *card, double from_s, double to_s) {
    clock_range range = response_range(&card->response, from_s, to_s);
    return known_or(card->response.stray_clock, (range.low + range.high) / 2);
}

/* Unlike a point of the curve, this takes a reading over which the clock moved, at the mean clock. */
static void check_reading(card_model *card, const card_report *report) {
    double from_s = report->power_from_s, to_s = report->power_to_s, duty = duty_between(card, from_s, to_s);
    double busy_s = 0, clock = 0;
    for (long i = card->burst_count - 1; i >= 0 && i >= card->burst_count - CARD_BURSTS; i--) {
        const work_burst *burst = &card->bursts[i % CARD_BURSTS];
        if (burst->start_s > to_s) continue;
        busy_s += burst->busy_s;
        clock += burst->busy_s * burst->clock;
        if (burst->start_s <= from_s) break;
    }
    if (!is_known(duty)) return;
    power_check_add(&card->check, (power_point){busy_s > 0 ? clock / busy_s : 0, duty, report->power_w,
                                                fmin(to_s - from_s, 2 * READING_S)});
}

static void drop_pending(card_model *card) {
    memmove(card->pending, card->pending + 1, sizeof *card->pending * (size_t)--card->pending_count);
}

void card_model_observe_work(card_model *card, double start_s, double end_s, double busy_s) {
    work_burst *last = &card->bursts[(card->burst_count + CARD_BURSTS - 1) % CARD_BURSTS];
    /* Slow to rise, so that one pause is not taken for a low frame rate. */
    if (card->burst_count > 0)
        card->frame_interval_s = fmin(start_s - last->start_s, 4 * card->frame_interval_s + READING_S);
    if (card->burst_count > 0 && end_s - last->start_s < 2 * BURST_S && start_s - last->start_s < BURST_S) {
        last->end_s = start_s + busy_s;
        last->busy_s += busy_s;
    } else {
        card->bursts[card->burst_count++ % CARD_BURSTS] =
            (work_burst){start_s, start_s + busy_s, last->busy_before_s + last->busy_s, busy_s,
                         card_model_clock(card, start_s, start_s + busy_s)};
    }
    while (card->pending_count > 0 && card->pending[0].power_to_s <= end_s) {
        gather(card, &card->pending[0]);
        check_reading(card, &card->pending[0]);
        drop_pending(card);
    }
}

void card_model_observe_report(card_model *card, const card_report *report) {
    card->utilization = report->utilization;
    card->power_w = known_or(report->power_w, card->power_w);
    card->temperature_c = report->temperature_c;
    if (card->burst_count == 0) return;
    double end_s = card->bursts[(card->burst_count - 1) % CARD_BURSTS].end_s;
    /* The lesser of two spans: after a rise in load, the clock reading may still be from before it. */
    card->duty = known_or(
        fmin(duty_between(card, end_s - DUTY_WINDOW_S, end_s), duty_between(card, end_s - READING_S, end_s)),
        0);
    if (report->time_s - end_s > 1) card->duty = 0;
    response_read(&card->response, report->time_s, report->core_mhz, card->duty);
    if (!(report->power_w > 0 && report->power_to_s > report->power_from_s)) return;
    card->metered = true;
    if (card->pending_count == CARD_PENDING_READINGS) drop_pending(card);
    card->pending[card->pending_count++] = *report;
}

void card_model_refit(card_model *card, double now_s) {
    if (!card->power.stale || now_s - card->fitted_s < REFIT_S) return;
    power_model_age(&card->power, known_or(now_s - card->fitted_s, 0));
    power_model_fit(&card->power);
    card->fitted_s = now_s;
}

int card_model_allowed_rung(const card_model *card) {
    int rung = card->response.ladder.count - 1;
    while (rung > 0 && card->response.ladder.rungs[rung] > card->imposed) rung--;
    return rung;
}

void card_model_update_offer(card_model *card, const speed_model *speeds, int index) {
    card_offer *offer = &card->offer;
    int count = card->response.ladder.count, allowed = card_model_allowed_rung(card);
    double clocks[LADDER_MAX_RUNGS];
    memcpy(clocks, card->response.clock, sizeof clocks);
    for (int rung = allowed + 1; rung < count; rung++) clocks[rung] = clocks[allowed];
    double exponent = speed_model_exponent(speeds, index);
    /* The curve's shape seldom changes, and is slow to work out; its scale changes with every frame. */
    if (count != offer->count || fabs(exponent - card->shape_exponent) > SAME_EXPONENT ||
        memcmp(clocks, card->shape_clocks, (size_t)count * sizeof *clocks) !=
            0) { /* NOLINT: equal bits are meant */
        memcpy(card->shape_clocks, clocks, sizeof card->shape_clocks);
        card->shape_exponent = exponent;
        for (int rung = 0; rung < count; rung++) offer->speed[rung] = pow(clocks[rung], exponent);
    }
    int anchor = card->response.requests[0].rung;
    double scale = speed_model_speed(speeds, index, clocks[anchor]) / offer->speed[anchor];
    for (int rung = 0; rung < count; rung++) offer->speed[rung] *= scale;
    offer->count = count;
    offer->awake_fraction = power_model_awake_fraction(&card->power);
    power_model_fill_busy_w(&card->power, clocks, count, offer->busy_w);
}

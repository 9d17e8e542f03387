#include "ration/appetite.h"

#include <string.h>

static const double CLOCK_BOUND = 0.85; /* the part of typical work's time that scales with the core clock */
static const double READING_S = 0.2, LONG_READING_S = 0.5, UNWATCHED_S = 0.5, REFIT_S = 0.5;
static const double LEAST_DUTY = 0.3, SAME_CLOCK = 0.04, SAME_DUTY = 0.15, SAME_POWER = 0.1;
static const double SECOND_S = 0.95, PEAK_MEMORY_S = 3, SILENT_AFTER_S = 3;
static const double ODD_READING = 0.25, LOOSE_CAP = 0.9, LEAST_BUSY_W = 1;
static const double UNREAD_SCALE = 1.15; /* makes the prior curve reach the card's rated power */
enum { CLOCK_GRID = 64, MEDIAN_OF = 3, NEIGHBOURS = 5 };

void appetite_init(card_appetite *card, const card_facts *facts) {
    *card = (card_appetite){.rated_w = facts->rated_w,
                            .latest = {UNKNOWN, UNKNOWN, UNKNOWN, UNKNOWN, UNKNOWN, UNKNOWN, UNKNOWN},
                            .fitted_s = UNKNOWN,
                            .free_clock = 1};
    response_init(&card->response, &facts->ladder, facts->max_mhz);
    power_model_init(&card->power, facts->rated_w, facts->idle_w);
}

void appetite_set_ladder(card_appetite *card, const card_ladder *ladder) {
    response_init(&card->response, ladder, card->response.max_mhz);
}

void appetite_observe_setting(card_appetite *card, double time_s, double value) {
    response_request(&card->response, time_s, value);
}

int appetite_rung(const card_appetite *card, double setting) {
    int rung = appetite_top(card);
    while (rung > 0 && card->response.ladder.rungs[rung] > setting) rung--;
    return rung;
}

/* While a cap binds, nothing shows how far the card would go without it. */
static void learn_free_clock(card_appetite *card, const power_point *point) {
    const card_response *response = &card->response;
    double idle_w = power_model_idle_w(&card->power);
    double busy_w = idle_w + (point->power_w - idle_w) / point->duty;
    bool loose = busy_w < LOOSE_CAP * response->ladder.rungs[response->requests[0].rung];
    card->free_clock = loose ? point->clock : 1;
}

/* Utilization is late to show that work has stuttered, but the power then differs from reading to reading. */
static bool is_confirmed(const card_appetite *card, double power_w) {
    double near_w = SAME_POWER * (power_w - power_model_idle_w(&card->power));
    int agreeing = 0;
    for (int i = 0; i < MEDIAN_OF && i < card->reading_count; i++)
        agreeing += fabs(card->readings[i].power_w - power_w) < near_w;
    return agreeing > 1;
}

/* The curve learns only from spans in which setting, clock and load stood still. Of short readings it takes
 * the median, as one wild point early on would bend it for minutes. */
static void learn_curve(card_appetite *card) {
    const card_response *response = &card->response;
    const card_report *newest = card->readings;
    int count = newest->power_to_s - newest->power_from_s > LONG_READING_S ? 1 : MEDIAN_OF;
    if (card->reading_count < count) return;
    double from_s = card->readings[count - 1].power_from_s, watts[MEDIAN_OF];
    if (from_s < card->steady_s || from_s < response->requests[0].time_s + response->latest_s) return;
    for (int i = 0; i < count; i++) watts[i] = card->readings[i].power_w;
    power_point point = {newest->core_mhz / response->max_mhz, appetite_duty(card),
                         quantile(watts, (size_t)count, 0.5),
                         fmin(newest->power_to_s - newest->power_from_s, 2 * READING_S)};
    if (!(point.clock > 0 && point.duty >= LEAST_DUTY && is_confirmed(card, point.power_w))) return;
    power_model_add(&card->power, point);
    if (response->ladder.knob == KNOB_CAP) learn_free_clock(card, &point);
}

void appetite_observe_report(card_appetite *card, const card_report *report) {
    /* While PART was stopped the card may have had its owner's settings. */
    bool was_watched = report->time_s - card->latest.time_s < UNWATCHED_S;
    if (!was_watched || fabs(report->core_mhz / card->latest.core_mhz - 1) > SAME_CLOCK ||
        fabs(report->utilization - card->latest.utilization) > SAME_DUTY)
        card->steady_s = report->time_s - READING_S;
    card->latest = *report;
    response_read(&card->response, report->time_s, report->core_mhz, appetite_duty(card));
    if (!(report->power_w > 0 && isfinite(report->power_w) && report->power_to_s > report->power_from_s))
        return;
    memmove(card->readings + 1, card->readings, sizeof card->readings - sizeof *card->readings);
    card->readings[0] = *report;
    card->reading_count += card->reading_count < APPETITE_READINGS;
    learn_curve(card);
}

/* Under a cap it is the power that is known, and the clock that follows from the curve. */
static void fill_for_caps(card_appetite *card, double *clocks) {
    const card_ladder *ladder = &card->response.ladder;
    double grid[CLOCK_GRID], grid_w[CLOCK_GRID];
    for (int i = 0; i < CLOCK_GRID; i++) grid[i] = card->free_clock * (i + 1) / CLOCK_GRID;
    power_model_fill_busy_w(&card->power, grid, CLOCK_GRID, grid_w);
    for (int rung = 0, above = 1; rung < ladder->count; rung++) {
        double busy_w = fmin(ladder->rungs[rung] - power_model_idle_w(&card->power), grid_w[CLOCK_GRID - 1]);
        while (above < CLOCK_GRID - 1 && grid_w[above] < busy_w) above++;
        double way = (busy_w - grid_w[above - 1]) / (grid_w[above] - grid_w[above - 1]);
        clocks[rung] = grid[above - 1] + grid[0] * clamp(known_or(way, 0), 0, 1);
        card->busy_w[rung] = fmax(busy_w, LEAST_BUSY_W);
    }
}

static void fill_curves(card_appetite *card) {
    double clocks[LADDER_MAX_RUNGS];
    int count = card->response.ladder.count;
    memcpy(clocks, card->response.clock, sizeof clocks);
    if (card->response.ladder.knob == KNOB_CAP)
        fill_for_caps(card, clocks);
    else
        power_model_fill_busy_w(&card->power, clocks, count, card->busy_w);
    for (int rung = 0; rung < count; rung++)
        card->log_speed[rung] = -log(1 - CLOCK_BOUND + CLOCK_BOUND * clocks[count - 1] / clocks[rung]);
}

/* What the curve gives for the settings that were probably in force during a reading. */
static double expected_busy_w(const card_appetite *card, const card_report *reading) {
    const card_response *response = &card->response;
    double delay_s = (response->soonest_s + response->latest_s) / 2, until_s = reading->power_to_s, sum_j = 0;
    for (int i = 0; i < response->request_count && until_s > reading->power_from_s; i++) {
        double acted_s = i + 1 < response->request_count ? response->requests[i].time_s + delay_s : -INFINITY;
        double since_s = clamp(acted_s, reading->power_from_s, until_s);
        sum_j += (until_s - since_s) * card->busy_w[response->requests[i].rung];
        until_s = since_s;
    }
    return sum_j / (reading->power_to_s - reading->power_from_s);
}

/* Now and then a reading catches a step more or less of a counter. It is told from a change of load by
 * neighbours that agree with each other. */
static void mend_lone_outliers(double *levels, int count) {
    for (int i = 0; i < count && count > 2; i++) {
        double low = INFINITY, high = -INFINITY;
        for (int j = clamp_int(i - NEIGHBOURS, 0, i); j <= i + NEIGHBOURS && j < count; j++) {
            if (j == i) continue;
            low = fmin(low, levels[j]);
            high = fmax(high, levels[j]);
        }
        double usual = (low + high) / 2;
        if (high - low < ODD_READING * usual && fabs(levels[i] - usual) > ODD_READING * usual)
            levels[i] = usual;
    }
}

/* The mean level over the second that ends with one reading. UNKNOWN if the readings do not reach back. */
static double level_of_second(const card_appetite *card, const double *levels, int first, int count) {
    double sum = 0, sum_s = 0;
    for (int i = first; i < count; i++) {
        double span_s = card->readings[i].power_to_s - card->readings[i].power_from_s;
        sum += span_s * levels[i];
        sum_s += span_s;
        if (card->readings[first].power_to_s - card->readings[i].power_from_s >= SECOND_S) return sum / sum_s;
    }
    return first == 0 ? sum / sum_s : UNKNOWN;
}

typedef struct {
    double present, peak; /* real watts above idle, for each of the curve's */
} draw_level;

/* More is believed at once, and less only when it has lasted. */
static draw_level measure_level(const card_appetite *card) {
    const card_report *readings = card->readings;
    double levels[APPETITE_READINGS], idle_w = power_model_idle_w(&card->power);
    int count = 0;
    for (; count < card->reading_count &&
           readings[count].power_to_s >= readings[0].power_to_s - PEAK_MEMORY_S - SECOND_S;
         count++)
        levels[count] = (readings[count].power_w - idle_w) / expected_busy_w(card, &readings[count]);
    mend_lone_outliers(levels, count);
    draw_level level = {level_of_second(card, levels, 0, count), UNKNOWN};
    for (int i = 0; i < count && readings[i].power_to_s >= readings[0].power_to_s - PEAK_MEMORY_S; i++)
        level.peak = fmax(level.peak, level_of_second(card, levels, i, count));
    return level;
}

static draw_level guess_level(const card_appetite *card) {
    double awake = power_model_awake_fraction(&card->power), duty = appetite_duty(card);
    double level = duty > 0 ? UNREAD_SCALE * (awake + (1 - awake) * duty) : 0;
    return (draw_level){level, level};
}

void appetite_update(card_appetite *card, double now_s) {
    if (card->power.stale && !(now_s - card->fitted_s < REFIT_S)) {
        power_model_age(&card->power, known_or(now_s - card->fitted_s, 0));
        power_model_fit(&card->power);
        card->fitted_s = now_s;
    }
    fill_curves(card);
    card->metered =
        card->reading_count > 0 && card->latest.time_s < card->readings[0].time_s + SILENT_AFTER_S;
    bool counted = card->reading_count > 0 || card->rated_w > 0;
    draw_level level = card->metered ? measure_level(card) : guess_level(card);
    double idle_w = power_model_idle_w(&card->power), now_w = card->busy_w[card->response.requests[0].rung];
    /* A card that draws less than was taken for idle draws that at any setting. */
    for (int rung = 0; rung <= appetite_top(card); rung++)
        card->draw_w[rung] =
            counted ? idle_w + level.peak * (level.peak > 0 ? card->busy_w[rung] : now_w) : 0;
    card->present_w = idle_w + level.present * now_w;
}

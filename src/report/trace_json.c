#include "report/trace_json.h"

static const struct {
    const char *name;
    double scale, step; /* as drawn */
    bool has_range;
} SERIES[SERIES_COUNT] = {[SERIES_POWER] = {"power", 1, 0.1, true},
                          [SERIES_CLOCK] = {"clock", 1, 1, true},
                          [SERIES_TEMPERATURE] = {"temperature", 1, 1, true},
                          [SERIES_UTILIZATION] = {"utilization", 100, 1, true},
                          [SERIES_FPS] = {"fps", 1, 0.01, true},
                          [SERIES_LATENCY] = {"latency", 1, 0.01, true},
                          [SERIES_LATE] = {"late", 1, 1, false},
                          [SERIES_SHARE] = {"share", 100, 0.1, false},
                          [SERIES_WANTED_CEILING] = {"wanted_ceiling", 1, 1, false},
                          [SERIES_WANTED_CAP] = {"wanted_cap", 1, 1, false},
                          [SERIES_CEILING] = {"ceiling", 1, 1, false},
                          [SERIES_CAP] = {"cap", 1, 1, false},
                          [SERIES_MEMORY_CEILING] = {"memory_ceiling", 1, 1, false},
                          [SERIES_WORK] = {"work", 1, 0.001, false},
                          [SERIES_SLOWDOWN] = {"slowdown", 100, 0.01, false}};

static json_t *encode_number(double value) {
    return fabs(value) < 1e15 && value == round(value) ? json_integer((json_int_t)value)
                                                       : json_from_reading(value);
}

static void put(json_t *object, const char *key, double value) {
    json_object_set_new(object, key, encode_number(value));
}

static json_t *encode_card(const card_digest *card) {
    const value_spread *series = card->whole.series;
    json_t *object = json_pack("{s:o}", "id", json_from_text(card->id));
    put(object, "energy_j", card_digest_energy_j(card));
    put(object, "power_w", card_digest_power_w(card));
    put(object, "peak_power_w", spread_peak(&series[SERIES_POWER]));
    put(object, "temperature_c", spread_mean(&series[SERIES_TEMPERATURE]));
    put(object, "peak_temperature_c", spread_peak(&series[SERIES_TEMPERATURE]));
    put(object, "utilization", spread_mean(&series[SERIES_UTILIZATION]));
    put(object, "core_mhz", spread_mean(&series[SERIES_CLOCK]));
    put(object, "latency_ms", spread_mean(&series[SERIES_LATENCY]));
    put(object, "share", spread_mean(&series[SERIES_SHARE]));
    return object;
}

static void put_span(json_t *object, const span_tally *span, double power_w) {
    put(object, "duration_s", span->duration_s);
    put(object, "power_w", power_w);
    put(object, "frames", spread_sum(&span->frames));
    put(object, "late_frames", spread_sum(&span->late_frames));
}

json_t *digest_totals_json(const trace_digest *digest) {
    json_t *totals = json_pack("{s:o}", "trace", json_from_text(digest->path));
    json_t *cards = json_array(), *activities = json_array();
    for (int i = 0; i < digest->card_count; i++) json_array_append_new(cards, encode_card(digest->cards[i]));
    for (int i = 0; i < digest->activity_count; i++) {
        json_t *activity = json_pack("{s:o}", "name", json_from_text(digest->activities[i]));
        put_span(activity, &digest->by_activity[i], digest_activity_power_w(digest, i));
        json_array_append_new(activities, activity);
    }
    put_span(totals, &digest->whole, digest_power_w(digest));
    put(totals, "energy_j", digest_energy_j(digest));
    put(totals, "fps", digest_fps(digest));
    put(totals, "work", digest_peak(digest, SERIES_WORK));
    json_object_update_new(totals, json_pack("{s:b, s:b, s:o, s:o}", "energy_complete",
                                             digest_energy_is_complete(digest), "cut_off", digest->cut_off,
                                             "activities", activities, "gpus", cards));
    return totals;
}

static double spread_low(const value_spread *of) { return of->count ? of->low : UNKNOWN; }

static json_t *encode_line(const card_digest *card, int bins, series_kind kind,
                           double (*pick)(const value_spread *)) {
    json_t *line = json_array();
    double steps = SERIES[kind].scale / SERIES[kind].step, per_unit = round(1 / SERIES[kind].step);
    for (int i = 0; i < bins; i++)
        json_array_append_new(line,
                              encode_number(round(pick(&card->bins[i].series[kind]) * steps) / per_unit));
    return line;
}

static json_t *encode_series(const card_digest *card, int bins, series_kind kind, bool thinned) {
    json_t *series = json_pack("{s:o}", "line",
                               encode_line(card, bins, kind, kind == SERIES_LATE ? spread_sum : spread_mean));
    if (!thinned || !SERIES[kind].has_range) return series;
    json_object_set_new(series, "low", encode_line(card, bins, kind, spread_low));
    json_object_set_new(series, "high", encode_line(card, bins, kind, spread_peak));
    return series;
}

/* A character for each bin: "-" where the card has no row, "." for no activity, else the commonest's digit.
 */
static json_t *encode_rows(const card_digest *card, int bins) {
    char marks[DIGEST_BINS];
    for (int i = 0; i < bins; i++) {
        const double *rows = card->bins[i].activity_rows;
        int most = 0;
        for (int activity = 1; activity < DIGEST_MAX_ACTIVITIES; activity++)
            if (rows[activity] > rows[most]) most = activity;
        marks[i] = (char)(rows[most] > 0 ? '0' + most : card->bins[i].rows > 0 ? '.' : '-');
    }
    return json_stringn(marks, (size_t)bins);
}

json_t *digest_course_json(const trace_digest *digest) {
    int bins = digest_bin_count(digest);
    bool thinned = digest->bin_s > 0.15;
    json_t *cards = json_array(), *activities = json_array();
    for (int i = 0; i < digest->card_count; i++) {
        const card_digest *card = digest->cards[i];
        json_t *object =
            json_pack("{s:o, s:o}", "id", json_from_text(card->id), "rows", encode_rows(card, bins));
        for (series_kind kind = 0; kind < SERIES_COUNT; kind++)
            if (card->whole.series[kind].count > 0)
                json_object_set_new(object, SERIES[kind].name, encode_series(card, bins, kind, thinned));
        json_array_append_new(cards, object);
    }
    for (int i = 0; i < digest->activity_count; i++)
        json_array_append_new(activities, json_from_text(digest->activities[i]));
    /* Whole numbers, as the page keeps only five digits of others. */
    return json_pack("{s:o, s:o, s:b, s:o, s:o}", "first_ms", encode_number(round(1e3 * digest->first_s)),
                     "bin_ms", encode_number(round(1e3 * digest->bin_s)), "thinned", thinned, "activities",
                     activities, "cards", cards);
}

#include "batch/gauge.h"

/* A setting acts after 5 to 480 ms. */
static const double SETTLES_S = 0.5, USUAL_DELAY_S = 0.2, MOST_UNSETTLED = 0.25;
static const double WRITE_WAIT_S = 3, POWER_WAIT_S = 2;

void gauge_clear(batch_gauge *gauge) {
    gauge->work = gauge->length_s = gauge->earlier_s = 0;
    for (gauge_card *card = gauge->cards; card < gauge->cards + gauge->card_count; card++)
        card->power_w = card->core_mhz = card->utilization = (reading_tally){0};
}

void gauge_note_change(batch_gauge *gauge, double time_s) {
    gauge->changed_s = fmax(gauge->changed_s, time_s);
    gauge_clear(gauge);
}

static void tally_add(reading_tally *tally, double value) {
    if (!is_known(value)) return;
    tally->lowest = tally->count ? fmin(tally->lowest, value) : value;
    tally->highest = tally->count ? fmax(tally->highest, value) : value;
    tally->sum += value;
    tally->count++;
}

/* Without the extremes: now and then a reading catches two of a counter's steps, or waits twice for one. */
static double tally_mean(const reading_tally *tally) {
    if (tally->count > 2) return (tally->sum - tally->lowest - tally->highest) / (tally->count - 2);
    return tally->count > 0 ? tally->sum / tally->count : UNKNOWN;
}

void gauge_add_report(batch_gauge *gauge, int card, const card_report *report) {
    gauge_card *own = &gauge->cards[card];
    double settled_s = gauge->changed_s + SETTLES_S;
    own->metered |= report->power_w > 0;
    if (report->power_w > 0 && report->power_from_s >= fmax(settled_s, gauge->resumed_s))
        tally_add(&own->power_w, report->power_w);
    if (report->time_s < settled_s) return;
    tally_add(&own->core_mhz, report->core_mhz);
    tally_add(&own->utilization, report->utilization);
}

static bool is_written(const batch_gauge *gauge, const route_stop *wanted) {
    for (int i = 0; i < gauge->card_count; i++)
        if (!gauge->cards[i].dropped &&
            known_or(gauge->cards[i].applied, -1) != known_or(wanted->setting[i], -1))
            return false;
    return true;
}

void gauge_add_beat(batch_gauge *gauge, const pulse_beat *beat, const route_stop *wanted) {
    double length_s = beat->to_s - beat->from_s;
    /* Where marks are far apart, a stretch is too dear to drop for the sake of its first moments. */
    if (!beat->gives_rate || gauge->changed_s + SETTLES_S - beat->from_s > MOST_UNSETTLED * length_s) return;
    if (!is_written(gauge, wanted) && beat->to_s < gauge->changed_s + WRITE_WAIT_S) return;
    gauge->work += beat->work;
    gauge->length_s += length_s;
    gauge->earlier_s += fmax(0, gauge->changed_s + USUAL_DELAY_S - beat->from_s);
}

bool gauge_read(const batch_gauge *gauge, double length_s, gauge_span *span) {
    if (gauge->length_s < length_s) return false;
    double power_w = 0;
    for (const gauge_card *card = gauge->cards; card < gauge->cards + gauge->card_count; card++)
        if (card->metered && !card->dropped) power_w += tally_mean(&card->power_w);
    *span = (gauge_span){gauge->work / gauge->length_s, gauge->length_s, gauge->earlier_s / gauge->length_s,
                         power_w > 0 ? power_w : UNKNOWN};
    return is_known(power_w) || gauge->length_s >= POWER_WAIT_S;
}

void gauge_describe_cards(const batch_gauge *gauge, route_card *cards) {
    for (int i = 0; i < gauge->card_count; i++) {
        const gauge_card *card = &gauge->cards[i];
        cards[i] = (route_card){card->facts.ladder, card->core_mhz.count ? card->core_mhz.highest : UNKNOWN,
                                tally_mean(&card->power_w), tally_mean(&card->utilization)};
    }
}

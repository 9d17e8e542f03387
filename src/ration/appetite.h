/* What one card would draw, and how fast it would go, at each of its settings. Nothing is known of its work
 * but the card's own readings: the curve's shape is learned slowly, and its level follows the last seconds.
 */
#ifndef PART_RATION_APPETITE_H
#define PART_RATION_APPETITE_H

#include "control/power_model.h"
#include "control/response.h"

enum { APPETITE_READINGS = 48 };

typedef struct {
    card_response response; /* its ladder has at least one rung */
    power_model power;
    double rated_w;
    card_report latest;
    card_report readings[APPETITE_READINGS]; /* those with power, newest first */
    int reading_count;
    double steady_s; /* since when its clock and load have stood still */
    double fitted_s;
    double free_clock; /* that the card reaches when no cap holds it */

    /* As of appetite_update. */
    double log_speed[LADDER_MAX_RUNGS];
    double busy_w[LADDER_MAX_RUNGS]; /* above idle, if it had work all the time */
    double draw_w[LADDER_MAX_RUNGS]; /* in its heaviest recent second; 0 if nothing is known of it */
    double present_w;                /* in the last second */
    bool metered;                    /* if not, the watts are a guess from its rating */
} card_appetite;

void appetite_init(card_appetite *card, const card_facts *facts);
void appetite_set_ladder(card_appetite *card, const card_ladder *ladder);
/* UNKNOWN stands for the owner's setting. Hearing of the same one again changes nothing. */
void appetite_observe_setting(card_appetite *card, double time_s, double value);
void appetite_observe_report(card_appetite *card, const card_report *report);
void appetite_update(card_appetite *card, double now_s);

static inline int appetite_top(const card_appetite *card) { return card->response.ladder.count - 1; }
/* The highest rung that is not above a setting, or else the lowest. UNKNOWN gives the top one. */
int appetite_rung(const card_appetite *card, double setting);
static inline double appetite_duty(const card_appetite *card) {
    return known_or(card->latest.utilization, 1);
}

#endif

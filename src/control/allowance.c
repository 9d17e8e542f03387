#include "control/allowance.h"

/* Between rare frames a card dozes, so being awake is never taken to use up more than this. */
static const double MOST_FOR_WAKING = 0.75;
static const double STEADY_DUTY = 0.8;
/* Waiting loses a little to a load that varies, and needs a reserve for cuts that grows with the interval. */
static const double WAITING_LOSS = 0.05, RESERVE_PER_S = 3, MOST_WAITING_LOSS = 0.4;
/* A dozing card's clock comes and goes, and the other cards wait for it. */
static const double DOZES_BELOW = 0.5, DOZING_LOSS = 0.05;

static double duty_within(double allowed_w, double awake_w, double busy_w) {
    return busy_w > 0 ? fmax(allowed_w - awake_w, (1 - MOST_FOR_WAKING) * allowed_w) / busy_w : INFINITY;
}

double allowance_card_duty(const power_allowance *allowance, int card, const card_offer *offer, int rung) {
    double full_w = allowance->scale[card] * offer->busy_w[rung], awake_w = offer->awake_fraction * full_w;
    return duty_within(allowance->card_w[card], awake_w, full_w - awake_w);
}

allowed_duty allowance_duty(const power_allowance *allowance, const card_terms *cards, int card_count,
                            const allocation *plan) {
    double awake_w = 0, busy_w = 0, by_card = INFINITY;
    for (int card = 0; card < card_count; card++) {
        const card_offer *offer = cards[card].offer;
        if (!offer || plan->share[card] <= 0) continue;
        int rung = plan->rung[card];
        double time = plan->share[card] * plan->speed / offer->speed[rung];
        double full_w = allowance->scale[card] * offer->busy_w[rung];
        awake_w += offer->awake_fraction * full_w;
        busy_w += time * (1 - offer->awake_fraction) * full_w;
        by_card = fmin(by_card, allowance_card_duty(allowance, card, offer, rung) / time);
    }
    return (allowed_duty){duty_within(allowance->total_w, awake_w, busy_w), by_card};
}

int allowance_steady_rung(const power_allowance *allowance, int card, const card_offer *offer) {
    int rung = offer->count - 1;
    while (allowance && rung > 0 &&
           STEADY_DUTY * allowance->scale[card] * offer->busy_w[rung] >
               fmin(allowance->total_w, allowance->card_w[card]))
        rung--;
    return rung;
}

double allowance_loss(const card_terms *cards, int card_count, const double *time, double duty,
                      double interval_s) {
    double loss = (1 - duty) * fmin(WAITING_LOSS + RESERVE_PER_S * interval_s, MOST_WAITING_LOSS);
    for (int card = 0; card < card_count; card++)
        if (cards[card].dozes && time[card] > 0 && time[card] * duty < DOZES_BELOW) loss += DOZING_LOSS;
    return loss;
}

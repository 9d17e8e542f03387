#include "control/allowance.h"

/* Between rare frames a card dozes, so being awake is never taken to use up more than this. */
static const double MOST_FOR_WAKING = 0.75;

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

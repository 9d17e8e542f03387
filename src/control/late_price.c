#include "control/late_price.h"

#include "base/number.h"

static const double GOAL = 0.012, BASE_PRICE = 3.3;
/* In frames. The limits keep a calm hour from paying for a bad minute, and the other way round. */
static const double OPENING_CREDIT = 2, MOST_CREDIT = 7, MOST_DEBT = 13;
/* The price rises gently: late frames come in bursts that no margin would have prevented. */
static const double RISE_PER_FRAME = 0.1, FALL_PER_FRAME = 0.24;
/* The wider a load's spread, the more speed it takes to save one frame, so the goal needs a higher price. */
static const double ORDINARY_NOISE = 0.14;

late_account late_account_open(void) { return (late_account){-OPENING_CREDIT}; }

void late_account_count(late_account *account, bool avoidably_late) {
    account->debt = clamp(account->debt + avoidably_late - GOAL, -MOST_CREDIT, MOST_DEBT);
}

double late_account_price(const late_account *account, double noise) {
    double slope = account->debt > 0 ? RISE_PER_FRAME : FALL_PER_FRAME;
    return BASE_PRICE * fmax(1, noise / ORDINARY_NOISE) * exp(slope * account->debt);
}

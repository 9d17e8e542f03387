#include "control/late_price.h"

#include "base/number.h"

static const double GOAL = 0.012;
/* The wider a load's spread, the more speed it takes to save one frame, so the goal needs a higher price. */
static const double BASE_PRICE = 2.4, BASE_NOISE = 0.05;
/* In frames. The limits keep a calm hour from paying for a bad minute, and the other way round. */
static const double MOST_CREDIT = 7, MOST_DEBT = 13;
/* The price rises gently: late frames come in bursts that no margin would have prevented. */
static const double RISE_PER_FRAME = 0.12, FALL_PER_FRAME = 0.24;

void late_account_count(late_account *account, bool avoidably_late) {
    account->debt = clamp(account->debt + avoidably_late - GOAL, -MOST_CREDIT, MOST_DEBT);
}

double late_account_price(const late_account *account, double noise) {
    double slope = account->debt > 0 ? RISE_PER_FRAME : FALL_PER_FRAME;
    return BASE_PRICE * sqrt(noise / BASE_NOISE) * exp(slope * account->debt);
}

double late_account_leeway(const late_account *account) {
    return clamp(2 * (1 - account->debt / MOST_DEBT), 0, 1);
}

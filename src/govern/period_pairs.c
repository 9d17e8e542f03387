#include "govern/period_pairs.h"

#include "base/number.h"
#include "base/statistics.h"

static const double OUTSIDE_INTERVAL = 0.05;

static void add_period(counted_period *total, const counted_period *period) {
    total->duration_s += period->duration_s;
    double weight = period->duration_s / total->duration_s;
    total->power_w += weight * (period->power_w - total->power_w);
    total->fps += weight * (period->fps - total->fps);
    total->frames += period->frames;
    total->late_frames += period->late_frames;
}

void period_pairs_add(period_pairs *pairs, const counted_period periods[SIDES]) {
    double step_j[SIDES], count = ++pairs->count;
    for (int side = 0; side < SIDES; side++) {
        add_period(&pairs->sides[side], &periods[side]);
        step_j[side] = periods[side].power_w / periods[side].fps - pairs->mean_j[side];
        pairs->mean_j[side] += step_j[side] / count;
    }
    for (int side = 0; side < SIDES; side++)
        for (int other = 0; other < SIDES; other++)
            pairs->products[side][other] += step_j[side] * step_j[other] * (count - 1) / count;
}

/* Fieller's interval: the ratios r for which a t-test cannot tell governed - r * limiter from zero. */
measured_saving period_pairs_saving(const period_pairs *pairs) {
    measured_saving result = {UNKNOWN, UNKNOWN, UNKNOWN};
    if (pairs->count < FEWEST_PAIRS) return result;
    double governed_j = pairs->mean_j[SIDE_GOVERNED], limiter_j = pairs->mean_j[SIDE_LIMITER];
    double scale =
        square(student_critical(OUTSIDE_INTERVAL, pairs->count - 1)) / pairs->count / (pairs->count - 1);
    double squared = square(limiter_j) - scale * pairs->products[SIDE_LIMITER][SIDE_LIMITER],
           linear = governed_j * limiter_j - scale * pairs->products[SIDE_GOVERNED][SIDE_LIMITER],
           constant = square(governed_j) - scale * pairs->products[SIDE_GOVERNED][SIDE_GOVERNED];
    result.saving = 1 - governed_j / limiter_j;
    if (squared <= 0) return result;
    double root = sqrt(fmax(0, square(linear) - squared * constant));
    result.low = 1 - (linear + root) / squared;
    result.high = fmin(1, 1 - (linear - root) / squared);
    return result;
}

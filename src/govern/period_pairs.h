/* The arithmetic of `part run --measure`: what pairs of a governed and a limiter-only period come to. */
#ifndef PART_GOVERN_PERIOD_PAIRS_H
#define PART_GOVERN_PERIOD_PAIRS_H

typedef enum { SIDE_GOVERNED, SIDE_LIMITER, SIDES } period_side;
enum { FEWEST_PAIRS = 3 };

/* One counted period, or all of a side's together. */
typedef struct {
    double duration_s, power_w, fps;
    long frames, late_frames;
} counted_period;

/* Starts as all zeros. */
typedef struct {
    int count;
    counted_period sides[SIDES];
    double mean_j[SIDES], products[SIDES][SIDES]; /* of the energy for each frame; about its means */
} period_pairs;

/* Fractions of the limiter's energy for each frame. All are UNKNOWN with too few pairs, and the ends of the
 * 95% confidence interval also when the pairs are too unlike to bound it. */
typedef struct {
    double saving, low, high;
} measured_saving;

void period_pairs_add(period_pairs *pairs, const counted_period periods[SIDES]);
measured_saving period_pairs_saving(const period_pairs *pairs);

#endif

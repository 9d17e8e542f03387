/* Fitting a card's curve to workloads, and scoring it on others. */
#ifndef PART_TOOLS_FIT_H
#define PART_TOOLS_FIT_H

#include "profile/profile.h"
#include "sweep.h"

enum { FIT_MAX_VOLTAGE_RISE = 10 }; /* several times that of any real card */

/* Sizes of relative errors, as fractions; unknown where nothing could be compared. */
typedef struct {
    double mean, worst;
} error_size;

typedef struct {
    error_size power, throughput;
} fit_score;

/* What the user knows beforehand. The last two are known together or not at all. */
typedef struct {
    double top_mhz, knee_mhz, voltage_rise;
} known_curve;

/* Says why a workload cannot determine a curve. */
bool fit_accepts(const workload *load, part_error *error);

/* One shape for all of `loads`, at their mean power. An unknown `top_mhz` means their highest clock. */
bool fit_card(const workload *const *loads, int count, known_curve known, card_curve *curve,
              part_error *error);

/* A workload without clocks is scored on its throughput at each measured power, taking its hungriest
 * row to run at top_mhz. */

/* The curve as it is, scaled to pass through the workload's top row, which is not scored. */
fit_score score_as_is(const card_curve *curve, const workload *load);
/* The curve as it is, with the scales that suit all rows best. */
fit_score score_best_scale(const card_curve *curve, const workload *load);
/* The curve's knee and voltage rise, with the rest fitted to the workload. */
bool score_refitted(const card_curve *curve, const workload *load, fit_score *score, part_error *error);

#endif

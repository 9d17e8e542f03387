#include "cluster/sync/clock_fit.h"

#include "base/number.h"

static const double LEAST_ERROR_S = 2e-5, USUAL_DRIFT = 1e-4, MOST_DRIFT = 1e-3;

clock_map clock_map_chain(const clock_map *first, const clock_map *second) {
    double there_s = clock_map_there_s(second, first->at_s + first->offset_s);
    return (clock_map){first->at_s, there_s - first->at_s, (1 + first->drift) * (1 + second->drift) - 1,
                       first->doubt_s + second->doubt_s};
}

void clock_fit_add(clock_fit *fit, double sent_s, double there_s, double received_s) {
    long slot = fit->count++ % CLOCK_FIT_TRIPS;
    fit->trips[slot].at_s = (sent_s + received_s) / 2;
    fit->trips[slot].offset_s = there_s - fit->trips[slot].at_s;
    fit->trips[slot].delay_s = received_s - sent_s;
}

/* A line by least squares. A trip can be wrong by half of what it took beyond the quickest, and counts
 * accordingly; until the trips span enough time, the drift is held near zero. */
clock_map clock_fit_solve(const clock_fit *fit) {
    int count = fit->count < CLOCK_FIT_TRIPS ? (int)fit->count : CLOCK_FIT_TRIPS;
    double quickest_s = INFINITY, weights[CLOCK_FIT_TRIPS], total = 0;
    for (int i = 0; i < count; i++) quickest_s = fmin(quickest_s, fit->trips[i].delay_s);
    for (int i = 0; i < count; i++)
        total += weights[i] = 1 / square(LEAST_ERROR_S + (fit->trips[i].delay_s - quickest_s) / 2);
    clock_map map = {.doubt_s = quickest_s / 2};
    for (int i = 0; i < count; i++) {
        map.at_s += weights[i] / total * fit->trips[i].at_s;
        map.offset_s += weights[i] / total * fit->trips[i].offset_s;
    }
    double spread = 1 / square(USUAL_DRIFT), together = 0;
    for (int i = 0; i < count; i++) {
        spread += weights[i] * square(fit->trips[i].at_s - map.at_s);
        together += weights[i] * (fit->trips[i].at_s - map.at_s) * (fit->trips[i].offset_s - map.offset_s);
    }
    map.drift = clamp(together / spread, -MOST_DRIFT, MOST_DRIFT);
    return map;
}

/* Other people's sweeps often give, as core_mhz, the clock that the card ran at rather than one that was set.
 * Such a clock is no part of the setting. */
#include "tune/series_steps.h"

#include <stdlib.h>

enum { MIN_CAPS = 3 };
static const double CLOCK_NOISE = 0.02; /* between observations of one setting */
static const double REPEAT_GAP = 0.01;  /* between neighbours among them */
static const double HELD_BY_CAP = 0.93; /* of the cap, drawn */

typedef struct {
    float cap_w, core_mhz, power_w;
    int trial;
} observation;

static int compare(const void *left, const void *right) {
    const observation *a = left, *b = right;
    if (a->cap_w != b->cap_w) return a->cap_w < b->cap_w ? -1 : 1;
    return compare_numbers(a->core_mhz, b->core_mhz);
}

/* There is one clock for each cap, it rises with the cap, and where it is low the card drew what the cap
 * allows. */
static bool follows_cap(const observation *capped, int count) {
    int caps = count > 0, slowed = 0, held = 0;
    double top_mhz = 0;
    for (int i = 0, first = 0; i < count; i++) {
        if (capped[i].cap_w != capped[first].cap_w) {
            first = i;
            caps++;
        }
        top_mhz = fmax(top_mhz, capped[i].core_mhz);
        if (top_mhz > (1 + 2 * CLOCK_NOISE) * capped[first].core_mhz) return false;
    }
    for (int i = 0; i < count; i++) {
        if (capped[i].core_mhz > (1 - REPEAT_GAP) * top_mhz) continue;
        slowed++;
        held += !(capped[i].power_w < HELD_BY_CAP * capped[i].cap_w);
    }
    return caps >= MIN_CAPS && 2 * held > slowed;
}

/* With no cap to go by, a tight cluster of clocks is taken for the repeats of one unknown setting. */
static void merge_clusters(const observation *uncapped, int count, double *clocks_mhz) {
    for (int first = 0, end = 1; first < count; first = end++) {
        double sum_mhz = uncapped[first].core_mhz;
        for (; end < count && uncapped[end].core_mhz <= (1 + REPEAT_GAP) * uncapped[end - 1].core_mhz; end++)
            sum_mhz += uncapped[end].core_mhz;
        if (uncapped[end - 1].core_mhz > (1 + CLOCK_NOISE) * uncapped[first].core_mhz) continue;
        for (int i = first; i < end; i++) clocks_mhz[uncapped[i].trial] = round(sum_mhz / (end - first));
    }
}

bool series_read_clocks(series_work *work) {
    sweep_series *series = work->series;
    series->clocks_observed = false;
    if (work->options->clocks == CLOCKS_SET) return true;
    observation *seen = calloc((size_t)series->row_count, sizeof *seen);
    if (!seen) return false;
    int count = 0, uncapped = 0, fractional = 0;
    for (int i = 0; i < series->row_count; i++) {
        const series_trial *trial = work->trials[i];
        if (!trial->is_foreign || !is_known(trial->setting.core_mhz) || is_known(trial->observed_core_mhz))
            continue;
        seen[count++] =
            (observation){known_or(trial->setting.cap_w, 0), trial->setting.core_mhz, trial->power_w, i};
        uncapped += !is_known(trial->setting.cap_w);
        fractional += trial->setting.core_mhz != round(trial->setting.core_mhz);
    }
    qsort(seen, (size_t)count, sizeof *seen, compare);
    bool are_means = 2 * fractional > count; /* drivers take whole megahertz */
    series->clocks_observed = count > 0 && (work->options->clocks == CLOCKS_OBSERVED || are_means ||
                                            follows_cap(seen + uncapped, count - uncapped));
    if (series->clocks_observed) work->clocks_mhz = calloc((size_t)series->row_count, sizeof(double));
    for (int i = 0; work->clocks_mhz && i < series->row_count; i++) {
        gpu_limits setting = work->trials[i]->setting;
        work->clocks_mhz[i] = is_known(setting.cap_w) ? UNKNOWN : setting.core_mhz;
    }
    if (work->clocks_mhz && are_means) merge_clusters(seen, uncapped, work->clocks_mhz);
    free(seen);
    return !series->clocks_observed || work->clocks_mhz;
}

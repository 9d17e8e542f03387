#include "base/array.h"
#include "base/hash_index.h"
#include "base/text.h"
#include "tune/series_steps.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>

enum { GPU, WORKLOAD, HOST, DRIVER, PLATFORM, RECIPE, TEXTS };

typedef struct {
    sweep_series shown;
    char *texts[TEXTS]; /* as they came, each followed by its printable copy */
    char *unit;
    int first, last; /* trials */
    int cpu_load_count, cpu_mhz_count;
} series_entry;

struct series_set {
    tune_objective objective;
    series_options options;
    ARRAY(series_entry) entries;
    hash_index index;
    ARRAY(series_trial) trials;
    series_point *points;
    double critical_t[SERIES_MAX_DEGREES + 1];
};

series_set *series_set_create(const tune_objective *objective) {
    series_set *set = calloc(1, sizeof *set);
    if (!set) return NULL;
    set->objective = *objective;
    set->options.baseline = NO_LIMITS;
    return set;
}

void series_set_configure(series_set *set, const series_options *options) { set->options = *options; }

void series_set_destroy(series_set *set) {
    if (!set) return;
    for (size_t i = 0; i < set->entries.count; i++) {
        free(set->entries.items[i].texts[0]);
        free(set->entries.items[i].unit);
    }
    free(set->entries.items);
    hash_index_free(&set->index);
    free(set->trials.items);
    free(set->points);
    free(set);
}

typedef struct {
    const series_set *set;
    const char *texts[TEXTS];
    int compared; /* of the texts */
    double gpu_count;
} series_key;

static bool has_key(const void *context, int item) {
    const series_key *key = context;
    if ((size_t)item >= key->set->entries.count) return false; /* memory ran out as it was being added */
    const series_entry *entry = &key->set->entries.items[item];
    for (int i = 0; i < key->compared; i++)
        if (strcmp(entry->texts[i], key->texts[i]) != 0) return false;
    return !key->set->options.keep_apart ||
           known_or(entry->shown.gpu_count, 1) == known_or(key->gpu_count, 1);
}

static bool add_entry(series_set *set, const series_key *key) {
    size_t bytes = 0;
    for (int i = 0; i < TEXTS; i++) bytes += 2 * (strlen(key->texts[i]) + 1);
    char *end = ARRAY_RESERVE(set->entries, 1) ? malloc(bytes) : NULL;
    if (!end) return false;
    series_entry *entry = &set->entries.items[set->entries.count++];
    *entry = (series_entry){.shown = {.unit = "",
                                      .reference = -1,
                                      .best = -1,
                                      .gpu_count = key->gpu_count,
                                      .cpu_load = UNKNOWN,
                                      .cpu_mhz = UNKNOWN}};
    const char **shown[TEXTS] = {&entry->shown.gpu,    &entry->shown.workload, &entry->shown.host,
                                 &entry->shown.driver, &entry->shown.platform, &entry->shown.recipe};
    for (int i = 0; i < TEXTS; i++) {
        entry->texts[i] = end;
        char *printable = stpcpy(end, key->texts[i]) + 1;
        end = stpcpy(printable, key->texts[i]) + 1;
        text_make_printable(printable);
        *shown[i] = printable;
    }
    return true;
}

static series_entry *find_entry(series_set *set, const sweep_row *row) {
    series_key key = {set,
                      {row->gpu, row->workload, row->host, row->driver, row->platform, row->recipe},
                      set->options.keep_apart ? TEXTS : DRIVER,
                      row->gpu_count};
    uint64_t hash = 0;
    for (int i = 0; i < key.compared; i++) hash = hash_bytes(hash, key.texts[i], strlen(key.texts[i]));
    int fresh = (int)set->entries.count, found = hash_index_enter(&set->index, hash, has_key, &key, fresh);
    return found < 0 || (found == fresh && !add_entry(set, &key)) ? NULL : &set->entries.items[found];
}

static bool take_unit(const series_set *set, series_entry *entry, const char *unit, part_error *error) {
    if (!*unit) return true;
    if (entry->unit)
        return !set->options.keep_apart || strcmp(entry->unit, unit) == 0 ||
               FAIL(error, ERROR_INVALID, "the unit is '%.40s', but earlier rows of %.100s are in '%.40s'",
                    unit, entry->shown.workload, entry->unit);
    if (!(entry->unit = strdup(unit))) return FAIL_MEMORY(error);
    text_make_printable(entry->unit);
    entry->shown.unit = entry->unit;
    return true;
}

static void add_to_mean(double *mean, int *count, double value) {
    if (is_known(value)) *mean = (*count)++ ? *mean + (value - *mean) / *count : value;
}

bool series_set_add(void *context, const sweep_row *row, part_error *error) {
    series_set *set = context;
    if (set->trials.count == INT_MAX || !ARRAY_RESERVE(set->trials, 1)) return FAIL_MEMORY(error);
    series_entry *entry = find_entry(set, row);
    if (!entry) return FAIL_MEMORY(error);
    if (!take_unit(set, entry, row->unit, error)) return false;
    int index = (int)set->trials.count++;
    set->trials.items[index] = (series_trial){row->setting,
                                              row->power_w > 0 ? row->power_w : UNKNOWN,
                                              row->throughput > 0 ? row->throughput : UNKNOWN,
                                              row->started_s,
                                              (float)row->host_w,
                                              (float)row->observed_core_mhz,
                                              (float)row->temperature_c,
                                              .status = row->status,
                                              .is_foreign = row->is_foreign};
    *(entry->shown.row_count++ ? &set->trials.items[entry->last].next : &entry->first) = index;
    entry->last = index;
    add_to_mean(&entry->shown.cpu_load, &entry->cpu_load_count, row->cpu_load);
    add_to_mean(&entry->shown.cpu_mhz, &entry->cpu_mhz_count, row->cpu_mhz);
    return true;
}

static bool judge_entry(series_set *set, series_entry *entry, series_trial **trials) {
    for (int i = 0, at = entry->first; i < entry->shown.row_count; at = trials[i++]->next)
        trials[i] = &set->trials.items[at];
    series_work work = {&entry->shown, &set->objective, &set->options, trials, NULL, set->critical_t};
    bool gathered = series_read_clocks(&work) && series_gather(&work);
    free(work.clocks_mhz);
    if (gathered) series_choose(&work);
    return gathered && series_check_drift(&work);
}

bool series_judge(series_set *set, part_error *error) {
    free(set->points);
    /* Room for the most that there can be. What stays untouched takes no memory. */
    series_point *points = set->points = calloc(set->trials.count + 1, sizeof *set->points);
    series_trial **trials = calloc(set->trials.count + 1, sizeof(series_trial *));
    bool judged = points && trials;
    for (size_t i = 0; i < set->entries.count; i++) {
        sweep_series *series = &set->entries.items[i].shown;
        series->points = points;
        series->point_count = series->incomplete_rows = 0;
        series->best = series->reference = -1;
        judged = judged && judge_entry(set, &set->entries.items[i], trials);
        if (judged) points += series->point_count;
    }
    free(trials);
    return judged || FAIL_MEMORY(error);
}

int series_count(const series_set *set) { return (int)set->entries.count; }

const sweep_series *series_at(const series_set *set, int index) { return &set->entries.items[index].shown; }

series_gain series_gain_of(const sweep_series *series, const series_point *point,
                           const tune_objective *objective) {
    if (series->reference < 0) return (series_gain){UNKNOWN, UNKNOWN, UNKNOWN};
    const series_point *reference = &series->points[series->reference];
    double speed = point->throughput.mean / reference->throughput.mean;
    double power = objective_power_w(objective, point->power_w.mean, point->host_w) /
                   objective_power_w(objective, reference->power_w.mean, reference->host_w);
    return (series_gain){1 - power / speed, 1 - speed, 1 - power};
}

double series_saving_margin(const sweep_series *series, const series_point *point,
                            const tune_objective *objective) {
    if (series->reference < 0) return UNKNOWN;
    const series_point *reference = &series->points[series->reference];
    if (point == reference) return is_known(point->energy_margin) ? 0 : UNKNOWN;
    return (1 - series_gain_of(series, point, objective).energy_saved) *
           hypot(point->energy_margin, reference->energy_margin);
}

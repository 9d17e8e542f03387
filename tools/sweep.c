#include "sweep.h"

#include "base/number.h"
#include "base/text.h"
#include "formats/sweep.h"

#include <stdlib.h>
#include <string.h>

static bool check_range(const char *column, double value, double low, double high, part_error *error) {
    return !(value < low || value > high) ||
           FAIL(error, ERROR_INVALID, "%s is %g, but must be from %g to %g", column, value, low, high);
}

static workload *find_or_add(sweep_set *set, const char *gpu, const char *name, part_error *error) {
    for (workload *load = set->workloads; load < set->workloads + set->count; load++)
        if (strncmp(load->gpu, gpu, sizeof load->gpu - 1) == 0 &&
            strncmp(load->name, name, sizeof load->name - 1) == 0)
            return load;
    if (set->count == SWEEP_MAX_WORKLOADS) {
        error_set(error, ERROR_INVALID, "over the limit of %d workloads", SWEEP_MAX_WORKLOADS);
        return NULL;
    }
    workload *load = &set->workloads[set->count++];
    TEXT_COPY(load->gpu, gpu);
    TEXT_COPY(load->name, name);
    return load;
}

static bool add_row(void *context, const sweep_row *row, part_error *error) {
    sweep_set *set = context;
    sweep_point point = {row->setting.cap_w, row->setting.core_mhz, row->setting.memory_mhz, row->power_w,
                         row->throughput};
    /* A fit needs narrower bounds than a sweep: it is of one card. */
    if (!check_range("power_limit_w", point.limit_w, 1, 1e4, error) ||
        !check_range("core_mhz", point.core_mhz, 10, 2e4, error) ||
        !check_range("power_w", point.power_w, 1, 1e4, error) ||
        !check_range("throughput", point.throughput, 1e-18, 1e18, error))
        return false;
    if (row->status != TRIAL_OK || !is_known(point.power_w) || !is_known(point.throughput)) {
        set->incomplete_rows++;
        return true;
    }
    const char *name = row->workload;
    workload *load = find_or_add(set, row->gpu, name, error);
    if (!load) return false;
    if (load->count == SWEEP_MAX_POINTS)
        return FAIL(error, ERROR_INVALID, "%s is over the limit of %d rows", name, SWEEP_MAX_POINTS);
    sweep_point *grown = reallocarray(load->points, (size_t)load->count + 1, sizeof *grown);
    if (!grown) return FAIL_MEMORY(error);
    load->points = grown;
    load->points[load->count++] = point;
    return true;
}

static int compare_points(const void *left, const void *right) {
    const sweep_point *a = left, *b = right;
    int order = compare_numbers(a->core_mhz, b->core_mhz);
    if (order == 0) order = compare_numbers(a->power_w, b->power_w);
    return order ? order : compare_numbers(a->throughput, b->throughput);
}

/* The curve knows one memory clock. A core clock that was set may not be held under a low power limit,
 * so each clock counts only under its highest limit. */
static bool is_superseded(const workload *load, const sweep_point *point) {
    for (const sweep_point *other = load->points; other < load->points + load->count; other++)
        if (other->mem_mhz > point->mem_mhz * 1.05 ||
            (other->core_mhz == point->core_mhz && other->limit_w > point->limit_w))
            return true;
    return false;
}

static void keep_one_curve(workload *load) {
    bool keep[SWEEP_MAX_POINTS];
    int count = load->count, with_clocks = 0;
    for (int i = 0; i < count; i++) with_clocks += is_known(load->points[i].core_mhz);
    load->has_clocks = with_clocks >= SWEEP_MIN_POINTS;
    for (int i = 0; i < count; i++)
        keep[i] =
            is_known(load->points[i].core_mhz) == load->has_clocks && !is_superseded(load, &load->points[i]);
    load->count = 0;
    for (int i = 0; i < count; i++)
        if (keep[i]) load->points[load->count++] = load->points[i];
    qsort(load->points, (size_t)load->count, sizeof *load->points, compare_points);
}

static bool same_throughput(const workload *a, const workload *b) {
    if (a->count != b->count || a->count < SWEEP_MIN_POINTS || !a->has_clocks || !b->has_clocks) return false;
    for (int i = 0; i < a->count; i++)
        if (a->points[i].throughput != b->points[i].throughput) return false;
    return true;
}

static void forget_copied_throughput(sweep_set *set) {
    workload *end = set->workloads + set->count;
    for (workload *a = set->workloads; a < end; a++)
        for (workload *b = a + 1; b < end; b++)
            if (same_throughput(a, b)) a->copied_throughput = b->copied_throughput = true;
    for (workload *load = set->workloads; load < end; load++)
        for (int i = 0; load->copied_throughput && i < load->count; i++) load->points[i].throughput = UNKNOWN;
}

static void drop_throttled_rows(workload *load, double max_w) {
    int kept = 0;
    for (int i = 0; i < load->count; i++)
        if (!load->has_clocks || load->points[i].power_w <= max_w) load->points[kept++] = load->points[i];
    load->count = kept;
}

static int count_points(const sweep_set *set) {
    int count = 0;
    for (int i = 0; i < set->count; i++) count += set->workloads[i].count;
    return count;
}

bool sweep_read(char *const *paths, int path_count, double max_w, sweep_set *set, const notifier *notes,
                part_error *error) {
    *set = (sweep_set){.workloads = calloc(SWEEP_MAX_WORKLOADS, sizeof *set->workloads)};
    if (!set->workloads) return FAIL_MEMORY(error);
    for (int i = 0; i < path_count; i++) {
        int points_before = count_points(set);
        if (!sweep_file_read_loosely(paths[i], add_row, set, notes, error)) return false;
        if (count_points(set) == points_before)
            return FAIL(error, ERROR_INVALID, "%s has no row with both power_w and throughput", paths[i]);
    }
    for (int i = 0; i < set->count; i++) keep_one_curve(&set->workloads[i]);
    forget_copied_throughput(set); /* while the columns are still whole */
    for (int i = 0; i < set->count; i++) drop_throttled_rows(&set->workloads[i], max_w);
    return true;
}

void sweep_free(sweep_set *set) {
    for (int i = 0; i < set->count; i++) free(set->workloads[i].points);
    free(set->workloads);
    *set = (sweep_set){0};
}

const workload *sweep_find(const sweep_set *set, const char *name, part_error *error) {
    const workload *found = NULL;
    for (const workload *load = set->workloads; load < set->workloads + set->count; load++) {
        char full_name[sizeof load->gpu + sizeof load->name];
        TEXT_FORMAT(full_name, "%s/%s", load->gpu, load->name);
        if (strcmp(name, load->name) != 0 && strcmp(name, full_name) != 0) continue;
        if (found) {
            error_set(error, ERROR_INVALID, "several GPUs ran '%s'; name one, as in '%s'", name, full_name);
            return NULL;
        }
        found = load;
    }
    if (found) return found;
    error_set(error, ERROR_INVALID, "no workload is named '%s'; the sweeps have", name);
    for (int i = 0; i < set->count; i++) error_append(error, "%s %s", i ? "," : "", set->workloads[i].name);
    return NULL;
}

double workload_clock_response(const workload *load) {
    if (load->count < SWEEP_MIN_POINTS ||
        !(load->points[load->count - 1].core_mhz > load->points[0].core_mhz))
        return UNKNOWN;
    double mean_log_mhz = 0, covariance = 0, variance = 0;
    for (int i = 0; i < load->count; i++) mean_log_mhz += log(load->points[i].core_mhz) / load->count;
    for (int i = 0; i < load->count; i++) {
        double deviation = log(load->points[i].core_mhz) - mean_log_mhz;
        covariance += deviation * log(load->points[i].throughput);
        variance += square(deviation);
    }
    return covariance / variance;
}

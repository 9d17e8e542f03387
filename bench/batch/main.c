/* Scores the batch controller against an oracle, on generated jobs. Every figure is simulated.
 *
 *   bench-batch [JOBS [FIRST_SEED [FAMILY]]]
 *
 * With a family it lists each job, and with one job each decision. */
#include "jobs.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { MAX_JOBS = 1000 };

static void print_decision(void *context, double time_s, const batch_decision *decision) {
    batch_decision *last = context;
    if (known_or(decision->setting[0], -1) != known_or(last->setting[0], -1) ||
        decision->activity != last->activity)
        printf("%8.1f s  %-10s %6.0f  believed %.1f%% slower\n", time_s,
               batch_activity_name(decision->activity), decision->setting[0], 100 * decision->slowdown);
    *last = *decision;
}

static void print_job(const world_setup *job, const world_result *result) {
    printf(
        "seed %3d %-9s allowed %4.1f%%, slower %4.1f%% (believed %4.1f%%), %.3f x oracle (full speed %.3f), "
        "%d phases, %d rechecks, %d writes\n",
        (int)job->seed, job->cards[0], 100 * job->goal.slowdown, 100 * result->slowdown,
        100 * result->believed.slowdown, result->energy_j / result->oracle_j,
        result->full_speed_j / result->oracle_j, result->believed.phases, result->believed.rechecks,
        result->writes);
}

static bool score_family(int family, int count, uint64_t first_seed, bool in_detail, part_error *error) {
    static double ratios[MAX_JOBS], excesses[MAX_JOBS];
    double ratio = 0, saved = 0, possible = 0, misjudged = 0;
    for (int i = 0; i < count; i++) {
        world_setup job = jobs_generate(family, first_seed + (uint64_t)i);
        batch_decision last = {0};
        job.watch = in_detail && count == 1 ? print_decision : NULL;
        job.context = &last;
        world_result result;
        if (!world_run(&job, &result, error)) return false;
        if (in_detail) print_job(&job, &result);
        ratio += ratios[i] = result.energy_j / result.oracle_j;
        excesses[i] = 100 * (result.slowdown - job.goal.slowdown);
        saved += 100 * (1 - result.energy_j / result.full_speed_j);
        possible += 100 * (1 - result.oracle_j / result.full_speed_j);
        misjudged += 100 * fabs(result.believed.slowdown - result.slowdown);
    }
    printf("| %s | %.1f%% | %.1f%% | %.3f | %.3f | %+.1f | %+.1f | %.1f |\n", jobs_family_name(family),
           saved / count, possible / count, ratio / count, quantile(ratios, (size_t)count, 1),
           quantile(excesses, (size_t)count, 0.9), quantile(excesses, (size_t)count, 1), misjudged / count);
    return true;
}

int main(int argc, char **argv) {
    int count = clamp_int(argc > 1 ? (int)strtol(argv[1], NULL, 10) : 50, 1, MAX_JOBS);
    uint64_t first_seed = argc > 2 ? strtoull(argv[2], NULL, 10) : 1;
    printf("Simulated, %d jobs a family. Slowdowns are in percentage points.\n\n"
           "| Family | Energy saved | By the oracle | Times the oracle's energy, mean | Worst | Over the "
           "slowdown, 90th percentile | Worst | Error of the estimated slowdown |\n"
           "|---|---|---|---|---|---|---|---|\n",
           count);
    part_error error;
    for (int family = 0; jobs_family_name(family); family++) {
        if (argc > 3 && strcmp(argv[3], jobs_family_name(family)) != 0) continue;
        if (score_family(family, count, first_seed, argc > 3, &error)) continue;
        fprintf(stderr, "bench-batch: %s\n", error.message);
        return 1;
    }
    return 0;
}

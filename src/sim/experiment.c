#include "sim/experiment.h"

#include "client/pacer.h"
#include "sim/governors.h"
#include "sim/rival.h"
#include "sim/tally.h"

#include <stdlib.h>

static const double POINT_S = 0.25, MAX_SIMULATED_S = 1e6;
static const double RATE_TOLERANCE = 0.015; /* what a rival is tuned to keep */
enum { MISSES_IN_A_ROW = 4 };               /* after so many, bolder tunings are not tried */

static void tell_watcher(const sim_cluster *cluster, int index, const cluster_frame *frame) {
    const sim_watcher *watcher = cluster->setup->watcher;
    sim_frame seen = {index, frame->end_s, cluster_energy_j(cluster), frame->late && !frame->unavoidable,
                      governing_controller(&cluster->nodes[0])};
    watcher->frame(watcher->context, &seen);
}

/* A late frame wakes the governor of each node that made it late, as libpart does. */
static void wake_late_nodes(sim_cluster *cluster) {
    for (sim_node *node = cluster->nodes; node < cluster->nodes + cluster->count; node++) {
        double frame_s = node->frame.end_s - node->frame.start_s, over_s = node->decision.wake_over_s;
        if ((node->decision.can_speed_up && frame_s > LATE_BUDGETS / cluster->setup->fps) ||
            (over_s > 0 && frame_s > over_s))
            node->governor->decide(node);
    }
}

/* The target's, unless a limit has lengthened it on some node. */
static double paced_period_s(const sim_cluster *cluster) {
    double period_s = 0;
    for (const sim_node *node = cluster->nodes; node < cluster->nodes + cluster->count; node++)
        if (node->decision.period_s > 0)
            period_s = fmax(period_s, fmax(node->decision.period_s, 1 / cluster->setup->fps));
    return period_s;
}

static void sum_up(const tally *whole, const sim_cluster *cluster, sim_result *result) {
    sim_point mean = tally_point(whole, cluster, cluster->setup->load->count);
    result->power_w = mean.power_w;
    result->fps = mean.fps;
    result->joules_per_frame = mean.power_w / mean.fps;
    result->frames = whole->frames;
    result->late = (double)whole->late / whole->frames;
    result->unavoidably_late = (double)whole->unavoidably_late / whole->frames;
    result->worst_second_w = cluster->nodes[0].peaks.second_w;
    result->peak_temperature_c = cluster->nodes[0].peaks.temperature_c;
    result->simulated_s = cluster->now_s;
    const controller *control = governing_controller(&cluster->nodes[0]);
    result->learned_failed = control && controller_report(control).learned_failed;
}

static bool play(sim_cluster *cluster, sim_result *result, part_error *error) {
    const experiment *setup = cluster->setup;
    int frame_count = setup->load->count, first = experiment_first_counted_frame(setup);
    int point_frames = (int)fmax(ceil(POINT_S * setup->fps), ceil((double)frame_count / SIM_MAX_POINTS));
    double *intervals_s = calloc((size_t)frame_count, sizeof *intervals_s), last_end_s = 0;
    if (!intervals_s) return FAIL_MEMORY(error);
    tally whole = tally_start(cluster), recent = whole;
    pacer pace = {0};
    result->point_count = 0;
    for (int index = 0; index < frame_count; index++) {
        if (index == first) whole = tally_start(cluster);
        cluster_frame frame = cluster_play_frame(cluster, index);
        intervals_s[index] = frame.end_s - last_end_s;
        last_end_s = frame.end_s;
        tally_count(&whole, cluster, &frame);
        tally_count(&recent, cluster, &frame);
        if (setup->watcher) tell_watcher(cluster, index, &frame);
        double period_s =
            paced_period_s(cluster); /* a program does not wait for the governor that it wakes */
        wake_late_nodes(cluster);
        cluster_wait_until(cluster, pacer_next_start_s(&pace, frame.end_s, period_s));
        if (recent.frames < point_frames && index < frame_count - 1) continue;
        result->points[result->point_count++] = tally_point(&recent, cluster, index + 1);
        recent = tally_start(cluster);
    }
    sum_up(&whole, cluster, result);
    tally_stability(intervals_s + first, frame_count - first, setup->fps, result);
    free(intervals_s);
    return true;
}

static bool check_setup(const experiment *setup, part_error *error) {
    double load_s = setup->load->count / setup->fps;
    if (setup->node_count < 0 || setup->node_count > SIM_MAX_NODES)
        return FAIL(error, ERROR_INVALID, "the simulator takes 1 to %d nodes, not %d", SIM_MAX_NODES,
                    setup->node_count);
    if (experiment_first_counted_frame(setup) >= setup->load->count)
        return FAIL(error, ERROR_INVALID,
                    "the load's %d frames last %.3g s at %g fps, which the warm-up of %g s uses up; "
                    "give a longer load or a shorter --warm-up",
                    setup->load->count, load_s, setup->fps, setup->warm_up_s);
    return load_s * fmax(1, setup->demand) <= MAX_SIMULATED_S ||
           FAIL(error, ERROR_INVALID, "the load would last over %g simulated seconds; raise --fps or cut it",
                MAX_SIMULATED_S);
}

static const rival *const RIVALS[SIM_POLICY_COUNT] = {
    [SIM_ZEUS] = &RIVAL_ZEUS, [SIM_AUTOTDP] = &RIVAL_AUTOTDP, [SIM_GEOPM] = &RIVAL_GEOPM};

static bool govern(sim_cluster *cluster, int policy, rival_tuning tuning, part_error *error) {
    if (policy == SIM_ORACLE) return govern_by_oracle(cluster, error);
    return RIVALS[policy] ? govern_by_rival(cluster, RIVALS[policy], tuning, error)
                          : govern_by_controller(cluster, (policy_kind)policy, error);
}

static bool run_once(const experiment *setup, int policy, rival_tuning tuning, sim_result *result,
                     part_error *error) {
    sim_cluster cluster;
    bool played = cluster_open(&cluster, setup, policy == SIM_ORACLE ? (sim_blur){0} : setup->blur, error) &&
                  govern(&cluster, policy, tuning, error) && play(&cluster, result, error);
    cluster_close(&cluster);
    return played;
}

/* 0 for a run that meets the target. */
static double shortfall(const sim_result *result, double target_fps) {
    return fmax(0, result->late - SIM_LATE_LIMIT) + fmax(0, 1 - RATE_TOLERANCE - result->fps / target_fps);
}

/* Rehearses the run under a rival's tunings, and finds the cheapest that meets the target, or else the one
 * that comes nearest. */
static bool tune_rival(const experiment *setup, int policy, rival_tuning *best, sim_result *trial,
                       part_error *error) {
    const rival *tool = RIVALS[policy];
    experiment unwatched = *setup;
    unwatched.watcher = NULL;
    double least_short = INFINITY, least_j = INFINITY;
    for (int way = 0; way < RIVAL_WAYS; way++) {
        int step_count = tool->step_count(setup, way), misses = 0;
        for (int step = 0; step < step_count && misses < MISSES_IN_A_ROW; step++) {
            if (!run_once(&unwatched, policy, (rival_tuning){way, step}, trial, error)) return false;
            double short_by = shortfall(trial, setup->fps);
            misses = short_by > 0 ? misses + 1 : 0;
            if (short_by > least_short || (short_by == least_short && trial->joules_per_frame >= least_j))
                continue;
            least_short = short_by;
            least_j = trial->joules_per_frame;
            *best = (rival_tuning){way, step};
        }
    }
    return true;
}

bool experiment_run(const experiment *setup, int policy, sim_result *result, part_error *error) {
    if (!check_setup(setup, error)) return false;
    rival_tuning tuning = {0};
    result->policy = policy;
    result->tuning[0] = '\0';
    const rival *tool = RIVALS[policy];
    if (tool) {
        if (!tune_rival(setup, policy, &tuning, result, error)) return false;
        tool->describe(setup, tuning, result->tuning, sizeof result->tuning);
    }
    return run_once(setup, policy, tuning, result, error);
}

#include "study/analysis.h"

static bool includes(const study *work, int group, int scene) {
    if (group >= 0) return scene == group;
    return group == ALL_SCENES || work->scenes[scene].trained_on == (group == TRAINED_SCENES);
}

int study_count_scenes(const study *work, int group) {
    int count = 0;
    for (int i = 0; i < work->scene_count; i++) count += includes(work, group, i);
    return count;
}

double study_observation(study_view view, int arm, study_metric metric, int seed) {
    double total = 0;
    for (int i = 0; i < view.work->scene_count; i++)
        if (includes(view.work, view.scene, i))
            total += view.work->scenes[i].cases[view.which_case].outcomes[seed][arm][metric];
    return total / study_count_scenes(view.work, view.scene);
}

static void observe_seeds(study_view view, int arm, study_metric metric, double *values) {
    for (int seed = 0; seed < view.work->seed_count; seed++)
        values[seed] = study_observation(view, arm, metric, seed);
}

estimate study_estimate(study_view view, int arm, study_metric metric) {
    double values[STUDY_MAX_SEEDS];
    observe_seeds(view, arm, metric, values);
    return estimate_mean(values, view.work->seed_count);
}

static double test_scenes(study_view view, int arm, int baseline, study_metric metric) {
    double own[STUDY_MAX_SCENES], base[STUDY_MAX_SCENES];
    int count = 0;
    for (int i = 0; i < view.work->scene_count; i++) {
        if (!includes(view.work, view.scene, i)) continue;
        study_view one = {view.work, view.which_case, i};
        own[count] = study_estimate(one, arm, metric).mean;
        base[count++] = study_estimate(one, baseline, metric).mean;
    }
    return paired_t_test(own, base, count).p;
}

study_contrast study_compare(study_view view, int arm, int baseline, study_metric metric) {
    int count = view.work->seed_count;
    double own[STUDY_MAX_SEEDS], base[STUDY_MAX_SEEDS], ratios[STUDY_MAX_SEEDS];
    observe_seeds(view, arm, metric, own);
    observe_seeds(view, baseline, metric, base);
    for (int seed = 0; seed < count; seed++)
        ratios[seed] = base[seed] != 0 ? own[seed] / base[seed] : UNKNOWN;
    paired_test test = paired_t_test(own, base, count);
    return (study_contrast){test.difference, estimate_mean(ratios, count), test.p,
                            test_scenes(view, arm, baseline, metric)};
}

static double saved_w(study_view view, int baseline, int cluster, int seed) {
    return study_observation(view, arm_on_cluster(baseline, cluster), METRIC_POWER, seed) -
           study_observation(view, arm_on_cluster(ARM_PART, cluster), METRIC_POWER, seed);
}

estimate study_scaling(study_view view, int baseline, int cluster) {
    double ratios[STUDY_MAX_SEEDS];
    for (int seed = 0; seed < view.work->seed_count; seed++) {
        double alone_w = saved_w(view, baseline, 0, seed);
        ratios[seed] = alone_w > 0 ? saved_w(view, baseline, cluster, seed) / alone_w : UNKNOWN;
    }
    return estimate_mean(ratios, view.work->seed_count);
}

forecast_summary study_forecast(const study *work, int group) {
    forecast_summary sum = {0};
    for (const study_scene *scene = work->scenes; scene < work->scenes + work->scene_count; scene++) {
        if (!includes(work, group, (int)(scene - work->scenes))) continue;
        sum.scene_count++;
        sum.below_upper += scene->forecast.below_upper;
        for (int i = 0; i < PREDICTOR_COUNT; i++) sum.error[i] += scene->forecast.error[i];
    }
    double weight = sum.scene_count > 0 ? 1.0 / sum.scene_count : UNKNOWN;
    sum.below_upper *= weight;
    for (int i = 0; i < PREDICTOR_COUNT; i++) sum.error[i] *= weight;
    return sum;
}

double best_naive_error(const double error[PREDICTOR_COUNT]) {
    return fmin(error[PREDICTOR_LAST_BLOCK],
                fmin(error[PREDICTOR_BLOCK_AVERAGE], error[PREDICTOR_FRAME_AVERAGE]));
}

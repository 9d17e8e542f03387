#include "report/study_json.h"

#include "study/published.h"

enum { RESULTS_VERSION = 1 };

static json_t *encode_estimate(estimate value) {
    return json_pack("{s:o, s:o}", "mean", json_from_reading(value.mean), "margin",
                     json_from_reading(value.margin));
}

static json_t *encode_metric(study_view view, int arm, study_metric metric) {
    json_t *figure = encode_estimate(study_estimate(view, arm, metric));
    if (view.scene != ALL_SCENES) return figure;
    json_t *seeds = json_array();
    for (int seed = 0; seed < view.work->seed_count; seed++)
        json_array_append_new(seeds, json_from_reading(study_observation(view, arm, metric, seed)));
    json_object_set_new(figure, "seeds", seeds);
    return figure;
}

static json_t *encode_arm(study_view view, int arm) {
    json_t *figures = json_object();
    for (int metric = 0; metric < METRIC_COUNT; metric++)
        json_object_set_new(figures, metric_key(metric), encode_metric(view, arm, metric));
    return figures;
}

static json_t *encode_contrasts(study_view view, int arm, int baseline) {
    json_t *contrasts = json_object();
    for (int metric = METRIC_POWER; metric <= METRIC_LATE; metric++) {
        study_contrast contrast = study_compare(view, arm, baseline, metric);
        json_object_set_new(
            contrasts, metric_key(metric),
            json_pack("{s:o, s:o, s:o, s:o}", "difference", encode_estimate(contrast.difference), "ratio",
                      encode_estimate(contrast.ratio), "p_seeds", json_from_reading(contrast.p_seeds),
                      "p_scenes", json_from_reading(contrast.p_scenes)));
    }
    return contrasts;
}

/* The arms from `first` to before `end`, each against those of the baselines that are not itself. */
static json_t *encode_arms(study_view view, int first, int end, const int *baselines, int baseline_count) {
    json_t *arms = json_object();
    for (int arm = first; arm < end; arm++) {
        json_t *figures = encode_arm(view, arm), *against = json_object();
        for (int i = 0; i < baseline_count; i++)
            if (baselines[i] != arm)
                json_object_set_new(against, arm_key(baselines[i]),
                                    encode_contrasts(view, arm, baselines[i]));
        if (arm_is_reimplementation(arm)) json_object_set_new(figures, "reimplementation", json_true());
        json_object_set_new(figures, "against", against);
        json_object_set_new(arms, arm_key(arm), figures);
    }
    return arms;
}

static json_t *encode_view(study_view view) {
    static const int BASELINES[] = {ARM_PART, ARM_STATIC, ARM_LIMITER}, FULL = ARM_FULL_METHOD;
    int baseline_count = view.scene == ALL_SCENES ? COUNT_OF(BASELINES) : 1;
    return json_pack("{s:o, s:o}", "policies",
                     encode_arms(view, 0, ARM_POLICY_END, BASELINES, baseline_count), "ablation",
                     encode_arms(view, ARM_FULL_METHOD, ARM_ABLATION_END, &FULL, 1));
}

static json_t *encode_cluster(study_view view, int cluster) {
    json_t *policies = json_object(), *saved_w = json_object(), *scaling = json_object();
    for (int i = 0; i < CLUSTER_POLICY_COUNT; i++) {
        int policy = CLUSTER_POLICY_ARMS[i], arm = arm_on_cluster(policy, cluster);
        json_object_set_new(policies, arm_key(arm), encode_arm(view, arm));
        if (policy == ARM_PART) continue;
        study_contrast saved = study_compare(view, arm, arm_on_cluster(ARM_PART, cluster), METRIC_POWER);
        json_object_set_new(saved_w, arm_key(arm), encode_estimate(saved.difference));
        json_object_set_new(scaling, arm_key(arm), encode_estimate(study_scaling(view, policy, cluster)));
    }
    return json_pack("{s:i, s:o, s:o, s:o}", "nodes", CLUSTER_NODES[cluster], "policies", policies, "saved_w",
                     saved_w, "times_one_node", scaling);
}

static json_t *encode_clusters(study_view view) {
    json_t *clusters = json_array();
    for (int cluster = 0; cluster < CLUSTER_COUNT; cluster++)
        json_array_append_new(clusters, encode_cluster(view, cluster));
    return clusters;
}

static json_t *encode_case(const study *work, int which) {
    study_view all = {work, which, ALL_SCENES};
    json_t *results = encode_view(all), *scenes = json_array();
    for (int i = 0; i < work->scene_count; i++) {
        json_t *scene = json_pack("{s:o, s:f}", "name", json_from_text(work->scenes[i].name), "demand",
                                  work->scenes[i].cases[which].demand);
        json_object_update_new(scene, encode_view((study_view){work, which, i}));
        json_array_append_new(scenes, scene);
    }
    json_object_update_new(results, json_pack("{s:f, s:o, s:o}", "static_fps",
                                              STUDY_CASES[which].static_fraction * work->setup.fps, "nodes",
                                              encode_clusters(all), "scenes", scenes));
    bool any_unseen = study_count_scenes(work, UNSEEN_SCENES) > 0;
    json_object_set_new(results, "unseen",
                        any_unseen ? encode_view((study_view){work, which, UNSEEN_SCENES}) : json_null());
    return results;
}

static json_t *encode_forecast(const double *error, double below_upper) {
    json_t *errors = json_object();
    for (int i = 0; i < PREDICTOR_COUNT; i++)
        json_object_set_new(errors, predictor_key(i), json_from_reading(error[i]));
    return json_pack("{s:o, s:o}", "error", errors, "below_upper", json_from_reading(below_upper));
}

static json_t *encode_forecast_group(const study *work, int group) {
    forecast_summary mean = study_forecast(work, group);
    return mean.scene_count > 0 ? encode_forecast(mean.error, mean.below_upper) : json_null();
}

static json_t *encode_forecast_groups(const study *work) {
    return json_pack("{s:i, s:o, s:o, s:o}", "block_frames", STUDY_BLOCK_FRAMES, "unseen",
                     encode_forecast_group(work, UNSEEN_SCENES), "trained_on",
                     encode_forecast_group(work, TRAINED_SCENES), "all",
                     encode_forecast_group(work, ALL_SCENES));
}

static json_t *encode_scenes(const study *work) {
    json_t *scenes = json_array();
    for (const study_scene *scene = work->scenes; scene < work->scenes + work->scene_count; scene++)
        json_array_append_new(scenes,
                              json_pack("{s:o, s:s, s:i, s:f, s:f, s:b, s:o}", "name",
                                        json_from_text(scene->name), "origin", scene->origin, "frames",
                                        scene->load.count, "cost_p5", scene->light_cost, "cost_p95",
                                        scene->heavy_cost, "trained_on", scene->trained_on, "forecast",
                                        encode_forecast(scene->forecast.error, scene->forecast.below_upper)));
    return scenes;
}

static json_t *encode_published(const study *work) {
    json_t *ratios = json_object();
    for (int i = 0; i < PUBLISHED_RATIO_COUNT; i++) {
        published_ratio ratio = published_ratio_at(work, i);
        json_t *figures = json_pack("{s:f}", "published", ratio.published);
        for (int which = 0; which < CASE_COUNT; which++)
            json_object_set_new(figures, STUDY_CASES[which].key, encode_estimate(ratio.ours[which]));
        json_object_set_new(ratios, ratio.key, figures);
    }
    return json_pack("{s:f, s:o}", "accuracy", PUBLISHED_ACCURACY, "ratios", ratios);
}

json_t *study_to_json(const study *work) {
    const experiment *setup = &work->setup;
    json_t *document = json_document_new("part-experiment", RESULTS_VERSION);
    json_t *cards = json_array(), *cases = json_object();
    for (int i = 0; i < setup->card_count; i++)
        json_array_append_new(cards, json_from_text(setup->cards[i].name));
    for (int which = 0; which < CASE_COUNT; which++)
        json_object_set_new(cases, STUDY_CASES[which].key, encode_case(work, which));
    json_object_update_new(
        document, json_pack("{s:b, s:o, s:f, s:f, s:I, s:i, s:o, s:o, s:o, s:o, s:o}", "simulated", true,
                            "cards", cards, "target_fps", setup->fps, "warm_up_s", setup->warm_up_s, "seed",
                            (json_int_t)setup->seed, "seeds", work->seed_count, "weights",
                            work->weights_name ? json_from_text(work->weights_name) : json_null(), "scenes",
                            encode_scenes(work), "forecast", encode_forecast_groups(work), "published",
                            encode_published(work), "cases", cases));
    return document;
}

static json_t *encode_floats(const float *values, int count) {
    json_t *array = json_array();
    for (int i = 0; i < count; i++) json_array_append_new(array, json_from_reading(values[i]));
    return array;
}

static json_t *encode_series(const study_scene *scene, int which) {
    const fps_series *series = scene->cases[which].first_seed;
    json_t *fps = json_object();
    for (int arm = 0; arm < ARM_POLICY_END; arm++)
        json_object_set_new(fps, arm_key(arm), encode_floats(series[arm].fps, series[arm].count));
    return json_pack("{s:o, s:o, s:o}", "name", json_from_text(scene->name), "time_s",
                     encode_floats(series->time_s, series->count), "fps", fps);
}

static json_t *encode_chart_case(const study *work, int which) {
    study_view all = {work, which, ALL_SCENES};
    json_t *arms[2] = {json_object(), json_object()}, *series = json_array();
    for (int arm = 0; arm < ARM_ABLATION_END; arm++)
        json_object_set_new(arms[arm >= ARM_POLICY_END], arm_label(arm), encode_arm(all, arm));
    for (int i = 0; i < work->scene_count; i++)
        json_array_append_new(series, encode_series(&work->scenes[i], which));
    return json_pack("{s:s, s:o, s:o, s:o, s:o}", "label", STUDY_CASES[which].label, "policies", arms[0],
                     "ablation", arms[1], "nodes", encode_clusters(all), "series", series);
}

json_t *study_to_chart_json(const study *work) {
    json_t *cases = json_array(), *predictors = json_object(), *reimplemented = json_array();
    for (int arm = 0; arm < ARM_POLICY_END; arm++)
        if (arm_is_reimplementation(arm)) json_array_append_new(reimplemented, json_string(arm_key(arm)));
    for (int which = 0; which < CASE_COUNT; which++)
        json_array_append_new(cases, encode_chart_case(work, which));
    for (int i = 0; i < PREDICTOR_COUNT; i++)
        json_object_set_new(predictors, predictor_key(i), json_string(predictor_label(i)));
    return json_pack("{s:f, s:f, s:o, s:o, s:o, s:o}", "target_fps", work->setup.fps, "warm_up_s",
                     work->setup.warm_up_s, "reimplemented", reimplemented, "predictors", predictors,
                     "scenes", encode_scenes(work), "cases", cases);
}

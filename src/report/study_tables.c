#include "report/study_tables.h"

#include "base/text.h"
#include "study/published.h"

/* How a metric is shown. */
static const struct {
    const char *heading, *unit;
    double scale;
    int decimals;
} SHOWN[METRIC_COUNT] = {
    [METRIC_POWER] = {"watts", "", 1, 1},
    [METRIC_FPS] = {"fps", "", 1, 2},
    [METRIC_ENERGY] = {"J/frame", "", 1, 2},
    [METRIC_LATE] = {"late", "%", 100, 2},
    [METRIC_UNAVOIDABLY_LATE] = {"unavoidably late", "%", 100, 1},
    [METRIC_FPS_DEVIATION] = {"fps deviation", "", 1, 2},
    [METRIC_LOW_FPS] = {"1% low fps", "", 1, 1},
    [METRIC_STEADY] = {"steady", "%", 100, 1},
};

static void add_heading(grid *table, const char *text, const char *detail) {
    grid_add(table, "%s", text);
    grid_detail(table, "%s", detail);
}

typedef struct {
    char text[32];
} label;

static label marked_label(int arm) {
    label marked;
    TEXT_FORMAT(marked.text, "%s%s", arm_label(arm), arm_is_reimplementation(arm) ? "*" : "");
    return marked;
}

static void add_arm(grid *table, int arm) {
    grid_add_row(table, marked_label(arm).text, arm == ARM_PART || arm == ARM_FULL_METHOD);
}

static void add_noted_arm(grid *table, int arm) {
    add_arm(table, arm);
    grid_detail(table, "%s", arm_note(arm));
}

static void add_estimate(grid *table, estimate value, double scale, int decimals, const char *unit,
                         bool with_sign) {
    if (isfinite(value.mean))
        grid_add(table, with_sign ? "%+.*f%s" : "%.*f%s", decimals, scale * value.mean, unit);
    else
        grid_add(table, "-");
    if (isfinite(value.margin)) grid_detail(table, "±%.*f", decimals, fabs(scale) * value.margin);
}

static void add_metric(grid *table, study_view view, int arm, study_metric metric) {
    add_estimate(table, study_estimate(view, arm, metric), SHOWN[metric].scale, SHOWN[metric].decimals,
                 SHOWN[metric].unit, false);
}

static void add_change(grid *table, estimate ratio) {
    add_estimate(table, (estimate){ratio.mean - 1, ratio.margin}, 100, 1, "%", true);
}

static void add_change_from(grid *table, study_view view, int arm, int baseline, study_metric metric) {
    add_change(table, arm == baseline ? (estimate){UNKNOWN, UNKNOWN}
                                      : study_compare(view, arm, baseline, metric).ratio);
}

static void add_p(grid *table, double p) {
    if (!is_known(p))
        grid_add(table, "-");
    else if (p < 0.001)
        grid_add(table, "<0.001");
    else
        grid_add(table, "%.3f", p);
}

static void add_test_headings(grid *table, const char *against) {
    for (int i = 0; i < 2; i++) {
        add_heading(table, i == 0 ? "J/frame" : "late, points", against);
        add_heading(table, "p", "seeds");
        add_heading(table, "p", "scenes");
    }
}

/* Energy and late frames go together, since either can be bought with the other. */
static void add_tests(grid *table, study_view view, int arm, int baseline) {
    study_contrast energy = study_compare(view, arm, baseline, METRIC_ENERGY);
    study_contrast late = study_compare(view, arm, baseline, METRIC_LATE);
    if (arm == baseline) energy.ratio = late.difference = (estimate){UNKNOWN, UNKNOWN};
    add_change(table, energy.ratio);
    add_p(table, energy.p_seeds);
    add_p(table, energy.p_scenes);
    add_estimate(table, late.difference, 100, 2, "", true);
    add_p(table, late.p_seeds);
    add_p(table, late.p_scenes);
}

grid table_of_policies(study_view view) {
    grid table = {0};
    grid_add_row(&table, "policy", false);
    for (int metric = METRIC_POWER; metric <= METRIC_LATE; metric++)
        grid_add(&table, "%s", SHOWN[metric].heading);
    add_heading(&table, "watts", "vs static");
    add_heading(&table, "J/frame", "vs static");
    add_heading(&table, "J/frame", "vs limiter");
    for (int arm = 0; arm < ARM_POLICY_END; arm++) {
        add_noted_arm(&table, arm);
        for (int metric = METRIC_POWER; metric <= METRIC_LATE; metric++)
            add_metric(&table, view, arm, metric);
        add_change_from(&table, view, arm, ARM_STATIC, METRIC_POWER);
        add_change_from(&table, view, arm, ARM_STATIC, METRIC_ENERGY);
        add_change_from(&table, view, arm, ARM_LIMITER, METRIC_ENERGY);
    }
    return table;
}

grid table_of_tests(study_view view) {
    grid table = {0};
    grid_add_row(&table, "policy", false);
    add_test_headings(&table, "vs part");
    for (int arm = 0; arm < ARM_POLICY_END; arm++) {
        if (arm == ARM_PART) continue;
        add_arm(&table, arm);
        add_tests(&table, view, arm, ARM_PART);
    }
    return table;
}

grid table_by_scene(study_view view) {
    grid table = {0};
    grid_add_row(&table, "scene", false);
    for (int arm = 0; arm < ARM_POLICY_END; arm++) grid_add(&table, "%s", marked_label(arm).text);
    for (view.scene = 0; view.scene < view.work->scene_count; view.scene++) {
        grid_add_row(&table, view.work->scenes[view.scene].name, false);
        for (int arm = 0; arm < ARM_POLICY_END; arm++) {
            grid_add(&table, "%.2f J", study_estimate(view, arm, METRIC_ENERGY).mean);
            grid_detail(&table, "%.1f%%", 100 * study_estimate(view, arm, METRIC_LATE).mean);
        }
    }
    return table;
}

grid table_of_stability(study_view view) {
    static const study_metric COLUMNS[] = {METRIC_FPS, METRIC_FPS_DEVIATION, METRIC_LOW_FPS, METRIC_STEADY};
    grid table = {0};
    grid_add_row(&table, "policy", false);
    for (int i = 0; i < COUNT_OF(COLUMNS); i++) grid_add(&table, "%s", SHOWN[COLUMNS[i]].heading);
    for (int arm = 0; arm < ARM_POLICY_END; arm++) {
        add_arm(&table, arm);
        for (int i = 0; i < COUNT_OF(COLUMNS); i++) add_metric(&table, view, arm, COLUMNS[i]);
    }
    return table;
}

grid table_of_ablation(study_view view) {
    grid table = {0};
    grid_add_row(&table, "variant", false);
    grid_add(&table, "%s", SHOWN[METRIC_ENERGY].heading);
    grid_add(&table, "%s", SHOWN[METRIC_LATE].heading);
    add_test_headings(&table, "vs full");
    for (int arm = ARM_FULL_METHOD; arm < ARM_ABLATION_END; arm++) {
        add_noted_arm(&table, arm);
        add_metric(&table, view, arm, METRIC_ENERGY);
        add_metric(&table, view, arm, METRIC_LATE);
        add_tests(&table, view, arm, ARM_FULL_METHOD);
    }
    return table;
}

grid table_of_nodes(study_view view) {
    static const study_metric COLUMNS[] = {METRIC_POWER, METRIC_FPS, METRIC_LATE};
    static const int BASELINES[] = {ARM_STATIC, ARM_LIMITER};
    grid table = {0};
    grid_add_row(&table, "nodes", false);
    for (int i = 0; i < COUNT_OF(COLUMNS); i++) add_heading(&table, SHOWN[COLUMNS[i]].heading, "part");
    for (int i = 0; i < COUNT_OF(BASELINES); i++) {
        grid_add(&table, "watts saved");
        grid_detail(&table, "vs %s", arm_label(BASELINES[i]));
        add_heading(&table, "times", "one node's");
    }
    for (int cluster = 0; cluster < CLUSTER_COUNT; cluster++) {
        char nodes[16];
        TEXT_FORMAT(nodes, "%d", CLUSTER_NODES[cluster]);
        grid_add_row(&table, nodes, false);
        int part = arm_on_cluster(ARM_PART, cluster);
        for (int i = 0; i < COUNT_OF(COLUMNS); i++) add_metric(&table, view, part, COLUMNS[i]);
        for (int i = 0; i < COUNT_OF(BASELINES); i++) {
            int baseline = arm_on_cluster(BASELINES[i], cluster);
            add_estimate(&table, study_compare(view, baseline, part, METRIC_POWER).difference, 1, 0, "",
                         false);
            add_estimate(&table, study_scaling(view, BASELINES[i], cluster), 1, 2, "", false);
        }
    }
    return table;
}

grid table_of_published(const study *work) {
    grid table = {0};
    grid_add_row(&table, "ratio", false);
    add_heading(&table, "reported", "by the publication");
    for (int which = 0; which < CASE_COUNT; which++)
        add_heading(&table, STUDY_CASES[which].label, "simulated");
    for (int i = 0; i < PUBLISHED_RATIO_COUNT; i++) {
        published_ratio ratio = published_ratio_at(work, i);
        grid_add_row(&table, ratio.label, false);
        grid_add(&table, "%.3f", ratio.published);
        for (int which = 0; which < CASE_COUNT; which++)
            add_estimate(&table, ratio.ours[which], 1, 3, "", false);
    }
    return table;
}

grid table_of_scenes(const study *work) {
    grid table = {0};
    grid_add_row(&table, "scene", false);
    grid_add(&table, "frames");
    add_heading(&table, "cost / mean", "5th to 95th percentile");
    for (int which = 0; which < CASE_COUNT; which++) {
        add_heading(&table, "demand", STUDY_CASES[which].label);
        add_heading(&table, SHOWN[METRIC_UNAVOIDABLY_LATE].heading, STUDY_CASES[which].label);
    }
    for (int i = 0; i < work->scene_count; i++) {
        const study_scene *scene = &work->scenes[i];
        grid_add_row(&table, scene->name, false);
        grid_detail(&table, "%s%s", scene->origin, scene->trained_on ? "; trained on" : "");
        grid_add(&table, "%d", scene->load.count);
        grid_add(&table, "%.2f to %.2f", scene->light_cost, scene->heavy_cost);
        for (int which = 0; which < CASE_COUNT; which++) {
            grid_add(&table, "%.0f%%", 100 * scene->cases[which].demand);
            add_metric(&table, (study_view){work, which, i}, ARM_LIMITER, METRIC_UNAVOIDABLY_LATE);
        }
    }
    return table;
}

static void add_errors(grid *table, const char *trained_on, const double *error, double below_upper) {
    grid_add(table, "%s", trained_on);
    for (int i = 0; i < PREDICTOR_COUNT; i++) grid_add(table, "%.2f%%", 100 * error[i]);
    add_change(table, (estimate){error[PREDICTOR_GRU] / best_naive_error(error), UNKNOWN});
    grid_add(table, "%.1f%%", 100 * below_upper);
}

grid table_of_forecasts(const study *work) {
    static const char *const HEADINGS[PREDICTOR_COUNT][2] = {
        [PREDICTOR_GRU] = {"GRU", ""},
        [PREDICTOR_LAST_BLOCK] = {"last block", "naive"},
        [PREDICTOR_BLOCK_AVERAGE] = {"block avg", "naive"},
        [PREDICTOR_FRAME_AVERAGE] = {"frame avg", "naive"},
        [PREDICTOR_PLAIN] = {"plain", "forecaster"},
    };
    grid table = {0};
    grid_add_row(&table, "scene", false);
    grid_add(&table, "trained on");
    for (int i = 0; i < PREDICTOR_COUNT; i++) add_heading(&table, HEADINGS[i][0], HEADINGS[i][1]);
    add_heading(&table, "GRU's error", "vs best naive");
    add_heading(&table, "frames below", "its bound");
    for (const study_scene *scene = work->scenes; scene < work->scenes + work->scene_count; scene++) {
        grid_add_row(&table, scene->name, false);
        add_errors(&table, scene->trained_on ? "yes" : "no", scene->forecast.error,
                   scene->forecast.below_upper);
    }
    for (int group = UNSEEN_SCENES; group >= TRAINED_SCENES; group--) {
        forecast_summary mean = study_forecast(work, group);
        if (mean.scene_count < 2) continue;
        grid_add_row(&table, "mean", true);
        add_errors(&table, group == TRAINED_SCENES ? "yes" : "no", mean.error, mean.below_upper);
    }
    return table;
}

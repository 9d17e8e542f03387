#include "study/design.h"

const study_case STUDY_CASES[CASE_COUNT] = {
    [CASE_AS_PUBLISHED] = {"as_published", "As published", 35.0 / 40},
    [CASE_EQUAL_RATE] = {"equal_rate", "Equal rate", 1},
};

const int CLUSTER_NODES[CLUSTER_COUNT] = {1, 2, 4, 16};
const int CLUSTER_POLICY_ARMS[CLUSTER_POLICY_COUNT] = {ARM_STATIC, ARM_LIMITER, ARM_PART};

static const int POLICIES[ARM_POLICY_END] = {
    [ARM_STATIC] = POLICY_STATIC, [ARM_SIMPLE] = POLICY_SIMPLE,   [ARM_PAPER] = POLICY_PAPER,
    [ARM_PART] = POLICY_PART,     [ARM_LIMITER] = POLICY_LIMITER, [ARM_ZEUS] = SIM_ZEUS,
    [ARM_AUTOTDP] = SIM_AUTOTDP,  [ARM_GEOPM] = SIM_GEOPM,        [ARM_ORACLE] = SIM_ORACLE,
};

static const struct {
    const char *key, *label, *note;
    forecast_kind forecast;
    margin_kind margin;
} ABLATIONS[ARM_ABLATION_END] = {
    [ARM_FULL_METHOD] = {"full", "full method", "the GRU forecasts, and PPO sets the margin", FORECAST_GRU,
                         MARGIN_PPO},
    [ARM_NO_FORECAST] = {"no_forecast", "no forecast", "expects the last frame again", FORECAST_NONE,
                         MARGIN_PPO},
    [ARM_MOVING_AVERAGE] = {"moving_average", "moving average", "an exponential average in the GRU's place",
                            FORECAST_AVERAGE, MARGIN_PPO},
    [ARM_PLAIN_FORECASTER] = {"plain_forecaster", "plain forecaster", "a robust filter in the GRU's place",
                              FORECAST_PLAIN, MARGIN_PPO},
    [ARM_NO_PPO] = {"no_ppo", "no PPO", "a plain rule sets the margin", FORECAST_GRU, MARGIN_PLAIN},
    [ARM_NEITHER_LEARNED] = {"neither_learned", "neither learned", "the plain forecaster and the plain rule",
                             FORECAST_PLAIN, MARGIN_PLAIN},
    [ARM_NO_SPLIT] = {"no_split", "no split", "shares stay in proportion to full speed", FORECAST_GRU,
                      MARGIN_PPO},
    [ARM_CAPS_ONLY] = {"caps_only", "caps only", "sets power caps, not clocks", FORECAST_GRU, MARGIN_PPO},
};

int arm_on_cluster(int policy_arm, int cluster) {
    for (int i = 0; cluster > 0 && i < CLUSTER_POLICY_COUNT; i++)
        if (CLUSTER_POLICY_ARMS[i] == policy_arm)
            return ARM_ABLATION_END + (cluster - 1) * CLUSTER_POLICY_COUNT + i;
    return policy_arm;
}

static bool is_ablation(int arm) { return arm >= ARM_FULL_METHOD && arm < ARM_ABLATION_END; }

static int policy_of(int arm) {
    if (arm >= ARM_ABLATION_END) arm = CLUSTER_POLICY_ARMS[(arm - ARM_ABLATION_END) % CLUSTER_POLICY_COUNT];
    return is_ablation(arm) ? POLICY_PART : POLICIES[arm];
}

const char *arm_key(int arm) {
    return is_ablation(arm) ? ABLATIONS[arm].key : sim_policy_name(policy_of(arm));
}

const char *arm_label(int arm) { return is_ablation(arm) ? ABLATIONS[arm].label : arm_key(arm); }

const char *arm_note(int arm) {
    return is_ablation(arm) ? ABLATIONS[arm].note : sim_policy_note(policy_of(arm));
}

bool arm_is_reimplementation(int arm) { return sim_policy_is_reimplementation(policy_of(arm)); }

int arm_prepare(int arm, experiment *setup) {
    if (is_ablation(arm)) {
        setup->method.forecast = ABLATIONS[arm].forecast;
        setup->method.margin = ABLATIONS[arm].margin;
    }
    if (arm == ARM_NO_SPLIT) setup->fixed_split = true;
    if (arm == ARM_CAPS_ONLY) setup->control = USE_CAPS;
    if (arm >= ARM_ABLATION_END)
        setup->node_count = CLUSTER_NODES[1 + (arm - ARM_ABLATION_END) / CLUSTER_POLICY_COUNT];
    return policy_of(arm);
}

static const struct {
    const char *key;
    size_t offset;
} METRICS[METRIC_COUNT] = {
    [METRIC_POWER] = {"power_w", offsetof(sim_result, power_w)},
    [METRIC_FPS] = {"fps", offsetof(sim_result, fps)},
    [METRIC_ENERGY] = {"joules_per_frame", offsetof(sim_result, joules_per_frame)},
    [METRIC_LATE] = {"late", offsetof(sim_result, late)},
    [METRIC_UNAVOIDABLY_LATE] = {"unavoidably_late", offsetof(sim_result, unavoidably_late)},
    [METRIC_FPS_DEVIATION] = {"fps_deviation", offsetof(sim_result, fps_deviation)},
    [METRIC_LOW_FPS] = {"low_fps", offsetof(sim_result, low_fps)},
    [METRIC_STEADY] = {"steady_fraction", offsetof(sim_result, steady_fraction)},
};

const char *metric_key(study_metric metric) { return METRICS[metric].key; }

double metric_of(const sim_result *result, study_metric metric) {
    return *(const double *)((const char *)result + METRICS[metric].offset);
}

/* What the study runs and measures: its cases, its arms and its metrics. */
#ifndef PART_STUDY_DESIGN_H
#define PART_STUDY_DESIGN_H

#include "sim/experiment.h"

/* A case scales each load so that `static` averages a given fraction of the target. */
enum { CASE_AS_PUBLISHED, CASE_EQUAL_RATE, CASE_COUNT };

typedef struct {
    const char *key, *label;
    double static_fraction;
} study_case;

extern const study_case STUDY_CASES[CASE_COUNT];

enum { CLUSTER_COUNT = 4, CLUSTER_OF_FOUR = 2 };
extern const int CLUSTER_NODES[CLUSTER_COUNT];

/* An arm is one way to play every load: a policy, an ablation of `part`, or a policy on several nodes. */
enum {
    ARM_STATIC,
    ARM_SIMPLE,
    ARM_PAPER,
    ARM_PART,
    ARM_LIMITER,
    ARM_ZEUS,
    ARM_AUTOTDP,
    ARM_GEOPM,
    ARM_ORACLE,
    ARM_POLICY_END,
    ARM_FULL_METHOD = ARM_POLICY_END,
    ARM_NO_FORECAST,
    ARM_MOVING_AVERAGE,
    ARM_PLAIN_FORECASTER,
    ARM_NO_PPO,
    ARM_NEITHER_LEARNED,
    ARM_NO_SPLIT,
    ARM_CAPS_ONLY,
    ARM_ABLATION_END,
    CLUSTER_POLICY_COUNT = 3,
    ARM_COUNT = ARM_ABLATION_END + (CLUSTER_COUNT - 1) * CLUSTER_POLICY_COUNT,
};

extern const int CLUSTER_POLICY_ARMS[CLUSTER_POLICY_COUNT];

/* `policy_arm` is one of CLUSTER_POLICY_ARMS. */
int arm_on_cluster(int policy_arm, int cluster);
/* For JSON, and for people. */
const char *arm_key(int arm);
const char *arm_label(int arm);
const char *arm_note(int arm);
bool arm_is_reimplementation(int arm);
/* Changes `setup` to the arm's, and returns its policy. */
int arm_prepare(int arm, experiment *setup);

typedef enum {
    METRIC_POWER,
    METRIC_FPS,
    METRIC_ENERGY,
    METRIC_LATE,
    METRIC_UNAVOIDABLY_LATE,
    METRIC_FPS_DEVIATION,
    METRIC_LOW_FPS,
    METRIC_STEADY,
    METRIC_COUNT,
} study_metric;

const char *metric_key(study_metric metric);
double metric_of(const sim_result *result, study_metric metric);

#endif

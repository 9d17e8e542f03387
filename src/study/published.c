#include "study/published.h"

static const struct {
    const char *key, *label;
    study_metric metric;
    int arm, baseline;
} RATIOS[PUBLISHED_RATIO_COUNT - 1] = {
    {"power_simple_to_static", "power: simple / static", METRIC_POWER, ARM_SIMPLE, ARM_STATIC},
    {"power_paper_to_static", "power: paper / static", METRIC_POWER, ARM_PAPER, ARM_STATIC},
    {"power_part_to_static", "power: part / static", METRIC_POWER, ARM_PART, ARM_STATIC},
    {"power_oracle_to_static", "power: oracle / static", METRIC_POWER, ARM_ORACLE, ARM_STATIC},
    {"power_paper_to_simple", "power: paper / simple", METRIC_POWER, ARM_PAPER, ARM_SIMPLE},
    {"power_part_to_simple", "power: part / simple", METRIC_POWER, ARM_PART, ARM_SIMPLE},
    {"fps_simple_to_static", "frame rate: simple / static", METRIC_FPS, ARM_SIMPLE, ARM_STATIC},
    {"fps_paper_to_static", "frame rate: paper / static", METRIC_FPS, ARM_PAPER, ARM_STATIC},
    {"fps_part_to_static", "frame rate: part / static", METRIC_FPS, ARM_PART, ARM_STATIC},
    {"energy_simple_to_static", "energy a frame: simple / static", METRIC_ENERGY, ARM_SIMPLE, ARM_STATIC},
    {"energy_paper_to_static", "energy a frame: paper / static", METRIC_ENERGY, ARM_PAPER, ARM_STATIC},
    {"energy_part_to_static", "energy a frame: part / static", METRIC_ENERGY, ARM_PART, ARM_STATIC},
    {"energy_oracle_to_static", "energy a frame: oracle / static", METRIC_ENERGY, ARM_ORACLE, ARM_STATIC},
};

static double published_value(int arm, study_metric metric) {
    published_policy policy = arm == ARM_STATIC   ? PUBLISHED_STATIC
                              : arm == ARM_SIMPLE ? PUBLISHED_SIMPLE
                                                  : PUBLISHED_PART;
    if (metric == METRIC_ENERGY) return policy.power_w / policy.fps;
    return metric == METRIC_POWER ? policy.power_w : policy.fps;
}

/* "Linear over four nodes". */
static published_ratio scaling_ratio(const study *work) {
    published_ratio ratio = {.key = "saving_four_nodes_to_one",
                             .label = "watts saved: 4 nodes / 1 node",
                             .published = CLUSTER_NODES[CLUSTER_OF_FOUR]};
    for (int which = 0; which < CASE_COUNT; which++)
        ratio.ours[which] = study_scaling((study_view){work, which, ALL_SCENES}, ARM_STATIC, CLUSTER_OF_FOUR);
    return ratio;
}

published_ratio published_ratio_at(const study *work, int index) {
    if (index >= COUNT_OF(RATIOS)) return scaling_ratio(work);
    study_metric metric = RATIOS[index].metric;
    int arm = RATIOS[index].arm, baseline = RATIOS[index].baseline;
    published_ratio ratio = {.key = RATIOS[index].key,
                             .label = RATIOS[index].label,
                             .published = published_value(arm, metric) / published_value(baseline, metric)};
    for (int which = 0; which < CASE_COUNT; which++)
        ratio.ours[which] = study_compare((study_view){work, which, ALL_SCENES}, arm, baseline, metric).ratio;
    return ratio;
}

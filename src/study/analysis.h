/* Estimates and tests on a finished study. A seed is one observation: its mean over the scenes, which weigh
 * the same. So an interval covers the simulator's noise and where the loads start, but not other scenes. */
#ifndef PART_STUDY_ANALYSIS_H
#define PART_STUDY_ANALYSIS_H

#include "base/statistics.h"
#include "study/study.h"

/* Groups of scenes, which stand where a scene's index could. The unseen ones are those not trained on. */
enum { ALL_SCENES = -1, UNSEEN_SCENES = -2, TRAINED_SCENES = -3 };

int study_count_scenes(const study *work, int group);

/* One case, on one scene or on a group that is not empty. */
typedef struct {
    const study *work;
    int which_case, scene;
} study_view;

double study_observation(study_view view, int arm, study_metric metric, int seed);
estimate study_estimate(study_view view, int arm, study_metric metric);

typedef struct {
    estimate difference; /* the arm minus the baseline */
    estimate ratio;      /* the arm over the baseline, seed by seed */
    double p_seeds;      /* paired by seed: does it hold on these scenes? */
    double p_scenes;     /* paired by scene: would it hold on others like them? Unknown for one scene */
} study_contrast;

study_contrast study_compare(study_view view, int arm, int baseline, study_metric metric);

/* The watts that `part` saves against a baseline on a cluster, over those that it saves on one node. */
estimate study_scaling(study_view view, int baseline, int cluster);

/* Means over scenes, which are unknown if there are none. */
typedef struct {
    int scene_count;
    double error[PREDICTOR_COUNT], below_upper;
} forecast_summary;

forecast_summary study_forecast(const study *work, int group);
/* The least error among the baselines that only repeat or average. */
double best_naive_error(const double error[PREDICTOR_COUNT]);

#endif

/* Runs the study: every arm, in each case, on each scene, with each seed. */
#ifndef PART_STUDY_STUDY_H
#define PART_STUDY_STUDY_H

#include "control/forecast_score.h"
#include "study/design.h"

enum { STUDY_MAX_SCENES = 64, STUDY_MAX_SEEDS = 1000, STUDY_BLOCK_FRAMES = 6 };

typedef struct {
    int count;
    float time_s[SIM_MAX_POINTS], fps[SIM_MAX_POINTS];
} fps_series;

typedef struct {
    double demand;
    double (*outcomes)[ARM_COUNT][METRIC_COUNT]; /* for each seed */
    fps_series first_seed[ARM_POLICY_END];
} scene_case;

typedef struct {
    char name[96];
    const char *origin; /* how its load came about, in words */
    bool trained_on;
    frame_load load;

    double light_cost, heavy_cost; /* the 5th and 95th percentiles of frame cost, over the mean */
    forecast_score forecast;
    scene_case cases[CASE_COUNT];
} study_scene;

typedef struct {
    experiment setup; /* the cards, target, warm-up and weights, and the first seed */
    const char *weights_name;
    int seed_count, scene_count;
    study_scene *scenes;
} study;

/* Whether a load of so many frames can be studied. */
bool study_check_length(const study *work, int frame_count, part_error *error);
/* Fills in the scenes' results, which do not depend on the number of threads. */
bool study_run(study *work, int thread_count, const notifier *progress, part_error *error);
/* Frees the scenes, with their loads and results. */
void study_free(study *work);

#endif

#include "study/study.h"

#include "base/parallel.h"

#include <stdlib.h>
#include <string.h>

static const double MIN_LOAD_S = 2, FIRST_DEMAND = 0.7;
enum { CALIBRATION_ROUNDS = 3, START_STREAM = 0x57a27 };

static double mean_cost_ms(const frame_load *load) { return load_total_ms(load) / load->count; }

bool study_check_length(const study *work, int frame_count, part_error *error) {
    int needed = (int)fmax(2 * STUDY_BLOCK_FRAMES, ceil(MIN_LOAD_S * work->setup.fps));
    return frame_count >= needed ||
           FAIL(error, ERROR_INVALID, "%d frames are too few; at %g fps the experiment needs at least %d",
                frame_count, work->setup.fps, needed);
}

/* Plays the load as a loop from where the seed says: the warm-up, then one lap. So every seed counts the
 * same frames, each once. `setup.demand` is that of a lap. */
static bool play_lap(experiment setup, const frame_load *lap, int arm, sim_result *result,
                     part_error *error) {
    random_stream chance = random_open(setup.seed, START_STREAM);
    int start = (int)random_below(&chance, (uint64_t)lap->count);
    frame_load played = {.count = experiment_first_counted_frame(&setup) + lap->count};
    played.frame_ms = calloc((size_t)played.count, sizeof *played.frame_ms);
    if (!played.frame_ms) return FAIL_MEMORY(error);
    for (int i = 0; i < played.count; i++) played.frame_ms[i] = lap->frame_ms[(start + i) % lap->count];
    setup.load = &played;
    setup.demand *= mean_cost_ms(&played) / mean_cost_ms(lap);
    int policy = arm_prepare(arm, &setup);
    bool done = experiment_run(&setup, policy, result, error);
    load_free(&played);
    return done;
}

/* `static` is not paced, so its rate is very nearly the inverse of the demand. The seed is fixed so that the
 * scale does not depend on which seeds are studied. */
static bool calibrate(experiment setup, study_scene *scene, int which, part_error *error) {
    sim_result *result = malloc(sizeof *result);
    bool done = result || FAIL_MEMORY(error);
    setup.seed = 0;
    setup.demand = FIRST_DEMAND;
    for (int round = 0; done && round < CALIBRATION_ROUNDS; round++) {
        done = play_lap(setup, &scene->load, ARM_STATIC, result, error);
        if (done) setup.demand *= result->fps / (STUDY_CASES[which].static_fraction * setup.fps);
    }
    scene->cases[which].demand = setup.demand;
    free(result);
    return done;
}

static bool measure_range(study_scene *scene, part_error *error) {
    size_t count = (size_t)scene->load.count;
    double *sorted = calloc(count, sizeof *sorted), mean_ms = mean_cost_ms(&scene->load);
    if (!sorted) return FAIL_MEMORY(error);
    memcpy(sorted, scene->load.frame_ms, count * sizeof *sorted);
    scene->light_cost = quantile(sorted, count, 0.05) / mean_ms;
    scene->heavy_cost = quantile(sorted, count, 0.95) / mean_ms;
    free(sorted);
    return true;
}

static bool prepare_scene(const study *work, study_scene *scene, part_error *error) {
    bool done = study_check_length(work, scene->load.count, error) && measure_range(scene, error) &&
                forecast_score_load(work->setup.method.weights, scene->load.frame_ms, scene->load.count,
                                    STUDY_BLOCK_FRAMES, &scene->forecast, NULL, error);
    for (int which = 0; done && which < CASE_COUNT; which++) {
        scene_case *runs = &scene->cases[which];
        runs->outcomes = calloc((size_t)work->seed_count, sizeof *runs->outcomes);
        done = (runs->outcomes || FAIL_MEMORY(error)) && calibrate(work->setup, scene, which, error);
    }
    if (!done) error_prefix(error, "%s: ", scene->name);
    return done;
}

/* All the runs on one scene. Each writes only its own outcome and its own error. */
typedef struct {
    const study *work;
    study_scene *scene;
    part_error *errors;
} scene_batch;

static void keep_series(const sim_result *result, fps_series *series) {
    series->count = result->point_count;
    for (int i = 0; i < result->point_count; i++) {
        series->time_s[i] = (float)result->points[i].time_s;
        series->fps[i] = (float)result->points[i].fps;
    }
}

static void run_one(void *context, int index) {
    const scene_batch *batch = context;
    int arm = index % ARM_COUNT, seed = index / ARM_COUNT / CASE_COUNT;
    scene_case *runs = &batch->scene->cases[index / ARM_COUNT % CASE_COUNT];
    experiment setup = batch->work->setup;
    setup.seed += (uint64_t)seed;
    setup.demand = runs->demand;
    part_error *error = &batch->errors[index];
    sim_result *result = malloc(sizeof *result);
    if ((result || FAIL_MEMORY(error)) && play_lap(setup, &batch->scene->load, arm, result, error)) {
        for (int metric = 0; metric < METRIC_COUNT; metric++)
            runs->outcomes[seed][arm][metric] = metric_of(result, metric);
        if (seed == 0 && arm < ARM_POLICY_END) keep_series(result, &runs->first_seed[arm]);
    } else {
        error_prefix(error, "%s, %s: ", batch->scene->name, arm_label(arm));
    }
    free(result);
}

static bool run_scene(const study *work, study_scene *scene, int thread_count, part_error *error) {
    int run_count = ARM_COUNT * CASE_COUNT * work->seed_count;
    scene_batch batch = {work, scene, calloc((size_t)run_count, sizeof *batch.errors)};
    if (!batch.errors) return FAIL_MEMORY(error);
    parallel_for(run_count, thread_count, run_one, &batch);
    bool done = error_none_of(batch.errors, run_count, error);
    free(batch.errors);
    return done;
}

bool study_run(study *work, int thread_count, const notifier *progress, part_error *error) {
    for (int i = 0; i < work->scene_count; i++)
        if (!prepare_scene(work, &work->scenes[i], error)) return false;
    for (int i = 0; i < work->scene_count; i++) {
        notify(progress, "%d/%d simulating %s", i + 1, work->scene_count, work->scenes[i].name);
        if (!run_scene(work, &work->scenes[i], thread_count, error)) return false;
    }
    return true;
}

void study_free(study *work) {
    for (int i = 0; i < work->scene_count; i++) {
        load_free(&work->scenes[i].load);
        for (int which = 0; which < CASE_COUNT; which++) free(work->scenes[i].cases[which].outcomes);
    }
    free(work->scenes);
    work->scenes = NULL;
    work->scene_count = 0;
}

#include "base/file.h"
#include "base/parallel.h"
#include "base/text.h"
#include "commands.h"
#include "comparison.h"
#include "experiment_scenes.h"
#include "experiment_summary.h"
#include "govern/weights_file.h"
#include "output.h"
#include "report/study_json.h"
#include "report/study_page.h"

#include <stdlib.h>

typedef struct {
    scene_request scenes;
    option_list cards;
    int thread_count;
    bool json;
    char report[PATH_MAX], results[PATH_MAX];
} experiment_request;

static bool parse(int argc, char **argv, experiment_request *request, study *work, part_error *error) {
    scene_request *scenes = &request->scenes;
    int seed = 1;
    const option_spec options[] = {
        {"cards", "LIST", "profiles, by name or path (default: rtx3090,rtx4080,rx7900xtx)",
         .list = &request->cards},
        {"fps", "N", "the frame rate to hold (default: 40)", .number = &work->setup.fps, .low = MIN_FPS,
         .high = MAX_FPS},
        {"seeds", "N", "how many seeds to run (default: 10)", .integer = &work->seed_count, .low = 1,
         .high = STUDY_MAX_SEEDS},
        {"seed", "N", "the first of them (default: 1)", .integer = &seed, .low = 0, .high = INT_MAX},
        {"warm-up", "SECONDS", "seconds played first, which count for no policy (default: 10)",
         .number = &work->setup.warm_up_s, .low = 0, .high = 1000},
        {"weights", "FILE", "from `part train` (default: the built-in ones)", .text = &work->weights_name},
        {"render", NULL, "render built-in scenes anew, instead of using their recordings",
         .flag = &scenes->render_builtin},
        {"size", "WxH", "of rendered frames (default: 96x54)", .text = &scenes->size},
        {"frames", "N", "in a rendered lap of the camera (default: 40 for each second of it)",
         .integer = &scenes->frames, .low = 1, .high = 40000},
        {"threads", "N", "for simulating; results do not depend on it (default: one for each processor)",
         .integer = &request->thread_count, .low = 1, .high = PARALLEL_MAX_THREADS},
        {"out", "DIR", "for report.html, results.json and recordings (default: part-experiment)",
         .text = &scenes->folder},
        {"json", NULL, "print the results as JSON", .flag = &request->json},
    };
    const command_spec spec = {
        "part experiment",
        "[SCENE | LOAD.csv]... [OPTION]...",
        "Reruns the published study on simulated cards, and writes a report. Touches no GPU.\n"
        "A scene is a built-in one (default: all six) or a file, which is rendered on the CPU.",
        options,
        COUNT_OF(options),
        STUDY_MAX_SCENES,
        false};
    int first = options_parse(&spec, argc, argv, error);
    if (first < 0) return false;
    scenes->operands = (const char *const *)argv + first;
    scenes->operand_count = argc - first;
    work->setup.seed = (uint64_t)seed;
    return true;
}

static bool name_outputs(experiment_request *request, part_error *error) {
    request->scenes.outputs[0] = request->report;
    request->scenes.outputs[1] = request->results;
    return (TEXT_FORMAT(request->report, "%s/report.html", request->scenes.folder) &&
            TEXT_FORMAT(request->results, "%s/results.json", request->scenes.folder)) ||
           FAIL(error, ERROR_INVALID, "the path given to --out is too long");
}

static bool prepare_folder(const experiment_request *request, part_error *error) {
    if (folder_create(request->scenes.folder, error) && file_check_writable(request->report, error) &&
        file_check_writable(request->results, error))
        return true;
    error_append(error, "; choose another folder with --out");
    return false;
}

static int run(const experiment_request *request, study *work) {
    part_error error;
    if (!scenes_render(&request->scenes, work, &error) ||
        !study_run(work, request->thread_count, &NOTES, &error) ||
        !json_write_file(request->results, study_to_json(work), &error) ||
        !study_page_write(request->report, work, &error))
        return fail_with(&error, EXIT_FAILED);
    if (request->json) return print_json(study_to_json(work));
    if (!print_study(work, &error)) return fail_with(&error, EXIT_FAILED);
    char report[PATH_MAX];
    TEXT_COPY(report, request->report);
    text_make_printable(report);
    printf("\nReport, with charts, stability, more tests and each scene: %s\n", report);
    return EXIT_SUCCESS;
}

int command_experiment(int argc, char **argv) {
    experiment_request request = {.scenes = {.folder = "part-experiment", .size = "96x54"},
                                  .thread_count = parallel_processors()};
    study work = {.setup = default_experiment(), .seed_count = 10};
    work.setup.fps = 40;
    part_error error;
    learned_weights *weights = NULL;
    if (parse(argc, argv, &request, &work, &error) && choose_cards(&work.setup, &request.cards, &error))
        work.setup.method.weights = weights = weights_read(work.weights_name, &error);
    bool ready = weights && name_outputs(&request, &error) && scenes_check(&request.scenes, &work, &error) &&
                 prepare_folder(&request, &error);
    int status = ready ? run(&request, &work) : fail_with(&error, EXIT_BAD_INPUT);
    study_free(&work);
    free(weights);
    return status;
}

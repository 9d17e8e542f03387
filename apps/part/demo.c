#include "base/file.h"
#include "base/text.h"
#include "capture/figures.h"
#include "commands.h"
#include "comparison.h"
#include "method_options.h"
#include "output.h"
#include "renderer.h"
#include "report/html.h"

#include <stdio.h>
#include <stdlib.h>

static const double DEMO_FPS = 40;

typedef struct {
    char renderer[PATH_MAX], load[PATH_MAX], picture[PATH_MAX], report[PATH_MAX];
} demo_paths;

static bool find_paths(const char *folder, demo_paths *paths, part_error *error) {
    if (!renderer_find(paths->renderer, error)) return false;
    if (!TEXT_FORMAT(paths->load, "%s/load.csv", folder) ||
        !TEXT_FORMAT(paths->picture, "%s/picture.png", folder) ||
        !TEXT_FORMAT(paths->report, "%s/report.html", folder))
        return FAIL(error, ERROR_INVALID, "the path given to --out is too long");
    if (folder_create(folder, error) && file_check_writable(paths->report, error)) return true;
    error_append(error, "; choose another folder with --out");
    return false;
}

static bool render_all(const demo_paths *paths, bool quick, part_error *error) {
    const char *walk[] = {paths->renderer,
                          "--device",
                          "cpu",
                          "--size",
                          quick ? "32x18" : "96x54",
                          "--spp",
                          "1",
                          "--frames",
                          "1600",
                          "--fps",
                          "40",
                          "--record",
                          paths->load,
                          NULL};
    const char *still[] = {paths->renderer,
                           "--device",
                           "cpu",
                           "--size",
                           quick ? "160x90" : "640x360",
                           "--spp",
                           quick ? "4" : "40",
                           "--start",
                           "1",
                           "--output",
                           paths->picture,
                           NULL};
    notify(&NOTES, "1/3 path tracing a walk through the courtyard on the CPU, to measure each frame's cost");
    if (!renderer_run(walk, error)) return false;
    notify(&NOTES, "2/3 path tracing the report's picture");
    return renderer_run(still, error);
}

int command_demo(int argc, char **argv) {
    const char *folder = "part-demo";
    bool quick = false;
    const option_spec options[] = {
        {"out", "DIR", "where report.html goes (default: part-demo)", .text = &folder},
        {"quick", NULL, "render much smaller frames", .flag = &quick},
    };
    const command_spec spec = {
        "part demo",
        "[OPTION]...",
        "Path traces a scene, plays its measured frame costs on three simulated GPUs under every\n"
        "policy, and writes a report. Needs no GPU, and touches none.",
        options,
        COUNT_OF(options),
        0,
        false};
    part_error error;
    demo_paths paths;
    method_request learned = {0};
    experiment setup = default_experiment();
    if (options_parse(&spec, argc, argv, &error) < 0 || !choose_cards(&setup, NULL, &error) ||
        !find_paths(folder, &paths, &error) || !method_choose(&learned, &setup.method, &error))
        return fail_with(&error, EXIT_BAD_INPUT);

    frame_load load = {0};
    comparison results = {0};
    setup.load = &load;
    setup.fps = DEMO_FPS;
    bool done = render_all(&paths, quick, &error) &&
                capture_read_load(paths.load, NULL, &load, NULL, NULL, NULL, &error);
    if (done) notify(&NOTES, "3/3 playing those costs on simulated cards under each policy");
    report_subject subject = {
        "a path-traced walk through a courtyard, its frame costs measured on this machine's CPU",
        paths.picture};
    done = done && run_comparison(&setup, NULL, &results, &error) &&
           report_write(paths.report, &results, &subject, &error);
    if (done) {
        printf("\n");
        print_comparison(&results);
        printf("\nReport: %s\n", paths.report);
    }
    free(results.policies);
    free(learned.weights);
    load_free(&load);
    return done ? EXIT_SUCCESS : fail_with(&error, EXIT_FAILED);
}

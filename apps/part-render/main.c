/* part-render: a path tracer that PART can govern. */
#include "part.h"
#include "progress.h"
#include "settings.h"

#include "base/clock.h"
#include "base/text.h"
#include "formats/json.h"
#include "render/catalog.h"
#include "render/record.h"

#include <stdio.h>
#include <stdlib.h>

enum { EXIT_USAGE = 2 };

typedef struct {
    cpu_renderer *renderer;
    render_image image;
    frame_cost *costs; /* one for each frame */
    double drawing_s;  /* wall time, without pacing and file writing */
} render_run;

static bool draw_frames(const render_settings *settings, render_run *run, part_error *error) {
    progress_meter meter = progress_begin(settings->frame_count, settings->quiet);
    part_client *governor = part_connect();
    bool saved = true;
    for (int frame = 0; saved && frame < settings->frame_count; frame++) {
        frame_request request = {frame, settings->start_s + frame / settings->fps,
                                 settings->samples_per_pixel, (uint64_t)settings->seed};
        meter.frame = frame;
        part_frame_begin(governor);
        double began_s = clock_now_s();
        run->costs[frame] =
            renderer_draw(run->renderer, request, &run->image, (frame_observer){progress_report, &meter});
        run->drawing_s += clock_now_s() - began_s;
        part_frame_end(governor);
        char path[PATH_MAX];
        if (settings_image_path(settings, frame, path)) saved = image_write(&run->image, path, error);
    }
    part_disconnect(governor);
    progress_end(&meter);
    return saved;
}

static bool write_results(const render_settings *settings, const render_run *run, part_error *error) {
    int frames = settings->frame_count;
    double samples = (double)settings->width_px * settings->height_px * settings->samples_per_pixel * frames;
    double samples_per_s = samples / run->drawing_s;
    if (settings->record && !record_write(settings->record, run->costs, frames, error)) return false;
    if (settings->summary) {
        json_t *summary =
            json_pack("{s:i, s:o}", "frames", frames, "samples_per_s", json_from_reading(samples_per_s));
        if (!json_write_file(settings->summary, summary, error)) return false;
    }
    if (!settings->quiet)
        fprintf(stderr, "Rendered %d frame%s in %.1f s, at %.2f million samples a second%s\n", frames,
                frames == 1 ? "" : "s", run->drawing_s, samples_per_s / 1e6,
                settings->output || settings->record || settings->summary ? ""
                                                                          : "; --output saves a picture");
    return true;
}

static bool render(const render_settings *settings, const render_scene *scene, part_error *error) {
    render_run run = {.costs = calloc((size_t)settings->frame_count, sizeof(frame_cost))};
    if (!run.costs) return FAIL_MEMORY(error);
    run.renderer = renderer_create(scene, settings->thread_count, error);
    bool done = run.renderer && image_create(&run.image, settings->width_px, settings->height_px, error) &&
                draw_frames(settings, &run, error) && write_results(settings, &run, error);
    image_free(&run.image);
    renderer_destroy(run.renderer);
    free(run.costs);
    return done;
}

static int complain(part_error *error, int status) {
    text_make_printable(error->message);
    fprintf(stderr, "part-render: %s\n", error->message);
    return status;
}

int main(int argc, char **argv) {
    part_error error = {0};
    render_settings settings;
    if (!settings_parse(argc, argv, &settings, &error)) return complain(&error, EXIT_USAGE);
    if (settings.version) return puts("part-render " PART_VERSION) < 0 ? EXIT_FAILURE : EXIT_SUCCESS;
    render_scene scene;
    if (!catalog_load(settings.scene, &scene, &error))
        return complain(&error, error.kind == ERROR_MISSING ? EXIT_USAGE : EXIT_FAILURE);
    bool done = render(&settings, &scene, &error);
    scene_free(&scene);
    return done ? EXIT_SUCCESS : complain(&error, EXIT_FAILURE);
}

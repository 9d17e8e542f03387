#include "conductor.h"

#include "cluster_summary.h"
#include "frames.h"
#include "interrupt.h"
#include "voice.h"

#include "base/clock.h"
#include "base/number.h"
#include "cluster/launch/beacon.h"

#include <stdlib.h>
#include <unistd.h>

static const double BEAT_EVERY_S = 0.1, POWER_EVERY_S = 1;
static const double YIELD_AFTER = 0.8; /* of the launcher's patience */

typedef struct {
    frame_painter painter;
    const render_settings *settings;
    cluster_coordinator top;
    progress_meter progress;
    double beat_s, unheard_s;
    double power_w, metered_j, metered_s;
} cluster_painter;

/* A launcher that cannot be heard will start a successor, beside which nothing may be written. */
static void hear_launcher(cluster_painter *cluster) {
    launcher_word word = beacon_listen();
    if (word == WORD_STOP) interrupt_request();
    cluster->unheard_s = word == WORD_NONE ? cluster->unheard_s + BEAT_EVERY_S : 0;
    if (cluster->unheard_s > YIELD_AFTER * cluster_patience_s(&cluster->settings->cluster))
        _exit(EXIT_FAILURE);
}

static bool tick(void *context) {
    cluster_painter *cluster = context;
    const char *token = cluster->settings->cluster.token;
    if (token && clock_now_s() >= cluster->beat_s + BEAT_EVERY_S) {
        cluster->beat_s = clock_now_s();
        beacon_send(
            token, (beacon){BEACON_BEAT, cluster->progress.frame, cluster->progress.fraction_of_frame, NULL});
        hear_launcher(cluster);
    }
    return !interrupt_is_pending();
}

static void lose(void *context, int rank) {
    const char *token = ((cluster_painter *)context)->settings->cluster.token;
    if (token) beacon_send(token, (beacon){BEACON_LOST, .number = rank});
}

static frame_outcome draw(frame_painter *painter, const frame_data *frame, int index, render_image *canvas,
                          frame_observer observer, run_summary *summary, part_error *error) {
    (void)index;
    cluster_coordinator *top = &((cluster_painter *)painter)->top;
    double drawing_s;
    frame_outcome outcome = coordinator_draw(top, frame, canvas, observer, &drawing_s, error);
    if (outcome == FRAME_WHOLE) summary_add_frame(summary, frame, deal_rays(&top->deal), drawing_s);
    return outcome;
}

static bool aside(frame_painter *painter, chore_job job, part_error *error) {
    return coordinator_aside(&((cluster_painter *)painter)->top, job, error);
}

static void recall(frame_painter *painter, const checkpoint *saved) {
    coordinator_recall(&((cluster_painter *)painter)->top, saved);
}

static bool remember(frame_painter *painter, checkpoint *saved) {
    return coordinator_remember(&((cluster_painter *)painter)->top, saved);
}

static double power_w(frame_painter *painter) {
    cluster_painter *cluster = (cluster_painter *)painter;
    double now_s = clock_now_s();
    if (now_s < cluster->metered_s + POWER_EVERY_S) return cluster->power_w;
    double energy_j = coordinator_energy_j(&cluster->top);
    cluster->power_w = (energy_j - cluster->metered_j) / (now_s - cluster->metered_s);
    cluster->metered_j = energy_j;
    cluster->metered_s = now_s;
    return cluster->power_w;
}

static bool conclude(frame_painter *painter, run_summary *summary, part_error *error) {
    cluster_painter *cluster = (cluster_painter *)painter;
    coordinator_stop(&cluster->top, true, interrupt_is_pending());
    summary->energy_j = coordinator_energy_j(&cluster->top);
    return cluster_summary_give(&cluster->top, summary, cluster->settings, error);
}

static bool goes_on(void *context, double fraction_done) {
    progress_report(context, fraction_done);
    return !interrupt_is_pending();
}

static bool synchronise(cluster_painter *cluster, part_error *error) {
    run_summary summary = {0};
    frame_outcome outcome = FRAME_WHOLE;
    while (outcome == FRAME_WHOLE && summary.frame_count < cluster->settings->frame_count &&
           !interrupt_is_pending()) {
        cluster->progress.frame = summary.frame_count;
        outcome = draw(&cluster->painter, &(frame_data){0}, 0, NULL,
                       (frame_observer){goes_on, &cluster->progress}, &summary, error);
    }
    return outcome != FRAME_FAILED && conclude(&cluster->painter, &summary, error);
}

int conductor_run(cluster_rank *rank, render_stage *stage, const render_settings *settings) {
    const cluster_settings *options = &settings->cluster;
    cluster_painter cluster = {
        .painter = {NULL, draw, aside, recall, remember, power_w, conclude},
        .settings = settings,
        .progress =
            progress_begin(settings->frame_count, settings->quiet || settings->window || options->token),
        .metered_j = UNKNOWN};
    coordinator_config config = {options->target_fps > 0 ? 1 / options->target_fps : 0,
                                 options->budget_w,
                                 options->timeout_s,
                                 tick,
                                 lose,
                                 &cluster};
    part_error error;
    interrupt_defer();
    bool done = coordinator_assemble(&cluster.top, rank, &config, &error) &&
                (options->sync_only ? synchronise(&cluster, &error)
                                    : frames_render(stage, &cluster.painter, &cluster.progress, &error));
    if (!done) voice_complain(&error, EXIT_FAILURE);
    coordinator_stop(&cluster.top, done, interrupt_is_pending());
    coordinator_free(&cluster.top);
    return done ? EXIT_SUCCESS : EXIT_FAILURE;
}

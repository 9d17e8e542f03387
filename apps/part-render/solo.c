#include "solo.h"

#include "devices.h"
#include "frames.h"
#include "part.h"
#include "voice.h"
#include "wattmeter.h"

#include "base/clock.h"
#include "base/number.h"
#include "render/record.h"

#include <stdlib.h>

enum { MAX_LISTED_FRAMES = 100000 };

typedef struct {
    double rays, busy_s;
    ARRAY(double) finish_s;
} device_totals;

typedef struct {
    frame_painter painter;
    render_stage stage;
    device_set set;
    render_team *team;
    part_client *governor;
    int failed_devices;
    wattmeter *meter;
    cost_record frame_record, tile_record;
    device_totals totals[SPLIT_MAX_WORKERS];
} solo_painter;

static void await_turn(frame_painter *painter) { part_frame_begin(((solo_painter *)painter)->governor); }

/* A governor plans for every device that it has heard of, so after a failure it is met anew. */
static void report_frame(solo_painter *solo, const frame_split *split) {
    int failed = 0;
    for (int i = 0; i < solo->set.count; i++) {
        const split_worker *worker = &split->workers[i];
        failed += worker->has_failed;
        if (!worker->has_failed)
            part_gpu_done(solo->governor, solo->set.devices[i]->id, worker->share, split_busy_s(worker));
    }
    part_frame_end(solo->governor);
    if (failed == solo->failed_devices) return;
    solo->failed_devices = failed;
    part_disconnect(solo->governor);
    solo->governor = part_connect();
}

static bool count_devices(solo_painter *solo, const frame_split *split) {
    for (int i = 0; i < split->worker_count; i++) {
        const split_worker *worker = &split->workers[i];
        device_totals *totals = &solo->totals[i];
        totals->rays += worker->share * (double)split->rays;
        totals->busy_s += split_busy_s(worker);
        if (totals->finish_s.count < MAX_LISTED_FRAMES && !ARRAY_PUSH(totals->finish_s, worker->finish_s))
            return false;
    }
    return true;
}

static frame_outcome draw(frame_painter *painter, const frame_data *frame, int index, render_image *canvas,
                          frame_observer observer, run_summary *summary, part_error *error) {
    solo_painter *solo = (solo_painter *)painter;
    const frame_split *split = team_split(solo->team);
    double shares[SPLIT_MAX_WORKERS], began_s = clock_now_s();
    for (int i = 0; i < solo->set.count; i++)
        shares[i] =
            split->workers[i].has_failed ? 0 : part_frame_share(solo->governor, solo->set.devices[i]->id);
    /* The governor has not yet heard of the devices at the first frame, which may be the only one. */
    bool is_governed = solo->governor && summary->frame_count > 0;
    frame_outcome outcome =
        team_draw(solo->team, frame, is_governed ? shares : NULL, canvas, observer, error);
    if (outcome != FRAME_WHOLE) return outcome;
    summary_add_frame(summary, frame, (double)split->rays, clock_now_s() - began_s);
    report_frame(solo, split);
    record_add(&solo->frame_record, index, frame, split);
    record_add(&solo->tile_record, index, frame, split);
    summary->energy_j = wattmeter_energy_j(solo->meter);
    return count_devices(solo, split) || FAIL_MEMORY(error) ? FRAME_WHOLE : FRAME_FAILED;
}

static double power_w(frame_painter *painter) { return wattmeter_power_w(((solo_painter *)painter)->meter); }

static json_t *describe_devices(const solo_painter *solo, double all_rays) {
    json_t *devices = json_array();
    for (int i = 0; i < solo->set.count; i++) {
        const render_device *device = solo->set.devices[i];
        const device_totals *totals = &solo->totals[i];
        json_t *finish_s = json_array();
        for (size_t frame = 0; frame < totals->finish_s.count; frame++)
            json_array_append_new(finish_s, json_real(totals->finish_s.items[frame]));
        json_array_append_new(
            devices, json_pack("{s:o, s:o, s:o, s:f, s:b, s:o}", "id", json_from_text(device->id), "label",
                               json_from_text(device->label), "share",
                               json_from_reading(totals->rays / all_rays), "busy_s", totals->busy_s, "failed",
                               team_split(solo->team)->workers[i].has_failed, "finish_s", finish_s));
    }
    return json_pack("{s:o}", "devices", devices);
}

static bool conclude(frame_painter *painter, run_summary *summary, part_error *error) {
    solo_painter *solo = (solo_painter *)painter;
    const render_settings *settings = solo->stage.settings;
    const device_set *set = &solo->set;
    if ((settings->record && !record_write(&solo->frame_record, settings->record, error)) ||
        (settings->tile_record && !record_write(&solo->tile_record, settings->tile_record, error)) ||
        (settings->summary &&
         !summary_write(summary, describe_devices(solo, summary->rays), settings->summary, error)))
        return false;
    if (settings->quiet) return true;
    summary_print(summary, set->count == 1 ? set->devices[0]->label : NULL, settings);
    for (int i = 0; i < set->count && set->count > 1 && summary->frame_count > 0; i++)
        voice_say("%5.1f%% on %s%s", 100 * solo->totals[i].rays / summary->rays, set->devices[i]->label,
                  team_split(solo->team)->workers[i].has_failed ? ", which failed" : "");
    return true;
}

static bool begin(solo_painter *solo, const render_settings *settings, part_error *error) {
    if (!stage_prepare(&solo->stage, settings, &WARNINGS, error) ||
        !devices_open(&solo->set, settings, &solo->stage.scene, &WARNINGS, error) ||
        (settings->record && !record_begin(&solo->frame_record, RECORD_FRAMES, error)) ||
        (settings->tile_record && !record_begin(&solo->tile_record, RECORD_TILES, error)))
        return false;
    frame_data shape = stage_frame(&solo->stage, &solo->stage.pose, 0);
    solo->team = team_create(solo->set.devices, solo->set.count, &shape, &WARNINGS, error);
    if (!solo->team) return false;
    solo->governor = part_connect();
    solo->meter = devices_start_meter(&solo->set);
    return true;
}

int solo_render(const render_settings *settings) {
    solo_painter solo = {
        .painter = {.await_turn = await_turn, .draw = draw, .power_w = power_w, .conclude = conclude}};
    part_error error;
    bool done = begin(&solo, settings, &error) && frames_render(&solo.stage, &solo.painter, NULL, &error);
    part_disconnect(solo.governor);
    wattmeter_stop(solo.meter);
    team_destroy(solo.team);
    for (int i = 0; i < SPLIT_MAX_WORKERS; i++) free(solo.totals[i].finish_s.items);
    record_free(&solo.tile_record);
    record_free(&solo.frame_record);
    devices_close(&solo.set);
    scene_free(&solo.stage.scene);
    return done ? EXIT_SUCCESS : voice_complain(&error, EXIT_FAILURE);
}

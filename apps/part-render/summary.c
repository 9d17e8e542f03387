#include "summary.h"

#include "base/number.h"
#include "formats/json.h"

#include <stdio.h>
#include <stdlib.h>

enum { MAX_LISTED_FRAMES = 100000 };

double summary_busy_s(const split_worker *worker) {
    return worker->wants_batches ? worker->device_s : worker->finish_s;
}

bool summary_add_frame(run_summary *summary, const frame_data *frame, const frame_split *split,
                       double drawing_s, part_error *error) {
    double rays = (double)split->rays;
    summary->frame_count++;
    summary->samples += (double)frame->width_px * frame->height_px * frame->samples_per_pixel;
    summary->rays += rays;
    summary->drawing_s += drawing_s;
    for (int i = 0; i < split->worker_count; i++) {
        const split_worker *worker = &split->workers[i];
        device_totals *totals = &summary->devices[i];
        totals->rays += worker->share * rays;
        totals->busy_s += summary_busy_s(worker);
        totals->has_failed = worker->has_failed;
        if (totals->finish_s.count < MAX_LISTED_FRAMES && !ARRAY_PUSH(totals->finish_s, worker->finish_s))
            return FAIL_MEMORY(error);
    }
    return true;
}

void summary_free(run_summary *summary) {
    for (int i = 0; i < SPLIT_MAX_WORKERS; i++) free(summary->devices[i].finish_s.items);
}

static json_t *describe_device(const render_device *device, const device_totals *totals, double all_rays) {
    json_t *finish_s = json_array();
    for (size_t i = 0; i < totals->finish_s.count; i++)
        json_array_append_new(finish_s, json_real(totals->finish_s.items[i]));
    return json_pack("{s:o, s:o, s:o, s:f, s:b, s:o}", "id", json_from_text(device->id), "label",
                     json_from_text(device->label), "share", json_from_reading(totals->rays / all_rays),
                     "busy_s", totals->busy_s, "failed", totals->has_failed, "finish_s", finish_s);
}

bool summary_write(const run_summary *summary, const device_set *set, const char *path, part_error *error) {
    json_t *devices = json_array();
    for (int i = 0; i < set->count; i++)
        json_array_append_new(devices, describe_device(set->devices[i], &summary->devices[i], summary->rays));
    json_t *document = json_document_new("part-render-summary", 1);
    json_object_update_new(
        document,
        json_pack("{s:i, s:o, s:o, s:f, s:o, s:o}", "frames", summary->frame_count, "samples_per_s",
                  json_from_reading(summary->samples / summary->drawing_s), "rays_per_s",
                  json_from_reading(summary->rays / summary->drawing_s), "drawing_s", summary->drawing_s,
                  "energy_j", json_from_reading(summary->energy_j), "devices", devices));
    return json_write_file(path, document, error);
}

void summary_print(const run_summary *summary, const device_set *set, bool saved_something) {

    fprintf(stderr, "Rendered %d frame%s in %.1f s of drawing, at %.2f million samples a second",
            summary->frame_count, summary->frame_count == 1 ? "" : "s", summary->drawing_s,
            summary->samples / summary->drawing_s / 1e6);
    if (is_known(summary->energy_j)) fprintf(stderr, ", for %.0f J", summary->energy_j);
    if (set->count == 1) fprintf(stderr, ", on %s", set->devices[0]->label);
    fputs(saved_something ? "\n" : "; --output saves a picture\n", stderr);
    for (int i = 0; i < set->count && set->count > 1; i++)
        fprintf(stderr, "%5.1f%% on %s%s\n", 100 * summary->devices[i].rays / summary->rays,
                set->devices[i]->label, summary->devices[i].has_failed ? ", which failed" : "");
}

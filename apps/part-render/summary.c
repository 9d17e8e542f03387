#include "summary.h"

#include "voice.h"

#include "base/number.h"
#include "base/text.h"

void summary_add_frame(run_summary *summary, const frame_data *frame, double rays, double drawing_s) {
    summary->frame_count++;
    summary->samples += (double)frame->width_px * frame->height_px * frame->samples_per_pixel;
    summary->rays += rays;
    summary->drawing_s += drawing_s;
}

bool summary_write(const run_summary *summary, json_t *details, const char *path, part_error *error) {
    json_t *document = json_document_new("part-render-summary", 1);
    json_object_update_new(document,
                           json_pack("{s:i, s:i, s:o, s:o, s:f, s:o}", "frames",
                                     summary->resumed_count + summary->frame_count, "resumed_frames",
                                     summary->resumed_count, "samples_per_s",
                                     json_from_reading(summary->samples / summary->drawing_s), "rays_per_s",
                                     json_from_reading(summary->rays / summary->drawing_s), "drawing_s",
                                     summary->drawing_s, "energy_j", json_from_reading(summary->energy_j)));
    json_object_update_new(document, details);
    return json_write_file(path, document, error);
}

void summary_print(const run_summary *summary, const char *where, const render_settings *settings) {
    char energy[48] = "";
    if (is_known(summary->energy_j)) TEXT_FORMAT(energy, ", for %.0f J", summary->energy_j);
    bool saved_something = settings->window || settings->output || settings->record ||
                           settings->tile_record || settings->summary;
    if (summary->frame_count == 0)
        voice_say("The checkpoint already has %d frame%s; none was rendered", summary->resumed_count,
                  summary->resumed_count == 1 ? "" : "s");
    else
        voice_say("Rendered %d %sframe%s in %.1f s of drawing, at %.2f million samples a second%s%s%s%s",
                  summary->frame_count, summary->resumed_count > 0 ? "more " : "",
                  summary->frame_count == 1 ? "" : "s", summary->drawing_s,
                  summary->samples / summary->drawing_s / 1e6, energy, where ? ", on " : "",
                  where ? where : "", saved_something ? "" : "; --output saves a picture");
}

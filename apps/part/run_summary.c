#include "run_summary.h"

#include "base/text.h"
#include "gpu/amd.h"
#include "output.h"

#include <signal.h>
#include <string.h>

static const char *const KNOBS[] = {
    [KNOB_NONE] = NULL, [KNOB_CEILING] = "clocks", [KNOB_OFFSET] = "clocks", [KNOB_CAP] = "caps"};

static double late_fraction(const run_summary *summary) {
    return summary->frames > 0 ? (double)summary->late_frames / (double)summary->frames : UNKNOWN;
}

static double mean_power_w(const run_summary *summary, const card_summary *card) {
    return card->failed ? UNKNOWN : card->energy_j / summary->duration_s;
}

static bool is_cpu_bound(const run_summary *summary) {
    return summary->missed_s[TARGET_CPU_BOUND] > summary->missed_s[TARGET_GPU_BOUND];
}

static const char *limited_by(const run_summary *summary) {
    return !is_known(summary->best_fps) ? NULL : is_cpu_bound(summary) ? "cpu" : "gpu";
}

static void print_card(const run_config *config, const run_summary *summary, const card_summary *card) {
    char setting[96] = "", share[48] = "";
    const char *verb = config->apply ? "set" : "would set";
    if (card->failed)
        TEXT_COPY(setting, ", failed during the run");
    else if (card->lost_control)
        TEXT_COPY(setting, ", control given up");
    else if (config->apply && !is_known(card->mean_setting))
        TEXT_COPY(setting, ", left at its own settings");
    else if (card->knob == KNOB_NONE)
        TEXT_COPY(setting, ", nothing can be set (see `part devices`)");
    else if (is_known(card->mean_setting) && card->knob == KNOB_OFFSET)
        TEXT_FORMAT(setting, ", %s a clock offset of %+.0f MHz on average", verb,
                    card->mean_setting - AMD_OFFSET_BASE_MHZ);
    else if (is_known(card->mean_setting))
        TEXT_FORMAT(setting, ", %s a %s of %.0f %s on average", verb,
                    card->knob == KNOB_CAP ? "power cap" : "clock ceiling", card->mean_setting,
                    card->knob == KNOB_CAP ? "W" : "MHz");
    if (summary->card_count > 1 && is_known(card->share))
        TEXT_FORMAT(share, ", %.0f%% of the work", 100 * card->share);
    notify(&NOTES, "  %s (%s): power %s%s%s", card->name, card->id,
           format_figure(mean_power_w(summary, card), 0, " W").text, share, setting);
    if (card->counter_fault)
        notify(&NOTES, "    %s, so its energy comes from the power readings", card->counter_fault);
}

static void print_saving(const run_config *config, const run_summary *summary) {
    if (!is_known(summary->estimated_saving) || config->policy < POLICY_SIMPLE) return;
    if (config->apply)
        notify(&NOTES, "estimated saving: %.0f%% against a frame limiter alone",
               round(100 * summary->estimated_saving) + 0.0);
    else
        notify(&NOTES,
               "nothing was changed; --apply would save roughly %.0f%% more than this pacing (an estimate)",
               round(100 * summary->estimated_saving) + 0.0);
}

void print_run_summary(const run_config *config, const run_summary *summary) {
    if (summary->end_signal && summary->end_signal != SIGINT && summary->end_signal != SIGPIPE)
        notify(&NOTES, "the program was ended by a signal: %s", strsignal(summary->end_signal));
    if (summary->frames == 0)
        notify(&NOTES,
               "no frames in %.1f s, so it was only watched: frames must be marked through libpart, and a "
               "launcher must wait for its program",
               summary->duration_s);
    else
        notify(&NOTES, "%ld frames in %.1f s, %s (target %g), %ld late (%.1f%%)", summary->frames,
               summary->duration_s,
               is_known(summary->fps) ? format_figure(summary->fps, 1, " fps").text : "rate unknown",
               config->fps, summary->late_frames, 100 * late_fraction(summary));
    if (summary->paused_s > 0)
        notify(&NOTES, "that rate includes %.1f s in which the program was paused", summary->paused_s);
    if (limited_by(summary))
        notify(&NOTES, "for %.0f s the target was out of reach %s; the best rate then was %.1f fps",
               summary->missed_s[TARGET_CPU_BOUND] + summary->missed_s[TARGET_GPU_BOUND],
               is_cpu_bound(summary) ? "and more GPU speed bought no frames (CPU-bound)"
                                     : "even at full speed",
               summary->best_fps);
    if (summary->card_count == 0)
        notify(
            &NOTES,
            "no GPU was seen in use, so energy is unknown; see `part devices`, and name a card with --gpu");
    else
        notify(&NOTES, "GPU energy: %s%s", format_figure(summary->energy_j, 0, " J").text,
               summary->energy_complete || !is_known(summary->energy_j)
                   ? ""
                   : ", as far as the cards reported it");
    for (int i = 0; i < summary->card_count; i++) print_card(config, summary, &summary->cards[i]);
    print_saving(config, summary);
}

static json_t *encode_card(const run_summary *summary, const card_summary *card) {
    return json_pack(
        "{s:o, s:o, s:s?, s:o, s:o, s:o, s:s?, s:o, s:o, s:o, s:o, s:o, s:i, s:b}", "id",
        json_from_text(card->id), "name", json_from_text(card->name), "control", KNOBS[card->knob],
        "ceiling_mhz", json_from_reading(card->knob == KNOB_CAP ? UNKNOWN : card->mean_setting), "cap_w",
        json_from_reading(card->knob == KNOB_CAP ? card->mean_setting : UNKNOWN), "energy_j",
        json_from_reading(card->energy_j), "energy_source", card->energy_source, "power_w",
        json_from_reading(mean_power_w(summary, card)), "utilization", json_from_reading(card->utilization),
        "fps", json_from_reading(card->fps), "latency_ms", json_from_reading(card->latency_ms), "share",
        json_from_reading(card->share), "writes", card->writes, "failed", card->failed);
}

json_t *encode_run_summary(const run_config *config, const run_summary *summary) {
    json_t *cards = json_array();
    for (int i = 0; i < summary->card_count; i++)
        json_array_append_new(cards, encode_card(summary, &summary->cards[i]));
    return json_pack(
        "{s:s, s:i, s:b, s:s, s:f, s:f, s:I, s:o, s:I, s:s?, s:o, s:o, s:b, s:o, s:b, s:i, s:o}", "format",
        "part-run-summary", "version", 1, "applied", config->apply, "policy", policy_name(config->policy),
        "target_fps", config->fps, "duration_s", summary->duration_s, "frames", (json_int_t)summary->frames,
        "fps", json_from_reading(summary->fps), "late_frames", (json_int_t)summary->late_frames, "limited_by",
        limited_by(summary), "best_fps", json_from_reading(summary->best_fps), "energy_j",
        json_from_reading(summary->energy_j), "energy_complete", summary->energy_complete, "estimated_saving",
        json_from_reading(summary->estimated_saving), "restored", summary->restored, "exit_status",
        summary->exit_status, "gpus", cards);
}

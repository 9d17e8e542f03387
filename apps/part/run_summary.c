#include "run_summary.h"

#include "base/text.h"
#include "govern/station_ration.h"
#include "gpu/amd.h"
#include "output.h"
#include "run_goals.h"
#include "run_measured.h"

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

static goal_text figure_or(const char *before, double value, const char *after, const char *otherwise) {
    goal_text words;
    if (is_known(value))
        TEXT_FORMAT(words.text, "%s%g%s", before, value, after);
    else
        TEXT_COPY(words.text, otherwise);
    return words;
}

static void print_card(const run_config *config, const run_summary *summary, const card_summary *card) {
    char setting[128] = "", share[48] = "";
    const char *verb = config->apply ? "set" : "would set";
    if (card->failed)
        TEXT_COPY(setting, ", failed during the run");
    else if (config->kind == RUN_PROFILE && !limits_are_none(card->held))
        TEXT_FORMAT(setting, ", %s %s", verb, limits_describe(card->held).text);
    else if (card->lost_control)
        TEXT_COPY(setting, ", control given up");
    else if ((config->apply || config->kind == RUN_PROFILE) && !is_known(card->mean_setting))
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
    if (limited_by(summary) && !is_cpu_bound(summary) && !limits_are_none(card->allowed))
        notify(&NOTES, "    its full speed was what its owner and partd's config allowed: %s",
               limits_describe(card->allowed).text);
    if (card->was_shared && is_known(card->own_energy_j))
        notify(&NOTES, "    it had other work too; by GPU time, %.0f J of its %.0f J were this job's",
               card->own_energy_j, card->energy_j);
    if (card->counter_fault)
        notify(&NOTES, "    %s, so its energy comes from the power readings", card->counter_fault);
}

static void print_frame_saving(const run_config *config, const run_summary *summary) {
    if (config->measure && summary->frames > 0) print_measured(&summary->measured, config->fps);
    if (!is_known(summary->estimated_saving) || config->policy < POLICY_SIMPLE) return;
    if (config->apply)
        notify(&NOTES, "estimated saving: %.0f%% against a frame limiter alone",
               round(100 * summary->estimated_saving) + 0.0);
    else
        notify(&NOTES,
               "nothing was changed; --apply would save roughly %.0f%% more than this pacing (an estimate)",
               round(100 * summary->estimated_saving) + 0.0);
}

static void print_batch_saving(const run_config *config, const run_summary *summary) {
    static const char OVERRULED[] = "a limit, other work or partd decided the cards' settings";
    const batch_status *batch = &summary->batch;
    char saving[96] = "energy saved unknown";
    if (!config->apply) {
        notify(&NOTES,
               "nothing was changed: without --apply PART only watches, and cannot tell what it would save");
    } else if (is_known(batch->slowdown)) {
        if (is_known(summary->estimated_saving))
            TEXT_FORMAT(saving, "%.0f%% less energy%s", round(100 * summary->estimated_saving) + 0.0,
                        config->batch.host_w > 0 ? " with the host's" : "");
        notify(
            &NOTES, "estimated against full speed: %.1f%% slower (%s), %s", 100 * batch->slowdown,
            figure_or("", 100 * steady_goal(config).slowdown, "% allowed", "what was allowed changed").text,
            saving);
        if (batch->overruled_s >= 1)
            notify(&NOTES, "that leaves out %.0f s in which %s", batch->overruled_s, OVERRULED);
    } else if (batch->overruled_s > summary->duration_s / 2) {
        notify(&NOTES, "no estimate of slowdown or saving: for %.0f s %s", batch->overruled_s, OVERRULED);
    } else if (is_known(summary->work)) {
        notify(&NOTES, "no estimate of slowdown or saving: the job gave too few marks, its count kept "
                       "restarting (does the pattern match two counters?), or it never had work queued");
    }
}

static void print_profile_saving(const run_config *config, const run_summary *summary) {
    (void)summary;
    if (!config->apply) notify(&NOTES, "nothing was changed; --apply would hold the profile's setting");
}

static void print_held(const run_config *config, const run_summary *summary) {
    for (limit_cause cause = HELD_BY_BUDGET; cause < HELD_CAUSES; cause++) {
        char limit[64];
        if (cause == HELD_BY_BUDGET && config->budget_w > 0)
            TEXT_FORMAT(limit, "the budget of %g W", config->budget_w);
        else if (cause == HELD_BY_HEAT && config->max_temperature_c > 0)
            TEXT_FORMAT(limit, "the limit of %g C", config->max_temperature_c);
        else
            TEXT_COPY(limit, machine_limit_name(cause));
        if (summary->held_s[cause] >= 1)
            notify(&NOTES, "for %.0f s %s held the rate down", summary->held_s[cause], limit);
    }
}

static void print_work(const run_config *config, const run_summary *summary) {
    char rate[96] = "rate unknown";
    if (is_known(summary->work_per_s))
        TEXT_FORMAT(rate, "%.*f a second",
                    summary->work_per_s < 1     ? 4
                    : summary->work_per_s < 100 ? 2
                                                : 0,
                    summary->work_per_s);
    if (is_known(summary->work))
        notify(&NOTES, "%.12g %s in %.1f s, %s", round(100 * summary->work) / 100, summary->work_unit,
               summary->duration_s, rate);
    else if (config->kind == RUN_BATCH || config->progress)
        notify(&NOTES, "no progress in %.1f s%s: %s", summary->duration_s,
               config->kind == RUN_BATCH && summary->batch.overruled_s == 0 ? ", so it ran at full speed"
                                                                            : "",
               summary->no_work.message);
    else
        notify(&NOTES, "the program ran for %.1f s", summary->duration_s);
    print_held(config, summary);
}

static void print_frames(const run_config *config, const run_summary *summary) {
    run_goal goal = steady_goal(config);
    if (summary->frames == 0)
        notify(&NOTES,
               "no frames in %.1f s, so it was only watched: frames must be %smarked through libpart, and a "
               "launcher must wait for its program",
               summary->duration_s, config->no_hooks ? "" : "presented through Vulkan or OpenGL or ");
    else
        notify(&NOTES, "%ld frames in %.1f s, %s (target %s), %ld late (%.1f%%)", summary->frames,
               summary->duration_s,
               is_known(summary->fps) ? format_figure(summary->fps, 1, " fps").text : "rate unknown",
               figure_or("", goal.fps, "", "changed").text, summary->late_frames,
               100 * late_fraction(summary));
    if (summary->paused_s > 0)
        notify(&NOTES, "that rate includes %.1f s in which the program was paused", summary->paused_s);
    print_held(config, summary);
    if (limited_by(summary))
        notify(&NOTES, "for %.0f s the target was out of reach %s; the best rate then was %.1f fps",
               summary->missed_s[TARGET_CPU_BOUND] + summary->missed_s[TARGET_GPU_BOUND],
               is_cpu_bound(summary) ? "for want of CPU rather than GPU speed (CPU-bound)"
                                     : "even at full speed",
               summary->best_fps);
}

void print_run_summary(const run_config *config, const run_summary *summary) {
    static const struct {
        void (*outcome)(const run_config *, const run_summary *),
            (*saving)(const run_config *, const run_summary *);
    } PRINTERS[] = {[RUN_FRAMES] = {print_frames, print_frame_saving},
                    [RUN_BATCH] = {print_work, print_batch_saving},
                    [RUN_PROFILE] = {print_work, print_profile_saving}};
    if (summary->end_signal && summary->end_signal != SIGINT && summary->end_signal != SIGPIPE)
        notify(&NOTES, "the program was ended by a signal: %s", strsignal(summary->end_signal));
    PRINTERS[config->kind].outcome(config, summary);
    print_power_sources(config);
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
    PRINTERS[config->kind].saving(config, summary);
}

static json_t *encode_card(const run_summary *summary, const card_summary *card) {
    return json_pack(
        "{s:o, s:o, s:s?, s:o, s:o, s:o, s:o, s:s?, s:o, s:o, s:o, s:o, s:o, s:i, s:b, s:o}", "id",
        json_from_text(card->id), "name", json_from_text(card->name), "control", KNOBS[card->knob],
        "ceiling_mhz",
        json_from_reading(
            known_or(card->held.core_mhz, card->knob == KNOB_CAP ? UNKNOWN : card->mean_setting)),
        "cap_w",
        json_from_reading(known_or(card->held.cap_w, card->knob == KNOB_CAP ? card->mean_setting : UNKNOWN)),
        "memory_ceiling_mhz", json_from_reading(card->held.memory_mhz), "energy_j",
        json_from_reading(card->energy_j), "energy_source", card->energy_source, "power_w",
        json_from_reading(mean_power_w(summary, card)), "utilization", json_from_reading(card->utilization),
        "fps", json_from_reading(card->fps), "latency_ms", json_from_reading(card->latency_ms), "share",
        json_from_reading(card->share), "writes", card->writes, "failed", card->failed, "own_energy_j",
        json_from_reading(card->own_energy_j));
}

static json_t *count_if(bool applies, long count) { return applies ? json_integer(count) : json_null(); }

static json_t *figure_if(bool applies, double value) { return json_from_reading(applies ? value : UNKNOWN); }

static json_t *encode_limits(const run_config *config, const run_summary *summary) {
    run_goal goal = steady_goal(config);
    const double *held_s = summary->held_s;
    return json_pack(
        "{s:o, s:o, s:o, s:o}", "budget_w", json_from_reading(goal.budget_w), "max_temp_c",
        json_from_reading(goal.max_temperature_c), "held_by_budget_s",
        figure_if(config->budget_w > 0 || held_s[HELD_BY_BUDGET] > 0, held_s[HELD_BY_BUDGET]),
        "held_by_heat_s",
        figure_if(config->max_temperature_c > 0 || held_s[HELD_BY_HEAT] > 0, held_s[HELD_BY_HEAT]));
}

static json_t *encode_work(const run_config *config, const run_summary *summary) {
    bool batch = config->kind == RUN_BATCH, governed = batch && config->apply;
    return json_pack(
        "{s:o, s:o, s:o, s:o, s:s?, s:o, s:o, s:o, s:o, s:o}", "target_slowdown",
        json_from_reading(steady_goal(config).slowdown), "host_w",
        json_from_reading(batch ? config->batch.host_w : UNKNOWN), "profile",
        config->profile_path ? json_from_text(config->profile_path) : json_null(), "work",
        json_from_reading(summary->work), "work_unit", *summary->work_unit ? summary->work_unit : NULL,
        "work_per_s", json_from_reading(summary->work_per_s), "estimated_slowdown",
        json_from_reading(summary->batch.slowdown), "phases", count_if(governed, summary->batch.phases),
        "rechecks", count_if(governed, summary->batch.rechecks), "stalls",
        count_if(governed, summary->batch.stalls));
}

json_t *encode_run_summary(const run_config *config, const run_summary *summary) {
    bool frames = config->kind == RUN_FRAMES;
    json_t *cards = json_array();
    for (int i = 0; i < summary->card_count; i++)
        json_array_append_new(cards, encode_card(summary, &summary->cards[i]));
    json_t *document = json_pack(
        "{s:s, s:i, s:b, s:s?, s:o, s:f, s:o, s:o, s:o, s:s?, s:o, s:o, s:b, s:o, s:b, s:i}", "format",
        "part-run-summary", "version", 1, "applied", config->apply, "policy",
        frames ? policy_name(config->policy) : NULL, "target_fps", json_from_reading(steady_goal(config).fps),
        "duration_s", summary->duration_s, "frames", count_if(frames || summary->frames > 0, summary->frames),
        "fps", json_from_reading(summary->fps), "late_frames", count_if(frames, summary->late_frames),
        "limited_by", limited_by(summary), "best_fps", json_from_reading(summary->best_fps), "energy_j",
        json_from_reading(summary->energy_j), "energy_complete", summary->energy_complete, "estimated_saving",
        json_from_reading(summary->estimated_saving), "restored", summary->restored, "exit_status",
        summary->exit_status);
    json_object_update_new(document, encode_work(config, summary));
    json_object_update_new(document, encode_limits(config, summary));
    json_object_set_new(document, "measured",
                        config->measure ? encode_measured(&summary->measured) : json_null());
    json_object_set_new(document, "through_partd", json_boolean(summary->through_partd));
    json_object_set_new(document, "power_sources",
                        config->power ? encode_power_sources(config->power) : json_null());
    json_object_set_new(document, "gpus", cards);
    return document;
}

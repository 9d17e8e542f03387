#include "govern/recorder.h"

#include "base/clock.h"
#include "govern/processes.h"
#include "govern/session.h"
#include "govern/signals.h"
#include "govern/work.h"

#include <poll.h>
#include <stdlib.h>
#include <unistd.h>

static const double AFTER_SAMPLE_S = 0.008, LOOK_EVERY_S = 2;

typedef struct {
    run_context *run;
    const record_config *config;
    work_follower work;
    bool begun, ended;
    double row_s; /* the time of the latest row, or the present while every card sleeps */

    run_monitor frames;
    uint32_t frames_read;
    bool used[GPU_LIST_MAX]; /* by a program that names no card */
    double look_at_s;
} record_target;

static bool open_target(void *state, run_context *run, part_error *error) {
    record_target *target = state;
    gpu_roster *roster = &run->roster;
    target->run = run;
    target->config = (const record_config *)run->config; /* its first member */
    roster->settled = true;
    int readable = 0;
    for (const roster_entry *entry = roster->entries; entry < roster->entries + roster->count; entry++) {
        readable += !entry->refused;
        if (!entry->refused && !entry->station->card->opened)
            notify(&run->config->notes, "%s is asleep; it will be recorded if it wakes",
                   entry->station->card->id);
    }
    if (readable == 0) return FAIL(error, ERROR_MISSING, "there is no GPU to record; see `part devices`");
    return work_open(&target->work, run, error);
}

static void end_recording(record_target *target) {
    const row_sink *sink = &target->config->sink;
    if (target->ended) return;
    target->ended = true;
    sink->end(sink->context, &target->frames);
    if (target->run->job.child > 0 && !target->run->job.ended)
        notify(&target->run->config->notes, "the recording has ended; the program runs on");
}

static void follow_recording(record_target *target) {
    const row_sink *sink = &target->config->sink;
    if ((!target->begun && !sink->begin(sink->context)) || target->row_s >= target->config->duration_s)
        end_recording(target);
    target->begun = true;
}

static void count_on_named_cards(record_target *target, const channel_frame *frame, double interval_s) {
    char name[CHANNEL_NAME_BYTES];
    double total = 0;
    for (int slot = 0; slot < CHANNEL_GPUS; slot++) total += frame->share[slot];
    for (int slot = 0; link_read_name(&target->run->link, slot, name); slot++) {
        roster_entry *entry = roster_adopt_named(&target->run->roster, name);
        if (entry)
            monitor_card_frame(&entry->monitor, interval_s, total > 0 ? frame->share[slot] / total : 1,
                               total > 0 ? frame->seconds[slot] : frame->end_s - frame->start_s, false);
    }
}

static void count_on_used_cards(record_target *target, const channel_frame *frame, double interval_s) {
    gpu_roster *roster = &target->run->roster;
    bool looks = frame->end_s >= target->look_at_s;
    int count = 0;
    for (int i = 0; i < roster->count; i++) {
        if (looks && roster->entries[i].adopted)
            target->used[i] = roster->count == 1 ||
                              process_uses_card(target->run->job.child, roster->entries[i].station->card);
        count += target->used[i];
    }
    if (looks) target->look_at_s = count > 0 ? INFINITY : frame->end_s + LOOK_EVERY_S;
    for (int i = 0; i < roster->count; i++)
        if (target->used[i])
            monitor_card_frame(&roster->entries[i].monitor, interval_s, 1.0 / count,
                               frame->end_s - frame->start_s, false);
}

/* The work follower reads the same frames, so each keeps a place of its own among them. */
static void read_frames(record_target *target) {
    client_link link = target->run->link;
    link.frames_read = target->frames_read;
    char name[CHANNEL_NAME_BYTES];
    channel_frame frame;
    for (int i = 0; i < CHANNEL_FRAMES && link_next_frame(&link, &frame, &target->frames.frames); i++) {
        frame_report times = {.ready_s = frame.ready_s, .start_s = frame.start_s, .end_s = frame.end_s};
        double interval_s = monitor_count_frame(&target->frames, &times, false);
        if (link_read_name(&link, 0, name))
            count_on_named_cards(target, &frame, interval_s);
        else
            count_on_used_cards(target, &frame, interval_s);
    }
    target->frames_read = link.frames_read;
}

static void govern(void *state, bool hands_off, double now_s) {
    (void)hands_off;
    record_target *target = state;
    if (roster_adopted_count(&target->run->roster) == 0) target->row_s = now_s - target->run->roster.epoch_s;
    follow_recording(target);
    work_follow(&target->work, now_s);
    read_frames(target);
}

static void forget_client(void *state) {
    record_target *target = state;
    work_forget_client(&target->work);
    target->frames_read = 0;
    target->look_at_s = 0;
}

static void record(void *state, roster_entry *entry, trace_row *row) {
    record_target *target = state;
    const row_sink *sink = &target->config->sink;
    target->row_s = row->time_s;
    row->late_frames = UNKNOWN; /* there is no target to be late for */
    if (entry->monitor.whole.frames == 0) row->frames = UNKNOWN;
    if (target->run->tap || target->work.counts_amounts) row->work = work_done(&target->work);
    if (!target->ended && !sink->take(sink->context, row)) end_recording(target);
}

static void summarize(void *state) {
    record_target *target = state;
    end_recording(target);
    work_summarize(&target->work);
}

const run_target RECORD_TARGET = {.state_bytes = sizeof(record_target),
                                  .open = open_target,
                                  .govern = govern,
                                  .forget_client = forget_client,
                                  .record = record,
                                  .summarize = summarize};

static void record_cards(record_target *target) {
    gpu_roster *roster = &target->run->roster;
    double now_s = clock_now_s();
    roster_collect(roster, now_s);
    target->row_s = now_s - roster->epoch_s;
    for (roster_entry *entry = roster->entries; entry < roster->entries + roster->count; entry++) {
        if (!entry->adopted) continue;
        trace_row row = take_trace_row(entry, target->row_s);
        record(target, entry, &row);
    }
}

/* False if a signal asks PART to end. */
static bool wait_for_samples(run_context *run) {
    double since_s = clock_now_s() - run->roster.epoch_s - AFTER_SAMPLE_S;
    struct timespec timeout =
        clock_timespec(METER_PERIOD_S * (floor(since_s / METER_PERIOD_S) + 1) - since_s);
    ppoll(&(struct pollfd){run->job.signals, POLLIN, 0}, 1, &timeout, NULL);
    return job_check_not_interrupted(&run->job, NULL);
}

static bool watch(run_context *run, part_error *error) {
    record_target target = {0};
    if (!roster_open(&run->roster, run->config, "", error) || !open_target(&target, run, error)) return false;
    roster_mark_start(&run->roster);
    for (follow_recording(&target); !target.ended; follow_recording(&target)) {
        roster_adopt_settled(&run->roster);
        if (!wait_for_samples(run)) break;
        record_cards(&target);
    }
    roster_stop(&run->roster);
    record_cards(&target);
    end_recording(&target);
    run->summary->duration_s = target.row_s;
    run->summary->exit_status = 0;
    summarize_cards(&run->roster, run->summary);
    return true;
}

bool recorder_run(const record_config *config, run_summary *summary, part_error *error) {
    if (config->run.program[0]) return session_run(&config->run, summary, error);
    summary_init(summary);
    run_context *run = calloc(1, sizeof *run);
    if (!run) return FAIL_MEMORY(error);
    run->config = &config->run;
    run->summary = summary;
    sigset_t mask;
    run->job.signals = signals_open(&mask, error);
    bool watched = run->job.signals >= 0 && watch(run, error);
    roster_close(&run->roster);
    if (run->job.signals >= 0) close(run->job.signals);
    free(run);
    return watched;
}

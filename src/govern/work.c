#include "govern/work.h"

#include "base/text.h"

static const double LONGEST_LOOK_S = 2, FASTEST_START = 10; /* as a multiple of the job's mean rate */
enum { CHUNKS_AT_ONCE = 64 }; /* a program that floods its output must not keep signals waiting */

bool work_open(work_follower *work, run_context *run, part_error *error) {
    work->run = run;
    if (run->config->progress) run->tap = tap_open(TAP_PASS_ON, run->config->user, error);
    return run->tap || !run->config->progress;
}

static void take_mark(work_follower *work, const progress_mark *mark) {
    if (!work->seen) work->first = *mark;
    work->seen = true;
    work->last = *mark;
    if (work->listener) batch_observe_mark(work->listener, mark);
}

static void take_printed_marks(work_follower *work) {
    for (progress_mark mark; progress_next(work->run->config->progress, &mark);) take_mark(work, &mark);
}

/* False if there may be more. */
static bool read_output(work_follower *work, double now_s) {
    progress_reader *reader = work->run->config->progress;
    output_chunk chunk;
    for (int count = 0; tap_read(work->run->tap, &chunk);) {
        progress_feed(reader, &chunk);
        take_printed_marks(work);
        if (++count == CHUNKS_AT_ONCE) return false;
    }
    progress_flush(reader, now_s);
    take_printed_marks(work);
    return true;
}

static void take_client_work(work_follower *work, double amount, double time_s) {
    if (work->run->tap) return;
    take_mark(work, &(progress_mark){time_s, work->last.work + amount, !work->client_seen, false});
    work->client_seen = true;
}

static void read_client(work_follower *work) {
    client_link *link = &work->run->link;
    channel_total total;
    if (link_read_progress(link, &total) && total.work > work->client_work) {
        if (!work->counts_amounts && !work->run->tap) { /* frames were another unit */
            work->seen = work->client_seen = false;
            work->last.work = 0;
        }
        work->counts_amounts = true;
        take_client_work(work, total.work - work->client_work, total.time_s);
        work->client_work = total.work;
    }
    channel_frame frame;
    long before = work->frames.frames;
    for (int i = 0; i < CHANNEL_FRAMES && link_next_frame(link, &frame, &work->frames.frames); i++) {
        monitor_count_frame(
            &work->frames,
            &(frame_report){.ready_s = frame.ready_s, .start_s = frame.start_s, .end_s = frame.end_s}, false);
        if (!work->counts_amounts)
            take_client_work(work, (double)(work->frames.frames - before), frame.end_s);
        before = work->frames.frames;
    }
}

/* Nothing is paced, and the GPUs that the program names get equal shares, as they would with no governor. */
static void serve_client(work_follower *work, double now_s) {
    run_context *run = work->run;
    char name[CHANNEL_NAME_BYTES];
    channel_plan plan = {0};
    for (work->named_cards = 0; link_read_name(&run->link, work->named_cards, name); work->named_cards++)
        roster_adopt_named(&run->roster, name);
    for (int slot = 0; slot < work->named_cards; slot++)
        plan.share[slot] = plan.flat_out_share[slot] = 1.0 / work->named_cards;
    link_publish(&run->link, &plan, now_s);
}

void work_follow(work_follower *work, double now_s) {
    bool seen_before = work->seen;
    if (work->run->tap) read_output(work, now_s);
    read_client(work);
    serve_client(work, now_s);
    if (work->named_cards == 0)
        target_look_for_cards(work->run, work->seen && !seen_before, LONGEST_LOOK_S, now_s);
}

void work_forget_client(work_follower *work) {
    work->client_seen = false;
    work->client_work = 0;
}

part_error work_explain_none(const work_follower *work) {
    part_error cause = {ERROR_MISSING,
                        "the program has reported no progress: give --progress to read it from "
                        "the program's output, or call libpart"};
    if (work->run->tap) progress_check_seen(work->run->config->progress, &cause);
    return cause;
}

/* A job that resumes from a checkpoint starts with a count that it cannot have reached in this run. */
static double inherited_work(const work_follower *work, double work_per_s) {
    double before_s = fmax(work->first.time_s - work->run->roster.epoch_s, METER_PERIOD_S);
    return work->run->tap && work_per_s > 0 && work->first.work > FASTEST_START * work_per_s * before_s
               ? work->first.work
               : 0;
}

void work_summarize(work_follower *work) {
    const run_config *config = work->run->config;
    run_summary *summary = work->run->summary;
    for (int round = 0; work->run->tap && round < CHUNKS_AT_ONCE && !read_output(work, INFINITY); round++) {
    }
    summary->frames = work->frames.frames;
    summary->fps = monitor_fps(&work->frames);
    double span_s = work->last.time_s - work->first.time_s;
    summary->work_per_s = work->seen && span_s > 0 ? (work->last.work - work->first.work) / span_s : UNKNOWN;
    summary->work = work_done(work) - inherited_work(work, summary->work_per_s);
    if (work->seen)
        TEXT_COPY(summary->work_unit, config->progress       ? progress_unit(config->progress)
                                      : work->counts_amounts ? "units"
                                                             : "frames");
    else
        summary->no_work = work_explain_none(work);
}

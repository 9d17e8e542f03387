#include "daemon/post.h"

#include "base/clock.h"
#include "base/text.h"
#include "daemon/accounts.h"
#include "daemon/arbiter.h"
#include "daemon/claims.h"
#include "daemon/porter.h"
#include "daemon/rationing.h"
#include "daemon/ward.h"

#include <stdlib.h>
#include <string.h>

static const double RETRY_S = 10, FIRST_REPAIR_S = 1, BETWEEN_SURVEYS_S = 0.9;

card_post *post_find(const daemon_hall *hall, const char *id) {
    for (size_t i = 0; i < hall->posts.count; i++)
        if (strcmp(hall->posts.items[i]->id, id) == 0) return hall->posts.items[i];
    return NULL;
}

card_post *post_for(daemon_hall *hall, const char *id) {
    card_post *post = post_find(hall, id);
    if (post) return post;
    post = calloc(1, sizeof *post);
    if (!post || !ARRAY_PUSH(hall->posts, post)) {
        free(post);
        return NULL;
    }
    post->hall = hall;
    post->restored = true;
    post->energy_j = UNKNOWN;
    post->wish = post->imposed = NO_LIMITS;
    TEXT_COPY(post->id, id);
    hall_wake(hall);
    return post;
}

static post_mode needed_mode(const card_post *post) {
    if (post->hall->ending) return POST_CLOSED;
    if (!post->restored) return POST_HOLDING; /* taking hold of a card repairs it */
    post_mode mode = post->on_roll || post->claims.count > 0 ? POST_WATCHING : POST_CLOSED;
    if (mode == POST_WATCHING && hall_has_limits(post->hall)) return POST_HOLDING;
    for (size_t i = 0; i < post->claims.count; i++)
        if (post->claims.items[i].purpose >= CLAIM_GOVERN) mode = POST_HOLDING;
    return mode;
}

static bool post_is_idle(const card_post *post) {
    return post->mode == POST_CLOSED && !post->changing && needed_mode(post) == POST_CLOSED;
}

bool posts_are_idle(const daemon_hall *hall) {
    for (size_t i = 0; i < hall->posts.count; i++)
        if (!post_is_idle(hall->posts.items[i])) return false;
    return true;
}

void posts_forget_unknown(daemon_hall *hall) {
    for (size_t i = hall->posts.count; i-- > 0;) {
        card_post *post = hall->posts.items[i];
        if (post->vendor || !post_is_idle(post) || post->claims.count > 0 || claims_await(post)) continue;
        ARRAY_REMOVE(hall->posts, i);
        free(post->claims.items);
        free(post);
    }
}

typedef struct {
    card_post *post;
    char text[1024];
} card_note;

static void pass_on_note(void *context) {
    card_note *note = context;
    hall_log_sparingly(note->post->hall, "%s", note->text);
    claims_pass_on(note->post, note->text);
    free(note);
}

/* On the station's thread, or the porter's. */
static void hear_note(void *context, const char *line) {
    card_note *note = malloc(sizeof *note);
    if (!note) return;
    note->post = context;
    TEXT_COPY(note->text, line);
    if (!errand_hand_in(&note->post->hall->errands, pass_on_note, note)) free(note);
}

/* On the station's thread. */
static void hear_change(void *context) {
    card_post *post = context;
    post->has_changed = true;
    uv_async_send(&post->hall->changed);
}

static void take_in_survey(card_post *post) {
    post->processes.count = 0;
    post->knows_processes = true;
    for (size_t i = 0; i < post->survey.processes.count; i++)
        (void)ARRAY_PUSH(post->processes, post->survey.processes.items[i]);
    if (post->survey.complete || post->told_of_blindness || post->mode != POST_HOLDING) return;
    post->told_of_blindness = true;
    notify(&post->hall->options->log,
           "%s: not every process on it can be seen, so work that does not use PART may be slowed", post->id);
}

static void explain_controls(const card_post *post) {
    if (post->mode == POST_HOLDING && post->news.facts.ladder.knob == KNOB_NONE)
        hall_log_sparingly(post->hall, "%s: nothing can be set, so it is only monitored: %s", post->id,
                           post->news.controls[LIMIT_CAP].reason);
}

static void settle_in(card_post *post, double now_s) {
    const gpu *card = post->station->card;
    post->vendor = card->vendor;
    TEXT_COPY(post->name, card->name);
    post->counted_j = 0;
    post->wish = post->imposed = NO_LIMITS;
    post->imposed_by = IMPOSED_BY_NOTHING;
    post->ration = (station_ration){0};
    post->surveyed_s = post->mode == POST_HOLDING ? now_s : 0;
    arbiter_fit_bounds(post);
    take_in_survey(post);
    post_collect(post, now_s);
    explain_controls(post);
}

typedef struct {
    card_post *post;
    porter_task task;
} post_change;

static void carry_out(void *context) { porter_carry_out(&((post_change *)context)->task); }

static void finish_change(void *context) {
    post_change *change = context;
    card_post *post = change->post;
    const porter_task *task = &change->task;
    double now_s = clock_now_s();
    bool was_repair = !post->restored && post->claims.count == 0;
    if (post->restored && !task->restored) post->retry_at_s = now_s + FIRST_REPAIR_S;
    post->changing = false;
    post->station = task->station;
    post->mode = task->reached;
    post->restored = task->restored;
    if (post->station) settle_in(post, now_s);
    if (task->reached < task->wanted) {
        post->retry_at_s = now_s + RETRY_S;
        if (!was_repair) hall_log_sparingly(post->hall, "%s: %s", post->id, task->fault.message);
        claims_refuse_waiting(post, task->wanted, &task->fault);
    }
    ward_review(post->hall, now_s);
    free(change);
    post_review(post, now_s);
}

static bool begin_change(card_post *post, post_mode wanted, part_error *error) {
    daemon_hall *hall = post->hall;
    if (wanted == POST_HOLDING && !ward_raise(hall, error)) return false;
    post_change *change = malloc(sizeof *change);
    if (!change) return FAIL_MEMORY(error);
    *change = (post_change){post,
                            {.id = post->id,
                             .state = hall->options->state,
                             .notes = {hear_note, post},
                             .on_change = {hear_change, post},
                             .wanted = wanted,
                             .survey = &post->survey,
                             .station = post->station,
                             .restored = post->restored}};
    TEXT_COPY(change->task.writer, hall->ward.writer);
    if (!errand_send(&hall->errands, carry_out, finish_change, change)) {
        free(change);
        return FAIL(error, ERROR_SYSTEM, "partd cannot start a thread");
    }
    post->changing = true;
    post->station = NULL;
    if (wanted > post->mode) post->mode = wanted; /* the most that it can be until the errand is back */
    return true;
}

/* A card that has failed is opened afresh once its jobs have gone, in case it has come back. */
static bool is_change_due(const card_post *post, post_mode needed, double now_s) {
    if (needed < post->mode) return true;
    bool spoiled = post_is_open(post) && post->news.lost && post->claims.count == 0;
    return (needed > post->mode || spoiled) && now_s >= post->retry_at_s;
}

void post_review(card_post *post, double now_s) {
    if (post->changing) return;
    post_mode needed = needed_mode(post);
    if (!is_change_due(post, needed, now_s)) {
        if (!post->knows_processes) post_survey(post, now_s);
        claims_answer_waiting(post, now_s);
    } else if (!post->surveying) {
        part_error cause;
        post_collect(post, now_s);
        if (needed == post->mode) post->retry_at_s = now_s + RETRY_S;
        if (begin_change(post, needed, &cause)) return;
        post->retry_at_s = now_s + RETRY_S;
        hall_log_sparingly(post->hall, "%s: %s", post->id, cause.message);
        claims_refuse_waiting(post, needed, &cause);
    }
    arbiter_settle(post, now_s);
    arbiter_announce(post, now_s);
}

void post_collect(card_post *post, double now_s) {
    if (!post_is_open(post)) return;
    station_collect(post->station, &post->news);
    accounts_update(post, now_s);
    rationing_hear(post, now_s);
}

static void take_survey(void *context) {
    card_post *post = context;
    survey_take(&post->survey, post->station->card, clock_now_s());
}

static void finish_survey(void *context) {
    card_post *post = context;
    post->surveying = false;
    take_in_survey(post);
    post_review(post, clock_now_s());
}

void post_survey(card_post *post, double now_s) {
    if (post->claims.count == 0) {
        post->processes.count = 0;
        post->knows_processes = false;
        return;
    }
    bool due = !post->knows_processes || now_s >= post->surveyed_s + BETWEEN_SURVEYS_S;
    if (!post_is_open(post) || post->surveying || !due) return;
    post->surveyed_s = now_s;
    post->surveying = errand_send(&post->hall->errands, take_survey, finish_survey, post);
}

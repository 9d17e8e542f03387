/* The half of a tenancy that speaks to partd. */
#include "base/clock.h"
#include "base/text.h"
#include "broker/description.h"
#include "broker/tenancy_state.h"

#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>

/* A wish for less, which another job's greater need overrules anyway, is in no hurry. */
static const double BETWEEN_WISHES_S = 0.025, BETWEEN_IDLE_WISHES_S = 1;

partd_tenancy *tenancy_open(const tenancy_terms *terms, part_error *error) {
    partd_tenancy *tenancy = calloc(1, sizeof *tenancy);
    if (!tenancy) {
        (void)FAIL_MEMORY(error);
        return NULL;
    }
    TEXT_COPY(tenancy->program, terms->program);
    tenancy->priority = terms->priority > 0 ? terms->priority : 1;
    tenancy->notes = terms->notes;
    tenancy->turn = tenancy->lock = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
    tenancy->changed = (pthread_cond_t)PTHREAD_COND_INITIALIZER;
    tenancy->connected = tenancy_dial(tenancy, &tenancy->connection, error);
    if (tenancy->connected) {
        errno = pthread_create(&tenancy->listener, NULL, tenancy_listen, tenancy);
        if (errno == 0) return tenancy;
        error_set_errno(error, "cannot start a thread to hear partd");
    }
    partd_disconnect(&tenancy->connection);
    free(tenancy);
    return NULL;
}

/* Under the lock. The listener finds the break, and deals with it. */
static void hang_up(const partd_tenancy *tenancy) {
    if (tenancy->connection.socket >= 0) shutdown(tenancy->connection.socket, SHUT_RDWR);
}

void tenancy_close(partd_tenancy *tenancy) {
    if (!tenancy) return;
    pthread_mutex_lock(&tenancy->lock);
    tenancy->closing = true;
    hang_up(tenancy);
    pthread_cond_broadcast(&tenancy->changed);
    pthread_mutex_unlock(&tenancy->lock);
    pthread_join(tenancy->listener, NULL);
    json_decref(tenancy->reply);
    free(tenancy);
}

/* Under the lock. */
static void tell(partd_tenancy *tenancy, const char *request, json_t *arguments) {
    if (!tenancy->connected)
        json_decref(arguments);
    else if (!partd_send(&tenancy->connection, request, arguments, NULL))
        hang_up(tenancy);
}

/* With the turn and the lock. */
static json_t *ask(partd_tenancy *tenancy, const char *request, json_t *arguments, part_error *error) {
    struct timespec deadline = clock_timespec(clock_now_s() + PARTD_REPLY_WAIT_S);
    json_decref(tenancy->reply);
    tenancy->reply = NULL;
    tell(tenancy, request, arguments);
    while (tenancy->connected && !tenancy->reply &&
           pthread_cond_clockwait(&tenancy->changed, &tenancy->lock, CLOCK_MONOTONIC, &deadline) == 0) {
    }
    json_t *reply = tenancy->reply;
    tenancy->reply = NULL;
    if (reply) return wire_accept_reply(reply, error);
    hang_up(tenancy); /* or the late reply would be taken for the next one's */
    error_set(error, ERROR_LOST, "partd %s", tenancy->connected ? "does not answer" : "has gone");
    return NULL;
}

static void take_turn(partd_tenancy *tenancy) {
    pthread_mutex_lock(&tenancy->turn);
    pthread_mutex_lock(&tenancy->lock);
}

static void end_turn(partd_tenancy *tenancy) {
    pthread_mutex_unlock(&tenancy->lock);
    pthread_mutex_unlock(&tenancy->turn);
}

card_claim *tenancy_claim(partd_tenancy *tenancy, gpu *card, claim_purpose purpose, herald on_news,
                          part_error *error) {
    take_turn(tenancy);
    card_claim *claim = tenancy->claims;
    while (claim->tenancy) claim++; /* there is a place for every card that can be listed */
    *claim = (card_claim){.tenancy = tenancy, .purpose = purpose, .on_news = on_news, .gpu_s = UNKNOWN};
    TEXT_COPY(claim->card_id, card->id);
    json_t *reply = ask(tenancy, "claim", tenancy_claim_arguments(claim), error);
    if (reply && purpose != CLAIM_WATCH) description_apply(reply, card);
    if (!reply) {
        claim->tenancy = NULL;
        claim = NULL;
    }
    json_decref(reply);
    end_turn(tenancy);
    return claim;
}

/* Under the lock. */
static void send_wish(card_claim *claim, gpu_limits wish, double now_s) {
    tell(claim->tenancy, "want",
         json_pack("{s:o, s:o}", "card", json_from_text(claim->card_id), "limits", wire_from_limits(wish)));
    claim->sent = wish;
    claim->sent_s = now_s;
}

bool claim_release(card_claim *claim, double *energy_j, part_error *error) {
    partd_tenancy *tenancy = claim->tenancy;
    claim_want(claim, NO_LIMITS, INFINITY); /* so that the card need not wait for its turn */
    take_turn(tenancy);
    json_t *reply = claim->granted ? ask(tenancy, "release",
                                         json_pack("{s:o}", "card", json_from_text(claim->card_id)), NULL)
                                   : NULL;
    *energy_j = claim->interrupted ? UNKNOWN : json_reading_at(reply, "energy_j");
    claim->tenancy = NULL;
    end_turn(tenancy);
    /* With no reply, the end of the connection has released it. */
    bool restored = !json_is_false(json_object_get(reply, "restored"));
    json_decref(reply);
    return restored || FAIL(error, ERROR_SYSTEM, "partd could not, and its log says why");
}

void claim_want(card_claim *claim, gpu_limits wish, double now_s) {
    pthread_mutex_lock(&claim->tenancy->lock);
    bool idle = claim->standing.company.other_jobs > 0 && limits_are_within(wish, claim->sent) &&
                !limits_are_within(claim->standing.applied, claim->sent);
    if (claim->granted && claim->tenancy->connected && !limits_are_same(wish, claim->sent) &&
        now_s >= claim->sent_s + (idle ? BETWEEN_IDLE_WISHES_S : BETWEEN_WISHES_S))
        send_wish(claim, wish, now_s);
    pthread_mutex_unlock(&claim->tenancy->lock);
}

void claim_read(card_claim *claim, card_standing *standing) {
    pthread_mutex_lock(&claim->tenancy->lock);
    *standing = claim->standing;
    pthread_mutex_unlock(&claim->tenancy->lock);
}

void claim_set_gpu_time(card_claim *claim, double gpu_s) {
    pthread_mutex_lock(&claim->tenancy->lock);
    claim->gpu_s = gpu_s;
    pthread_mutex_unlock(&claim->tenancy->lock);
}

/* Under the lock. */
static void send_report(partd_tenancy *tenancy, job_report report, double now_s) {
    int oldest = RATE_REPORTS - 1;
    while (oldest > 0 && tenancy->reported[oldest].time_s == 0) oldest--;
    double span_s = tenancy->reported[oldest].time_s > 0 ? now_s - tenancy->reported[oldest].time_s : UNKNOWN;
    report.fps = (report.frames - tenancy->reported[oldest].frames) / span_s;
    report.work_per_s = (report.work - tenancy->reported[oldest].work) / span_s;
    memmove(tenancy->reported + 1, tenancy->reported, sizeof tenancy->reported - sizeof *tenancy->reported);
    tenancy->reported[0].time_s = now_s;
    tenancy->reported[0].frames = report.frames;
    tenancy->reported[0].work = report.work;

    json_t *message = report_encode(&report, true), *times = json_object();
    for (const card_claim *claim = tenancy->claims; claim < tenancy->claims + GPU_LIST_MAX; claim++)
        if (claim->tenancy && is_known(claim->gpu_s))
            json_object_set_new(times, claim->card_id, json_from_reading(claim->gpu_s));
    json_object_set_new(message, "gpu_s", times);
    tell(tenancy, "report", message);
}

void tenancy_report(partd_tenancy *tenancy, const job_report *report, double now_s) {
    pthread_mutex_lock(&tenancy->lock);
    if (now_s >= tenancy->reported[0].time_s + REPORT_PERIOD_S) send_report(tenancy, *report, now_s);
    pthread_mutex_unlock(&tenancy->lock);
}

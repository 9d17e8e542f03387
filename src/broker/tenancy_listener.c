/* The half of a tenancy that hears partd, and returns to it after a break. */
#include "base/clock.h"
#include "broker/tenancy_state.h"

#include <string.h>

/* partd logs each refusal. */
static const double REDIAL_S = 0.5, REDIAL_IF_DENIED_S = 10, LONG_WAIT_S = 3600;

bool tenancy_dial(const partd_tenancy *tenancy, partd_connection *connection, part_error *error) {
    if (!partd_connect(connection, error)) return false;
    json_t *reply = partd_ask(
        connection, "job",
        json_pack("{s:o, s:f}", "program", json_from_text(tenancy->program), "priority", tenancy->priority),
        error);
    if (!reply) partd_disconnect(connection);
    json_decref(reply);
    return connection->socket >= 0;
}

json_t *tenancy_claim_arguments(const card_claim *claim) {
    return json_pack("{s:o, s:s}", "card", json_from_text(claim->card_id), "purpose",
                     CLAIM_PURPOSE_NAMES[claim->purpose]);
}

/* Under the lock. */
static void grant(card_claim *claim, const json_t *reply) {
    standing_decode(reply, clock_now_s(), &claim->standing);
    claim->sent = NO_LIMITS;
    claim->granted = true;
}

static card_claim *find_claim(partd_tenancy *tenancy, const json_t *message) {
    for (card_claim *claim = tenancy->claims; claim < tenancy->claims + GPU_LIST_MAX; claim++)
        if (claim->tenancy && strcmp(claim->card_id, json_text_at(message, "card", "")) == 0) return claim;
    return NULL;
}

/* A claim's reply is taken in here too, so that it cannot overwrite an event that follows it. Returns the
 * message if it is a reply. */
static json_t *hear(partd_tenancy *tenancy, json_t *message) {
    const char *event = json_text_at(message, "event", ""), *reply = json_text_at(message, "reply", NULL);
    if (strcmp(event, "note") == 0) notify(&tenancy->notes, "%s", json_text_at(message, "text", ""));
    if (json_is_null(json_object_get(message, "reply")))
        notify(&tenancy->notes, "partd has dropped this job: %s", json_text_at(message, "message", ""));
    pthread_mutex_lock(&tenancy->lock);
    card_claim *claim = find_claim(tenancy, message);
    if (claim && reply && strcmp(reply, "claim") == 0 && !json_object_get(message, "error"))
        grant(claim, message);
    if (claim && strcmp(event, "card") == 0) standing_decode(message, clock_now_s(), &claim->standing);
    if (claim) herald_call(claim->on_news);
    pthread_mutex_unlock(&tenancy->lock);
    if (reply) return message;
    json_decref(message);
    return NULL;
}

static json_t *hear_until_reply(partd_tenancy *tenancy, double deadline_s, part_error *error) {
    json_t *message, *reply = NULL;
    while (!reply && (message = partd_receive(&tenancy->connection, deadline_s, error)))
        reply = hear(tenancy, message);
    return reply;
}

static void hear_until_break(partd_tenancy *tenancy) {
    for (part_error cause;;) {
        json_t *reply = hear_until_reply(tenancy, clock_now_s() + LONG_WAIT_S, &cause);
        if (!reply && cause.kind != ERROR_TIMED_OUT) return;
        pthread_mutex_lock(&tenancy->lock);
        json_decref(tenancy->reply);
        tenancy->reply = reply;
        pthread_cond_broadcast(&tenancy->changed);
        pthread_mutex_unlock(&tenancy->lock);
    }
}

/* partd restores the cards of a client that has gone, and its guardian those of a partd that has. Returns
 * whether that is worth telling. */
static bool note_break(partd_tenancy *tenancy) {
    bool governed = false;
    pthread_mutex_lock(&tenancy->lock);
    tenancy->connected = false;
    partd_disconnect(&tenancy->connection);
    for (card_claim *claim = tenancy->claims; claim < tenancy->claims + GPU_LIST_MAX; claim++) {
        if (!claim->tenancy) continue;
        governed |= claim->granted && claim->purpose >= CLAIM_GOVERN && !tenancy->closing;
        claim->granted = false;
        claim->interrupted = true;
        claim->standing.applied = NO_LIMITS;
        claim->standing.applied_at_s = clock_now_s();
        claim->standing.company = (card_company){.imposed = NO_LIMITS, .partd_gone = true};
        herald_call(claim->on_news);
    }
    pthread_cond_broadcast(&tenancy->changed);
    pthread_mutex_unlock(&tenancy->lock);
    return governed;
}

/* False if the tenancy is closing. */
static bool wait_to_redial(partd_tenancy *tenancy, const part_error *last) {
    struct timespec deadline =
        clock_timespec(clock_now_s() + (last->kind == ERROR_DENIED ? REDIAL_IF_DENIED_S : REDIAL_S));
    pthread_mutex_lock(&tenancy->lock);
    while (!tenancy->closing &&
           pthread_cond_clockwait(&tenancy->changed, &tenancy->lock, CLOCK_MONOTONIC, &deadline) == 0) {
    }
    bool goes_on = !tenancy->closing;
    pthread_mutex_unlock(&tenancy->lock);
    return goes_on;
}

/* False if the connection broke. A card that partd now refuses stays as it is. */
static bool claim_again(partd_tenancy *tenancy, const card_claim *claim) {
    part_error cause;
    json_t *reply = partd_send(&tenancy->connection, "claim", tenancy_claim_arguments(claim), &cause)
                        ? hear_until_reply(tenancy, clock_now_s() + PARTD_REPLY_WAIT_S, &cause)
                        : NULL;
    if (!reply) return false;
    reply = wire_accept_reply(reply, &cause);
    if (!reply && claim->purpose >= CLAIM_GOVERN)
        notify(&tenancy->notes, "%s: only watching: %s", claim->card_id, cause.message);
    json_decref(reply);
    return true;
}

/* The turn keeps the claims as they are meanwhile. */
static bool rejoin(partd_tenancy *tenancy, part_error *refusal) {
    partd_connection connection;
    refusal->kind = ERROR_NONE;
    if (!tenancy_dial(tenancy, &connection, refusal)) return false;
    pthread_mutex_lock(&tenancy->turn);
    pthread_mutex_lock(&tenancy->lock);
    tenancy->connection = connection;
    bool whole = !tenancy->closing;
    pthread_mutex_unlock(&tenancy->lock);
    for (card_claim *claim = tenancy->claims; claim < tenancy->claims + GPU_LIST_MAX && whole; claim++)
        if (claim->tenancy) whole = claim_again(tenancy, claim);
    pthread_mutex_lock(&tenancy->lock);
    tenancy->connected = whole;
    pthread_mutex_unlock(&tenancy->lock);
    if (!whole) note_break(tenancy);
    pthread_mutex_unlock(&tenancy->turn);
    return whole;
}

void *tenancy_listen(void *context) {
    partd_tenancy *tenancy = context;
    for (;;) {
        hear_until_break(tenancy);
        bool tells = note_break(tenancy);
        if (tells)
            notify(&tenancy->notes,
                   "partd has gone; the cards return to their owner's settings until it is back");
        part_error refusal = {0};
        do {
            if (!wait_to_redial(tenancy, &refusal)) return NULL;
        } while (!rejoin(tenancy, &refusal));
        if (tells) notify(&tenancy->notes, "partd is back");
    }
}

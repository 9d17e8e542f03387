#include "daemon/requests.h"

#include "base/text.h"
#include "daemon/accounts.h"
#include "daemon/arbiter.h"
#include "daemon/claims.h"
#include "daemon/status.h"

#include <string.h>

static const double LEAST_PRIORITY = 0.01, MOST_PRIORITY = 100;
static const char ID_CHARACTERS[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789-:.";

typedef struct {
    daemon_client *client;
    const json_t *message;
    double now_s;
} request;

static bool serve_hello(const request *asked, part_error *error) {
    (void)error;
    client_reply(asked->client, "hello", json_pack("{s:s}", "partd", PART_VERSION));
    return true;
}

static bool serve_status(const request *asked, part_error *error) {
    (void)error;
    status_send(asked->client, asked->now_s);
    return true;
}

static bool read_program(const request *asked, char name[WIRE_PROGRAM_BYTES], part_error *error) {
    const char *given = json_text_at(asked->message, "program", NULL);
    if (!given) return FAIL(error, ERROR_INVALID, "\"program\" must be text");
    text_format(name, WIRE_PROGRAM_BYTES, "%s", given);
    text_make_printable(name);
    return true;
}

static bool serve_profiles(const request *asked, part_error *error) {
    char name[WIRE_PROGRAM_BYTES];
    if (!read_program(asked, name, error)) return false;
    client_reply(asked->client, "profiles", daemon_config_profiles(&asked->client->hall->config, name));
    return true;
}

static bool serve_job(const request *asked, part_error *error) {
    daemon_client *client = asked->client;
    const json_t *given = json_object_get(asked->message, "priority");
    client_job job = {.priority = !given || json_is_null(given) ? 1 : json_number_value(given),
                      .started_s = asked->now_s,
                      .energy_j = UNKNOWN,
                      .report = report_unknown(JOB_KINDS)};
    if (client->job.number) return FAIL(error, ERROR_INVALID, "this connection has a job already");
    if (!(job.priority >= LEAST_PRIORITY && job.priority <= MOST_PRIORITY))
        return FAIL(error, ERROR_INVALID, "\"priority\" must be from %g to %g", LEAST_PRIORITY,
                    MOST_PRIORITY);
    if (!read_program(asked, job.program, error)) return false;
    job.number = ++client->hall->job_count;
    client->job = job;
    hall_log_sparingly(client->hall, "job %ld (%s) has begun: process %d of user %u", job.number, job.program,
                       (int)client->peer.pid, (unsigned)client->peer.uid);
    client_reply(client, "job", json_pack("{s:I}", "job", (json_int_t)job.number));
    return true;
}

/* NULL on an error. */
static const char *read_card(const request *asked, part_error *error) {
    const char *id = json_text_at(asked->message, "card", "");
    if (*id && strlen(id) < GPU_ID_BYTES && id[strspn(id, ID_CHARACTERS)] == '\0') return id;
    error_set(error, ERROR_INVALID, "\"card\" must be a card's id");
    return NULL;
}

static bool serve_claim(const request *asked, part_error *error) {
    const char *id = read_card(asked, error);
    int purpose = text_find(json_text_at(asked->message, "purpose", ""), CLAIM_PURPOSE_NAMES, CLAIM_PURPOSES);
    if (purpose < 0) return FAIL(error, ERROR_INVALID, "\"purpose\" must be look, watch, govern or tune");
    return id && claims_begin(asked->client, id, (claim_purpose)purpose, error);
}

static bool serve_release(const request *asked, part_error *error) {
    const char *id = read_card(asked, error);
    return id && claims_release(asked->client, id, error);
}

static bool serve_want(const request *asked, part_error *error) {
    const char *id = read_card(asked, error);
    if (!id) return false;
    card_post *post;
    post_claim *claim = claims_find(asked->client, id, &post);
    if (!claim || !claim->granted || claim->purpose < CLAIM_GOVERN)
        return FAIL(error, ERROR_DENIED, "it wants a setting on a card that it does not govern");
    gpu_limits wanted;
    if (!wire_to_limits(json_object_get(asked->message, "limits"), &wanted))
        return FAIL(error, ERROR_INVALID, "each of \"limits\" must be a positive number or null");
    claim->wanted = wanted;
    arbiter_settle(post, asked->now_s);
    return true;
}

static bool serve_report(const request *asked, part_error *error) {
    daemon_client *client = asked->client;
    if (!client->job.number) return FAIL(error, ERROR_INVALID, "only a job can report");
    client->job.report = report_decode(asked->message);
    accounts_share_saving(client);
    const json_t *times = json_object_get(asked->message, "gpu_s");
    for (size_t i = 0; i < client->hall->posts.count; i++) {
        const card_post *post = client->hall->posts.items[i];
        double gpu_s = json_reading_at(times, post->id);
        post_claim *claim = is_known(gpu_s) ? claims_on(post, client) : NULL;
        if (claim) accounts_hear_report(claim, gpu_s, asked->now_s);
    }
    return true;
}

static const struct {
    const char *name;
    bool (*serve)(const request *asked, part_error *error);
    bool has_reply;
    double cost;
} REQUESTS[] = {
    {"want", serve_want, false, 0},
    {"report", serve_report, false, 0},
    {"hello", serve_hello, true, 0},
    {"status", serve_status, true, COST_STATUS},
    {"profiles", serve_profiles, true, COST_LOOKUP},
    {"job", serve_job, true, 0},
    {"claim", serve_claim, true, COST_CLAIM},
    {"release", serve_release, true, 0},
};

static bool dispatch(const request *asked, part_error *error) {
    daemon_client *client = asked->client;
    const char *name = json_text_at(asked->message, "request", NULL);
    json_int_t version = json_integer_value(json_object_get(asked->message, "version"));
    if (!name || version < 1)
        return FAIL(error, ERROR_INVALID, "a request needs \"version\" and \"request\"");
    if (version > WIRE_VERSION)
        return FAIL(error, ERROR_UNSUPPORTED,
                    "partd %s speaks version %d of the protocol, and this client a later one; restart partd "
                    "after an upgrade",
                    PART_VERSION, WIRE_VERSION);
    int found = 0;
    while (found < COUNT_OF(REQUESTS) && strcmp(REQUESTS[found].name, name) != 0) found++;
    bool known = found < COUNT_OF(REQUESTS);
    if (known && !REQUESTS[found].has_reply) return REQUESTS[found].serve(asked, error);
    if (client->wait.post) return FAIL(error, ERROR_INVALID, "it asked again before it was answered");
    part_error cause = {ERROR_UNSUPPORTED, "there is no such request"};
    if (!known ||
        (REQUESTS[found].cost > 0 && !user_pay(client->user, REQUESTS[found].cost, asked->now_s, &cause)) ||
        !REQUESTS[found].serve(asked, &cause))
        client_reply(client, name, wire_from_error(&cause));
    return true;
}

bool requests_serve(daemon_client *client, const char *line, size_t size, double now_s, part_error *error) {
    json_t *message = json_loadb(line, size, JSON_REJECT_DUPLICATES, NULL);
    bool served = json_is_object(message) ? dispatch(&(request){client, message, now_s}, error)
                                          : FAIL(error, ERROR_INVALID, "its request is no JSON object");
    json_decref(message);
    return served;
}

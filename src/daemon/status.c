#include "daemon/status.h"

#include "base/clock.h"
#include "daemon/claims.h"
#include "daemon/client.h"

#include <stdlib.h>

/* A long status takes milliseconds to write out, and one user's burst of requests would hold up the loop. */
enum { MANY_CLIENTS = 64 };
static const double REUSE_S = 0.25;

static const char *const MODE_NAMES[] = {
    [POST_CLOSED] = "closed", [POST_WATCHING] = "watching", [POST_HOLDING] = "holding"};

static gpu_sample latest_of(const card_post *post) {
    return post_is_open(post) ? post->news.latest : gpu_sample_unknown(0);
}

static json_t *encode_card(const card_post *post) {
    bool open = post_is_open(post);
    gpu_sample latest = latest_of(post);
    return json_pack("{s:o, s:s, s:o, s:s, s:o, s:o, s:o, s:o, s:o, s:o, s:o, s:o, s:i, s:b, s:b}", "id",
                     json_from_text(post->id), "vendor", post->vendor, "name", json_from_text(post->name),
                     "mode", MODE_NAMES[post->mode], "power_w", json_from_reading(latest.power_w), "core_mhz",
                     json_from_reading(latest.core_mhz), "mem_mhz", json_from_reading(latest.memory_mhz),
                     "temperature_c", json_from_reading(latest.temperature_c), "utilization",
                     json_from_reading(latest.utilization), "energy_j", json_from_reading(post->energy_j),
                     "applied", wire_from_limits(open ? post->news.applied : NO_LIMITS), "imposed_by",
                     standing_encode_cause(open ? post->imposed_by : IMPOSED_BY_NOTHING), "jobs",
                     post_count_jobs(post), "other_users", post_is_held(post) && post->other_users, "lost",
                     open && post->news.lost);
}

static json_t *encode_job(const daemon_client *client, double now_s) {
    const client_job *job = &client->job;
    json_t *cards = json_array();
    double power_w = UNKNOWN;
    for (size_t i = 0; i < client->hall->posts.count; i++) {
        const card_post *post = client->hall->posts.items[i];
        const post_claim *claim = claims_on(post, client);
        if (!claim || !claim_is_job(claim)) continue;
        double own_w = claim->share * latest_of(post).power_w;
        if (is_known(own_w)) power_w = known_or(power_w, 0) + own_w;
        json_array_append_new(
            cards, json_pack("{s:o, s:s, s:o, s:o, s:o, s:f}", "id", json_from_text(post->id), "purpose",
                             CLAIM_PURPOSE_NAMES[claim->purpose], "wanted", wire_from_limits(claim->wanted),
                             "energy_j", json_from_reading(claim->energy_j), "power_w",
                             json_from_reading(own_w), "gpu_share", claim->share));
    }
    json_t *object = json_pack(
        "{s:I, s:i, s:I, s:o, s:o, s:f, s:f, s:b, s:o, s:o, s:o}", "job", (json_int_t)job->number, "pid",
        (int)client->peer.pid, "uid", (json_int_t)client->peer.uid, "user",
        json_from_text(client->user->name), "program", json_from_text(job->program), "priority",
        job->priority, "age_s", now_s - job->started_s, "silent", client_is_silent(client, now_s), "energy_j",
        json_from_reading(job->energy_j), "power_w", json_from_reading(power_w), "cards", cards);
    json_object_update_new(object, report_encode(&job->report, false));
    return object;
}

static json_t *limit_or_null(double limit) { return json_from_reading(limit > 0 ? limit : UNKNOWN); }

json_t *status_encode(const daemon_hall *hall, double now_s) {
    json_t *cards = json_array(), *jobs = json_array();
    for (size_t i = 0; i < hall->posts.count; i++)
        if (hall->posts.items[i]->vendor) json_array_append_new(cards, encode_card(hall->posts.items[i]));
    for (size_t i = 0; i < hall->clients.count; i++)
        if (hall->clients.items[i]->job.number)
            json_array_append_new(jobs, encode_job(hall->clients.items[i], now_s));
    return json_pack("{s:s, s:f, s:o, s:o, s:o, s:o, s:I, s:I}", "partd", PART_VERSION, "uptime_s",
                     now_s - hall->started_s, "budget_w", limit_or_null(hall->config.budget_w), "max_temp_c",
                     limit_or_null(hall->config.max_temperature_c), "cards", cards, "jobs", jobs,
                     "clients_refused", (json_int_t)hall->refused_count, "clients_dropped",
                     (json_int_t)hall->dropped_count);
}

void status_send(daemon_client *client, double now_s) {
    daemon_hall *hall = client->hall;
    if (hall->clients.count <= MANY_CLIENTS || now_s >= hall->status.made_s + REUSE_S) {
        free(hall->status.line);
        hall->status.line = wire_reply_line("status", status_encode(hall, now_s), &hall->status.size);
        hall->status.made_s = hall->clients.count > MANY_CLIENTS ? clock_now_s() : 0;
    }
    if (hall->status.line) client_send_line(client, hall->status.line, hall->status.size);
}

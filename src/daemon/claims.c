#include "daemon/claims.h"

#include "base/clock.h"
#include "broker/description.h"
#include "daemon/arbiter.h"
#include "daemon/client.h"
#include "gpu/discover.h"

#include <stdlib.h>

static post_mode mode_for(claim_purpose purpose) {
    return purpose >= CLAIM_GOVERN ? POST_HOLDING : POST_WATCHING;
}

post_claim *claims_on(const card_post *post, const daemon_client *client) {
    for (post_claim *claim = post->claims.items; claim < post->claims.items + post->claims.count; claim++)
        if (claim->client == client) return claim;
    return NULL;
}

post_claim *claims_find(const daemon_client *client, const char *card_id, card_post **post) {
    card_post *found = post_find(client->hall, card_id);
    if (post) *post = found;
    return found ? claims_on(found, client) : NULL;
}

static void remove_claim(card_post *post, const post_claim *claim) {
    claim->client->claim_count--;
    ARRAY_REMOVE(post->claims, (size_t)(claim - post->claims.items));
}

/* Each has a thread, which outlasts the claim if the driver hangs. */
static int count_searches(const daemon_hall *hall, const daemon_user *user) {
    int count = 0;
    for (size_t i = 0; i < hall->posts.count; i++) {
        const card_post *post = hall->posts.items[i];
        count += post->changing && !post->vendor && post->finder == user;
    }
    return count;
}

bool claims_begin(daemon_client *client, const char *card_id, claim_purpose purpose, part_error *error) {
    if (claims_find(client, card_id, NULL)) return FAIL(error, ERROR_INVALID, "this card is claimed already");
    if (purpose != CLAIM_LOOK && !client->job.number)
        return FAIL(error, ERROR_INVALID, "only a job can claim a card to %s it",
                    CLAIM_PURPOSE_NAMES[purpose]);
    card_post *post = post_find(client->hall, card_id);
    if ((!post || (!post->vendor && !post->changing)) &&
        count_searches(client->hall, client->user) >= GPU_LIST_MAX)
        return FAIL(error, ERROR_BUSY, "partd is still looking for too many cards that this user has named");
    post = post_for(client->hall, card_id);
    post_claim claim = {.client = client,
                        .purpose = purpose,
                        .wanted = NO_LIMITS,
                        .reported_gpu_s = UNKNOWN,
                        .reported_busy = UNKNOWN,
                        .energy_j = UNKNOWN};
    if (!post || !ARRAY_PUSH(post->claims, claim)) return FAIL_MEMORY(error);
    if (!post->changing) post->finder = client->user;
    client->claim_count++;
    client_begin_wait(client, (client_wait){.post = post, .is_claim = true});
    post->retry_at_s = 0;
    hall_wake(client->hall);
    post_review(post, clock_now_s());
    return true;
}

bool claims_release(daemon_client *client, const char *card_id, part_error *error) {
    card_post *post;
    post_claim *claim = claims_find(client, card_id, &post);
    if (!claim) return FAIL(error, ERROR_INVALID, "this card is not claimed");
    double now_s = clock_now_s();
    post_collect(post, now_s);
    client_begin_wait(
        client,
        (client_wait){.post = post, .energy_j = claim->energy_j, .governed = claim->purpose >= CLAIM_GOVERN});
    remove_claim(post, claim);
    post_review(post, now_s);
    return true;
}

static void answer_release(daemon_client *client, bool restored) {
    client_end_wait(client);
    client_reply(client, "release",
                 json_pack("{s:o, s:b}", "energy_j", json_from_reading(client->wait.energy_j), "restored",
                           restored || !client->wait.governed));
}

static void refuse_claim(card_post *post, daemon_client *client, const part_error *cause) {
    remove_claim(post, claims_on(post, client));
    client_end_wait(client);
    client_reply(client, "claim", wire_from_error(cause));
}

void claims_give_up(daemon_client *client) {
    if (client->wait.is_claim)
        refuse_claim(client->wait.post, client,
                     &(part_error){ERROR_TIMED_OUT, "the card's driver is not answering partd"});
    else
        answer_release(client, false);
}

void claims_end_all(daemon_client *client) {
    client->wait.post = NULL;
    for (size_t i = 0; i < client->hall->posts.count; i++) {
        card_post *post = client->hall->posts.items[i];
        const post_claim *claim = claims_on(post, client);
        if (!claim) continue;
        remove_claim(post, claim);
        post_review(post, clock_now_s());
    }
}

bool claims_await(const card_post *post) {
    for (size_t i = 0; i < post->hall->clients.count; i++)
        if (post->hall->clients.items[i]->wait.post == post) return true;
    return false;
}

static bool check_claim(const card_post *post, const post_claim *claim, part_error *error) {
    if (post->news.lost) return FAIL(error, ERROR_LOST, "the card has failed");
    return claim->purpose != CLAIM_TUNE || arbiter_standing(post, claim).company.other_jobs == 0 ||
           FAIL(error, ERROR_BUSY, "another job is running on it, and tuning needs the card alone");
}

static void answer_claim(card_post *post, daemon_client *client, double now_s) {
    post_claim *claim = claims_on(post, client);
    part_error cause;
    if (post->mode < mode_for(claim->purpose)) return;
    if (claim->purpose >= CLAIM_GOVERN && !post->knows_processes) return; /* whom it could slow */
    if (!check_claim(post, claim, &cause)) {
        refuse_claim(post, client, &cause);
        return;
    }
    post_collect(post, now_s); /* what came before is not this job's */
    claim->granted = true;
    arbiter_settle(post, now_s);
    card_standing standing = arbiter_standing(post, claim);
    json_t *reply = standing_encode(&standing, true, now_s);
    json_object_update_new(reply,
                           description_encode(post->station->card, post->bounds.floor, post->bounds.ceiling));
    json_object_set_new(reply, "card", json_from_text(post->id));
    client_end_wait(client);
    client_reply(client, "claim", reply);
}

void claims_answer_waiting(card_post *post, double now_s) {
    for (size_t i = 0; i < post->hall->clients.count; i++) {
        daemon_client *client = post->hall->clients.items[i];
        if (client->wait.post != post) continue;
        if (client->wait.is_claim)
            answer_claim(post, client, now_s);
        else
            answer_release(client, post->restored);
    }
}

void claims_refuse_waiting(card_post *post, post_mode wanted, const part_error *cause) {
    for (size_t i = post->claims.count; i-- > 0;) {
        const post_claim *claim = &post->claims.items[i];
        post_mode needed = mode_for(claim->purpose);
        if (claim->granted || needed <= post->mode) continue;
        if (needed <= wanted)
            refuse_claim(post, claim->client, cause);
        else
            post->retry_at_s = 0; /* it came while a lesser opening was under way */
    }
}

void claims_broadcast(const card_post *post, json_t *event) {
    size_t size;
    char *line = wire_line(event, &size);
    for (size_t i = 0; line && i < post->claims.count; i++)
        if (claim_is_job(&post->claims.items[i])) client_send_line(post->claims.items[i].client, line, size);
    free(line);
}

void claims_pass_on(const card_post *post, const char *note) {
    claims_broadcast(post, json_pack("{s:s, s:o}", "event", "note", "text", json_from_text(note)));
}

#include "daemon/accounts.h"

#include "daemon/claims.h"
#include "daemon/client.h"
#include "govern/monitor.h"

/* So that a card on which nothing runs is shared equally. */
static const double LEAST_BUSY = 1e-6;

void accounts_hear_report(post_claim *claim, double gpu_s, double now_s) {
    if (now_s <= claim->reported_at_s) return;
    claim->reported_busy = clamp((gpu_s - claim->reported_gpu_s) / (now_s - claim->reported_at_s), 0, 1);
    claim->reported_gpu_s = gpu_s;
    claim->reported_at_s = now_s;
}

void accounts_share_saving(daemon_client *client) {
    client_job *job = &client->job;
    if (!is_known(job->report.saved_j)) return;
    running_mean share = {0};
    for (size_t i = 0; i < client->hall->posts.count; i++) {
        const post_claim *claim = claims_on(client->hall->posts.items[i], client);
        if (claim && claim_is_job(claim) && claim->share > 0) mean_add(&share, claim->share, 1);
    }
    job->own_saved_j += known_or(mean_value(&share), 1) * (job->report.saved_j - job->cards_saved_j);
    job->cards_saved_j = job->report.saved_j;
    job->report.saved_j = job->own_saved_j;
}

/* The nearest of the process's ancestors that is a job on the card, or NULL. */
static post_claim *claim_of(const card_post *post, const card_process *process) {
    for (const pid_t *pid = process->lineage; pid < process->lineage + SURVEY_ANCESTORS && *pid; pid++)
        for (post_claim *claim = post->claims.items; claim < post->claims.items + post->claims.count; claim++)
            if (claim_is_job(claim) && claim->client->peer.pid == *pid) return claim;
    return NULL;
}

/* The driver's word, else the job's own; a job that gives none is taken to work all the time. Returns how
 * busy the card is with work that belongs to no job. */
static double weigh_claims(card_post *post, double now_s) {
    post_claim *end = post->claims.items + post->claims.count;
    double others = 0;
    for (post_claim *claim = post->claims.items; claim < end; claim++) claim->share = UNKNOWN;
    for (size_t i = 0; i < post->processes.count; i++) {
        const card_process *process = &post->processes.items[i];
        post_claim *claim = claim_of(post, process);
        if (!claim)
            others += known_or(process->busy, process->is_furniture ? 0 : 1);
        else if (is_known(process->busy))
            claim->share = known_or(claim->share, 0) + process->busy;
    }
    for (post_claim *claim = post->claims.items; claim < end; claim++) {
        double said = client_is_silent(claim->client, now_s) ? 0 : known_or(claim->reported_busy, 1);
        claim->share = claim_is_job(claim) ? fmax(known_or(claim->share, said), LEAST_BUSY) : 0;
    }
    return others;
}

void accounts_update(card_post *post, double now_s) {
    post_claim *end = post->claims.items + post->claims.count;
    /* The count can step back when the meter changes its source; it then waits for the old count. */
    double used_j = is_known(post->news.energy_j) ? fmax(0, post->news.energy_j - post->counted_j) : UNKNOWN;
    double total = weigh_claims(post, now_s);
    for (post_claim *claim = post->claims.items; claim < end; claim++) total += claim->share;
    for (post_claim *claim = post->claims.items; claim < end && total > 0; claim++) claim->share /= total;
    if (!is_known(used_j)) return;
    post->counted_j += used_j;
    post->energy_j = known_or(post->energy_j, 0) + used_j;
    for (post_claim *claim = post->claims.items; claim < end; claim++) {
        if (!claim_is_job(claim)) continue;
        claim->energy_j = known_or(claim->energy_j, 0) + claim->share * used_j;
        claim->client->job.energy_j = known_or(claim->client->job.energy_j, 0) + claim->share * used_j;
    }
}

/* The highest priority among the user's jobs on the card; 0 if there is none. */
static double priority_on(const card_post *post, const daemon_user *user) {
    double highest = 0;
    for (const post_claim *claim = post->claims.items; claim < post->claims.items + post->claims.count;
         claim++)
        if (claim_is_job(claim) && claim->client->user == user)
            highest = fmax(highest, claim->client->job.priority);
    return highest;
}

/* A user's cards weigh, on average, what the administrator gave that user. So a job's priority moves watts
 * among its own user's cards, and neither it nor a second job on a card wins any from others. */
double accounts_weight(const card_post *post) {
    double weight = 0;
    for (const post_claim *claim = post->claims.items; claim < post->claims.items + post->claims.count;
         claim++) {
        if (!claim_is_job(claim)) continue;
        running_mean usual = {0};
        for (size_t i = 0; i < post->hall->posts.count; i++) {
            double priority = priority_on(post->hall->posts.items[i], claim->client->user);
            if (priority > 0) mean_add(&usual, priority, 1);
        }
        weight =
            fmax(weight, claim->client->user_priority * claim->client->job.priority / mean_value(&usual));
    }
    return weight > 0 ? weight : 1;
}

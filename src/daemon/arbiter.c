#include "daemon/arbiter.h"

#include "daemon/claims.h"
#include "daemon/client.h"
#include "daemon/ward.h"

/* A card takes few writes a second. If one job could use them up by changing its mind, another's rise would
 * have to wait. */
static const double SHARED_FALL_WAIT_S = 1;

static gpu_limits top_of(const gpu *card) {
    return gpu_fit_limits(card, (gpu_limits){INFINITY, INFINITY, INFINITY});
}

/* The lowest step that is not under the floor, else the highest. */
static double step_over(const double *steps_mhz, int lowest, int count, double floor_mhz) {
    if (count == 0) return UNKNOWN;
    while (lowest < count - 1 && steps_mhz[lowest] < floor_mhz) lowest++;
    return steps_mhz[lowest];
}

void arbiter_fit_bounds(card_post *post) {
    const gpu *card = post->station->card;
    card_bounds given = daemon_config_bounds(&post->hall->config, card->id, card->pci_address);
    gpu_limits top = top_of(card), *floor = &post->bounds.floor, *ceiling = &post->bounds.ceiling;
    floor->cap_w = gpu_fit_limits(card, (gpu_limits){known_or(given.floor.cap_w, 0), UNKNOWN, UNKNOWN}).cap_w;
    floor->core_mhz = step_over(card->clock_steps_mhz, gpu_lowest_clock_step(card), card->clock_step_count,
                                given.floor.core_mhz);
    floor->memory_mhz = step_over(card->memory_steps_mhz, gpu_lowest_memory_step(card),
                                  card->memory_step_count, given.floor.memory_mhz);
    *ceiling = gpu_fit_limits(card, given.ceiling);
    for (limit_kind kind = 0; kind < LIMIT_KINDS; kind++) {
        double *most = limit_at(ceiling, kind);
        if (*most < limit_of(*floor, kind)) *most = limit_of(*floor, kind);
        if (*most >= limit_of(top, kind)) *most = UNKNOWN;
    }
}

static gpu_limits raise_to_floor(const card_post *post, gpu_limits limits) {
    limits = gpu_fit_limits(post->station->card, limits);
    for (limit_kind kind = 0; kind < LIMIT_KINDS; kind++)
        if (limit_of(limits, kind) < limit_of(post->bounds.floor, kind))
            *limit_at(&limits, kind) = limit_of(post->bounds.floor, kind);
    return limits;
}

static bool governs(const post_claim *claim) { return claim->granted && claim->purpose >= CLAIM_GOVERN; }

/* Under sudo, a job is root's and its program is the invoking user's. */
static bool is_spoken_for(const card_post *post, const card_process *process) {
    for (const post_claim *claim = post->claims.items; claim < post->claims.items + post->claims.count;
         claim++) {
        const peer_identity *peer = &claim->client->peer;
        if (!claim_is_job(claim)) continue;
        if (peer->uid == process->uid) return true;
        for (int i = 0; i < SURVEY_ANCESTORS && peer->uid == 0 && process->lineage[i]; i++)
            if (process->lineage[i] == peer->pid) return true;
    }
    return false;
}

static bool has_other_users(const card_post *post) {
    for (size_t i = 0; i < post->processes.count; i++)
        if (!post->processes.items[i].is_furniture && !is_spoken_for(post, &post->processes.items[i]))
            return true;
    return false;
}

/* A limit holds only if every job asks for one of its kind. */
static gpu_limits meet_every_job(const card_post *post, double now_s) {
    gpu_limits wish = NO_LIMITS;
    bool first = true;
    for (const post_claim *claim = post->claims.items; claim < post->claims.items + post->claims.count;
         claim++) {
        if (!claim_is_job(claim)) continue;
        gpu_limits own = NO_LIMITS;
        if (governs(claim) && !client_is_silent(claim->client, now_s))
            own = limits_lower(raise_to_floor(post, claim->wanted), post->bounds.ceiling);
        wish = first ? own : limits_higher(wish, own);
        first = false;
    }
    return wish;
}

void arbiter_settle(card_post *post, double now_s) {
    if (!post_is_held(post)) return;
    post->other_users = has_other_users(post);
    gpu_limits wish = post->other_users ? NO_LIMITS : meet_every_job(post, now_s);
    if (post_count_jobs(post) > 1 && now_s < post->wish_changed_s + SHARED_FALL_WAIT_S)
        wish = limits_higher(wish, post->wish);
    if (!limits_are_same(wish, post->wish)) post->wish_changed_s = now_s;
    post->wish = wish;
    gpu_limits limits = limits_lower(wish, raise_to_floor(post, post->imposed));
    station_hold(post->station, ward_is_raised(post->hall) ? limits : NO_LIMITS);
}

static void describe_controls(const card_post *post, card_standing *standing) {
    gpu_limits top = top_of(post->station->card);
    for (limit_kind kind = 0; kind < LIMIT_KINDS; kind++) {
        gpu_control *control = &standing->controls[kind];
        *control = post->news.controls[kind];
        double most = fmin(limit_of(top, kind), limit_of(post->bounds.ceiling, kind));
        if (control->state != CONTROL_NO && limit_of(post->bounds.floor, kind) >= most)
            gpu_control_set(control, CONTROL_NO,
                            "the floor and ceiling in partd's config leave no range for the %s",
                            limit_name(kind));
    }
}

card_standing arbiter_standing(const card_post *post, const post_claim *claim) {
    const station_news *news = &post->news;
    const gpu_settings *found = &post->station->card->found;
    gpu_limits owner = {news->owner_cap_w > 0 ? news->owner_cap_w : found->cap_w,
                        news->owner_ceiling_mhz > 0 ? news->owner_ceiling_mhz : found->ceiling_mhz, UNKNOWN};
    card_standing standing = {
        .applied = news->applied,
        .owner = limits_lower(owner, post->bounds.ceiling),
        .applied_at_s = news->applied_at_s,
        .reset_at_s = news->reset_at_s,
        .writes = news->writes,
        .lost = news->lost,
        .company = {.imposed = post->imposed,
                    .imposed_by = post->imposed_by,
                    .max_temperature_c = post->hall->config.max_temperature_c,
                    .other_jobs = post_count_jobs(post) - (claim && claim_is_job(claim)),
                    .other_users = post_is_held(post) && post->other_users}};
    describe_controls(post, &standing);
    return standing;
}

void arbiter_announce(card_post *post, double now_s) {
    if (!post_is_open(post)) return;
    card_standing standing = arbiter_standing(post, NULL);
    if (standing_is_same(&standing, &post->announced)) return;
    bool with_controls = !standing_has_same_controls(&standing, &post->announced);
    post->announced = standing;
    if (standing.company.other_jobs-- == 0) return;
    json_t *event = standing_encode(&standing, with_controls, now_s);
    json_object_update_new(event, json_pack("{s:s, s:o}", "event", "card", "card", json_from_text(post->id)));
    claims_broadcast(post, event);
}

#include "daemon/rationing.h"

#include "daemon/accounts.h"
#include "gpu/discover.h"

static bool counts(const card_post *post) { return post_is_open(post) && !post->news.lost; }

void rationing_hear(card_post *post, double now_s) {
    /* A card whose lease is someone else's draws on the budget, but cannot be lowered. */
    gpu_limits floor = post_is_held(post) ? post->bounds.floor : (gpu_limits){INFINITY, INFINITY, INFINITY};
    if (hall_has_limits(post->hall))
        station_ration_observe(&post->ration, &post->news, post->wish, floor, now_s);
}

static void report_unmet(daemon_hall *hall, bool was_unmet) {
    if (hall->ration.unmet && !was_unmet)
        hall_log_sparingly(
            hall, "the budget of %g W cannot be met, as the cards draw %.0f W at their lowest settings",
            hall->config.budget_w, hall->ration.least_w);
}

static void impose(card_post *post, power_limits limits, double now_s) {
    static const imposed_cause CAUSES[HELD_CAUSES] = {[HELD_BY_NOTHING] = IMPOSED_BY_NOTHING,
                                                      [HELD_BY_BUDGET] = IMPOSED_BY_BUDGET,
                                                      [HELD_BY_HEAT] = IMPOSED_BY_HEAT};
    if (!counts(post) || !has_power_limits(&limits)) post->ration = (station_ration){0};
    post->imposed = station_ration_imposed(&post->ration);
    post->imposed_by = CAUSES[post->ration.card.cause];
    if (post->ration.begun)
        station_ration_explain(&post->ration, post->id, limits, &post->hall->options->log, now_s);
}

void rationing_tick(daemon_hall *hall, double now_s) {
    power_limits limits = {.budget_w = hall->config.budget_w,
                           .max_temperature_c = hall->config.max_temperature_c};
    ration_card *cards[GPU_LIST_MAX];
    int count = 0;
    for (size_t i = 0; i < hall->posts.count && count < GPU_LIST_MAX; i++) {
        card_post *post = hall->posts.items[i];
        if (!counts(post) || !post->ration.begun) continue;
        post->ration.card.weight = accounts_weight(post);
        cards[count++] = &post->ration.card;
    }
    bool was_unmet = hall->ration.unmet;
    ration_divide(&hall->ration, cards, count, limits, now_s);
    report_unmet(hall, was_unmet);
    for (size_t i = 0; i < hall->posts.count; i++) impose(hall->posts.items[i], limits, now_s);
}

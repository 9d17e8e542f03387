#include "govern/work_limits.h"

static const double TELL_AFTER_S = 2;

static bool counts(const roster_entry *entry) { return entry->adopted && !entry->news.lost; }

static void divide(work_limits *limits, const gpu_roster *roster, const gpu_limits *wishes, double now_s) {
    const run_config *config = roster->config;
    power_limits own = {.budget_w = config->budget_w, .max_temperature_c = config->max_temperature_c};
    ration_card *cards[GPU_LIST_MAX];
    int count = 0;
    /* Limits come and go with the power source. */
    if (!has_power_limits(&own)) {
        for (int i = 0; i < roster->count; i++) limits->rations[i].begun = false;
        return;
    }
    for (int i = 0; i < roster->count; i++) {
        if (!counts(&roster->entries[i])) continue;
        station_ration_observe(&limits->rations[i], &roster->entries[i].news, wishes[i], NO_LIMITS, now_s);
        cards[count++] = &limits->rations[i].card;
    }
    ration_divide(&limits->plan, cards, count, own, now_s);
    for (int i = 0; i < roster->count; i++)
        if (counts(&roster->entries[i]))
            station_ration_explain(&limits->rations[i], roster->entries[i].station->card->id, own,
                                   &config->notes, now_s);
    if (is_news(limits->plan.unmet, &limits->told_unmet))
        notify(&config->notes,
               "the budget of %g W cannot be met, as the cards draw %.0f W at their lowest settings",
               own.budget_w, limits->plan.least_w);
}

static void explain(work_limits *limits, const run_context *run, limit_cause cause, bool by_partd) {
    const run_config *config = run->config;
    if (!is_news(run->summary->held_s[cause] >= TELL_AFTER_S, &limits->told_held[cause])) return;
    if (by_partd)
        notify(&config->notes, "%s slows the job", machine_limit_name(cause));
    else if (cause == HELD_BY_BUDGET)
        notify(&config->notes, "the budget of %g W slows the job", config->budget_w);
    else
        notify(&config->notes, "the limit of %g C slows the job", config->max_temperature_c);
}

bool work_limits_keep(work_limits *limits, run_context *run, gpu_limits *wishes, double now_s) {
    const gpu_roster *roster = &run->roster;
    limit_cause cause = HELD_BY_NOTHING;
    bool by_partd = false;
    divide(limits, roster, wishes, now_s);
    for (int i = 0; i < roster->count; i++) {
        if (!counts(&roster->entries[i])) continue;
        const card_company *company = &roster->entries[i].news.company;
        gpu_limits lowered = limits_lower(wishes[i], station_ration_imposed(&limits->rations[i]));
        if (!limits_are_within(lowered, company->imposed)) {
            cause = machine_limit_of(company);
            by_partd = true;
        } else if (!limits_are_same(lowered, wishes[i]) && !by_partd) {
            cause = limits->rations[i].card.cause;
        }
        wishes[i] = lowered;
    }
    if (cause) run->summary->held_s[cause] += clamp(now_s - limits->kept_s, 0, 1);
    if (cause) explain(limits, run, cause, by_partd);
    limits->kept_s = now_s;
    return cause != HELD_BY_NOTHING;
}

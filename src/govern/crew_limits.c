#include "govern/crew_limits.h"

#include "govern/station_ration.h"

/* The job aims under partd, so that its work moves to a cooler card before partd slows the hot one. */
static const double AHEAD_OF_PARTD_C = 1;
static const double UNREACHED_BUDGET_W = 1e7; /* has the controller check its watts, and holds nothing back */

static const station_news *news_of(const frame_crew *crew, int seat) {
    const crew_seat *place = &crew->seats[seat];
    return place->entry && !place->dropped ? &place->entry->news : NULL;
}

/* The run's own or the machine's, whichever is lower; 0 for none. */
static double heat_limit_c(const frame_crew *crew) {
    double limit_c = crew->roster->config->max_temperature_c;
    for (int seat = 0; seat < crew->seat_count; seat++) {
        const station_news *news = news_of(crew, seat);
        double machine_c = news ? news->company.max_temperature_c - AHEAD_OF_PARTD_C : 0;
        if (machine_c > 0 && (limit_c == 0 || machine_c < limit_c)) limit_c = machine_c;
    }
    return limit_c;
}

void crew_set_limits(frame_crew *crew) {
    const gpu_roster *roster = crew->roster;
    power_limits limits = {.budget_w = roster->config->budget_w, .max_temperature_c = heat_limit_c(crew)};
    if (crew->serves_a_budget && limits.budget_w == 0) limits.budget_w = UNREACHED_BUDGET_W;
    /* A card that is governed but not used by the program draws on the budget too. */
    for (const roster_entry *entry = roster->entries; entry < roster->entries + roster->count; entry++)
        if (entry->adopted && !entry->news.lost && crew_find_seat(crew, entry) < 0)
            limits.other_w += known_or(entry->news.latest.power_w, 0);
    controller_set_limits(crew->control, limits);
    for (int seat = 0; seat < crew->seat_count; seat++) {
        const station_news *news = news_of(crew, seat);
        if (!news) continue;
        double imposed = binding_applied(&news->company.imposed, crew->seats[seat].knob);
        controller_set_imposed(crew->control, seat,
                               roster->tenancy ? fmin(imposed, later_ceiling_of(news)) : imposed);
    }
}

static void explain_seat(frame_crew *crew, int seat, const limit_status *status) {
    const notifier *notes = &crew->roster->config->notes;
    crew_seat *place = &crew->seats[seat];
    if (!place->entry && crew->seat_count > 1) return; /* it was named when it was seated */
    const char *name = place->entry ? place->entry->station->card->id : "the program's GPU";
    if (is_news(status->no_power[seat], &place->told_no_power))
        notify(notes, "%s reports no power, so --budget %s", name,
               status->counted[seat] ? "goes by an estimate for it" : "leaves it out");
    if (is_news(status->no_temperature[seat] && crew->roster->config->max_temperature_c > 0,
                &place->told_no_temperature))
        notify(notes, "%s reports no temperature, so --max-temp cannot be held for it", name);
}

/* Returns the limit of partd's that has cost frames since the last call. */
static limit_cause count_flat_out(frame_crew *crew, const controller_status *status) {
    limit_cause cause = HELD_BY_NOTHING;
    for (int seat = 0; seat < crew->seat_count && !cause; seat++)
        if (news_of(crew, seat)) cause = machine_limit_of(&news_of(crew, seat)->company);
    double missed_s = status->missed_s[TARGET_GPU_BOUND] - crew->counted_s;
    crew->counted_s = status->missed_s[TARGET_GPU_BOUND];
    if (cause && status->limits.held_by) return HELD_BY_NOTHING; /* the controller has counted it */
    crew->flat_out_s[cause] += missed_s;
    return missed_s > 0 ? cause : HELD_BY_NOTHING;
}

controller_status crew_report(const frame_crew *crew) {
    controller_status status = controller_report(crew->control);
    status.missed_s[TARGET_GPU_BOUND] = crew->flat_out_s[HELD_BY_NOTHING];
    status.limits.held_s[HELD_BY_BUDGET] += crew->flat_out_s[HELD_BY_BUDGET];
    status.limits.held_s[HELD_BY_HEAT] += crew->flat_out_s[HELD_BY_HEAT];
    if (status.missed_s[TARGET_GPU_BOUND] + status.missed_s[TARGET_CPU_BOUND] == 0) status.best_fps = UNKNOWN;
    return status;
}

void crew_explain_limits(frame_crew *crew) {
    const run_config *config = crew->roster->config;
    controller_status whole = controller_report(crew->control);
    limit_status status = whole.limits;
    limit_cause by_machine = count_flat_out(crew, &whole);
    if (status.held_by == HELD_BY_HEAT && heat_limit_c(crew) != config->max_temperature_c)
        by_machine = HELD_BY_HEAT;
    if (by_machine && is_news(true, &crew->told_held[by_machine]))
        notify(&config->notes, "%s holds the rate under %g fps", machine_limit_name(by_machine), config->fps);
    for (int seat = 0; seat < crew->seat_count; seat++) explain_seat(crew, seat, &status);
    if (is_news(status.under_idle, &crew->told_under_idle))
        notify(&config->notes,
               "the budget of %g W cannot be met, as the cards draw %.0f W when idle; work on them is "
               "slowed to as little as one frame a second",
               config->budget_w, status.idle_w);
    if (is_news(status.held_by == HELD_BY_BUDGET && !status.under_idle, &crew->told_held[HELD_BY_BUDGET]))
        notify(&config->notes, "the budget of %g W holds the rate under %g fps", config->budget_w,
               config->fps);
    if (is_news(status.held_by == HELD_BY_HEAT, &crew->told_held[HELD_BY_HEAT]))
        notify(&config->notes, "the limit of %g C holds the rate under %g fps", config->max_temperature_c,
               config->fps);
}

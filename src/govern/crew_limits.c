#include "govern/crew_limits.h"

void crew_set_limits(frame_crew *crew) {
    const gpu_roster *roster = crew->roster;
    power_limits limits = {.budget_w = roster->config->budget_w,
                           .max_temperature_c = roster->config->max_temperature_c};
    /* A card that is governed but not used by the program draws on the budget too. */
    for (const roster_entry *entry = roster->entries; entry < roster->entries + roster->count; entry++)
        if (entry->adopted && !entry->news.lost && crew_find_seat(crew, entry) < 0)
            limits.other_w += known_or(entry->news.latest.power_w, 0);
    controller_set_limits(crew->control, limits);
}

static bool is_news(bool holds, bool *told) {
    bool news = holds && !*told;
    *told |= holds;
    return news;
}

static void explain_seat(frame_crew *crew, int seat, const limit_status *status) {
    const notifier *notes = &crew->roster->config->notes;
    crew_seat *place = &crew->seats[seat];
    if (!place->entry && crew->seat_count > 1) return; /* it was named when it was seated */
    const char *name = place->entry ? place->entry->station->card->id : "the program's GPU";
    if (is_news(status->no_power[seat], &place->told_no_power))
        notify(notes, "%s reports no power, so --budget %s", name,
               status->counted[seat] ? "goes by an estimate for it" : "leaves it out");
    if (is_news(status->no_temperature[seat], &place->told_no_temperature))
        notify(notes, "%s reports no temperature, so --max-temp cannot be held for it", name);
}

void crew_explain_limits(frame_crew *crew) {
    const run_config *config = crew->roster->config;
    limit_status status = controller_report(crew->control).limits;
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

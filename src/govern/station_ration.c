#include "govern/station_ration.h"

static const double HEARD_OUT_S = 3, ROUNDING = 1;

void station_ration_observe(station_ration *ration, const station_news *news, gpu_limits wanted,
                            gpu_limits floor, double now_s) {
    ration_card *card = &ration->card;
    knob_kind knob = news->facts.ladder.knob;
    if (!ration->begun) {
        ration_card_init(card, &news->facts);
        ration->begun_s = now_s;
    } else if (knob != ration->knob) {
        ration_card_set_ladder(card, &news->facts.ladder);
    }
    ration->begun = true;
    ration->knob = knob;
    double written_s = news->change_count > 0 ? news->changes[news->change_count - 1].time_s : now_s;
    appetite_observe_setting(&card->appetite, written_s, binding_applied(&news->applied, knob));
    for (int i = 0; i < news->report_count; i++) appetite_observe_report(&card->appetite, &news->reports[i]);
    card->wanted = binding_applied(&wanted, knob);
    card->floor = binding_applied(&floor, knob);
}

gpu_limits station_ration_imposed(const station_ration *ration) {
    gpu_limits imposed = NO_LIMITS;
    if (ration->begun) *limit_at(&imposed, binding_limit(ration->knob)) = ration->card.imposed;
    return imposed;
}

void station_ration_explain(station_ration *ration, const char *card_id, power_limits limits,
                            const notifier *notes, double now_s) {
    const ration_card *card = &ration->card;
    if (now_s < ration->begun_s + HEARD_OUT_S) return;
    if (is_news(limits.budget_w > 0 && !card->appetite.metered, &ration->told_no_power))
        notify(notes, "%s reports no power, so the budget %s", card_id,
               card->appetite.draw_w[0] > 0 ? "goes by an estimate for it" : "leaves it out");
    if (is_news(limits.max_temperature_c > 0 && !is_known(card->heat.smooth_c), &ration->told_no_temperature))
        notify(notes, "%s reports no temperature, so the limit of %g C cannot be held for it", card_id,
               limits.max_temperature_c);
    if (is_news(card->too_hot, &ration->told_too_hot))
        notify(notes, "%s is over the limit of %g C, and can be set no lower", card_id,
               limits.max_temperature_c);
}

double later_ceiling_of(const station_news *news) {
    const card_ladder *ladder = &news->facts.ladder;
    double most = ladder->knob == KNOB_CAP ? news->owner_cap_w : news->owner_ceiling_mhz;
    return most > 0 && ladder->count > 0 && most + ROUNDING < ladder->rungs[ladder->count - 1] ? most
                                                                                               : UNKNOWN;
}

limit_cause machine_limit_of(const card_company *company) {
    if (company->imposed_by == IMPOSED_BY_NOTHING) return HELD_BY_NOTHING;
    return company->imposed_by == IMPOSED_BY_HEAT ? HELD_BY_HEAT : HELD_BY_BUDGET;
}

const char *machine_limit_name(limit_cause cause) {
    return cause == HELD_BY_HEAT ? "the machine's temperature limit" : "the machine's power budget";
}

#include "tune/fleet.h"

fleet_plan fleet_complete(fleet_plan given) {
    fleet_plan assumed = FLEET_ASSUMED;
    return (fleet_plan){known_or(given.cards, assumed.cards), known_or(given.hours, assumed.hours),
                        known_or(given.price_per_kwh, assumed.price_per_kwh),
                        known_or(given.co2_g_per_kwh, assumed.co2_g_per_kwh),
                        known_or(given.pue, assumed.pue)};
}

static fleet_bill bill_for(fleet_plan plan, double power_w) {
    double kwh = plan.cards * plan.hours * plan.pue * power_w / 1000;
    return (fleet_bill){kwh, kwh * plan.price_per_kwh, kwh * plan.co2_g_per_kwh / 1000};
}

fleet_year fleet_year_of(const gpu_group *group, fleet_plan given) {
    fleet_plan plan = fleet_complete(given);
    double cards_measured = group->compared > 0 ? known_or((*group->members)->gpu_count, 1) : UNKNOWN;
    double reference_w = (group->reference.gpu_wh + group->reference.host_wh) / cards_measured;
    double tuned_w = (group->each_tuned.gpu_wh + group->each_tuned.host_wh) / cards_measured;
    double longer = group->compared > 0 ? group->each_tuned.hours / group->reference.hours - 1 : UNKNOWN;
    return (fleet_year){bill_for(plan, reference_w), bill_for(plan, tuned_w),
                        bill_for(plan, reference_w - tuned_w), plan.hours * longer, plan.cards * longer};
}

#include "govern/binding.h"

#include "base/text.h"

static const double CAP_RUNG_OF_CAP = 0.008;
static const char *const CHOICE_NAMES[] = {
    [USE_EITHER] = "auto", [USE_CLOCKS] = "clocks", [USE_CAPS] = "caps"};

const char *binding_choice_name(control_choice choice) { return CHOICE_NAMES[choice]; }

bool binding_find_choice(const char *name, control_choice *choice, part_error *error) {
    int found = text_find(name, CHOICE_NAMES, COUNT_OF(CHOICE_NAMES));
    if (found < 0) return FAIL(error, ERROR_INVALID, "--control takes auto, clocks or caps, not '%s'", name);
    *choice = (control_choice)found;
    return true;
}

control_choice binding_choice(policy_kind policy, control_choice wanted) {
    return (policy == POLICY_SIMPLE || policy == POLICY_PAPER) && wanted == USE_EITHER ? USE_CAPS : wanted;
}

static bool may_use(const gpu_control *control, knob_rules rules) {
    return control->state != CONTROL_NO || (rules.hypothetical && control->needs_privilege);
}

knob_kind binding_knob(const gpu *card, knob_rules rules) {
    if (!card->opened) return KNOB_NONE;
    if (rules.choice != USE_CAPS && may_use(&card->clock_control, rules))
        return card->found.method == CLOCKS_OFFSET ? KNOB_OFFSET : KNOB_CEILING;
    return rules.choice != USE_CLOCKS && may_use(&card->cap_control, rules) ? KNOB_CAP : KNOB_NONE;
}

static void fill_clock_rungs(const gpu *card, card_ladder *ladder) {
    int top = card->clock_step_count - 1, lowest = gpu_lowest_clock_step(card);
    int stride = (top - lowest) / LADDER_MAX_RUNGS + 1;
    for (int step = top - (top - lowest) / stride * stride; step <= top; step += stride)
        ladder->rungs[ladder->count++] = card->clock_steps_mhz[step];
}

static void fill_cap_rungs(const gpu *card, card_ladder *ladder) {
    double top_w = card->found.cap_w, floor_w = gpu_cap_floor_w(card, top_w);
    double step_w = ceil(fmax(CAP_RUNG_OF_CAP * top_w, (top_w - floor_w) / (LADDER_MAX_RUNGS - 2)));
    for (int step = 0; floor_w + step * step_w < top_w - 0.5; step++)
        ladder->rungs[ladder->count++] = floor_w + step * step_w;
    ladder->rungs[ladder->count++] = top_w;
}

card_ladder binding_ladder(const gpu *card, knob_kind knob) {
    card_ladder ladder = {.knob = knob};
    if (knob == KNOB_CAP) fill_cap_rungs(card, &ladder);
    if (knob == KNOB_CEILING || knob == KNOB_OFFSET) fill_clock_rungs(card, &ladder);
    return ladder;
}

card_facts binding_facts(const gpu *card, knob_kind knob, const gpu_meter *meter, double idle_w) {
    return (card_facts){.ladder = binding_ladder(card, knob),
                        .max_mhz = card->max_mhz,
                        .rated_w = known_or(card->cap_default_w, card->enforced_cap_w),
                        .idle_w = idle_w,
                        .power_window_s = is_known(meter->counter_j) ? METER_PERIOD_S : card->power_window_s};
}

card_report binding_report(const gpu_meter *meter, const meter_reading *reading) {
    return (card_report){reading->fresh.time_s,      reading->fresh.core_mhz, meter->latest.utilization,
                         reading->power_w,           reading->from_s,         reading->to_s,
                         meter->latest.temperature_c};
}

gpu_limits binding_wish(const card_ladder *ladder, double setting, const gpu_limits *applied) {
    /* A card that is wanted at full speed and has not been touched stays untouched. */
    bool untouched =
        ladder->count == 0 || (limits_are_none(*applied) && setting >= ladder->rungs[ladder->count - 1]);
    gpu_limits wish = NO_LIMITS;
    if (!untouched) *limit_at(&wish, binding_limit(ladder->knob)) = setting;
    return wish;
}

double binding_applied(const gpu_limits *applied, knob_kind knob) {
    return knob == KNOB_CAP ? applied->cap_w : applied->core_mhz;
}

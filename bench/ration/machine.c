#include "machine.h"

static const double SLICE_S = 1.0 / MACHINE_SLICES_PER_S, OVER = 1.02, PROFILE_C = 65;
enum { SLICES_PER_TICK = 4 };

bool machine_add(rationed_machine *machine, const char *name, knob_kind knob, uint64_t seed,
                 part_error *error) {
    card_profile profile;
    if (!card_profile_read(name, &profile, error)) return false;
    machine_card *own = &machine->cards[machine->count];
    *own = (machine_card){.card = sim_card_create(&profile, &SIM_REALISTIC, machine->count, seed), .duty = 1};
    if (!own->card) return FAIL_MEMORY(error);
    machine->count++;
    gpu *device = &own->card->device;
    device->power_window_s = profile.power_window_s;
    meter_init(&own->meter);
    steward_begin(&own->steward, device, &(steward_config){0}, NULL);
    card_facts facts = binding_facts(device, knob, &own->meter, UNKNOWN);
    own->ladder = facts.ladder;
    ration_card_init(&own->ration, &facts);
    return true;
}

void machine_free(rationed_machine *machine) {
    for (int i = 0; i < machine->count; i++) gpu_close(&machine->cards[i].card->device);
}

static void observe(machine_card *own, double now_s) {
    meter_reading reading;
    meter_sample(&own->meter, &own->card->device, now_s, &reading, NULL);
    steward_watch(&own->steward, &reading.fresh);
    card_report report = binding_report(&own->meter, &reading);
    if (own->no_power) report.power_w = UNKNOWN;
    if (own->no_temperature) report.temperature_c = UNKNOWN;
    appetite_observe_report(&own->ration.appetite, &report);
}

/* A card that cannot go as low as its part takes more, and the others share the rest. */
static double equal_cap_w(const rationed_machine *machine, const machine_card *own) {
    double low_w = 0, high_w = machine->limits.budget_w;
    while (high_w - low_w > 0.1) {
        double each_w = (low_w + high_w) / 2, total_w = 0;
        for (const machine_card *card = machine->cards; card < machine->cards + machine->count; card++)
            total_w += clamp(each_w, card->ladder.rungs[0], card->ladder.rungs[card->ladder.count - 1]);
        *(total_w > machine->limits.budget_w ? &high_w : &low_w) = each_w;
    }
    return clamp(floor(low_w), own->ladder.rungs[0], own->ladder.rungs[own->ladder.count - 1]);
}

static void tick(rationed_machine *machine, double now_s) {
    ration_card *present[MACHINE_CARDS];
    int count = 0;
    for (machine_card *own = machine->cards; own < machine->cards + machine->count; own++) {
        observe(own, now_s);
        if (!own->absent) present[count++] = &own->ration;
    }
    ration_divide(&machine->plan, present, count, machine->limits, now_s);
    for (machine_card *own = machine->cards; own < machine->cards + machine->count; own++) {
        gpu_steward *steward = &own->steward;
        double setting =
            machine->equal_caps ? equal_cap_w(machine, own) : fmin(own->ration.imposed, own->ration.wanted);
        steward_apply(steward, binding_wish(&own->ladder, setting, &steward->applied), now_s);
        appetite_observe_setting(&own->ration.appetite, now_s,
                                 binding_applied(&steward->applied, own->ladder.knob));
    }
}

/* Returns the energy. */
static double work_for_slice(machine_card *own, double until_s, double run_s) {
    sim_card *card = own->card;
    double before_j = card->energy_j, given = own->absent || own->duty == 0 ? 0 : 1;
    card->work_left = given;
    sim_card_advance(card, until_s - (1 - own->duty) * SLICE_S, false);
    own->speed += (given - card->work_left) / card->steps[card->step_count - 1].speed / run_s;
    card->work_left = 0;
    sim_card_advance(card, until_s, false);
    double used_j = own->absent ? 0 : card->energy_j - before_j;
    own->power_w += used_j / run_s;
    own->hottest_c = fmax(own->hottest_c, card->temperature_c);
    return used_j;
}

machine_score machine_run(rationed_machine *machine, double seconds) {
    machine_score score = {0};
    machine_card *cards = machine->cards, *end = cards + machine->count;
    int writes = 0, working = 0;
    for (machine_card *own = cards; own < end; own++) {
        own->speed = own->power_w = own->hottest_c = 0;
        writes -= own->steward.writes;
    }
    for (long slice = 1; slice <= lround(seconds / SLICE_S); slice++) {
        double now_s = (double)++machine->slice * SLICE_S, second_w = 0;
        double *used_j = &machine->energy_j[machine->slice % MACHINE_SLICES_PER_S];
        *used_j = 0;
        for (machine_card *own = cards; own < end; own++) *used_j += work_for_slice(own, now_s, seconds);
        if (machine->slice % SLICES_PER_TICK == 0) tick(machine, now_s);
        if (slice < MACHINE_SLICES_PER_S) continue;
        for (int i = 0; i < MACHINE_SLICES_PER_S; i++) second_w += machine->energy_j[i];
        score.worst_second_w = fmax(score.worst_second_w, second_w);
        if (second_w > OVER * machine->limits.budget_w) score.last_over_s = (double)slice * SLICE_S - 1;
    }
    for (const machine_card *own = cards; own < end; own++) {
        writes += own->steward.writes;
        score.mean_w += own->power_w;
        working += own->speed > 0;
        if (own->speed > 0) score.speed += log(own->speed / own->duty);
    }
    score.speed = exp(score.speed / working);
    score.writes_per_card_s = writes / seconds / machine->count;
    return score;
}

/* The sum of the logarithms of the speeds, with each card at its best step for a price on watts. */
static double buy_at(const rationed_machine *machine, double price, double *total_w) {
    double sum = 0;
    *total_w = 0;
    for (const machine_card *own = machine->cards; own < machine->cards + machine->count; own++) {
        const sim_card *card = own->card;
        const sim_step *best = card->steps, *top = &card->steps[card->step_count - 1];
        double heat = 1 + card->profile.leakage_per_c * (card->temperature_c - PROFILE_C);
        for (const sim_step *step = card->steps; step <= top; step++)
            if (log(step->speed / best->speed) > price * heat * (step->busy_w - best->busy_w)) best = step;
        sum += own->duty > 0 ? log(best->speed / top->speed) : 0;
        *total_w += own->duty > 0 ? heat * best->busy_w : card->profile.idle_w;
    }
    return sum;
}

double machine_best_speed(const rationed_machine *machine) {
    double low = 0, high = 1, total_w;
    int working = 0;
    for (int i = 0; i < machine->count; i++) working += machine->cards[i].duty > 0;
    while (high - low > 1e-9) {
        buy_at(machine, (low + high) / 2, &total_w);
        *(total_w > machine->limits.budget_w ? &low : &high) = (low + high) / 2;
    }
    /* What is left over is spent at the same price, as by alternating between two steps. */
    double sum = buy_at(machine, high, &total_w);
    return exp((sum + high * (machine->limits.budget_w - total_w)) / working);
}

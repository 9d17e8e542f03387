#include "world.h"

#include "oracle.h"

#include <stdlib.h>
#include <string.h>

typedef struct {
    const world_setup *setup;
    world_result *result;
    int count;
    sim_card *cards[WORLD_CARDS];
    sim_step plain_steps[WORLD_CARDS][SIM_MAX_STEPS];
    gpu_meter meters[WORLD_CARDS];
    gpu_steward stewards[WORLD_CARDS];
    card_facts facts[WORLD_CARDS];
    batch_controller *control;
    random_stream chance;
    double now_s, next_tick_s, full_speed_s, working_s, marked_s;
    long units, units_marked;
} world;

static bool open_card(world *state, const char *name, part_error *error) {
    const world_setup *setup = state->setup;
    card_profile profile;
    if (!card_profile_read(name, &profile, error)) return false;
    if (setup->delay_s > 0) profile.delay_s = setup->delay_s / (1 + SIM_REALISTIC.delay_spread);
    if (setup->rungs > 0) profile.step_mhz = (profile.max_mhz - profile.min_mhz) / (setup->rungs - 1);
    if (setup->no_counter) profile.has_energy_counter = false;
    if (setup->no_counter) profile.power_window_s = 1;
    sim_blur blur = SIM_REALISTIC;
    blur.split_noise = 0; /* the job has noise of its own, which the score must know */
    blur.driver_lowers_clock = false;
    int i = state->count;
    sim_card *card = state->cards[i] = sim_card_create(&profile, &blur, i, setup->seed);
    if (!card) return FAIL_MEMORY(error);
    state->count++;
    card->device.power_window_s = profile.power_window_s;
    memcpy(state->plain_steps[i], card->steps, sizeof card->steps);
    meter_reading idle;
    meter_init(&state->meters[i]);
    meter_sample(&state->meters[i], &card->device, 0, &idle, NULL);
    steward_begin(&state->stewards[i], &card->device, &(steward_config){0}, NULL);
    knob_kind knob = binding_knob(&card->device, (knob_rules){setup->control, false});
    state->facts[i] = binding_facts(&card->device, knob, &state->meters[i], idle.fresh.power_w);
    batch_add_card(state->control, &state->facts[i]);
    return true;
}

static void observe(world *state, int i) {
    const world_setup *setup = state->setup;
    gpu *device = &state->cards[i]->device;
    meter_reading reading;
    meter_sample(&state->meters[i], device, state->now_s, &reading, NULL);
    steward_watch(&state->stewards[i], &reading.fresh);
    card_report report = binding_report(&state->meters[i], &reading);
    if (setup->no_power) report.power_w = UNKNOWN;
    batch_observe_card(state->control, i, &report);
    if (setup->loses_clocks_s > 0 && state->now_s > setup->loses_clocks_s)
        device->clock_control.state = CONTROL_NO;
    knob_kind knob = binding_knob(device, (knob_rules){setup->control, false});
    if (knob == state->facts[i].ladder.knob) return;
    state->facts[i].ladder = binding_ladder(device, knob);
    batch_set_ladder(state->control, i, &state->facts[i].ladder);
}

static void apply(world *state, int i, double setting) {
    gpu_steward *steward = &state->stewards[i];
    double before = binding_applied(&steward->applied, state->facts[i].ladder.knob);
    steward_apply(steward, binding_wish(&state->facts[i].ladder, setting, &steward->applied), state->now_s);
    double after = binding_applied(&steward->applied, state->facts[i].ladder.knob);
    if (known_or(before, -1) == known_or(after, -1)) return;
    batch_observe_setting(state->control, i, state->now_s, after);
    state->result->writes++;
}

static void move_to(world *state, double time_s) {
    for (int i = 0; i < state->count; i++) sim_card_advance(state->cards[i], time_s, false);
    state->now_s = time_s;
}

static void tick(world *state) {
    move_to(state, state->next_tick_s);
    state->next_tick_s += METER_PERIOD_S;
    for (int i = 0; i < state->count; i++) observe(state, i);
    batch_decision decision;
    const world_setup *setup = state->setup;
    bool forced = state->now_s >= setup->forced.from_s && state->now_s < setup->forced.to_s;
    batch_set_overruled(state->control, forced);
    batch_decide(state->control, state->now_s, false, &decision);
    for (int i = 0; i < state->count; i++) apply(state, i, forced ? setup->forced.mhz : decision.setting[i]);
    if (setup->watch) setup->watch(setup->context, state->now_s, &decision);
}

static void wait_until(world *state, double time_s) {
    while (state->next_tick_s <= time_s) tick(state);
    move_to(state, fmax(time_s, state->now_s));
}

static void work_on_cards(world *state, double work) {
    for (int i = 0; i < state->count; i++) sim_card_submit(state->cards[i], work);
    for (;;) {
        bool busy = false;
        double done_s = state->now_s;
        for (int i = 0; i < state->count; i++) {
            sim_card_advance(state->cards[i], state->next_tick_s, true);
            busy |= state->cards[i]->work_left > 0;
            done_s = fmax(done_s, state->cards[i]->now_s);
        }
        if (!busy) {
            move_to(state, done_s);
            return;
        }
        tick(state);
    }
}

static void mark(world *state, bool waits_for_demand) {
    const world_setup *setup = state->setup;
    if (++state->units - state->units_marked < setup->buffered) return;
    double late_s = -setup->jitter_s * log(1 - random_uniform(&state->chance));
    state->marked_s = fmax(state->marked_s, state->now_s + late_s);
    while (state->units_marked < state->units) {
        bool anew = setup->restart > 0 && state->units_marked % setup->restart == 0;
        batch_observe_mark(state->control, &(progress_mark){state->marked_s, (double)++state->units_marked,
                                                            anew, waits_for_demand});
    }
}

/* Gives the cards the phase's curves. Returns the speed of the slowest at its top clock. */
static double shape_cards(world *state, const job_phase *phase) {
    double slowest = INFINITY;
    for (int i = 0; i < state->count; i++) {
        sim_card *card = state->cards[i];
        const sim_step *plain = state->plain_steps[i], *top = &plain[card->step_count - 1];
        double idle_w = card->profile.idle_w, activity = phase->activity > 0 ? phase->activity : 1;
        for (int step = 0; step < card->step_count; step++) {
            double speed = fmin(1, plain[step].speed / top->speed / (1 - phase->roofline));
            card->steps[step].speed = top->speed / (phase->memory_bound + (1 - phase->memory_bound) / speed);
            card->steps[step].busy_w = idle_w + activity * (plain[step].busy_w - idle_w);
        }
        slowest = fmin(slowest, top->speed);
    }
    return slowest;
}

static void play_phase(world *state, const job_phase *phase) {
    const world_setup *setup = state->setup;
    double work = phase->unit_s * (1 - phase->host_share) * shape_cards(state, phase);
    double host_s = phase->unit_s * phase->host_share, units = 0;
    oracle_answer unit =
        oracle_ask(&(oracle_question){state->cards, state->facts, state->count, work, host_s, setup->goal});
    wait_until(state, state->now_s + phase->pause_s);
    double start_s = state->now_s;
    while (units * phase->unit_s < phase->length_s) {
        double size = exp(setup->noise * random_normal(&state->chance) + setup->drift * state->now_s / 60);
        work_on_cards(state, size * work);
        wait_until(state, state->now_s + size * host_s);
        units += size;
        double next_s = phase->demand > 0 ? start_s + units * phase->unit_s / phase->demand : 0;
        mark(state, next_s > state->now_s);
        wait_until(state, next_s);
    }
    state->result->full_speed_j += units * unit.full_speed_j;
    state->result->oracle_j += units * unit.least_j;
    if (phase->demand > 0) return;
    state->full_speed_s += units * phase->unit_s;
    state->working_s += state->now_s - start_s;
}

static void play(world *state) {
    const world_setup *setup = state->setup;
    world_result *result = state->result;
    for (int round = 0; round <= setup->repeats; round++)
        for (int i = 0; i < JOB_PHASES && setup->phases[i].length_s > 0; i++)
            play_phase(state, &setup->phases[i]);
    result->duration_s = state->now_s;
    result->slowdown = 1 - state->full_speed_s / state->working_s;
    result->energy_j = setup->goal.host_w * state->now_s;
    for (int i = 0; i < state->count; i++) result->energy_j += state->cards[i]->energy_j;
    result->believed = batch_report(state->control);
}

bool world_run(const world_setup *setup, world_result *result, part_error *error) {
    *result = (world_result){0};
    world *state = calloc(1, sizeof *state);
    if (!state) return FAIL_MEMORY(error);
    state->setup = setup;
    state->result = result;
    state->chance = random_open(setup->seed, WORLD_CARDS);
    state->next_tick_s = METER_PERIOD_S;
    state->control = batch_create(&setup->goal);
    bool ready = state->control || FAIL_MEMORY(error);
    for (int i = 0; ready && i < WORLD_CARDS && setup->cards[i]; i++)
        ready = open_card(state, setup->cards[i], error);
    if (ready) play(state);
    for (int i = 0; i < state->count; i++) gpu_close(&state->cards[i]->device);
    batch_destroy(state->control);
    free(state);
    return ready;
}

#include "sim/experiment.h"

#include "client/pacer.h"
#include "govern/binding.h"
#include "sim/oracle.h"

#include <stdlib.h>
#include <string.h>

static const double POINT_S = 0.25, MAX_SIMULATED_S = 1e6;

/* The simulated machine, with the same meters, stewards and controller as a live run. */
typedef struct {
    const experiment *setup;
    int count;
    sim_card *cards[CONTROL_MAX_CARDS];
    gpu_meter meters[CONTROL_MAX_CARDS];
    gpu_steward stewards[CONTROL_MAX_CARDS];
    card_ladder ladders[CONTROL_MAX_CARDS];
    controller *control; /* NULL under the oracle */
    oracle_schedule oracle;
    control_decision decision;
    double *work, top_speed;
    double now_s, next_sample_s;
} machine;

const char *sim_policy_name(int policy) {
    return policy == SIM_ORACLE ? "oracle" : policy_name((policy_kind)policy);
}

static void decide(machine *sim) {
    controller_decide(sim->control, sim->now_s, &sim->decision);
    for (int i = 0; i < sim->count; i++) {
        gpu_steward *steward = &sim->stewards[i];
        steward_apply(steward, binding_wish(&sim->ladders[i], sim->decision.setting[i], &steward->applied),
                      sim->now_s);
        controller_observe_setting(sim->control, i, steward->applied_at_s,
                                   binding_applied(&steward->applied));
    }
}

static void move_to(machine *sim, double time_s) {
    for (int i = 0; i < sim->count; i++) sim_card_advance(sim->cards[i], time_s, false);
    sim->now_s = time_s;
}

static void sample_and_decide(machine *sim) {
    move_to(sim, sim->next_sample_s);
    sim->next_sample_s += METER_PERIOD_S;
    for (int i = 0; i < sim->count; i++) {
        meter_reading reading;
        meter_sample(&sim->meters[i], &sim->cards[i]->device, sim->now_s, &reading, NULL);
        steward_watch(&sim->stewards[i], &reading.fresh);
        card_report report = binding_report(&sim->meters[i], &reading);
        controller_observe_card(sim->control, i, &report);
    }
    decide(sim);
}

static void wait_until(machine *sim, double time_s) {
    while (sim->next_sample_s <= time_s) sample_and_decide(sim);
    move_to(sim, time_s);
}

static void render(machine *sim, double work, frame_report *frame) {
    for (int i = 0; i < sim->count; i++)
        if (frame->share[i] > 0) sim_card_submit(sim->cards[i], work * frame->share[i]);
    for (bool busy = true; busy;) {
        busy = false;
        for (int i = 0; i < sim->count; i++) {
            sim_card_advance(sim->cards[i], sim->next_sample_s, true);
            busy |= sim->cards[i]->work_left > 0;
        }
        if (busy) sample_and_decide(sim);
    }
    frame->end_s = frame->start_s;
    for (int i = 0; i < sim->count; i++) {
        if (frame->share[i] <= 0) continue;
        frame->seconds[i] = sim->cards[i]->worked_until_s - frame->start_s;
        frame->end_s = fmax(frame->end_s, sim->cards[i]->worked_until_s);
    }
    move_to(sim, frame->end_s);
}

static frame_report play_frame(machine *sim, int index) {
    frame_report frame = {.start_s = sim->now_s, .timed_by_card = true};
    const oracle_plan *plan = sim->control ? NULL : oracle_plan_for(&sim->oracle, index);
    memcpy(frame.share, plan ? plan->share : sim->decision.share, sizeof frame.share);
    for (int i = 0; plan && i < sim->count; i++)
        if (plan->share[i] > 0) sim_card_pin(sim->cards[i], plan->step[i]);
    render(sim, sim->work[index], &frame);
    return frame;
}

static double energy_j(const machine *sim) {
    double total_j = 0;
    for (int i = 0; i < sim->count; i++) total_j += sim->cards[i]->energy_j;
    return total_j;
}

/* Sums over the frames since a mark. */
typedef struct {
    double from_s, from_j, work;
    int frames, late, unavoidably_late;
    double mhz[CONTROL_MAX_CARDS], share[CONTROL_MAX_CARDS];
} tally;

static tally start_tally(const machine *sim) {
    return (tally){.from_s = sim->now_s, .from_j = energy_j(sim)};
}

static void count_frame(tally *sum, const machine *sim, const frame_report *frame, double work) {
    double deadline_s = LATE_BUDGETS / sim->setup->fps * (1 + 1e-9);
    bool late = frame->end_s - frame->start_s > deadline_s, unavoidable = work / sim->top_speed > deadline_s;
    sum->frames++;
    sum->work += work;
    sum->late += late && !unavoidable;
    sum->unavoidably_late += late && unavoidable;
    for (int i = 0; i < sim->count; i++) {
        sum->mhz[i] += sim->cards[i]->steps[sim->cards[i]->step].mhz;
        sum->share[i] += frame->share[i];
    }
}

static sim_point point_of(const tally *sum, const machine *sim, int next_frame) {
    double span_s = sim->now_s - sum->from_s, fps = sim->setup->fps;
    sim_point point = {(next_frame - sum->frames / 2.0) / fps,
                       sum->frames / span_s,
                       (energy_j(sim) - sum->from_j) / span_s,
                       sum->work / sum->frames * fps / sim->top_speed,
                       {0},
                       {0}};
    for (int i = 0; i < sim->count; i++) {
        point.mhz[i] = sum->share[i] > 0 ? sum->mhz[i] / sum->frames : UNKNOWN;
        point.share[i] = sum->share[i] / sum->frames;
    }
    return point;
}

static int first_counted_frame(const experiment *setup) {
    return (int)fmin(ceil(setup->warm_up_s * setup->fps), 1e9);
}

static void tell_watcher(const machine *sim, int index, const frame_report *frame) {
    tally one = {0};
    count_frame(&one, sim, frame, sim->work[index]);
    sim_frame seen = {index, frame->end_s, energy_j(sim), one.late > 0, sim->control};
    sim->setup->watcher->frame(sim->setup->watcher->context, &seen);
}

static void play(machine *sim, sim_result *result) {
    const experiment *setup = sim->setup;
    int frame_count = setup->load->count, first = first_counted_frame(setup);
    int point_frames = (int)fmax(ceil(POINT_S * setup->fps), ceil((double)frame_count / SIM_MAX_POINTS));
    tally whole = start_tally(sim), recent = whole;
    pacer pace = {0};
    double ready_s = 0;
    for (int index = 0; index < frame_count; index++) {
        if (index == first) whole = start_tally(sim);
        frame_report frame = play_frame(sim, index);
        frame.ready_s = ready_s;
        count_frame(&whole, sim, &frame, sim->work[index]);
        count_frame(&recent, sim, &frame, sim->work[index]);
        if (sim->control) controller_observe_frame(sim->control, &frame);
        if (setup->watcher) tell_watcher(sim, index, &frame);
        if (sim->decision.can_speed_up && frame.end_s - frame.start_s > LATE_BUDGETS / setup->fps)
            decide(sim);
        ready_s = sim->now_s;
        wait_until(sim, pacer_next_start_s(&pace, ready_s, sim->decision.period_s));
        if (recent.frames < point_frames && index < frame_count - 1) continue;
        result->points[result->point_count++] = point_of(&recent, sim, index + 1);
        recent = start_tally(sim);
    }
    sim_point mean = point_of(&whole, sim, frame_count);
    result->power_w = mean.power_w;
    result->fps = mean.fps;
    result->joules_per_frame = mean.power_w / mean.fps;
    result->frames = whole.frames;
    result->late = (double)whole.late / whole.frames;
    result->unavoidably_late = (double)whole.unavoidably_late / whole.frames;
    result->simulated_s = sim->now_s;
}

static bool build_cards(machine *sim, int policy, part_error *error) {
    const experiment *setup = sim->setup;
    sim_blur blur = policy == SIM_ORACLE ? (sim_blur){0} : setup->blur;
    if (setup->card_count == 1) blur.split_noise = 0;
    for (; sim->count < setup->card_count; sim->count++) {
        sim_card *card = sim->cards[sim->count] =
            sim_card_create(&setup->cards[sim->count], &blur, sim->count, setup->seed);
        if (!card) return FAIL_MEMORY(error);
        sim->top_speed += card->steps[card->step_count - 1].speed;
    }
    const frame_load *load = setup->load;
    sim->work = calloc((size_t)load->count, sizeof *sim->work);
    if (!sim->work) return FAIL_MEMORY(error);
    double total_ms = 0;
    for (int i = 0; i < load->count; i++) total_ms += load->frame_ms[i];
    double work_per_ms = setup->demand * sim->top_speed / setup->fps * load->count / total_ms;
    for (int i = 0; i < load->count; i++) sim->work[i] = load->frame_ms[i] * work_per_ms;
    return true;
}

static bool build_governor(machine *sim, int policy, part_error *error) {
    const experiment *setup = sim->setup;
    if (policy == SIM_ORACLE) {
        sim->next_sample_s = INFINITY;
        sim->decision.period_s = 1 / setup->fps;
        return oracle_solve(sim->cards, sim->count, sim->work, setup->load->count, first_counted_frame(setup),
                            setup->fps, &sim->oracle, error);
    }
    sim->control =
        controller_create(&(controller_config){(policy_kind)policy, setup->fps, false, setup->method});
    if (!sim->control) return FAIL_MEMORY(error);
    for (int i = 0; i < sim->count; i++) {
        gpu *device = &sim->cards[i]->device;
        meter_reading idle;
        meter_init(&sim->meters[i]);
        meter_sample(&sim->meters[i], device, 0, &idle, NULL);
        steward_begin(&sim->stewards[i], device, &(steward_config){0}, NULL);
        knob_rules rules = {binding_choice((policy_kind)policy, USE_EITHER), false};
        card_facts facts =
            binding_facts(device, binding_knob(device, rules), &sim->meters[i], idle.fresh.power_w);
        sim->ladders[i] = facts.ladder;
        controller_add_card(sim->control, &facts, NULL);
    }
    sim->next_sample_s = METER_PERIOD_S;
    decide(sim);
    return true;
}

static bool check_setup(const experiment *setup, part_error *error) {
    double load_s = setup->load->count / setup->fps;
    if (first_counted_frame(setup) >= setup->load->count)
        return FAIL(error, ERROR_INVALID,
                    "the load's %d frames last %.3g s at %g fps, which the warm-up of %g s uses up; "
                    "give a longer load or a shorter --warm-up",
                    setup->load->count, load_s, setup->fps, setup->warm_up_s);
    return load_s * fmax(1, setup->demand) <= MAX_SIMULATED_S ||
           FAIL(error, ERROR_INVALID, "the load would last over %g simulated seconds; raise --fps or cut it",
                MAX_SIMULATED_S);
}

bool experiment_run(const experiment *setup, int policy, sim_result *result, part_error *error) {
    if (!check_setup(setup, error)) return false;
    machine *sim = calloc(1, sizeof *sim);
    if (!sim) return FAIL_MEMORY(error);
    sim->setup = setup;
    result->policy = policy;
    result->point_count = 0;
    bool built = build_cards(sim, policy, error) && build_governor(sim, policy, error);
    if (built) play(sim, result);
    for (int i = 0; i < sim->count; i++) gpu_close(&sim->cards[i]->device);
    controller_destroy(sim->control);
    oracle_free(&sim->oracle);
    free(sim->work);
    free(sim);
    return built;
}

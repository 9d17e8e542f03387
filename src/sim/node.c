#include "sim/node.h"

static const double START_UNDER_LIMIT_C = 10;

static double full_speed(const sim_card *card) { return card->steps[card->step_count - 1].speed; }

bool node_open(sim_node *node, const experiment *setup, const sim_blur *blur, int index, part_error *error) {
    node->setup = setup;
    node->next_sample_s = INFINITY;
    node->peaks.second_w = node->peaks.temperature_c = UNKNOWN;
    for (; node->count < setup->card_count; node->count++) {
        sim_card *card = node->cards[node->count] = sim_card_create(
            &setup->cards[node->count], blur, index * CONTROL_MAX_CARDS + node->count, setup->seed);
        if (!card) return FAIL_MEMORY(error);
        if (setup->limits.max_temperature_c > 0)
            sim_card_cool(card, setup->limits.max_temperature_c - START_UNDER_LIMIT_C);
        node->top_speed += full_speed(card);
    }
    return true;
}

void node_close(sim_node *node) {
    for (int i = 0; i < node->count; i++) gpu_close(&node->cards[i]->device);
    if (node->governor && node->governor->destroy) node->governor->destroy(node->state);
}

void node_take_cards(sim_node *node, control_choice choice) {
    for (int i = 0; i < node->count; i++) {
        gpu *device = &node->cards[i]->device;
        meter_reading idle;
        meter_init(&node->meters[i]);
        meter_sample(&node->meters[i], device, 0, &idle, NULL);
        steward_begin(&node->stewards[i], device, &(steward_config){0}, NULL);
        knob_kind knob = binding_knob(device, (knob_rules){choice, false});
        node->facts[i] = binding_facts(device, knob, &node->meters[i], idle.fresh.power_w);
    }
    node->next_sample_s = METER_PERIOD_S;
}

void node_apply(sim_node *node) {
    for (int i = 0; i < node->count; i++) {
        gpu_steward *steward = &node->stewards[i];
        gpu_limits wish = binding_wish(&node->facts[i].ladder, node->decision.setting[i], &steward->applied);
        steward_apply(steward, wish, node->now_s);
    }
}

static double next_peak_step_s(const sim_node *node) {
    return has_power_limits(&node->setup->limits) ? (double)node->peaks.steps / PEAK_STEPS : INFINITY;
}

static void follow_peaks(sim_node *node, double until_s) {
    node_peaks *peaks = &node->peaks;
    for (double at_s; (at_s = next_peak_step_s(node)) <= until_s; peaks->steps++) {
        for (int i = 0; i < node->count; i++) {
            sim_card_advance(node->cards[i], at_s, false);
            peaks->temperature_c = fmax(peaks->temperature_c, node->cards[i]->temperature_c);
        }
        double now_j = node_energy_j(node), *second_ago_j = &peaks->energy_j[peaks->steps % PEAK_STEPS];
        if (at_s >= SIM_BUDGET_GRACE_S + 1) peaks->second_w = fmax(peaks->second_w, now_j - *second_ago_j);
        *second_ago_j = now_j;
    }
}

static void move_to(sim_node *node, double time_s) {
    follow_peaks(node, time_s);
    for (int i = 0; i < node->count; i++) sim_card_advance(node->cards[i], time_s, false);
    node->now_s = time_s;
}

static void sample_and_decide(sim_node *node) {
    move_to(node, node->next_sample_s);
    node->next_sample_s += METER_PERIOD_S;
    for (int i = 0; i < node->count; i++) {
        meter_reading reading;
        meter_sample(&node->meters[i], &node->cards[i]->device, node->now_s, &reading, NULL);
        steward_watch(&node->stewards[i], &reading.fresh);
        card_report report = binding_report(&node->meters[i], &reading);
        if (node->governor->observe_card) node->governor->observe_card(node, i, &report);
    }
    if (node->governor->decide) node->governor->decide(node);
}

void node_wait_until(sim_node *node, double time_s) {
    while (node->next_sample_s <= time_s) sample_and_decide(node);
    move_to(node, time_s);
}

static void render(sim_node *node, double work, frame_report *frame) {
    for (int i = 0; i < node->count; i++)
        if (frame->share[i] > 0) sim_card_submit(node->cards[i], work * frame->share[i]);
    for (bool busy = true; busy;) {
        double until_s = fmin(node->next_sample_s, next_peak_step_s(node));
        busy = false;
        for (int i = 0; i < node->count; i++) {
            sim_card_advance(node->cards[i], until_s, true);
            busy |= node->cards[i]->work_left > 0;
        }
        if (busy) node_wait_until(node, until_s);
    }
    frame->end_s = frame->start_s;
    for (int i = 0; i < node->count; i++) {
        if (frame->share[i] <= 0) continue;
        frame->seconds[i] = node->cards[i]->worked_until_s - frame->start_s;
        frame->end_s = fmax(frame->end_s, node->cards[i]->worked_until_s);
    }
    move_to(node, frame->end_s);
}

void node_play_frame(sim_node *node, int index, double work) {
    /* The wait for other nodes passes for pacing. Taken for the program's own time, it would make the
     * fastest node go faster still. */
    frame_report frame = {.ready_s = node->frame.end_s, .start_s = node->now_s, .timed_by_card = true};
    if (node->governor->begin_frame) node->governor->begin_frame(node, index);
    for (int i = 0; i < node->count; i++)
        frame.share[i] =
            node->setup->fixed_split ? full_speed(node->cards[i]) / node->top_speed : node->decision.share[i];
    render(node, work, &frame);
    node->frame = frame;
    if (node->governor->observe_frame) node->governor->observe_frame(node, &frame);
}

double node_energy_j(const sim_node *node) {
    double total_j = 0;
    for (int i = 0; i < node->count; i++) total_j += node->cards[i]->energy_j;
    return total_j;
}

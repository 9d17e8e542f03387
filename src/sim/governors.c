#include "sim/governors.h"

#include "sim/oracle.h"

#include <stdlib.h>
#include <string.h>

static void report_card(sim_node *node, int card, const card_report *report) {
    controller_observe_card(node->state, card, report);
}

static void ask_controller(sim_node *node) {
    controller_decide(node->state, node->now_s, &node->decision);
    if (node->setup->pacing_only) return;
    node_apply(node);
    for (int i = 0; i < node->count; i++)
        controller_observe_setting(node->state, i, node->stewards[i].applied_at_s,
                                   binding_applied(&node->stewards[i].applied, node->facts[i].ladder.knob));
}

static void report_frame(sim_node *node, const frame_report *frame) {
    controller_observe_frame(node->state, frame);
}

static void destroy_controller(void *control) { controller_destroy(control); }

static const sim_governor CONTROLLER = {.observe_card = report_card,
                                        .decide = ask_controller,
                                        .observe_frame = report_frame,
                                        .destroy = destroy_controller};

const controller *governing_controller(const sim_node *node) {
    return node->governor == &CONTROLLER ? node->state : NULL;
}

/* A frame is late if any node is, so each node aims at a higher rate: higher by about as much as the
 * slowest of so many exceeds the mean. The pacing stays at the target. */
static double node_fps(const sim_cluster *cluster) {
    return cluster->setup->fps * (1 + SLICE_SPREAD * sqrt(2 * log(cluster->count)));
}

bool govern_by_controller(sim_cluster *cluster, policy_kind policy, part_error *error) {
    const experiment *setup = cluster->setup;
    controller_config config = {.policy = policy,
                                .fps = node_fps(cluster),
                                .method = setup->method,
                                .limits = setup->limits,
                                .advise_only = setup->pacing_only};
    for (sim_node *node = cluster->nodes; node < cluster->nodes + cluster->count; node++) {
        node->state = controller_create(&config);
        if (!node->state) return FAIL_MEMORY(error);
        node->governor = &CONTROLLER;
        node_take_cards(node, binding_choice(policy, setup->control));
        for (int i = 0; i < node->count; i++) controller_add_card(node->state, &node->facts[i], NULL);
        ask_controller(node);
    }
    return true;
}

static void follow_schedule(sim_node *node, int index) {
    const oracle_plan *plan = oracle_plan_for(node->state, index);
    memcpy(node->decision.share, plan->share, sizeof plan->share);
    for (int i = 0; i < node->count; i++)
        if (plan->share[i] > 0) sim_card_pin(node->cards[i], plan->step[i]);
}

static void destroy_schedule(void *schedule) {
    oracle_free(schedule);
    free(schedule);
}

/* One schedule, made for each frame's heaviest slice, serves every node. The first node owns it. */
bool govern_by_oracle(sim_cluster *cluster, part_error *error) {
    static const sim_governor OWNER = {.begin_frame = follow_schedule, .destroy = destroy_schedule};
    static const sim_governor FOLLOWER = {.begin_frame = follow_schedule};
    oracle_schedule *schedule = calloc(1, sizeof *schedule);
    if (!schedule) return FAIL_MEMORY(error);
    for (int i = 0; i < cluster->count; i++) {
        cluster->nodes[i].governor = i == 0 ? &OWNER : &FOLLOWER;
        cluster->nodes[i].state = schedule;
        cluster->nodes[i].decision.period_s = 1 / cluster->setup->fps;
    }
    return oracle_solve(cluster->setup, cluster->nodes[0].cards, cluster->heaviest_work, schedule, error);
}

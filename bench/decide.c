/* The time that a decision for eight GPUs takes, and the simulator's speed with three, as JSON. */
#include "base/clock.h"
#include "govern/weights_file.h"
#include "sim/experiment.h"

#include <stdio.h>

enum { FRAMES = 24000, MAX_DECISIONS = 100000 };

static double decision_us[MAX_DECISIONS];
static size_t decision_count;

/* NOLINTBEGIN(bugprone-reserved-identifier): the linker's --wrap gives these names. */
void __real_controller_decide(controller *control, double now_s, control_decision *decision);
void __wrap_controller_decide(controller *control, double now_s, control_decision *decision);

void __wrap_controller_decide(controller *control, double now_s, control_decision *decision) {
    double start_s = clock_now_s();
    __real_controller_decide(control, now_s, decision);
    if (decision_count < MAX_DECISIONS) decision_us[decision_count++] = 1e6 * (clock_now_s() - start_s);
}
/* NOLINTEND(bugprone-reserved-identifier) */

/* Returns simulated seconds for each real one, or 0. */
static double simulate(experiment *setup, int card_count, part_error *error) {
    static const char *const CARDS[] = {"rtx3090", "rtx4080", "rx7900xtx", "a100",
                                        "v100",    "v100s",   "h100",      "rtx3090"};
    static sim_result result;
    for (setup->card_count = 0; setup->card_count < card_count; setup->card_count++)
        if (!card_profile_read(CARDS[setup->card_count], &setup->cards[setup->card_count], error)) return 0;
    decision_count = 0;
    double start_s = clock_now_s();
    return experiment_run(setup, POLICY_PART, &result, error) ? result.simulated_s / (clock_now_s() - start_s)
                                                              : 0;
}

int main(void) {
    static double frame_ms[FRAMES];
    static experiment setup;
    random_stream chance = {1};
    double scene_ms = 10;
    for (int i = 0; i < FRAMES; i++) {
        if (i % 600 == 0) scene_ms = 7 + 6 * random_uniform(&chance);
        frame_ms[i] = scene_ms * exp(0.06 * random_normal(&chance));
    }
    setup = (experiment){
        .load = &(frame_load){frame_ms, FRAMES}, .fps = 60, .demand = 0.7, .seed = 1, .blur = SIM_REALISTIC};
    part_error error;
    setup.method.weights = weights_read(NULL, &error);
    double speed = setup.method.weights ? simulate(&setup, 3, &error) : 0;
    if (speed == 0 || simulate(&setup, 8, &error) == 0) {
        fprintf(stderr, "bench-decide: %s\n", error.message);
        return 1;
    }
    double median_us = quantile(decision_us, decision_count, 0.5),
           p99_us = quantile(decision_us, decision_count, 0.99);
    printf("{\"simulator_speed\": %g, \"median_us\": %g, \"p99_us\": %g}\n", speed, median_us, p99_us);
    return 0;
}

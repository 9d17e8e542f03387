/* The rationing on simulated cards, beside equal power caps and the best possible. */
#include "machine.h"

#include <stdio.h>
#include <stdlib.h>

static const double SETTLING_S = 3, RUN_S = 120, STEP_S = 20, HEAT_RUN_S = 300;
enum { SEEDS = 10 };

typedef struct {
    const char *name, *cards[MACHINE_CARDS];
    double budget_w;
    int idle_cards; /* the first ones, until the load steps */
    knob_kind knob;
} budget_case;

static const budget_case CASES[] = {
    {"3090, 4080", {"rtx3090", "rtx4080"}, 400, 0, KNOB_CEILING},
    {"3090, 4080, 7900 XTX", {"rtx3090", "rtx4080", "rx7900xtx"}, 560, 0, KNOB_CEILING},
    {"H100, A100, 2 V100", {"h100", "a100", "v100", "v100s"}, 650, 0, KNOB_CEILING},
    {"the same, caps only", {"h100", "a100", "v100", "v100s"}, 650, 0, KNOB_CAP},
    {"4 H100", {"h100", "h100", "h100", "h100"}, 1600, 0, KNOB_CEILING},
    {"4 H100, 2 idle", {"h100", "h100", "h100", "h100"}, 1100, 2, KNOB_CEILING},
};

static void open_machine(rationed_machine *machine, const char *const *names, knob_kind knob, int seed) {
    part_error error;
    *machine = (rationed_machine){0};
    for (; *names; names++) {
        if (machine_add(machine, *names, knob, (uint64_t)seed, &error)) continue;
        fprintf(stderr, "bench-ration: %s\n", error.message);
        exit(1);
    }
}

typedef struct {
    double worst, speed, best_speed, writes, recovery_s;
} budget_result;

static budget_result hold_budget(const budget_case *test, bool equal_caps) {
    static rationed_machine machine;
    budget_result result = {.worst = -1};
    for (int seed = 1; seed <= SEEDS; seed++) {
        open_machine(&machine, test->cards, equal_caps ? KNOB_CAP : test->knob, seed);
        machine.limits.budget_w = test->budget_w;
        machine.equal_caps = equal_caps;
        for (int i = 0; i < test->idle_cards; i++) machine.cards[i].duty = 0;
        machine_run(&machine, SETTLING_S);
        machine_score score = machine_run(&machine, RUN_S);
        result.worst = fmax(result.worst, score.worst_second_w / test->budget_w - 1);
        result.speed += score.speed / SEEDS;
        result.best_speed += machine_best_speed(&machine) / SEEDS;
        result.writes += score.writes_per_card_s / SEEDS;
        machine.cards[0].duty = 0;
        machine_run(&machine, STEP_S);
        machine.cards[0].duty = 1;
        result.recovery_s = fmax(result.recovery_s, machine_run(&machine, STEP_S).last_over_s);
        machine_free(&machine);
    }
    return result;
}

static void hold_heat(const char *name, double max_c) {
    static rationed_machine machine;
    double hottest_c = 0, last_c = 0, writes = 0;
    for (int seed = 1; seed <= SEEDS; seed++) {
        open_machine(&machine, (const char *[]){name, NULL}, KNOB_CEILING, seed);
        machine.limits.max_temperature_c = max_c;
        sim_card_cool(machine.cards[0].card, 0);
        writes += machine_run(&machine, HEAT_RUN_S).writes_per_card_s / SEEDS;
        hottest_c = fmax(hottest_c, machine.cards[0].hottest_c);
        last_c += machine.cards[0].card->temperature_c / SEEDS;
        machine_free(&machine);
    }
    printf("%-22s %6.0f %8.1f %8.1f %9.2f\n", name, max_c, hottest_c, last_c, writes);
}

int main(void) {
    printf("Simulated cards, %d seeds. Speed is the geometric mean over busy cards, against full speed.\n\n",
           SEEDS);
    printf("%-22s %6s | %-27s | %-15s | %s\n", "", "", "rationed", "equal caps", "best");
    printf("%-22s %6s | %6s %6s %6s %6s | %7s %7s | %s\n", "cards", "W", "worst", "speed", "step s", "writes",
           "worst", "speed", "speed");
    for (const budget_case *test = CASES; test < CASES + COUNT_OF(CASES); test++) {
        budget_result ours = hold_budget(test, false), equal = hold_budget(test, true);
        printf("%-22s %6.0f | %+5.1f%% %5.1f%% %6.1f %6.2f | %+6.1f%% %6.1f%% | %.1f%%\n", test->name,
               test->budget_w, 100 * ours.worst, 100 * ours.speed, ours.recovery_s, ours.writes,
               100 * equal.worst, 100 * equal.speed, 100 * ours.best_speed);
    }
    printf("\n%-22s %6s %8s %8s %9s\n", "card", "max C", "hottest", "at end", "writes/s");
    hold_heat("rtx3090", 60);
    hold_heat("rx7900xtx", 55);
    hold_heat("h100", 60);
    return 0;
}

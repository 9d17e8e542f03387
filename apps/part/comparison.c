#include "comparison.h"

#include <stdio.h>
#include <stdlib.h>

experiment default_experiment(void) {
    return (experiment){.fps = UNKNOWN, .demand = 0.7, .warm_up_s = 10, .seed = 1, .blur = SIM_REALISTIC};
}

bool choose_cards(experiment *setup, const option_list *names, part_error *error) {
    static const option_list DEMO_CARDS = {{"rtx3090", "rtx4080", "rx7900xtx"}, 3};
    if (!names || names->count == 0) names = &DEMO_CARDS;
    if (names->count > CONTROL_MAX_CARDS)
        return FAIL(error, ERROR_INVALID, "--cards takes at most %d cards", CONTROL_MAX_CARDS);
    for (setup->card_count = 0; setup->card_count < names->count; setup->card_count++)
        if (!card_profile_read(names->items[setup->card_count], &setup->cards[setup->card_count], error))
            return false;
    return true;
}

static bool refuse_policy(const char *name, part_error *error) {
    error_set(error, ERROR_INVALID, "unknown policy '%s'; choose from", name);
    for (int policy = 0; policy < SIM_POLICY_COUNT; policy++)
        error_append(error, "%s %s", policy > 0 ? "," : "", sim_policy_name(policy));
    return false;
}

static bool choose_policies(const option_list *names, bool limited, bool *chosen, part_error *error) {
    for (int policy = 0; policy < SIM_POLICY_COUNT; policy++)
        chosen[policy] = (!names || names->count == 0) && (!limited || sim_policy_keeps_limits(policy));
    for (int i = 0; names && i < names->count; i++) {
        int policy = sim_policy_find(names->items[i]);
        if (policy < 0) return refuse_policy(names->items[i], error);
        if (limited && !sim_policy_keeps_limits(policy))
            return FAIL(
                error, ERROR_INVALID,
                "the %s policy cannot keep --budget or --max-temp; choose from limiter, simple, paper, part",
                names->items[i]);
        chosen[policy] = true;
    }
    return true;
}

bool run_comparison(const experiment *setup, const option_list *policies, comparison *results,
                    part_error *error) {
    bool chosen[SIM_POLICY_COUNT];
    *results = (comparison){.setup = setup};
    if (!choose_policies(policies, has_power_limits(&setup->limits), chosen, error)) return false;
    results->policies = calloc(SIM_POLICY_COUNT, sizeof *results->policies);
    if (!results->policies) return FAIL_MEMORY(error);
    for (int policy = 0; policy < SIM_POLICY_COUNT; policy++)
        if (chosen[policy] && !experiment_run(setup, policy, &results->policies[results->count++], error))
            return false;
    return true;
}

static void print_change(const comparison *results, const sim_result *result, int baseline) {
    double change = comparison_energy_ratio(results, result->policy, baseline) - 1;
    if (is_known(change) && result->policy != baseline)
        printf(" %+9.1f%%", 100 * change);
    else
        printf(" %10s", "-");
}

static void print_setup(const comparison *results) {
    const experiment *setup = results->setup;
    printf("Simulated: ");
    if (setup->node_count > 1) printf("%d nodes, each with ", setup->node_count);
    for (int i = 0; i < setup->card_count; i++) printf("%s%s", i ? " + " : "", setup->cards[i].name);
    printf("\n%g fps target, %.0f%% demand, %d frames after %g s of warm-up", setup->fps, 100 * setup->demand,
           results->policies[0].frames, setup->warm_up_s);
    if (setup->control != USE_EITHER) printf(", control by %s", binding_choice_name(setup->control));
    if (setup->method.forecast) printf(", %s forecast", FORECAST_NAMES[setup->method.forecast]);
    if (setup->method.margin) printf(", %s margin", MARGIN_NAMES[setup->method.margin]);
    if (setup->limits.budget_w > 0) printf(", budget %g W", setup->limits.budget_w);
    if (setup->limits.max_temperature_c > 0) printf(", at most %g C", setup->limits.max_temperature_c);
    printf("\n\n");
}

static void print_tunings(const comparison *results) {
    const char *heading = "* A re-implementation, not the tool itself, tuned beforehand on this load:\n";
    for (const sim_result *result = results->policies; result < results->policies + results->count;
         result++) {
        if (!sim_policy_is_reimplementation(result->policy)) continue;
        printf("%s  %-8s %s\n", heading, sim_policy_name(result->policy), result->tuning);
        heading = "";
    }
}

static void print_peaks(const comparison *results) {
    printf("\n%-9s %13s %8s\n", "policy", "worst second", "hottest");
    for (const sim_result *result = results->policies; result < results->policies + results->count;
         result++) {
        printf("%-9s ", sim_policy_name(result->policy));
        if (is_known(result->worst_second_w))
            printf("%11.1f W", result->worst_second_w);
        else
            printf("%13s", "-");
        printf(" %6.1f C\n", result->peak_temperature_c);
    }
}

void print_comparison(const comparison *results) {
    print_setup(results);
    printf("%-9s %7s %7s %7s %8s %7s %10s %10s %10s\n", "policy", "watts", "fps", "1% low", "J/frame", "late",
           "vs static", "vs limiter", "vs oracle");
    for (const sim_result *result = results->policies; result < results->policies + results->count;
         result++) {
        printf("%-7s %c %7.1f %7.2f %7.1f %8.3f %6.2f%%", sim_policy_name(result->policy),
               sim_policy_is_reimplementation(result->policy) ? '*' : ' ', result->power_w, result->fps,
               result->low_fps, result->joules_per_frame, 100 * result->late);
        print_change(results, result, POLICY_STATIC);
        print_change(results, result, POLICY_LIMITER);
        print_change(results, result, SIM_ORACLE);
        printf("\n");
    }
    if (has_power_limits(&results->setup->limits)) print_peaks(results);
    printf(
        "\nEvery figure is simulated. \"vs\" compares energy for each frame; \"late\" is avoidably late.\n");
    const sim_result *last = &results->policies[results->count - 1];
    if (last->unavoidably_late > 0)
        printf("A further %.2f%% of frames would be late even at full speed.\n",
               100 * last->unavoidably_late);
    print_tunings(results);
}

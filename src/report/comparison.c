#include "report/comparison.h"

const sim_result *comparison_find(const comparison *results, int policy) {
    for (int i = 0; i < results->count; i++)
        if (results->policies[i].policy == policy) return &results->policies[i];
    return NULL;
}

double comparison_energy_ratio(const comparison *results, int policy, int baseline) {
    const sim_result *result = comparison_find(results, policy), *base = comparison_find(results, baseline);
    return result && base ? result->joules_per_frame / base->joules_per_frame : UNKNOWN;
}

static json_t *encode_by_card(const double *values, int count) {
    json_t *array = json_array();
    for (int i = 0; i < count; i++) json_array_append_new(array, json_from_reading(values[i]));
    return array;
}

static json_t *encode_points(const sim_result *result, int card_count) {
    json_t *points = json_array();
    for (const sim_point *point = result->points; point < result->points + result->point_count; point++)
        json_array_append_new(points, json_pack("{s:f, s:f, s:f, s:f, s:o, s:o}", "time_s", point->time_s,
                                                "fps", point->fps, "power_w", point->power_w, "demand",
                                                point->demand, "mhz", encode_by_card(point->mhz, card_count),
                                                "share", encode_by_card(point->share, card_count)));
    return points;
}

json_t *comparison_to_json(const comparison *results, bool with_points) {
    const experiment *setup = results->setup;
    json_t *cards = json_array(), *policies = json_object();
    for (int i = 0; i < setup->card_count; i++)
        json_array_append_new(cards, json_from_text(setup->cards[i].name));
    for (const sim_result *result = results->policies; result < results->policies + results->count;
         result++) {
        json_t *figures = json_pack("{s:f, s:f, s:f, s:f, s:f}", "power_w", result->power_w, "fps",
                                    result->fps, "joules_per_frame", result->joules_per_frame, "late",
                                    result->late, "unavoidably_late", result->unavoidably_late);
        json_object_set_new(figures, "fps_deviation", json_from_reading(result->fps_deviation));
        json_object_set_new(figures, "low_fps", json_from_reading(result->low_fps));
        json_object_set_new(figures, "steady_fraction", json_from_reading(result->steady_fraction));
        if (sim_policy_is_reimplementation(result->policy)) {
            json_object_set_new(figures, "reimplementation", json_true());
            json_object_set_new(figures, "tuning", json_string(result->tuning));
        }
        if (result->learned_failed) json_object_set_new(figures, "learned_failed", json_true());
        if (with_points) json_object_set_new(figures, "points", encode_points(result, setup->card_count));
        json_object_set_new(policies, sim_policy_name(result->policy), figures);
    }
    return json_pack("{s:b, s:o, s:i, s:s, s:s, s:s, s:f, s:f, s:f, s:I, s:i, s:o}", "simulated", true,
                     "cards", cards, "nodes", experiment_node_count(setup), "control",
                     binding_choice_name(setup->control), "forecast", FORECAST_NAMES[setup->method.forecast],
                     "margin", MARGIN_NAMES[setup->method.margin], "target_fps", setup->fps, "demand",
                     setup->demand, "warm_up_s", setup->warm_up_s, "seed", (json_int_t)setup->seed, "frames",
                     results->policies[0].frames, "policies", policies);
}

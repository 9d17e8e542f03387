#include "report/analysis_words.h"

#include "base/hash_index.h"
#include "base/text.h"

#include <ctype.h>
#include <string.h>

enum { MAX_WARNINGS = 12, MANY_SETTINGS = 3 };
static const double FAR_ABOVE_CAP = 1.15;

limits_text point_describe(const series_point *point) {
    if (!point->clock_observed) return limits_describe(point->setting);
    limits_text words;
    TEXT_FORMAT(words.text, "whatever ran at %.0f MHz", point->setting.core_mhz);
    return words;
}

analysis_words member_describe(const gpu_group *group, int member) {
    const sweep_series *const *series = &group->members[member];
    bool has_twin = (member > 0 && strcmp(series[-1]->workload, series[0]->workload) == 0) ||
                    (member + 1 < group->count && strcmp(series[1]->workload, series[0]->workload) == 0);
    analysis_words words;
    TEXT_FORMAT(words.text, has_twin && *series[0]->recipe ? "%.200s (recipe %.8s)" : "%.200s%.0s",
                series[0]->workload, series[0]->recipe);
    return words;
}

static analysis_words counted_power(const tune_objective *objective) {
    analysis_words words;
    char fixed[64] = "";
    if (objective->host_w > 0) TEXT_FORMAT(fixed, " and %g W for the rest of the machine", objective->host_w);
    TEXT_FORMAT(words.text, "the cards' power%s%s",
                objective->measured_host ? " and the host's as measured"
                : *fixed                 ? ""
                                         : " alone",
                fixed);
    return words;
}

analysis_words analysis_goal(const tune_objective *objective) {
    char bound[96];
    TEXT_FORMAT(bound, "the least energy within a slowdown of %g%%", 100 * objective->slowdown);
    const char *goal = objective->kind == OBJECTIVE_EFFICIENCY     ? "the most throughput for each watt"
                       : objective->kind == OBJECTIVE_ENERGY_DELAY ? "the least energy-delay product"
                                                                   : bound;
    analysis_words words;
    TEXT_FORMAT(words.text, "%s, counting %s", goal, counted_power(objective).text);
    return words;
}

static const char *origin(double given) { return is_known(given) ? "" : " (assumed)"; }

analysis_words fleet_describe(fleet_plan given, const tune_objective *objective) {
    fleet_plan plan = fleet_complete(given);
    analysis_words words;
    TEXT_FORMAT(
        words.text,
        "For %.10g card%s%s of each kind, busy %g hours a year%s at the reference settings, at %g a kWh%s, "
        "%g g "
        "of CO2 a kWh%s and a PUE of %g%s, counting %s. The workloads share those hours equally. Tuned, each "
        "runs at its own best setting and does the same work, which takes the extra hours or the extra "
        "cards. "
        "Idle power and the making of extra cards are not counted.",
        plan.cards, plan.cards == 1 ? "" : "s", origin(given.cards), plan.hours, origin(given.hours),
        plan.price_per_kwh, origin(given.price_per_kwh), plan.co2_g_per_kwh, origin(given.co2_g_per_kwh),
        plan.pue, origin(given.pue), counted_power(objective).text);
    return words;
}

typedef struct {
    const notifier *to;
    int count;
} warning_list;

static void warn(warning_list *list, const gpu_group *group, int member, const char *what) {
    if (list->count++ < MAX_WARNINGS)
        notify(list->to, "%.200s, %s: %s.", group->label, member_describe(group, member).text, what);
}

static void warn_of_failures(warning_list *list, const gpu_group *group, int member) {
    const sweep_series *series = group->members[member];
    const series_point *example = NULL;
    int failed = 0;
    for (const series_point *point = series->points; point < series->points + series->point_count; point++)
        if (series_point_status(point) != TRIAL_OK && failed++ == 0) example = point;
    if (!example) return;
    char what[256];
    TEXT_FORMAT(what, "%d of %d settings failed and cannot be recommended%s %s (%s)", failed,
                series->point_count, failed > 1 ? ", such as" : ":", point_describe(example).text,
                trial_status_name(example->failure));
    warn(list, group, member, what);
}

static void warn_of_unknown_hosts(warning_list *list, const gpu_group *group, int member) {
    const sweep_series *series = group->members[member];
    int unknown = 0;
    for (const series_point *point = series->points; point < series->points + series->point_count; point++)
        unknown += point->runs > 0 && !is_known(point->merit.mean);
    if (unknown == 0 || series->problem) return;
    char what[128];
    TEXT_FORMAT(what, "%d of %d settings lack the host's power (host_w), and are left out", unknown,
                series->point_count);
    warn(list, group, member, what);
}

/* Groups are sorted by model, then by host. */
static bool has_other_host(const analysis *result, const gpu_group *group) {
    const sweep_series *own = *group->members;
    for (int step = -1; step <= 1; step += 2) {
        ptrdiff_t index = group - result->groups + step;
        if (index < 0 || index == result->group_count) continue;
        const sweep_series *other = *result->groups[index].members;
        if (strcmp(own->gpu, other->gpu) == 0 && strcmp(own->host, other->host) != 0) return true;
    }
    return false;
}

static void warn_of_series(warning_list *list, const gpu_group *group, int member, bool has_other_hosts) {
    const sweep_series *series = group->members[member];
    char what[256];
    if (series->problem) {
        TEXT_FORMAT(what, "no recommendation, as %s", series->problem);
        warn(list, group, member, what);
    } else if (series->point_count == 1) {
        warn(list, group, member,
             has_other_hosts ? "only one setting was measured on this host; --merge-hosts pools the hosts"
                             : "only one setting was measured");
    } else if (series->reference < 0) {
        warn(list, group, member, "the baseline was not measured, so the saving is unknown");
    }
    if (series->drift.found) {
        char heat[64] = "";
        if (is_known(series->drift.temperature_change_c))
            TEXT_FORMAT(heat, " while the temperature moved by %+.0f C", series->drift.temperature_change_c);
        TEXT_FORMAT(what, "results drifted by %+.1f%% over the sweep%s; warm up for longer, and repeat it",
                    100 * series->drift.merit_change, heat);
        warn(list, group, member, what);
    }
    warn_of_failures(list, group, member);
    warn_of_unknown_hosts(list, group, member);
}

/* Whether the best has the lowest value that was tried of some control, so that a lower one might be better.
 */
static bool is_at_low_edge(const sweep_series *series) {
    if (series->best < 0 || series->point_count < MANY_SETTINGS) return false;
    gpu_limits best = series->points[series->best].setting;
    bool lower_cap = false, higher_cap = false, lower_core = false, higher_core = false, has_clocks = false;
    for (const series_point *point = series->points; point < series->points + series->point_count; point++) {
        has_clocks |= is_known(point->setting.core_mhz);
        lower_cap |= point->setting.cap_w < best.cap_w;
        higher_cap |= point->setting.cap_w > best.cap_w;
        lower_core |= point->setting.core_mhz < best.core_mhz;
        higher_core |= point->setting.core_mhz > best.core_mhz;
    }
    return higher_core ? !lower_core : higher_cap && !lower_cap && (is_known(best.core_mhz) || !has_clocks);
}

/* A series' names, without case or punctuation. */
static analysis_words bare_names(const sweep_series *series) {
    analysis_words words;
    TEXT_FORMAT(words.text, "%s\n%s", series->gpu, series->workload);
    char *out = words.text;
    for (const char *in = words.text; *in; in++)
        if (!ispunct((unsigned char)*in) && *in != ' ') *out++ = (char)tolower((unsigned char)*in);
    *out = '\0';
    return words;
}

typedef struct {
    const analysis *result;
    analysis_words names;
} name_key;

static bool has_names(const void *context, int item) {
    const name_key *key = context;
    return strcmp(bare_names(key->result->series[item]).text, key->names.text) == 0;
}

static void warn_of_misspelling(const analysis *result, const notifier *to) {
    hash_index index = {0};
    for (int i = 0; i < result->series_count; i++) {
        name_key key = {result, bare_names(result->series[i])};
        int found = hash_index_enter(&index, hash_bytes(0, key.names.text, strlen(key.names.text)), has_names,
                                     &key, i);
        const sweep_series *one = result->series[found < 0 ? i : found], *other = result->series[i];
        if (strcmp(one->gpu, other->gpu) == 0 && strcmp(one->workload, other->workload) == 0) continue;
        notify(to,
               "'%.100s' on '%.100s' and '%.100s' on '%.100s' are kept apart; if they are one, spell them "
               "alike.",
               one->workload, one->gpu, other->workload, other->gpu);
        break;
    }
    hash_index_free(&index);
}

/* Cards overshoot a little, and a meter may count more of the board than the cap does. */
static bool exceeds_cap(const sweep_series *series, const series_point *point) {
    return point->power_w.mean / known_or(series->gpu_count, 1) > FAR_ABOVE_CAP * point->setting.cap_w;
}

static void warn_of_broken_caps(const analysis *result, const notifier *to) {
    const sweep_series *where = NULL;
    const series_point *example = NULL;
    int count = 0, recommended = 0;
    for (int i = 0; i < result->series_count; i++) {
        const sweep_series *series = result->series[i];
        for (int at = 0; at < series->point_count; at++) {
            if (!exceeds_cap(series, &series->points[at])) continue;
            bool is_first = count++ == 0, is_first_best = at == series->best && recommended++ == 0;
            if (!is_first && !is_first_best) continue;
            where = series;
            example = &series->points[at];
        }
    }
    if (!example) return;
    notify(to,
           "%sPower is far above the cap at %d setting%s: %.80s drew %.0f W a card for %.80s under a cap of "
           "%g W. "
           "The cap was not in force, or is in per cent (name it cap_60%%), or the power is of several cards "
           "(give gpu_count).",
           recommended ? "Do not trust the recommendation. " : "", count, count == 1 ? "" : "s", where->gpu,
           example->power_w.mean / known_or(where->gpu_count, 1), where->workload, example->setting.cap_w);
}

void analysis_warn(const analysis *result, const notifier *to) {
    warn_of_broken_caps(result, to);
    warning_list list = {to, 0};
    int observed = 0, unrepeated = 0, at_edge = 0;
    for (const gpu_group *group = result->groups; group < result->groups + result->group_count; group++) {
        for (int i = 0; i < group->count; i++) {
            warn_of_series(&list, group, i, has_other_host(result, group));
            observed += group->members[i]->clocks_observed;
            unrepeated += group->members[i]->best >= 0 && !group->members[i]->spread_known;
            at_edge += is_at_low_edge(group->members[i]);
        }
    }
    int all = result->series_count;
    if (list.count > MAX_WARNINGS)
        notify(to, "There are %d more warnings like these.", list.count - MAX_WARNINGS);
    warn_of_misspelling(result, to);
    if (observed > 0)
        notify(to,
               "core_mhz is read as the clock that the card ran at, not as a setting (%d of %d workloads); "
               "--clocks set overrules that.",
               observed, all);
    if (at_edge > 0)
        notify(to,
               "The best is the lowest cap or clock that was tried, so a lower one may be better (%d of %d "
               "workloads).",
               at_edge, all);
    if (unrepeated > 0)
        notify(to,
               "No setting was repeated, so the noise is unknown and a close second may be as good (%d of %d "
               "workloads).",
               unrepeated, all);
}

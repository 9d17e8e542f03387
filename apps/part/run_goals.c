#include "run_goals.h"

#include "base/text.h"
#include "broker/connection.h"
#include "govern/program_profiles.h"
#include "output.h"

#include <limits.h>
#include <stdlib.h>
#include <sys/stat.h>

/* Under sudo, HOME is usually root's. */
static bool find_user_file(const invoking_user *user, char path[PATH_MAX]) {
    const char *folder = getenv("XDG_CONFIG_HOME"), *home = user->through_sudo ? user->home : getenv("HOME");
    if (folder && *folder == '/') return text_format(path, PATH_MAX, "%s/part/profiles.conf", folder);
    return home && *home && text_format(path, PATH_MAX, "%s/.config/part/profiles.conf", home);
}

static bool fill_from_user(const run_config *config, run_goal goals[POWER_SOURCES], part_error *error) {
    char path[PATH_MAX];
    struct stat status;
    program_profiles profiles = {0};
    privilege_begin_user_files(config->user);
    bool good = !find_user_file(config->user, path) || stat(path, &status) != 0 ||
                program_profiles_read(&profiles, path, error);
    privilege_end_user_files(config->user);
    for (power_source power = 0; power < POWER_SOURCES; power++)
        program_profiles_fill(&profiles, config->name, power, &goals[power]);
    free(profiles.items);
    return good;
}

static void fill_from_partd(const run_config *config, run_goal goals[POWER_SOURCES]) {
    partd_connection connection;
    if (!partd_connect(&connection, NULL)) return;
    json_t *reply =
        partd_ask(&connection, "profiles", json_pack("{s:o}", "program", json_from_text(config->name)), NULL);
    for (power_source power = 0; power < POWER_SOURCES; power++) {
        run_goal given = goal_decode(json_object_get(reply, POWER_SOURCE_NAMES[power]));
        goal_fill(&goals[power], &given);
    }
    json_decref(reply);
    partd_disconnect(&connection);
}

static bool has_target(const run_goal *goal) { return is_known(goal->fps) || is_known(goal->slowdown); }

static bool are_same(double left, double right) { return known_or(left, -1) == known_or(right, -1); }

static bool goals_differ(const run_goal *left, const run_goal *right) {
    return !are_same(left->fps, right->fps) || !are_same(left->slowdown, right->slowdown) ||
           !are_same(left->budget_w, right->budget_w) ||
           !are_same(left->max_temperature_c, right->max_temperature_c);
}

/* Flags that do not go together are an error, but a profile for every program must not stop any. */
static void drop_unusable_limits(const run_config *config, const run_goal *flags, power_watch *watch) {
    const char *obstacle = config->kind != RUN_FRAMES && !config->apply
                               ? "a run that has neither a frame rate nor --apply"
                           : config->measure                 ? "--measure"
                           : config->policy == POLICY_STATIC ? "--policy static"
                                                             : NULL;
    bool dropped = false;
    for (run_goal *goal = watch->goals; obstacle && goal < watch->goals + POWER_SOURCES; goal++) {
        dropped |= !are_same(goal->budget_w, flags->budget_w) ||
                   !are_same(goal->max_temperature_c, flags->max_temperature_c);
        goal->budget_w = flags->budget_w;
        goal->max_temperature_c = flags->max_temperature_c;
    }
    if (dropped)
        notify(&NOTES, "the profiles' budget_w and max_temp_c are left out, as they cannot go with %s",
               obstacle);
}

static bool explain_no_target(const run_config *config, const power_watch *watch, part_error *error) {
    char name[NAME_MAX + 1];
    TEXT_COPY(name, config->name);
    text_make_printable(name);
    error_set(error, ERROR_INVALID, "give a target: --fps 60, --slowdown 5%% or --profile FILE");
    if (has_target(&watch->goals[!watch->source]))
        error_append(error, "; the profiles give '%s' one only on %s", name,
                     POWER_SOURCE_NAMES[!watch->source]);
    else if (*name)
        error_append(error, ", or write a profile for '%s'", name);
    error_append(error, "; see `part run --help`");
    return false;
}

bool run_goals_settle(run_config *config, const run_goal *flags, bool use_profiles, power_watch *watch,
                      part_error *error) {
    *watch = (power_watch){.config = config, .goals = {*flags, *flags}};
    run_goal *goals = watch->goals;
    /* A tuned setting is the target, so the place is held against the profiles. */
    if (config->profile_path) goals[ON_MAINS].slowdown = goals[ON_BATTERY].slowdown = 0;
    if (use_profiles && !fill_from_user(config, goals, error)) return false;
    if (use_profiles) fill_from_partd(config, goals);
    if (*goals[ON_MAINS].profiles || *goals[ON_BATTERY].profiles) watch->source = power_source_read();

    run_goal *now = &goals[watch->source], *other = &goals[!watch->source];
    if (!has_target(now)) return explain_no_target(config, watch, error);
    config->kind = config->profile_path ? RUN_PROFILE : is_known(now->fps) ? RUN_FRAMES : RUN_BATCH;
    /* A run cannot change its kind, nor a measurement its rate. */
    if (config->measure || !is_known(is_known(now->fps) ? other->fps : other->slowdown)) {
        other->fps = now->fps;
        other->slowdown = now->slowdown;
    }
    drop_unusable_limits(config, flags, watch);
    if (config->profile_path) now->slowdown = other->slowdown = UNKNOWN;
    config_take_goal(config, now);
    config->priority = known_or(now->priority, 1);
    config->power = goals_differ(now, other) ? watch : NULL;
    return true;
}

void run_goals_announce(const power_watch *watch) {
    const run_goal *goal = &watch->goals[watch->source];
    bool follows = watch->config->power;
    goal_text figures = goal_describe(goal);
    if (*goal->profiles)
        notify(&NOTES, "using profile %s%s%s%s%s", goal->profiles, follows ? " on " : "",
               follows ? POWER_SOURCE_NAMES[watch->source] : "", *figures.text ? ": " : "", figures.text);
}

static bool used_both_sources(const run_config *config) {
    return config->power && config->power->seconds[ON_MAINS] > 0 && config->power->seconds[ON_BATTERY] > 0;
}

static double if_same(double left, double right) { return left == right ? left : UNKNOWN; }

run_goal steady_goal(const run_config *config) {
    run_goal goal = NO_GOAL;
    if (used_both_sources(config)) {
        const run_goal *mains = &config->power->goals[ON_MAINS], *battery = &config->power->goals[ON_BATTERY];
        goal.fps = if_same(mains->fps, battery->fps);
        goal.slowdown = if_same(mains->slowdown, battery->slowdown);
        goal.budget_w = if_same(mains->budget_w, battery->budget_w);
        goal.max_temperature_c = if_same(mains->max_temperature_c, battery->max_temperature_c);
        return goal;
    }
    goal.fps = config->fps;
    if (config->kind == RUN_BATCH) goal.slowdown = config->batch.slowdown;
    if (config->budget_w > 0) goal.budget_w = config->budget_w;
    if (config->max_temperature_c > 0) goal.max_temperature_c = config->max_temperature_c;
    return goal;
}

void print_power_sources(const run_config *config) {
    for (power_source power = 0; used_both_sources(config) && power < POWER_SOURCES; power++)
        notify(&NOTES, "  %.1f s on %s: %s", config->power->seconds[power], POWER_SOURCE_NAMES[power],
               goal_describe(&config->power->goals[power]).text);
}

json_t *encode_power_sources(const power_watch *watch) {
    json_t *sources = json_object();
    for (power_source power = 0; power < POWER_SOURCES; power++) {
        json_t *goal = goal_encode(&watch->goals[power]);
        json_object_del(goal, "progress"); /* these two do not follow the source */
        json_object_del(goal, "priority");
        json_object_set_new(goal, "duration_s", json_real(watch->seconds[power]));
        json_object_set_new(sources, POWER_SOURCE_NAMES[power], goal);
    }
    return sources;
}

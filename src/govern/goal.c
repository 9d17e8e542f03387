#include "govern/goal.h"

#include "base/text.h"
#include "progress/progress.h"

#include <string.h>

static const double MAX_SLOWDOWN_PERCENT = 90;
const char *const POWER_SOURCE_NAMES[POWER_SOURCES] = {[ON_MAINS] = "mains", [ON_BATTERY] = "battery"};

static bool fill_number(double *value, double weaker) {
    if (is_known(*value) || !is_known(weaker)) return false;
    *value = weaker;
    return true;
}

void goal_fill(run_goal *goal, const run_goal *weaker) {
    bool gave = !is_known(goal->slowdown) && fill_number(&goal->fps, weaker->fps);
    gave |= !is_known(goal->fps) && fill_number(&goal->slowdown, weaker->slowdown);
    if (!is_known(goal->fps) && !*goal->progress && *weaker->progress)
        gave |= TEXT_COPY(goal->progress, weaker->progress);
    gave |= fill_number(&goal->budget_w, weaker->budget_w);
    gave |= fill_number(&goal->max_temperature_c, weaker->max_temperature_c);
    gave |= fill_number(&goal->priority, weaker->priority);
    size_t used = strlen(goal->profiles);
    if (gave && *weaker->profiles)
        text_format(goal->profiles + used, sizeof goal->profiles - used, "%s%s", used ? ", " : "",
                    weaker->profiles);
}

static void append(goal_text *words, const char *before, double value, const char *after) {
    size_t used = strlen(words->text);
    if (is_known(value))
        text_format(words->text + used, sizeof words->text - used, "%s%s%g%s", used ? ", " : "", before,
                    value, after);
}

goal_text goal_describe(const run_goal *goal) {
    goal_text words = {""};
    append(&words, "", goal->fps, " fps");
    append(&words, "at most ", 100 * goal->slowdown, "% slower");
    append(&words, "within ", goal->budget_w, " W");
    append(&words, "under ", goal->max_temperature_c, " C");
    return words;
}

static json_t *text_or_null(const char *text) { return *text ? json_from_text(text) : json_null(); }

json_t *goal_encode(const run_goal *goal) {
    return json_pack("{s:o, s:o, s:o, s:o, s:o, s:o, s:o}", "profiles", text_or_null(goal->profiles), "fps",
                     json_from_reading(goal->fps), "slowdown", json_from_reading(goal->slowdown), "progress",
                     text_or_null(goal->progress), "budget_w", json_from_reading(goal->budget_w),
                     "max_temp_c", json_from_reading(goal->max_temperature_c), "priority",
                     json_from_reading(goal->priority));
}

static double number_within(const json_t *object, const char *key, double low, double high) {
    double value = json_reading_at(object, key);
    return value >= low && value <= high ? value : UNKNOWN;
}

run_goal goal_decode(const json_t *object) {
    run_goal goal = NO_GOAL;
    goal.fps = number_within(object, "fps", MIN_FPS, MAX_FPS);
    if (!is_known(goal.fps)) goal.slowdown = number_within(object, "slowdown", 0, MAX_SLOWDOWN_PERCENT / 100);
    goal.budget_w = number_within(object, "budget_w", MIN_BUDGET_W, MAX_BUDGET_W);
    goal.max_temperature_c = number_within(object, "max_temp_c", MIN_HEAT_LIMIT_C, MAX_HEAT_LIMIT_C);
    goal.priority = number_within(object, "priority", MIN_PRIORITY, MAX_PRIORITY);
    const char *progress = json_text_at(object, "progress", "");
    if (progress_is_preset(progress)) TEXT_COPY(goal.progress, progress);
    TEXT_COPY(goal.profiles, json_text_at(object, "profiles", ""));
    text_make_printable(goal.profiles);
    return goal;
}

bool slowdown_read(const char *name, const char *text, double *slowdown, part_error *error) {
    char number[32];
    bool fits = TEXT_COPY(number, text);
    size_t length = strlen(number);
    bool has_sign = length > 0 && number[length - 1] == '%';
    if (has_sign) number[length - 1] = '\0';
    double percent;
    if (!fits || !text_to_number(text_trim(number), &percent) || percent < 0 ||
        percent > MAX_SLOWDOWN_PERCENT)
        return FAIL(error, ERROR_INVALID, "%s takes a percentage from 0%% to %g%%, such as 5%%, not '%s'",
                    name, MAX_SLOWDOWN_PERCENT, text);
    if (!has_sign && percent > 0 && percent < 1)
        return FAIL(error, ERROR_INVALID, "%s %s could mean %g%% or %g%%; write the one you mean", name, text,
                    percent, 100 * percent);
    *slowdown = percent / 100;
    return true;
}

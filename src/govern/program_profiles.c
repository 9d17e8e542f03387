#include "govern/program_profiles.h"

#include "base/text.h"
#include "progress/progress.h"

#include <fnmatch.h>
#include <limits.h>
#include <string.h>

static bool read_programs(const ini_section *section, program_profile *profile, part_error *error) {
    const ini_entry *entry = ini_find(section, "program");
    TEXT_COPY(profile->programs, entry ? entry->value : "*");
    const char *list = entry ? entry->value : NULL;
    for (char glob[INI_TEXT_BYTES]; ini_next_item(&list, glob);)
        if (!*glob || strpbrk(glob, "/\\\"") || *glob == '\'')
            return INI_FAIL(section, entry->line, error,
                            "program takes names with no folder or quotes, between commas, not '%s'", glob);
    return true;
}

static bool read_power(const ini_section *section, program_profile *profile, part_error *error) {
    const ini_entry *entry = ini_find(section, "power");
    profile->power = entry ? text_find(entry->value, POWER_SOURCE_NAMES, POWER_SOURCES) : -1;
    return !entry || profile->power >= 0 ||
           INI_FAIL(section, entry->line, error, "power takes battery or mains, not '%s'", entry->value);
}

static bool read_batch_keys(const ini_section *section, run_goal *goal, part_error *error) {
    const ini_entry *slowdown = ini_find(section, "slowdown"), *progress = ini_find(section, "progress");
    const ini_entry *either = slowdown ? slowdown : progress;
    if (either && is_known(goal->fps))
        return INI_FAIL(section, either->line, error, "%s is for batch jobs, and cannot go with fps",
                        either->key);
    if (slowdown && !slowdown_read("slowdown", slowdown->value, &goal->slowdown, error))
        return ini_blame(section, slowdown->line, error);
    return !progress || (progress_is_preset(progress->value) && TEXT_COPY(goal->progress, progress->value)) ||
           INI_FAIL(section, progress->line, error, "progress takes tqdm, ffmpeg, blender or vllm, not '%s'",
                    progress->value);
}

bool program_profiles_add(program_profiles *profiles, const ini_section *section, part_error *error) {
    if (!*section->name) return INI_FAIL(section, section->line, error, "write [profile NAME]");
    program_profile profile = {.goal = NO_GOAL};
    run_goal *goal = &profile.goal;
    TEXT_COPY(goal->profiles, section->name);
    return ini_check_keys(section, "program, power, fps, slowdown, progress, budget_w, max_temp_c, priority",
                          error) &&
           read_programs(section, &profile, error) && read_power(section, &profile, error) &&
           ini_number(section, "fps", MIN_FPS, MAX_FPS, &goal->fps, error) &&
           read_batch_keys(section, goal, error) &&
           ini_number(section, "budget_w", MIN_BUDGET_W, MAX_BUDGET_W, &goal->budget_w, error) &&
           ini_number(section, "max_temp_c", MIN_HEAT_LIMIT_C, MAX_HEAT_LIMIT_C, &goal->max_temperature_c,
                      error) &&
           ini_number(section, "priority", MIN_PRIORITY, MAX_PRIORITY, &goal->priority, error) &&
           (ARRAY_PUSH(*profiles, profile) || FAIL_MEMORY(error));
}

bool program_profiles_read(program_profiles *profiles, const char *path, part_error *error) {
    ini_document document;
    bool good = ini_document_read(path, &document, error);
    for (size_t i = 0; good && i < document.count; i++) {
        const ini_section *section = &document.items[i];
        good = strcmp(section->kind, "profile") == 0
                   ? program_profiles_add(profiles, section, error)
                   : INI_FAIL(section, section->line, error,
                              "unknown section [%s]; this file takes only [profile NAME]", section->kind);
    }
    ini_document_free(&document);
    return good;
}

/* A plain name beats any glob, and a glob counts its characters but the stars. */
static int closeness(const char *glob) {
    if (!strpbrk(glob, "*?[")) return INI_TEXT_BYTES;
    int count = 0;
    for (; *glob; glob++) count += *glob != '*';
    return count;
}

/* -1 if it does not fit. */
static int specificity(const program_profile *profile, const char *program, power_source power) {
    if (profile->power >= 0 && profile->power != (int)power) return -1;
    int best = -1;
    const char *list = profile->programs;
    for (char glob[INI_TEXT_BYTES]; ini_next_item(&list, glob);)
        if (closeness(glob) > best && fnmatch(glob, program, FNM_CASEFOLD) == 0) best = closeness(glob);
    return best < 0 ? -1 : 2 * best + (profile->power >= 0);
}

void program_profiles_fill(const program_profiles *profiles, const char *program, power_source power,
                           run_goal *goal) {
    /* Each pass takes one level, the later sections first, and finds the level below it. */
    for (int level = INT_MAX, next; level >= 0; level = next) {
        next = -1;
        for (size_t i = profiles->count; i-- > 0;) {
            int own = specificity(&profiles->items[i], program, power);
            if (own == level) goal_fill(goal, &profiles->items[i].goal);
            if (own < level && own > next) next = own;
        }
    }
}

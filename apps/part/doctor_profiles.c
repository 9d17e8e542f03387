/* The user's profiles, since a mistake in them stops every run. */
#include "doctor.h"

#include "run_goals.h"

void doctor_check_profiles(json_t *findings) {
    doctor_topic topic = {findings, "profiles", "profiles", -1};
    invoking_user user;
    part_error error;
    if (!privilege_find_invoker(&user, &error)) {
        doctor_found_reason(&topic, FOUND_UNKNOWN, error.message, NULL);
        return;
    }
    /* As for a run that has a target of its own, so that only the file can be at fault. */
    run_config config = {.name = "", .user = &user};
    run_goal flags = NO_GOAL;
    flags.fps = MIN_FPS;
    power_watch watch;
    if (run_goals_settle(&config, &flags, true, &watch, &error))
        doctor_found(&topic, FOUND_OK, NULL, "no mistake found; the machine is on %s",
                     POWER_SOURCE_NAMES[power_source_read()]);
    else
        doctor_found(&topic, FOUND_BROKEN, "correct the file; until then `part run` needs --no-profiles",
                     "%s", error.message);
}

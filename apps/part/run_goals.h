/* What a run aims at on each power source: the flags, then the user's profiles, then partd's. */
#ifndef PART_APPS_RUN_GOALS_H
#define PART_APPS_RUN_GOALS_H

#include "govern/power_source.h"

/* Takes a config with the flags' values, and `flags`, the same as a goal. Gives the config its target, limits
 * and priority. If those that can change differ between the sources, the config points at `watch`. */
bool run_goals_settle(run_config *config, const run_goal *flags, bool use_profiles, power_watch *watch,
                      part_error *error);
/* Says which profiles are in use, if any. */
void run_goals_announce(const power_watch *watch);

/* What held for the whole of a run. A figure that changed with the power source is unknown. */
run_goal steady_goal(const run_config *config);
/* The time and the goal on each source, if the run saw both. */
void print_power_sources(const run_config *config);
json_t *encode_power_sources(const power_watch *watch);

#endif

/* Whether the machine runs on its battery, and a run's following of that. */
#ifndef PART_GOVERN_POWER_SOURCE_H
#define PART_GOVERN_POWER_SOURCE_H

#include "govern/config.h"

/* Mains, unless a battery of the machine's own is known to be feeding it. */
power_source power_source_read(void);

/* For a run whose goals differ between the two sources. Both goals have a target of the run's kind. */
struct power_watch {
    run_config *config; /* gets the goal of the source in use */
    run_goal goals[POWER_SOURCES];
    power_source source;
    double seconds[POWER_SOURCES]; /* of the run so far */
    double counted_s, look_at_s;
};

/* Sets the config's target and limits. */
void config_take_goal(run_config *config, const run_goal *goal);
/* Call it ten times a second or so; it looks once a second. */
void power_watch_follow(power_watch *watch, double now_s);

#endif

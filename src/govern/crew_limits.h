/* --budget and --max-temp for a crew: what its controller is to keep, and what the user is told of it. */
#ifndef PART_GOVERN_CREW_LIMITS_H
#define PART_GOVERN_CREW_LIMITS_H

#include "govern/crew.h"

/* Before each decision. */
void crew_set_limits(frame_crew *crew);
/* After it. Each thing is said once. */
void crew_explain_limits(frame_crew *crew);
/* The controller's status, with the time that partd's limits cost put down to them. */
controller_status crew_report(const frame_crew *crew);

#endif

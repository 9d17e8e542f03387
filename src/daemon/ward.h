/* partd's guardian, which runs only while some card may be changed. */
#ifndef PART_DAEMON_WARD_H
#define PART_DAEMON_WARD_H

#include "daemon/hall.h"

/* Starts it, unless it is running. */
bool ward_raise(daemon_hall *hall, part_error *error);
/* Replaces one that is missing, or dismisses one that is not needed, which makes a last check of the journal.
 */
void ward_review(daemon_hall *hall, double now_s);

static inline bool ward_is_raised(const daemon_hall *hall) { return hall->ward.poll != NULL; }

#endif

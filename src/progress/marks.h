/* The work done so far, and the marks that wait to be read. Starts as all zeros. */
#ifndef PART_PROGRESS_MARKS_H
#define PART_PROGRESS_MARKS_H

#include "progress/progress.h"

enum { MARKS_KEPT = 256 };

typedef struct {
    progress_mark queue[MARKS_KEPT], latest;
    int first, waiting;
    bool begun, grown;
    double count; /* the latest given to marks_count */
    const char *unit;
} progress_marks;

/* `step.work` is the work since the mark before. */
void marks_add(progress_marks *marks, progress_mark step);
/* For a running count. One that falls has restarted, and so has one whose unit changes. */
void marks_count(progress_marks *marks, double time_s, double count, const char *unit);
/* The next count is a new one, even if it is no lower. */
void marks_end_count(progress_marks *marks);
bool marks_next(progress_marks *marks, progress_mark *mark);

#endif

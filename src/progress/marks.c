#include "progress/marks.h"

#include "base/number.h"

#include <string.h>

static progress_mark *queued(progress_marks *marks, int index) {
    return &marks->queue[(marks->first + index) % MARKS_KEPT];
}

void marks_add(progress_marks *marks, progress_mark step) {
    progress_mark mark = step;
    mark.work += marks->latest.work;
    if (!isfinite(mark.work)) return;
    mark.starts_anew |= !marks->begun;
    if (marks->begun) mark.time_s = fmax(mark.time_s, marks->latest.time_s);
    marks->grown |= !mark.starts_anew;
    /* Lines that arrive together make one mark, as no time lies between them. */
    if (marks->waiting == MARKS_KEPT || (marks->waiting > 0 && mark.time_s == marks->latest.time_s))
        mark.starts_anew |= queued(marks, --marks->waiting)->starts_anew;
    *queued(marks, marks->waiting++) = marks->latest = mark;
    marks->begun = true;
}

void marks_count(progress_marks *marks, double time_s, double count, const char *unit) {
    bool goes_on = marks->begun && is_known(marks->count) && strcmp(unit, marks->unit) == 0;
    if (!(count >= 0) || (goes_on && count == marks->count)) return;
    progress_mark step = {.time_s = time_s, .work = count, .starts_anew = !goes_on || count < marks->count};
    /* A count that falls only a little went back to a checkpoint, not to 0. */
    if (goes_on && count > marks->count / 2) step.work = fmax(0, count - marks->count);
    marks_add(marks, step);
    marks->count = count;
    marks->unit = unit;
}

void marks_end_count(progress_marks *marks) { marks->count = UNKNOWN; }

bool marks_next(progress_marks *marks, progress_mark *mark) {
    if (marks->waiting == 0) return false;
    *mark = *queued(marks, 0);
    marks->first = (marks->first + 1) % MARKS_KEPT;
    marks->waiting--;
    return true;
}

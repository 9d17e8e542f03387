/* What a job tells partd about itself. It is shown to others, and decides nothing. */
#ifndef PART_BROKER_REPORT_H
#define PART_BROKER_REPORT_H

#include "formats/json.h"

/* A job that has sent nothing for the longer of these is taken to want full speed. */
static const double REPORT_PERIOD_S = 0.5, REPORT_OVERDUE_S = 1.5;

typedef enum { JOB_FRAMES, JOB_BATCH, JOB_PROFILE, JOB_TUNE, JOB_KINDS } job_kind;

/* Any number may be UNKNOWN. */
typedef struct {
    job_kind kind; /* JOB_KINDS if not known */
    double target_fps, target_slowdown, fps, frames, late_frames, work, work_per_s, saved_j;
} job_report;

job_report report_unknown(job_kind kind);
/* What is unknown is null, or if `terse`, left out. */
json_t *report_encode(const job_report *report, bool terse);
job_report report_decode(const json_t *message);

#endif

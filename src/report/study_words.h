/* Sentences worked out from a study's results. They hold no name of the user's and no markup, so the report
 * and the terminal write them as they are. */
#ifndef PART_REPORT_STUDY_WORDS_H
#define PART_REPORT_STUDY_WORDS_H

#include "study/analysis.h"

#include <stdio.h>

static const char RIVALS_NOTE[] =
    "* A re-implementation of the tool's rules, tuned with hindsight on each load.";

/* How the load is scaled, and how much of it no policy could have finished in time. */
void describe_case(FILE *stream, study_view view);
void describe_published(FILE *stream);
void describe_forecast(FILE *stream, const study *work);
/* What the two learned pieces earn together. */
void describe_learning(FILE *stream, study_view view);

#endif

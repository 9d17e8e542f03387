/* The published figures, and the same ratios from this study. */
#ifndef PART_STUDY_PUBLISHED_H
#define PART_STUDY_PUBLISHED_H

#include "study/analysis.h"

typedef struct {
    double power_w, fps;
} published_policy;

static const published_policy PUBLISHED_STATIC = {450, 35}, PUBLISHED_SIMPLE = {400, 40},
                              PUBLISHED_PART = {340, 40};
static const double PUBLISHED_ACCURACY = 0.92;

/* The publication's PART stands beside `paper`, `part` and the oracle alike. */
typedef struct {
    const char *key, *label;
    double published;
    estimate ours[CASE_COUNT];
} published_ratio;

enum { PUBLISHED_RATIO_COUNT = 14 };

published_ratio published_ratio_at(const study *work, int index);

#endif

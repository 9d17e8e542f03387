/* What `part experiment` prints for a person. */
#ifndef PART_APPS_EXPERIMENT_SUMMARY_H
#define PART_APPS_EXPERIMENT_SUMMARY_H

#include "study/study.h"

bool print_study(const study *work, part_error *error);

#endif

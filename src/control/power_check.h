/* The last seconds' power readings against the power curve. The curve is slow to learn and smooth by design;
 * a budget needs to know within a percent what the card draws now. */
#ifndef PART_CONTROL_POWER_CHECK_H
#define PART_CONTROL_POWER_CHECK_H

#include "control/power_model.h"

enum { CHECK_READINGS = 48 };

typedef struct {
    power_point readings[CHECK_READINGS];
    long count;
    double rested_s;
    int forgotten; /* how often a rest has outdated the readings */
} power_check;

typedef struct {
    double scale; /* real watts above idle for each of the curve's */
    double doubt; /* a factor to be safe by, 1 if the readings are from this very clock and duty */
} power_verdict;

/* A clock of 0 stands for a card that had no work. */
void power_check_add(power_check *check, power_point reading);
/* For a card that now works at this clock and duty, from the readings of about the last `memory_s`. */
power_verdict power_check_judge(const power_check *check, const power_model *model, power_point now,
                                double memory_s);

#endif

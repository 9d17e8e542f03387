/* The time that a job has lost and the energy that it has saved, against full speed. Recent time is kept by
 * stop and priced anew as the curves improve, so a wrong guess is paid for once it comes to light. */
#ifndef PART_BATCH_LEDGER_H
#define PART_BATCH_LEDGER_H

#include "batch/phase.h"

typedef struct {
    double working_s, lost_s, saved_j;
    double metered_s; /* of the working time, in which power was known */
} ledger_totals;

/* Starts as all zeros. */
typedef struct {
    ledger_totals settled;
    double open_s[ROUTE_MAX_STOPS];
} batch_ledger;

/* Fixes the price of this fraction of the open time. */
void ledger_settle(batch_ledger *ledger, const batch_phase *phase, double fraction);
ledger_totals ledger_total(const batch_ledger *ledger, const batch_phase *phase);

#endif

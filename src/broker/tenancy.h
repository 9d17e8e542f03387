/* One job's dealings with partd. A thread hears partd's events, and if partd goes, waits for it to come back
 * and claims the cards again. Any thread may call these. */
#ifndef PART_BROKER_TENANCY_H
#define PART_BROKER_TENANCY_H

#include "base/herald.h"
#include "broker/report.h"
#include "broker/standing.h"
#include "broker/wire.h"

typedef struct partd_tenancy partd_tenancy;
typedef struct card_claim card_claim;

typedef struct {
    const char *program;
    double priority; /* 0 for the usual */
    notifier notes;
} tenancy_terms;

/* Fails as partd_connect does. */
partd_tenancy *tenancy_open(const tenancy_terms *terms, part_error *error);
/* Ends every claim. Accepts NULL. */
void tenancy_close(partd_tenancy *tenancy);

/* Unless it is only to watch, the card takes on partd's description of it. `on_news` is called after each of
 * the card's events, until the release. */
card_claim *tenancy_claim(partd_tenancy *tenancy, gpu *card, claim_purpose purpose, herald on_news,
                          part_error *error);
/* Waits until partd has given the card back; false if it could not. `energy_j` is the job's part of the
 * card's energy, or UNKNOWN. */
bool claim_release(card_claim *claim, double *energy_j, part_error *error);

/* Call it at each change and about ten times a second: a wish that can wait is sent by a later call. */
void claim_want(card_claim *claim, gpu_limits wish, double now_s);
void claim_read(card_claim *claim, card_standing *standing);
/* For the next report: how long the card has worked for this job. */
void claim_set_gpu_time(card_claim *claim, double gpu_s);

/* Call it about ten times a second; it sends one when one is due, and works out the rates. */
void tenancy_report(partd_tenancy *tenancy, const job_report *report, double now_s);

#endif

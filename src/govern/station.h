/* One thread for each governed card does all its driver calls, so that a call that blocks holds up
 * neither the other cards nor the frames. */
#ifndef PART_GOVERN_STATION_H
#define PART_GOVERN_STATION_H

#include "broker/tenancy.h"
#include "govern/binding.h"

#include <pthread.h>

enum { STATION_BACKLOG = 16 };

typedef struct {
    double time_s, value;
} setting_change;

typedef struct {
    /* Since the last collection. */
    int report_count, change_count;
    card_report reports[STATION_BACKLOG];
    setting_change changes[STATION_BACKLOG];
    meter_point points[STATION_BACKLOG]; /* one for each report */

    card_facts facts; /* the ladder changes when a control fails */
    gpu_sample latest;
    gpu_limits applied;
    double owner_cap_w, owner_ceiling_mhz; /* as last seen; 0 before the first write */
    double applied_at_s, reset_at_s;
    bool usable[LIMIT_KINDS]; /* as far as is known */
    gpu_control controls[LIMIT_KINDS];
    double energy_j;
    const char *energy_source, *counter_fault;
    int writes;
    bool lost;
    card_company company; /* none without partd */
    double own_energy_j;  /* the job's part of the card's, by partd's count, once the card is released */
} station_news;

typedef struct {
    /* The owner's until station_start, the thread's from then on. */
    gpu *card;
    gpu_meter meter;
    gpu_steward steward;
    bool writes;       /* the steward has begun, or partd has granted the claim */
    card_claim *claim; /* with it, the steward is partd's, and the one here only mirrors it */
    card_company company;
    double own_energy_j;
    bool released; /* the lease is gone, even if the restore failed, so nothing may be written */
    bool watch_only;
    knob_rules rules;
    double idle_w, epoch_s;
    double period_s; /* between samples */
    notifier notes;
    herald on_change; /* of the applied settings */

    pthread_t thread;
    bool started;
    pthread_mutex_t lock;
    pthread_cond_t changed;
    /* Under the lock. */
    station_news news;
    double wanted;
    knob_kind wanted_knob;
    gpu_limits held;
    double gpu_s;
    bool poked, doubt, stop, restoring, stopped, restored;
} gpu_station;

/* Takes the card. NULL when out of memory. */
gpu_station *station_create(gpu *card, const notifier *notes);
/* Before the start: has partd set the card, or with CLAIM_WATCH, keep it at full speed for this job. */
bool station_claim(gpu_station *station, partd_tenancy *tenancy, claim_purpose purpose, part_error *error);
/* Before the start: ends the steward or the claim, restoring the card. */
bool station_let_go(gpu_station *station);
/* Samples fall on a grid that starts at `epoch_s`. */
bool station_start(gpu_station *station, double epoch_s, part_error *error);

/* `setting` is a rung of the ladder for `knob`, or UNKNOWN for the owner's settings. */
void station_want(gpu_station *station, knob_kind knob, double setting);
/* Holds any of the controls at once, in place of a rung, until the next station_hold or station_want. Fit the
 * limits with gpu_fit_limits first. A control that is not usable is left alone. */
void station_hold(gpu_station *station, gpu_limits limits);
/* Tells partd, if it has the card, how long the card has worked for this job. */
void station_count_gpu_time(gpu_station *station, double gpu_s);
void station_doubt(gpu_station *station);
void station_collect(gpu_station *station, station_news *news);
/* Waits, at most until the deadline, for the owner's settings to be back. */
void station_await_release(gpu_station *station, double deadline_s);

/* Asks the thread to restore the card and end. */
void station_stop(gpu_station *station);
/* False if the card is not restored: the write failed, or the driver is still blocking at the deadline. */
bool station_join(gpu_station *station, double deadline_s);
/* Leaves a station whose thread is stuck where it is, for the process's exit to clear, and is then false. */
bool station_destroy(gpu_station *station);

#endif

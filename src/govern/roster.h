/* The cards that a run may govern, and the rules by which it takes them on. */
#ifndef PART_GOVERN_ROSTER_H
#define PART_GOVERN_ROSTER_H

#include "govern/config.h"
#include "govern/monitor.h"
#include "govern/station.h"
#include "gpu/discover.h"

typedef struct {
    gpu_station *station;
    bool busy;    /* with someone else's work when the run began */
    bool adopted; /* its station is running */
    bool refused;
    bool told_of_others;
    double others_from_s; /* since when another user has worked on it without partd; 0 if none does */
    gpu_limits allowed;   /* through partd: the lowest ceilings so far that were under the card's own */
    bool silent;          /* its driver is not answering */
    station_news news;    /* as last collected */
    card_monitor monitor;
} roster_entry;

typedef struct {
    const run_config *config;
    const char *writer;
    roster_entry entries[GPU_LIST_MAX];
    int count;
    partd_tenancy *tenancy; /* NULL when PART works alone */
    bool tunes;
    bool settled; /* which cards to govern is known without watching the program */
    bool closed;  /* no more cards are adopted */
    double epoch_s, collected_s, awake_since_s;
} gpu_roster;

/* Finds the cards and looks at them. Writes nothing. */
bool roster_open(gpu_roster *roster, const run_config *config, const char *writer, part_error *error);
/* For --apply, with partd or the guardian: fails unless some card may be controlled. */
bool roster_claim(gpu_roster *roster, part_error *error);
/* Takes the readings from which the run's energy counts. */
void roster_mark_start(gpu_roster *roster);
/* Adopts the cards that are settled, as far as they are awake. */
void roster_adopt_settled(gpu_roster *roster);

/* Adopts the card that the program calls `name`. NULL if there is none that may be governed. */
roster_entry *roster_adopt_named(gpu_roster *roster, const char *name);
/* Adopts the cards on which the program has a process. */
void roster_adopt_used(gpu_roster *roster, pid_t program);
int roster_adopted_count(const gpu_roster *roster);

/* Fetches each station's news. */
void roster_collect(gpu_roster *roster, double now_s);
/* With partd, call it about ten times a second: without reports the cards go back to full speed. */
void roster_report(gpu_roster *roster, job_report report, double now_s);

/* Gives the cards back and stops this process with the signal. Returns when it is continued. */
void roster_suspend(gpu_roster *roster, int signal_number);

/* Restores every card and ends its thread. False if some card is not restored. */
bool roster_stop(gpu_roster *roster);
void roster_close(gpu_roster *roster);

#endif

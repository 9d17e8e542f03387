/* Holds the cards for the length of a sweep: sets them, logs their readings, and heeds signals. */
#ifndef PART_TUNE_WORKBENCH_H
#define PART_TUNE_WORKBENCH_H

#include "base/array.h"
#include "govern/roster.h"
#include "gpu/rapl.h"
#include "tune/working.h"

#include <signal.h>

typedef ARRAY(meter_point) point_log;

typedef struct {
    const run_config *config;
    char writer[48];
    gpu_roster roster;
    int signals, guardian;
    sigset_t program_mask;
    rapl_meter rapl;
    part_error rapl_fault; /* why there is no RAPL, or ERROR_NONE */

    point_log points[GPU_LIST_MAX]; /* for each of the roster's entries */
    ARRAY(energy_sample) host_energy;

    int end_signal, stop_signal; /* that has come, or 0 */
    bool disturbed;              /* the cards were given back since workbench_hold, or the machine slept */
    part_error fault;            /* which ends the sweep, or ERROR_NONE */
    double suspended_s, ticked_s;
} workbench;

/* It takes over the process's signals and does not give them back. Close it even on failure. */
bool workbench_open(workbench *bench, const run_config *config, part_error *error);
/* Restores the cards. False if some card is not restored. */
bool workbench_close(workbench *bench);

/* Asks every card in use for a setting, and begins new logs. */
void workbench_hold(workbench *bench, gpu_limits setting);
/* Gives the cards their owner's settings, without waiting. */
void workbench_release(workbench *bench);
/* Waits a moment, or less if a signal comes or `fd` (which may be -1) is readable; then logs what is new. */
void workbench_tick(workbench *bench, int fd);
/* Whether the run in hand should be given up. */
bool workbench_is_interrupted(const workbench *bench);
/* If a stop has been asked for, gives the cards back and stops until continued. */
void workbench_heed_stop(workbench *bench);
/* While partd says that a card has other work, which trials would slow and be blurred by, waits. */
void workbench_give_way(workbench *bench);

/* The first card in use, or NULL. */
const gpu *workbench_card(const workbench *bench);
/* Why some card in use cannot take this control; NULL if all can. */
const char *workbench_refusal(const workbench *bench, limit_kind kind);
/* Whether each card that is awake has the setting. */
bool workbench_has_set(const workbench *bench, gpu_limits setting);
bool workbench_was_reset(const workbench *bench, double since_s);
/* Whether the logs have every reading that a run which ended then can have moved. */
bool workbench_has_logged_after(const workbench *bench, double end_s);
/* How long the power readings of an entry's card are averaged over; 0 for a card that counts its energy. */
double workbench_averaging_s(const roster_entry *entry);

#endif

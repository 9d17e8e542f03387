#include "daemon/porter.h"

#include "base/clock.h"
#include "gpu/discover.h"

#include <string.h>

static const double FOREVER_S = 1e8;
/* After a crash, the last partd's guardian may still be at work on the card. */
static const double LEASE_WAIT_S = 1.5, LEASE_RETRY_S = 0.05;

static void close_station(porter_task *task) {
    if (!task->station) return;
    station_stop(task->station);
    task->restored &= station_join(task->station, clock_now_s() + FOREVER_S);
    station_destroy(task->station);
    task->station = NULL;
    survey_free(task->survey);
}

static bool open_station(porter_task *task) {
    gpu *card = gpu_open_by_id(task->id, &task->fault);
    if (!card) return false;
    if (strcmp(card->id, task->id) != 0) { /* or one card could have two posts */
        error_set(&task->fault, ERROR_INVALID, "name the card by its own id, %s", card->id);
        gpu_close(card);
        return false;
    }
    task->station = station_create(card, &task->notes);
    return task->station || FAIL_MEMORY(&task->fault);
}

static bool hold(porter_task *task) {
    gpu_station *station = task->station;
    steward_config config = {task->state, task->writer, task->notes};
    for (double until_s = clock_now_s() + LEASE_WAIT_S;
         !steward_begin(&station->steward, station->card, &config, &task->fault); clock_sleep(LEASE_RETRY_S))
        if (task->fault.kind != ERROR_BUSY || clock_now_s() > until_s) return false;
    station->writes = true;
    task->restored = true; /* the steward begins by repairing */
    if (steward_try_controls(&station->steward, true, &task->fault)) return true;
    task->restored = station_let_go(station);
    return false;
}

static void forbid_controls(gpu *card) {
    for (limit_kind kind = 0; kind < LIMIT_KINDS; kind++)
        gpu_control_set(gpu_control_of(card, kind), CONTROL_NO, "partd runs with PART_READ_ONLY set");
}

void porter_carry_out(porter_task *task) {
    if (!journal_has_entry(task->state, task->id)) task->restored = true; /* as by `part restore` */
    close_station(task);
    task->reached = POST_CLOSED;
    if (task->wanted == POST_CLOSED || !open_station(task)) return;
    gpu_station *station = task->station;
    bool holds = task->wanted == POST_HOLDING && (gpu_writes_forbidden() || hold(task));
    if (gpu_writes_forbidden()) forbid_controls(station->card);
    station->period_s = HALL_TICK_S;
    station->on_change = task->on_change;
    station->meter.watches_memory = true;
    meter_reading reading;
    double now_s = clock_now_s();
    meter_sample(&station->meter, station->card, now_s, &reading, NULL);
    if (holds) survey_take(task->survey, station->card, now_s); /* before anything is set */
    if (station_start(station, now_s, &task->fault)) {
        task->reached = holds ? POST_HOLDING : POST_WATCHING;
        return;
    }
    station_destroy(station);
    task->station = NULL;
    survey_free(task->survey);
}

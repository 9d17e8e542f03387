/* Finds the cards that no job has claimed, for the machine's limits and for the metrics. */
#ifndef PART_DAEMON_ROLL_H
#define PART_DAEMON_ROLL_H

#include "daemon/hall.h"

/* Whether every card that is awake should be open. */
bool roll_is_wanted(const daemon_hall *hall, double now_s);
/* On each tick; it looks now and then. */
void roll_call(daemon_hall *hall, double now_s);
/* For a scrape: keeps the cards open for a while. Returns how long they may take to give readings. */
double roll_ask_for_readings(daemon_hall *hall, double now_s);

#endif

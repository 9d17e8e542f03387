/* Learns which clock each setting gives, and how soon. Clocks are fractions of the card's maximum. */
#ifndef PART_CONTROL_RESPONSE_H
#define PART_CONTROL_RESPONSE_H

#include "control/observation.h"

enum { RESPONSE_HISTORY = 24, RESPONSE_READINGS = 5 };

typedef struct {
    double low, high;
} clock_range;

typedef struct {
    card_ladder ladder;
    double clock[LADDER_MAX_RUNGS]; /* expected under load; never falls as the rung rises */
    double soonest_s, latest_s;     /* a request acts somewhere between these delays */

    double max_mhz;
    double reach; /* what the card holds when no ceiling binds */
    double sag;   /* the fraction of a ceiling at which the card runs under it */
    struct {
        double time_s, clock;
        int rung;
    } held;                        /* the last reading that fell short of a ceiling */
    bool top_measured;             /* until then the top rung is taken to give the maximum clock */
    double seen[LADDER_MAX_RUNGS]; /* readings by rung, for the knobs that are not ceilings */
    struct {
        double time_s;
        int rung;
    } requests[RESPONSE_HISTORY]; /* newest first */
    int request_count, delays_seen;
    double left_clock, unmoved_s; /* while a request is being timed */
    double readings[RESPONSE_READINGS];
    int reading_count;  /* settled readings that no ceiling held down, in a row */
    double stray_clock; /* the newest reading, if it is not where it should be */
    double strayed_s;   /* when one last was not */
    bool dozes;         /* it has been seen below its setting under a light load */
} card_response;

void response_init(card_response *response, const card_ladder *ladder, double max_mhz);
void response_request(card_response *response, double time_s, double value);
/* `duty` is the fraction of the time that the card has lately been busy. */
void response_read(card_response *response, double time_s, double core_mhz, double duty);

/* The clocks that the card may have run at between two times. */
clock_range response_range(const card_response *response, double from_s, double to_s);

/* The slowest rung that may be in force from now until every request has acted. */
int response_slowest_rung(const card_response *response, double now_s);
int response_nearest_rung(const card_response *response, double clock);

#endif

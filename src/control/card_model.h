/* Everything learned about one card, apart from its speed, which is learned for all cards together. */
#ifndef PART_CONTROL_CARD_MODEL_H
#define PART_CONTROL_CARD_MODEL_H

#include "control/allocator.h"
#include "control/power_check.h"
#include "control/response.h"
#include "control/speed_model.h"

enum { CARD_BURSTS = 256, CARD_PENDING_READINGS = 32 };

/* What is worth keeping between runs. Clocks are in MHz, since the owner's ceiling may change. */
typedef struct {
    double speed_exponent, soonest_s, latest_s;
    int point_count;
    power_point points[POWER_BINS];
} card_memory;

/* A card's work in one frame, or in a few short ones, with the total before it. */
typedef struct {
    double start_s, end_s, busy_before_s, busy_s, clock;
} work_burst;

typedef struct {
    card_response response;
    power_model power;
    power_check check;
    card_offer offer;
    double shape_exponent, shape_clocks[LADDER_MAX_RUNGS]; /* what the offer's speeds were worked out for */
    double utilization, power_w, temperature_c;            /* the last readings */
    double duty, rated_w, power_window_s;
    bool metered, dropped;
    double imposed; /* someone else lets it have no higher a setting; UNKNOWN for none */

    work_burst bursts[CARD_BURSTS];
    long burst_count;
    double frame_interval_s;
    card_report pending[CARD_PENDING_READINGS]; /* power readings that wait for their frames */
    int pending_count;
    power_point gathered; /* sums over the readings since the last point */
    bool gathering_rest;
    double fitted_s;
} card_model;

void card_model_init(card_model *card, const card_facts *facts, const card_memory *memory);
/* Begins the power curve afresh. */
void card_model_forget_power(card_model *card, double idle_w);
void card_model_remember(const card_model *card, double speed_exponent, card_memory *memory);

/* The highest rung that is not above what is imposed. */
int card_model_allowed_rung(const card_model *card);
/* The likeliest clock between two times. */
double card_model_clock(const card_model *card, double from_s, double to_s);
void card_model_observe_work(card_model *card, double start_s, double end_s, double busy_s);
void card_model_observe_report(card_model *card, const card_report *report);
/* Refits the power curve if it has new points and has not been fitted lately. */
void card_model_refit(card_model *card, double now_s);
void card_model_update_offer(card_model *card, const speed_model *speeds, int index);

#endif

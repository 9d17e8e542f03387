/* The experiment of `part run --measure`: when to govern, when only to pace, and which periods count. It does
 * no I/O and reads no clock. */
#ifndef PART_GOVERN_ALTERNATION_H
#define PART_GOVERN_ALTERNATION_H

#include "base/random.h"
#include "govern/monitor.h"
#include "govern/period_pairs.h"

/* The run as it stands. */
typedef struct {
    double time_s;
    run_monitor frames;
    bool hands_off; /* for a signal, or a stop */
    bool overruled; /* partd's limits hold a card down, or partd has gone */
    int setup;      /* any number that changes when the program, its cards or their meters do */
    int card_count;
    struct {
        double energy_j, read_s; /* UNKNOWN for a card that cannot be read */
    } cards[CONTROL_MAX_CARDS];
} run_reading;

typedef enum { STAGE_WAITING, STAGE_LEARNING, STAGE_SETTLING, STAGE_COUNTING } alternation_stage;

typedef struct {
    period_pairs pairs;
    int pairs_left_out;
    bool overruled; /* at some time */
    bool unmetered; /* when frames last came, some card's energy was unknown */
} alternation_result;

typedef struct {
    alternation_result result;

    double frame_s;
    random_stream random;
    alternation_stage stage;
    double until_s, count_s;
    bool learned, second; /* the controller has had its time; this period ends its pair */
    period_side side;
    counted_period periods[SIDES];
    run_reading last, opening;
} alternation;

void alternation_init(alternation *plan, double fps, uint64_t seed);
/* Call it about ten times a second. */
void alternation_step(alternation *plan, const run_reading *now);

bool alternation_wants_limiter(const alternation *plan);
/* For the trace. */
const char *alternation_activity(const alternation *plan);
/* How long an undisturbed run takes, at most, to complete this many pairs. */
double alternation_needs_s(double fps, int pairs);

#endif

/* What a unit of work must cost, by the simulated cards' true curves. */
#ifndef PART_BENCH_BATCH_ORACLE_H
#define PART_BENCH_BATCH_ORACLE_H

#include "world.h"

typedef struct {
    sim_card *const *cards;
    const card_facts *facts;
    int card_count;
    double work, host_s; /* of one unit */
    batch_config goal;
} oracle_question;

typedef struct {
    double full_speed_j, least_j;
} oracle_answer;

/* Over every combination of the cards' rungs that can matter, and every alternation between two of them. */
oracle_answer oracle_ask(const oracle_question *question);

#endif

/* The steps that make it safe to change cards: the repair of what an earlier run left, and the guardian. */
#ifndef PART_GOVERN_CUSTODY_H
#define PART_GOVERN_CUSTODY_H

#include "govern/roster.h"

/* Takes an open roster, and with --apply claims the cards. If partd is there, the safety is its business;
 * else this starts the guardian, whose socket goes in `guardian`. */
bool custody_begin(gpu_roster *roster, int *guardian, part_error *error);

typedef enum {
    GUARDIAN_RESTORED, /* the cards, while this process was stopped; their settings will be written again */
    GUARDIAN_REPLACED,
    GUARDIAN_LOST, /* so nothing may be changed any more */
} guardian_news;

/* For when the guardian's socket is readable. */
guardian_news custody_hear_guardian(gpu_roster *roster, int *guardian, part_error *error);

#endif

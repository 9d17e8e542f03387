/* The blocking part of opening and closing a card for partd. It runs as an errand. */
#ifndef PART_DAEMON_PORTER_H
#define PART_DAEMON_PORTER_H

#include "daemon/post.h"

typedef struct {
    const char *id, *state;
    char writer[WRITER_BYTES];
    notifier notes;
    herald on_change;
    post_mode wanted;
    card_survey *survey;

    gpu_station *station; /* the old one, then the new one; either may be NULL */
    bool restored;        /* likewise before, then after */
    post_mode reached;
    part_error fault; /* why `reached` is less than `wanted` */
} porter_task;

/* Gives the old station's card back, however long its driver takes, and opens it anew unless it is to be
 * closed. */
void porter_carry_out(porter_task *task);

#endif

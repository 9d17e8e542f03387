/* Holds the machine's budget and temperature limit, by giving each held card its `imposed` limits. */
#ifndef PART_DAEMON_RATIONING_H
#define PART_DAEMON_RATIONING_H

#include "daemon/post.h"

/* The post's news is fresh: its reports and changes come only once. */
void rationing_hear(card_post *post, double now_s);
/* On each tick, after every post's news and before the cards are set. */
void rationing_tick(daemon_hall *hall, double now_s);

#endif

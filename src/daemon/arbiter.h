/* Turns the wishes of a card's jobs into one setting, and tells them what came of it. */
#ifndef PART_DAEMON_ARBITER_H
#define PART_DAEMON_ARBITER_H

#include "daemon/post.h"

/* When an open post is new, or the config is. */
void arbiter_fit_bounds(card_post *post);
/* Asks the card's station for what meets the most demanding job, within the bounds and the machine's limits.
 */
void arbiter_settle(card_post *post, double now_s);
/* Of an open post, as one of its claims sees it. */
card_standing arbiter_standing(const card_post *post, const post_claim *claim);
/* Sends each job a `card` event, if anything has changed. */
void arbiter_announce(card_post *post, double now_s);

#endif

/* Counts a card's energy once, and divides it among its jobs by GPU time. */
#ifndef PART_DAEMON_ACCOUNTS_H
#define PART_DAEMON_ACCOUNTS_H

#include "daemon/post.h"

/* When the post's news is fresh. */
void accounts_update(card_post *post, double now_s);
/* The job says that the card has now worked this long for it. */
void accounts_hear_report(post_claim *claim, double gpu_s, double now_s);
/* A job estimates what its whole cards save. Cuts the figure in its fresh report to its part of them. */
void accounts_share_saving(daemon_client *client);
/* What a watt on this card is worth when a budget is divided: 1 for a card with no job, and for any card of a
 * user with no priorities. */
double accounts_weight(const card_post *post);

#endif

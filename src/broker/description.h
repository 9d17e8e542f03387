/* A card as partd lets a client use it: the reply to a claim. The client cannot read this for itself, since
 * another job may have the card turned down. */
#ifndef PART_BROKER_DESCRIPTION_H
#define PART_BROKER_DESCRIPTION_H

#include "broker/standing.h"

/* The keys that a `card` event lacks. `floor` and `ceiling` are fitted to the card, or UNKNOWN. */
json_t *description_encode(const gpu *card, gpu_limits floor, gpu_limits ceiling);
/* Gives an open card the owner's settings, ranges and controls in the reply. */
void description_apply(const json_t *reply, gpu *card);

#endif

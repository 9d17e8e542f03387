/* The first message each way between a rank and the coordinator. They agree on the protocol and the key, and
 * the rank learns the run's salt, signed together with a random number of its own so that it is no replay. */
#ifndef PART_CLUSTER_POST_GREETING_H
#define PART_CLUSTER_POST_GREETING_H

#include "cluster/post/courier.h"

/* Seals the courier if `key_path` is not NULL. If any rank's key is unusable or differs, or a rank stays
 * silent, it fails on the coordinator. ERROR_LOST on another rank means that the coordinator tells why. */
bool greeting_exchange(courier *post, const char *key_path, part_error *error);

#endif

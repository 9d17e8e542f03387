/* Authenticated encryption of a run's messages.
 *
 * Each direction between two ranks has its own key, derived from the user's key and the run's random salt. A
 * message's nonce is its number in that direction, which both ends count, so one that is replayed, reordered,
 * redirected or altered fails to open. */
#ifndef PART_CLUSTER_POST_SEAL_H
#define PART_CLUSTER_POST_SEAL_H

#include "base/error.h"
#include "cluster/post/digest.h"

enum { SEAL_TAG_BYTES = crypto_aead_chacha20poly1305_ietf_ABYTES, KEY_FILE_MIN_BYTES = 16 };

/* The key is the digest of the whole file, which only its owner may read. */
bool seal_read_key(const char *path, digest *key, part_error *error);
/* A digest that only a holder of the key can make. */
digest seal_sign(const digest *key, const void *data, size_t size);

typedef struct run_seal run_seal;

/* NULL without memory. */
run_seal *seal_create(const digest *key, const digest *salt, int rank, int rank_count);
void seal_destroy(run_seal *seal);

/* Both work in place. `size` includes the tag, for which the sender leaves room at the end. */
void seal_close(run_seal *seal, int to, uint8_t *data, size_t size);
bool seal_open(run_seal *seal, int from, uint8_t *data, size_t size);

#endif

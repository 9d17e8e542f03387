/* A token bucket, for rationing what a client may cost. All zeros is a full one. */
#ifndef PART_DAEMON_BUCKET_H
#define PART_DAEMON_BUCKET_H

#include "base/number.h"

typedef struct {
    double spent, at_s;
} token_bucket;

typedef struct {
    double per_s, burst;
} bucket_size;

/* Takes nothing if there is not enough. */
static inline bool bucket_take(token_bucket *bucket, bucket_size size, double cost, double now_s) {
    *bucket = (token_bucket){fmax(0, bucket->spent - size.per_s * (now_s - bucket->at_s)), now_s};
    if (bucket->spent + cost > size.burst) return false;
    bucket->spent += cost;
    return true;
}

#endif

/* What the coordinator has learned about a rank. Work is counted in rays. */
#ifndef PART_CLUSTER_SHARE_NODE_H
#define PART_CLUSTER_SHARE_NODE_H

#include "cluster/post/pack.h"

#include <math.h>

enum { CURVE_POINTS = 12 };

/* From the rank's own governor. All zeros if it has none, or has not been heard. */
typedef struct {
    double top_speed;                     /* rays a second, flat out */
    double usable_speed;                  /* the mean load that it can carry with few frames late */
    double rest_w, power_w[CURVE_POINTS]; /* at even steps of load up to that; UNKNOWN if a card's is */
} node_curve;

typedef struct {
    double speed; /* as lately seen; 0 until then */
    double lag_s; /* what a frame takes beyond rendering, until its last tile has arrived */
    node_curve curve;
} node_model;

static inline bool curve_has_power(const node_curve *curve) {
    return curve->top_speed > 0 && curve->rest_w >= 0;
}

void curve_pack(packer *to, const node_curve *curve);
/* Fails the unpacker if the numbers make no sense. */
node_curve curve_unpack(unpacker *from);

#endif

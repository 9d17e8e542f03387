/* A rank's end of the channel to its own `part run`. Unlike libpart it never paces, as the cluster does that.
 * Every call works without a governor. */
#ifndef PART_CLUSTER_LIAISON_H
#define PART_CLUSTER_LIAISON_H

#include "client/channel.h"
#include "cluster/share/node.h"
#include "render/split.h"

enum { LIAISON_FRAMES = 256 };

typedef struct {
    render_device *const *devices;
    int device_count;
    int socket;
    channel_with_node *shared; /* NULL without a governor */
    size_t shared_bytes;
    int slots[SPLIT_MAX_WORKERS]; /* -1 for a device that has failed */

    channel_plan plan;
    channel_frame frame;
    double shares[SPLIT_MAX_WORKERS];
    double last_end_s;
    uint32_t frame_count, offer_count;
    double rays[LIAISON_FRAMES]; /* of the last frames */
    double top_speed;

    double unpaid_s[CHANNEL_GPUS], most_busy_w[CHANNEL_GPUS];
} liaison;

/* `split` says which devices have failed. */
void liaison_open(liaison *line, render_device *const *devices, const frame_split *split);
void liaison_close(liaison *line);

/* What the governor asks for now, which the node's own limits may have lengthened; 0 for no pacing. */
double liaison_period_s(liaison *line);
/* Under a cluster's budget: has the governor aim at the period that this buys, and count the energy. */
void liaison_set_budget_period(liaison *line, double period_s);
/* The energy of the work since the last call, by the governor's models, and the power that is drawn anyway.
 */
double liaison_take_work_j(liaison *line, double *steady_w);

/* `overhead_s` is the least time that the cluster needs between this rank's frames; UNKNOWN after a rest. */
void liaison_begin_frame(liaison *line, double overhead_s);
/* For split_begin. */
const double *liaison_shares(const liaison *line);
/* After each split_end. Work outside a frame still costs energy. */
void liaison_add_work(liaison *line, const frame_split *split, bool is_in_frame);
void liaison_end_frame(liaison *line, const frame_split *split);

/* False unless the governor has revised its curve. */
bool liaison_read_curve(liaison *line, node_curve *curve, double *target_period_s);

#endif

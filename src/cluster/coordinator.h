/* Rank 0, which deals out each frame, renders its own part and puts the picture together. It answers the
 * others only while one of these calls runs, so anything slow goes through coordinator_aside. */
#ifndef PART_CLUSTER_COORDINATOR_H
#define PART_CLUSTER_COORDINATOR_H

#include "client/pacer.h"
#include "cluster/checkpoint.h"
#include "cluster/rank.h"
#include "cluster/share/budget.h"
#include "cluster/share/deal.h"

typedef struct {
    double period_s;             /* the least; governors may ask for more. 0 for none */
    double budget_w;             /* for every rank's cards together; 0 for none */
    double timeout_s;            /* for loading, and for the next tile */
    bool (*tick)(void *context); /* called often; returning false gives up the wait for the others to load */
    void (*lose)(void *context, int rank);
    void *context;
} coordinator_config;

typedef struct {
    rank_hello hello;
    bool is_introduced, loss_is_told, is_stuck;
    double target_period_s;
    double rays, busy_s; /* over all frames */
    double energy_j, steady_w, cpu_s;
    double first_lag_s; /* in this frame, when it first ran out of tiles */
} rank_account;

/* Of the frames that this coordinator has drawn. */
typedef struct {
    long frames, late_frames;
    double under_idle_s;
    double held_s; /* for which the budget has kept the rate under the target */
    ARRAY(double) spread_s, interval_s;
    double began_s, ended_s;
    double drawing_s, rendering_s; /* the second is the busiest rank's */
    double clock_doubt_s;
    uint64_t first_bytes;
} cluster_figures;

/* Starts as all zeros, stays where it is, and is freed even after a failure. */
typedef struct {
    cluster_rank *rank;
    coordinator_config config;
    sync_root root;
    node_pool pool;
    cluster_budget budget;
    tile_deal deal;
    rank_account *accounts;
    cluster_figures figures;

    part_error fault; /* that ends the job */
    bool can_attend, is_assembled, is_behind, is_given_up, told_budget, told_under_idle;
    render_image *canvas; /* while tiles are wanted */
    pacer pace;
    double whole_s, asked_period_s;
} cluster_coordinator;

/* Waits until every rank has loaded the same scene or is lost, and measures the network. */
bool coordinator_assemble(cluster_coordinator *top, cluster_rank *rank, const coordinator_config *config,
                          part_error *error);
/* Waits for the frame's turn first. With no devices, it runs the round alone, and `canvas` may be NULL. */
frame_outcome coordinator_draw(cluster_coordinator *top, const frame_data *frame, render_image *canvas,
                               frame_observer observer, double *drawing_s, part_error *error);
bool coordinator_aside(cluster_coordinator *top, chore_job job, part_error *error);
/* Waits until every rank has left or is lost, or for a moment only if `hurried`. */
void coordinator_stop(cluster_coordinator *top, bool finished, bool hurried);
void coordinator_free(cluster_coordinator *top);

int coordinator_lost_count(const cluster_coordinator *top);
/* Of every rank's cards since the first frame; UNKNOWN unless some have cards and all of those report it. */
double coordinator_energy_j(const cluster_coordinator *top);

/* What has been learned of the tiles and the nodes. */
bool coordinator_remember(const cluster_coordinator *top, checkpoint *saved);
void coordinator_recall(cluster_coordinator *top, const checkpoint *saved);

/* For the files that make up the coordinator: handles what has come, after a nap unless letters are waiting.
 */
void coordinator_attend(cluster_coordinator *top);
void coordinator_take_tiles(cluster_coordinator *top, int rank, const parcel_label *label);

#endif

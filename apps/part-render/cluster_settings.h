/* The options for a cluster, and this process's place in one. */
#ifndef PART_APPS_RENDER_CLUSTER_SETTINGS_H
#define PART_APPS_RENDER_CLUSTER_SETTINGS_H

#include "cluster/launch/hosts.h"
#include "cluster/sync/root.h"

typedef enum {
    ROLE_ALONE,
    ROLE_LAUNCHER,
    ROLE_ONLY_RANK, /* a cluster of one, without MPI */
    ROLE_RANK,
} process_role;

/* What is not given is NULL or 0. */
typedef struct {
    int rank_count;
    const char *hosts, *sync_name, *key_path;
    sync_config sync;
    double deadline_ms, timeout_s, target_fps, budget_w;
    bool sync_only, apply, verbose;

    process_role role;
    int rank, index_here, ranks_here;
    char place[PLACE_BYTES];
    const char *token, *job_folder; /* from PART's own launcher */
    int restart_count, loss_count;
} cluster_settings;

#define CLUSTER_OPTIONS(c)                                                                                   \
    {"ranks",                                                                                                \
     "N",                                                                                                    \
     "render with this many processes, through Open MPI",                                                    \
     .integer = &(c).rank_count,                                                                             \
     .low = 1,                                                                                               \
     .high = MAX_RANKS},                                                                                     \
        {"hosts", "LIST", "their machines, as [[SITE/]RACK/]HOST[:RANKS],... (default: this one)",           \
         .text = &(c).hosts},                                                                                \
        {"sync", "NAME", "how ranks start each frame together: timed (the default), tree or flat",           \
         .text = &(c).sync_name},                                                                            \
        {"fan-out",                                                                                          \
         "N",                                                                                                \
         "how many report to one rank at each level of the tree (default: 8)",                               \
         .integer = &(c).sync.fan_out,                                                                       \
         .low = 2,                                                                                           \
         .high = MAX_RANKS},                                                                                 \
        {"sync-only", NULL, "run the frame synchronisation with nothing to render", .flag = &(c).sync_only}, \
        {"deadline",                                                                                         \
         "MS",                                                                                               \
         "give a silent rank's tiles to the others after this long (default: 120)",                          \
         .number = &(c).deadline_ms,                                                                         \
         .low = 10,                                                                                          \
         .high = 60000},                                                                                     \
        {"timeout",                                                                                          \
         "S",                                                                                                \
         "give up on a rank that loads, or a frame that gets no tile, for this long (default: 600)",         \
         .number = &(c).timeout_s,                                                                           \
         .low = 1,                                                                                           \
         .high = 1e7},                                                                                       \
        {"key", "FILE", "encrypt and authenticate all messages with this secret", .text = &(c).key_path},    \
        {"target-fps",                                                                                       \
         "N",                                                                                                \
         "hold this frame rate, with `part run` governing each rank's cards",                                \
         .number = &(c).target_fps,                                                                          \
         .low = 0.1,                                                                                         \
         .high = 2000},                                                                                      \
        {"apply", NULL, "with --target-fps, change clocks and caps; without it, only pace",                  \
         .flag = &(c).apply},                                                                                \
        {"budget",                                                                                           \
         "WATTS",                                                                                            \
         "with --target-fps, keep all ranks' cards together within this",                                    \
         .number = &(c).budget_w,                                                                            \
         .low = 1,                                                                                           \
         .high = 4e6},                                                                                       \
    {                                                                                                        \
        "verbose", NULL, "also show what MPI and each rank's governor print", .flag = &(c).verbose           \
    }

/* After the options have been read: checks them, and finds the role from them and from the environment. */
bool cluster_settings_settle(cluster_settings *cluster, part_error *error);
/* How long the launcher and the coordinator wait for word of each other. */
double cluster_patience_s(const cluster_settings *cluster);

#endif

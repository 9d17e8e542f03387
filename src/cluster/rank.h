/* What every rank of a rendering job has, the coordinator included. */
#ifndef PART_CLUSTER_RANK_H
#define PART_CLUSTER_RANK_H

#include "cluster/chore.h"
#include "cluster/hand.h"
#include "cluster/sync/root.h"

/* What the numbers of a round's payloads are. */
enum { BRIEF_FIRST, BRIEF_END, BRIEF_BUDGET_PERIOD_S, BRIEF_OVERHEAD_S };
enum { REPORT_PERIOD_S, REPORT_ENERGY_J, REPORT_IS_STUCK, REPORT_CPU_S, REPORT_WORK_J, REPORT_STEADY_W };

enum { HOST_NAME_BYTES = 256 };

/* What a rank brings to the job. */
typedef struct {
    digest picture; /* of the scene's files, and of the options that shape the picture */
    frame_data shape;
    render_device *const *devices;
    int device_count; /* 0 in a job that only synchronises */
} rank_kit;

typedef struct {
    sync_config sync;
    const char *key_path; /* or NULL */
    const char *place;    /* [[SITE/]RACK/]HOST */
    int ranks_here;       /* on this machine */
    const notifier *warnings;

    bool (*load)(void *context, rank_kit *kit, part_error *error); /* called on a thread of its own */
    double (*energy_j)(void *context); /* of the rank's cards so far, or UNKNOWN */
    void *context;
} rank_config;

typedef struct {
    char version[32], host[HOST_NAME_BYTES], label[2 * DEVICE_TEXT_BYTES];
    digest picture;
    rank_place place;
    uint64_t hardware; /* equal for ranks on the same devices of one host */
    bool has_cards;
    double period_s; /* of its governor; 0 if it has none */
} rank_hello;

void hello_pack(packer *to, const rank_hello *hello);
void hello_unpack(unpacker *from, rank_hello *hello);

/* Starts as all zeros, stays where it is, and is closed even after a failure. */
typedef struct {
    rank_config config;
    courier post;
    chore loading;
    rank_kit kit;
    render_hand hand;
    parcel_bench parcels;
    uint32_t round;                     /* that the hand has been given */
    double first_energy_j, first_cpu_s; /* when the first frame came */
    bool has_begun, told_rejection;
} cluster_rank;

/* Greets, and starts loading. */
bool rank_open(cluster_rank *rank, transport *link, const rank_config *config, part_error *error);
/* False if a thread is still loading or rendering, so that the process must end without cleaning up. */
bool rank_close(cluster_rank *rank);

/* Once loaded. */
rank_hello rank_introduce(cluster_rank *rank);
/* Gives the hand the member's round, if that is new. */
void rank_follow(cluster_rank *rank, const sync_member *member);
/* Releases the hand when the time has come. True if the member's report is due. */
bool rank_advance(cluster_rank *rank, sync_member *member);
round_payload rank_report(cluster_rank *rank);
void rank_nap(cluster_rank *rank);

#endif

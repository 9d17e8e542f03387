/* The memory that libpart shares with its governor. Programs keep the libpart they shipped with, so
 * this layout is frozen: it can only grow at its end, and any other change needs a new version beside
 * it. It is the same on 32 and 64 bits.
 *
 * The program connects to the abstract socket named by PART_CHANNEL and sends its CHANNEL_VERSION as
 * a uint32_t; the answer is one byte with the memory's descriptor. Any later byte wakes the governor.
 * A hook connects to that name followed by CHANNEL_HOOK_SUFFIX, and sends a channel_greeting instead. */
#ifndef PART_CLIENT_CHANNEL_H
#define PART_CLIENT_CHANNEL_H

#include <stdatomic.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/un.h>

#define CHANNEL_VARIABLE "PART_CHANNEL"
#define CHANNEL_HOOK_SUFFIX "-hook"
enum { CHANNEL_VERSION = 1, CHANNEL_GPUS = 16, CHANNEL_NAME_BYTES = 96, CHANNEL_FRAMES = 2048 };

/* A governor that has been silent for this long counts as dead. */
static const double CHANNEL_SILENCE_S = 1.0;

typedef struct {
    uint32_t version;
    uint32_t area_px; /* of the window that it wants to present; 0 if unknown */
} channel_greeting;

/* Whether a window is so much larger than the one being followed that it is more likely the game's. */
static inline bool channel_outranks(uint64_t area_px, uint64_t followed_px) {
    return followed_px > 0 && area_px > followed_px + followed_px / 2;
}

typedef struct {
    double ready_s; /* when the program asked to begin */
    double start_s, end_s;
    float share[CHANNEL_GPUS], seconds[CHANNEL_GPUS]; /* all zero unless the program reported them */
} channel_frame;

typedef struct {
    double period_s;    /* 0: do not pace */
    double wake_over_s; /* wake the governor after a frame that took longer; 0: never */
    double share[CHANNEL_GPUS];
    double flat_out_share[CHANNEL_GPUS]; /* for when the governor is gone */
} channel_plan;

typedef struct {
    /* Written by the governor. The plan in force is plans[plan_count % 2]. */
    _Alignas(8) _Atomic int64_t heartbeat_us;
    _Atomic uint32_t plan_count;
    _Alignas(8) channel_plan plans[2];

    /* Written by the program. */
    _Alignas(64) _Atomic uint32_t name_count;
    _Atomic uint32_t frame_count;
    char names[CHANNEL_GPUS][CHANNEL_NAME_BYTES];
    channel_frame frames[CHANNEL_FRAMES];
} channel_memory;

typedef struct {
    double work, time_s; /* all that the program has reported, and when it last did */
} channel_total;

/* Written by the program. The total in force is totals[count % 2]. */
typedef struct {
    _Alignas(8) _Atomic uint32_t count;
    _Alignas(8) channel_total totals[2];
} channel_progress;

/* A governor that follows part_progress makes the memory this large. A program that maps only the start of
 * it, or finds that there is no more, works as ever. */
typedef struct {
    channel_memory memory;
    channel_progress progress;
} channel_with_progress;

enum { CHANNEL_OFFER_POINTS = 12 };

/* What a cluster needs to know of one node's cards. */
typedef struct {
    double frame_count, full_speed_s; /* that many frames were read; the last would take this long flat out */
    double period_s;                  /* of the target */
    double usable;                    /* the fraction of full speed that the mean load may take */
    double rest_w;                    /* NaN, like the rest of the watts, if a card's power is unknown */
    double power_w[CHANNEL_OFFER_POINTS]; /* at even steps of load, the last being all that is usable */
} channel_offer;

/* What the cards will draw until the next decision, at the most. */
typedef struct {
    double steady_w;             /* whether or not a frame is being drawn */
    double busy_w[CHANNEL_GPUS]; /* on top of that, while a GPU works */
} channel_draw;

typedef struct {
    /* Written by the program. Under a cluster's budget, the period that this buys; else 0. */
    _Alignas(8) _Atomic uint32_t wants_offers;
    _Atomic uint32_t budget_period_us;
    /* Written by the governor. The latest of each pair is [count % 2]. Draws come only under a budget. */
    _Atomic uint32_t offer_count, draw_count;
    _Alignas(8) channel_offer offers[2];
    channel_draw draws[2];
} channel_node;

/* Likewise, from a governor that can serve a rank of a cluster. */
typedef struct {
    channel_with_progress earlier;
    channel_node node;
} channel_with_node;

/* Returns the address's length, or 0 if the name does not fit. */
static inline socklen_t channel_address(const char *name, struct sockaddr_un *address) {
    size_t length = strlen(name);
    *address = (struct sockaddr_un){.sun_family = AF_UNIX};
    if (length == 0 || length >= sizeof address->sun_path) return 0;
    memcpy(address->sun_path + 1, name, length);
    return (socklen_t)(offsetof(struct sockaddr_un, sun_path) + 1 + length);
}

/* The one-byte message that carries the memory's descriptor. */
typedef struct {
    struct msghdr header;
    struct iovec vector;
    char byte;
    _Alignas(struct cmsghdr) char control[CMSG_SPACE(sizeof(int))];
} channel_answer;

static inline void channel_answer_init(channel_answer *answer) {
    *answer = (channel_answer){.vector = {&answer->byte, 1}};
    answer->header = (struct msghdr){.msg_iov = &answer->vector,
                                     .msg_iovlen = 1,
                                     .msg_control = answer->control,
                                     .msg_controllen = sizeof answer->control};
}

#endif

/* One card in partd's care. It is opened for as much as its claims need, and closed when they have gone. */
#ifndef PART_DAEMON_POST_H
#define PART_DAEMON_POST_H

#include "daemon/hall.h"
#include "daemon/survey.h"
#include "govern/station_ration.h"

#include <stdatomic.h>

typedef enum {
    POST_CLOSED,
    POST_WATCHING, /* read, but neither leased nor changed */
    POST_HOLDING,
} post_mode;

/* A client's claim on a card. */
typedef struct {
    daemon_client *client;
    claim_purpose purpose;
    bool granted;
    gpu_limits wanted; /* as it was asked for */
    double reported_gpu_s, reported_at_s;
    double reported_busy; /* the fraction of the time, by the job's own word; may be UNKNOWN */
    double share;         /* of the card's GPU time */
    double energy_j;
} post_claim;

struct card_post {
    daemon_hall *hall;
    char id[GPU_ID_BYTES];
    char name[128];
    const char *vendor; /* NULL until it has been opened once */
    ARRAY(post_claim) claims;
    bool on_roll;
    const daemon_user *finder; /* whose claim had it looked for */

    post_mode mode;
    gpu_station *station; /* NULL while it is closed, or an errand has it */
    bool changing;
    bool restored; /* false from a failed restore until a repair */
    double retry_at_s;
    atomic_bool has_changed;

    /* While it is open. */
    station_news news;
    card_bounds bounds; /* fitted to the card: the floor is always known where there is a range */
    card_survey survey; /* an errand's while `surveying` */
    bool surveying, told_of_blindness;
    double surveyed_s;
    ARRAY(card_process) processes;
    bool knows_processes; /* a card with no claim is not surveyed */
    bool other_users;
    gpu_limits wish; /* that meets every job on it */
    double wish_changed_s;
    station_ration ration;
    gpu_limits imposed; /* by the rationing */
    imposed_cause imposed_by;
    card_standing announced;
    double counted_j; /* of the station's energy */

    double energy_j; /* over all the times that it was open; UNKNOWN if it has never said */
};

static inline bool post_is_open(const card_post *post) { return post->station != NULL; }
static inline bool post_is_held(const card_post *post) { return post->station && post->mode == POST_HOLDING; }
static inline bool post_may_be_changed(const card_post *post) {
    return post->mode == POST_HOLDING || !post->restored;
}
static inline bool claim_is_job(const post_claim *claim) {
    return claim->granted && claim->purpose != CLAIM_LOOK;
}

static inline int post_count_jobs(const card_post *post) {
    int count = 0;
    for (size_t i = 0; i < post->claims.count; i++) count += claim_is_job(&post->claims.items[i]);
    return count;
}

/* NULL if there is none. */
card_post *post_find(const daemon_hall *hall, const char *id);
/* Makes one if there is none. NULL when out of memory. */
card_post *post_for(daemon_hall *hall, const char *id);
/* Drops the posts of ids that never named a card. */
void posts_forget_unknown(daemon_hall *hall);
/* All closed, and wanted by nothing. */
bool posts_are_idle(const daemon_hall *hall);

/* After any change to its claims or to the config: opens or closes it, answers those who wait, and sets it.
 */
void post_review(card_post *post, double now_s);
/* Fetches the station's news, and shares out the energy. */
void post_collect(card_post *post, double now_s);
/* On each tick; it looks now and then. */
void post_survey(card_post *post, double now_s);

#endif

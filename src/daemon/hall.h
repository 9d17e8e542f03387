/* Everything that partd knows. Only the loop's thread touches it. */
#ifndef PART_DAEMON_HALL_H
#define PART_DAEMON_HALL_H

#include "base/array.h"
#include "daemon/bucket.h"
#include "daemon/config.h"
#include "daemon/daemon.h"
#include "daemon/errand.h"
#include "daemon/metrics.h"
#include "ration/ration.h"

#include <sys/stat.h>

/* Clients read their cards themselves; this is enough to check settings, share out energy and hold limits. */
static const double HALL_TICK_S = 0.2;

enum { WRITER_BYTES = 48 };

typedef struct card_post card_post;
typedef struct daemon_client daemon_client;
typedef struct daemon_user daemon_user;

typedef struct {
    const daemon_options *options;
    daemon_config config;
    uv_loop_t loop;
    errand_desk errands;
    uv_timer_t tick;    /* runs only while a card is open or wanted */
    uv_async_t changed; /* some card's applied settings have */
    double started_s;
    bool ending, reloading, reload_again;

    ARRAY(card_post *) posts;
    ARRAY(daemon_client *) clients;
    ARRAY(daemon_user *) users;
    long job_count, refused_count, dropped_count;
    token_bucket log_allowance;

    struct {
        int socket, most_clients;
        uv_poll_t poll;
        struct stat file;
    } door;
    struct {
        uv_poll_t *poll; /* NULL while there is no guardian */
        int socket;
        char writer[WRITER_BYTES];
        double retry_at_s;
    } ward;
    struct {
        double until_s; /* for the metrics */
        double again_s;
        bool looking;
    } roll;
    struct {
        char *line; /* the last reply, for reuse */
        size_t size;
        double made_s;
    } status;
    metrics_server *metrics;
    ration_plan ration;
} daemon_hall;

static inline bool hall_has_limits(const daemon_hall *hall) {
    return hall->config.budget_w > 0 || hall->config.max_temperature_c > 0;
}

void hall_open_tick(daemon_hall *hall);
/* Something may need the tick. */
void hall_wake(daemon_hall *hall);
/* For lines that a client can cause at will: drops them beyond a few a second. */
void hall_log_sparingly(daemon_hall *hall, const char *format, ...) __attribute__((format(printf, 2, 3)));

#endif

/* What the two halves of a tenancy share. */
#ifndef PART_BROKER_TENANCY_STATE_H
#define PART_BROKER_TENANCY_STATE_H

#include "broker/connection.h"
#include "broker/tenancy.h"
#include "gpu/discover.h"

#include <pthread.h>

enum { RATE_REPORTS = 4 };

struct card_claim {
    partd_tenancy *tenancy; /* NULL while the place is free */
    char card_id[GPU_ID_BYTES];
    claim_purpose purpose;
    herald on_news;
    card_standing standing;
    gpu_limits sent;
    double sent_s, gpu_s;
    bool granted;     /* on the present connection */
    bool interrupted; /* so partd's count of its energy is not whole */
};

struct partd_tenancy {
    char program[WIRE_PROGRAM_BYTES];
    double priority;
    notifier notes;
    pthread_t listener;
    pthread_mutex_t turn; /* held from a request to its reply, and taken before the lock */
    pthread_mutex_t lock;
    pthread_cond_t changed;

    /* Under the lock. Only the listener reads from the connection, or replaces it. */
    partd_connection connection;
    bool connected, closing;
    json_t *reply;
    card_claim claims[GPU_LIST_MAX];
    struct {
        double time_s, frames, work;
    } reported[RATE_REPORTS]; /* newest first */
};

/* Connects, and begins the job. */
bool tenancy_dial(const partd_tenancy *tenancy, partd_connection *connection, part_error *error);
json_t *tenancy_claim_arguments(const card_claim *claim);
/* The listener's whole life. */
void *tenancy_listen(void *context);

#endif

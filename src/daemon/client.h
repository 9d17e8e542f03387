/* One connection to partd: its lines in and out, and the limits that keep it from delaying the others. */
#ifndef PART_DAEMON_CLIENT_H
#define PART_DAEMON_CLIENT_H

#include "broker/report.h"
#include "broker/wire.h"
#include "daemon/user.h"

typedef struct {
    long number; /* 0 if the client has begun none */
    char program[WIRE_PROGRAM_BYTES];
    double priority, started_s, energy_j;
    double cards_saved_j, own_saved_j; /* what it last said that its cards save, and its part of that */
    job_report report;
} client_job;

/* A claim or release that is not answered yet. */
typedef struct {
    card_post *post; /* NULL if there is none */
    bool is_claim, governed;
    double energy_j, since_s;
} client_wait;

struct daemon_client {
    daemon_hall *hall;
    daemon_user *user;
    peer_identity peer;
    double user_priority;
    client_job job;
    client_wait wait;
    int claim_count;

    uv_pipe_t pipe;
    uv_timer_t timer;
    int open_handles;
    bool dropped; /* it stays in every list until the loop has closed it */
    token_bucket allowance;
    double heard_s, line_began_s;
    size_t unread_bytes;
    char unread[WIRE_REQUEST_BYTES];
};

/* Takes the socket and the peer's groups, also when it fails. */
void client_open(daemon_hall *hall, int socket, peer_identity peer, daemon_user *user);
/* With a cause, the client and the log are told it. */
void client_drop(daemon_client *client, const part_error *cause);

void client_send_line(daemon_client *client, const char *line, size_t size);
/* Releases `keys`. */
void client_reply(daemon_client *client, const char *request, json_t *keys);

void client_begin_wait(daemon_client *client, client_wait wait);
void client_end_wait(daemon_client *client);

/* Stopped, or stuck: its wishes no longer count. */
static inline bool client_is_silent(const daemon_client *client, double now_s) {
    return now_s > client->heard_s + REPORT_OVERDUE_S;
}

#endif

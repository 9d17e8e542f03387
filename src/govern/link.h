/* The governor's end of the channel to libpart. It serves one program at a time, and trusts nothing
 * in the shared memory, since the governor may be root and the program not. */
#ifndef PART_GOVERN_LINK_H
#define PART_GOVERN_LINK_H

#include "base/error.h"
#include "client/channel.h"

#include <stdbool.h>
#include <sys/types.h>

typedef struct {
    int socket; /* -1 when there is no caller */
    bool is_hook;
    uint32_t area_px; /* of a hook's window */
} link_caller;

typedef struct {
    char name[48];
    int listener, hook_listener; /* the second is -1 unless hooks are admitted */
    int ungreeted;               /* a hook whose greeting is awaited, or -1 */
    link_caller client;
    channel_memory *memory; /* NULL until the client has introduced itself */
    uint32_t frames_read;
    uid_t user;
    double heard_s;  /* when the client came, or last reported a frame */
    double period_s; /* as last published */
} client_link;

static const client_link LINK_CLOSED = {
    .listener = -1, .hook_listener = -1, .ungreeted = -1, .client.socket = -1};

/* Admits `user` and root. */
bool link_open(client_link *link, uid_t user, part_error *error);
void link_close(client_link *link);

/* Opens the listener for the hooks as well. */
bool link_admit_hooks(client_link *link, part_error *error);

/* For when `listener`, `hook_listener` and `ungreeted` are readable, respectively. */
link_caller link_answer(const client_link *link);
void link_answer_hook(client_link *link);
link_caller link_hear_greeting(client_link *link);
/* Whether the place is free for a caller, or may be freed. A hook gives way to libpart, and to another hook
 * if its own window has stopped presenting or is much the smaller. */
bool link_has_room(const client_link *link, link_caller caller, double now_s);
/* Makes the caller the client, of which there must be none. */
void link_seat(client_link *link, link_caller caller, double now_s);
/* For when the client's socket is readable. A new client starts with `first_plan`. False once it has
 * gone; its last frames can be read until link_drop_client. */
bool link_serve(client_link *link, const channel_plan *first_plan, double now_s);
void link_drop_client(client_link *link);

void link_publish(client_link *link, const channel_plan *plan, double now_s);
/* False if the program has not named a GPU for this slot. */
bool link_read_name(const client_link *link, int slot, char name[CHANNEL_NAME_BYTES]);
/* What the program has reported through part_progress. False if nothing. */
bool link_read_progress(const client_link *link, channel_total *total);
/* For a program that is a rank of a cluster. The period is 0 unless the cluster has a budget. */
bool link_wants_offers(const client_link *link);
double link_read_budget_period_s(const client_link *link);
void link_publish_draw(client_link *link, const channel_draw *draw);
void link_publish_offer(client_link *link, const channel_offer *offer);
/* The next frame, with its times in order. `missed` grows by the frames that were overwritten unread. */
bool link_next_frame(client_link *link, channel_frame *frame, long *missed);

#endif

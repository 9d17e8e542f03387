/* Claims on cards, from the request to the release. Both may have to wait for a card to open or close. */
#ifndef PART_DAEMON_CLAIMS_H
#define PART_DAEMON_CLAIMS_H

#include "daemon/post.h"

/* Each is NULL if the client has none on that card. `post` may be NULL. */
post_claim *claims_on(const card_post *post, const daemon_client *client);
post_claim *claims_find(const daemon_client *client, const char *card_id, card_post **post);

/* If true, the client gets its reply now or later. */
bool claims_begin(daemon_client *client, const char *card_id, claim_purpose purpose, part_error *error);
bool claims_release(daemon_client *client, const char *card_id, part_error *error);
/* The client's wait has lasted too long. */
void claims_give_up(daemon_client *client);
/* The client has gone. */
void claims_end_all(daemon_client *client);

/* Whether some client waits on the post. */
bool claims_await(const card_post *post);
/* The post is as open as it will get for now. */
void claims_answer_waiting(card_post *post, double now_s);
/* The post could not be opened as far as `wanted`. */
void claims_refuse_waiting(card_post *post, post_mode wanted, const part_error *cause);

/* To every job on the card. Releases the event. */
void claims_broadcast(const card_post *post, json_t *event);
void claims_pass_on(const card_post *post, const char *note);

#endif

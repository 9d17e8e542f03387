/* An admitted user. What is costly is rationed by user, so that more connections buy no more of it. */
#ifndef PART_DAEMON_USER_H
#define PART_DAEMON_USER_H

#include "daemon/hall.h"

enum { USER_MOST_CLIENTS = 256 };

/* What each takes from an allowance that grows by 100 a second. */
enum { COST_CONNECTION = 1, COST_LOOKUP = 1, COST_CLAIM = 4, COST_STATUS = 10 };

struct daemon_user {
    uid_t uid;
    char name[64]; /* the number, until the name is found */
    int client_count;
    token_bucket allowance;
};

/* Makes one if there is none. NULL when out of memory. */
daemon_user *user_for(daemon_hall *hall, uid_t uid);
bool user_pay(daemon_user *user, double cost, double now_s, part_error *error);
/* For a client that had to be dropped. */
void user_fine(daemon_user *user, double now_s);

#endif

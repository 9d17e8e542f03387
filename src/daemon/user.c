#include "daemon/user.h"

#include "base/text.h"

#include <pwd.h>
#include <stdlib.h>

static const bucket_size ALLOWANCE = {100, 2000};
static const double FINE = 25;

typedef struct {
    daemon_user *user;
    uid_t uid;
    char name[64];
} name_search;

/* The user database may be on another machine. */
static void look_up_name(void *context) {
    name_search *search = context;
    struct passwd entry, *found = NULL;
    char room[16384];
    getpwuid_r(search->uid, &entry, room, sizeof room, &found);
    if (found) TEXT_COPY(search->name, found->pw_name);
}

static void take_name(void *context) {
    name_search *search = context;
    text_make_printable(search->name);
    if (*search->name) TEXT_COPY(search->user->name, search->name);
    free(search);
}

daemon_user *user_for(daemon_hall *hall, uid_t uid) {
    for (size_t i = 0; i < hall->users.count; i++)
        if (hall->users.items[i]->uid == uid) return hall->users.items[i];
    daemon_user *user = calloc(1, sizeof *user);
    if (!user || !ARRAY_PUSH(hall->users, user)) {
        free(user);
        return NULL;
    }
    user->uid = uid;
    TEXT_FORMAT(user->name, "%u", (unsigned)uid);
    name_search *search = malloc(sizeof *search);
    if (search) *search = (name_search){.user = user, .uid = uid};
    if (search && !errand_send(&hall->errands, look_up_name, take_name, search)) free(search);
    return user;
}

bool user_pay(daemon_user *user, double cost, double now_s, part_error *error) {
    return bucket_take(&user->allowance, ALLOWANCE, cost, now_s) ||
           FAIL(error, ERROR_BUSY, "this user's processes are asking partd too often; try again in a moment");
}

void user_fine(daemon_user *user, double now_s) {
    if (!bucket_take(&user->allowance, ALLOWANCE, FINE, now_s))
        user->allowance.spent = ALLOWANCE.burst + FINE;
}

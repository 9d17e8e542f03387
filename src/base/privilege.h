/* Who PART runs as, and who asked for it through sudo. */
#ifndef PART_BASE_PRIVILEGE_H
#define PART_BASE_PRIVILEGE_H

#include "base/error.h"

#include <sys/types.h>

enum { USER_MAX_GROUPS = 1024 };

typedef struct {
    bool through_sudo; /* if false, the user is the one that PART runs as, and only uid is set */
    uid_t uid;
    gid_t gid, groups[USER_MAX_GROUPS];
    int group_count;
    char name[256], home[1024]; /* "" for a user with no account entry */
} invoking_user;

/* Whether this process has CAP_SYS_ADMIN, which is what NVIDIA's driver means by root. */
bool privilege_is_administrator(void);

bool privilege_find_invoker(invoking_user *user, part_error *error);
/* For good. Safe between fork and exec; sets errno on failure. */
bool privilege_become(const invoking_user *user);
/* Between these two, the calling thread opens files as the user, who then owns what it creates. */
void privilege_begin_user_files(const invoking_user *user);
void privilege_end_user_files(const invoking_user *user);

#endif

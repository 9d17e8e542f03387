#include "base/privilege.h"

#include "base/text.h"

#include <grp.h>
#include <linux/capability.h>
#include <pwd.h>
#include <stdint.h>
#include <stdlib.h>
#include <sys/fsuid.h>
#include <sys/syscall.h>
#include <unistd.h>

bool privilege_is_administrator(void) {
    struct __user_cap_header_struct header = {_LINUX_CAPABILITY_VERSION_3, 0};
    struct __user_cap_data_struct sets[_LINUX_CAPABILITY_U32S_3] = {{0}};
    return syscall(SYS_capget, &header, sets) == 0 && (sets[0].effective & (1U << CAP_SYS_ADMIN));
}

static bool parse_id(const char *text, long long *id) {
    return text_to_integer(text, id) && *id >= 0 && *id < UINT32_MAX;
}

bool privilege_find_invoker(invoking_user *user, part_error *error) {
    *user = (invoking_user){.uid = geteuid()};
    const char *uid_text = getenv("SUDO_UID"), *gid_text = getenv("SUDO_GID");
    if (user->uid != 0 || !uid_text) return true;
    long long uid, gid;
    if (!parse_id(uid_text, &uid) || !gid_text || !parse_id(gid_text, &gid))
        return FAIL(error, ERROR_INVALID,
                    "SUDO_UID and SUDO_GID do not name a user; unset them to run the program as root");
    if (uid == 0) return true;
    *user = (invoking_user){true, (uid_t)uid, (gid_t)gid, {(gid_t)gid}, 1, "", ""};
    const struct passwd *account = getpwuid(user->uid);
    if (!account) return true;
    TEXT_COPY(user->name, account->pw_name);
    TEXT_COPY(user->home, account->pw_dir);
    user->group_count = USER_MAX_GROUPS;
    if (getgrouplist(user->name, user->gid, user->groups, &user->group_count) < 0)
        user->group_count = USER_MAX_GROUPS;
    return true;
}

bool privilege_become(const invoking_user *user) {
    return !user->through_sudo || (setgroups((size_t)user->group_count, user->groups) == 0 &&
                                   setgid(user->gid) == 0 && setuid(user->uid) == 0);
}

void privilege_begin_user_files(const invoking_user *user) {
    if (!user->through_sudo) return;
    /* The raw call changes this thread alone; glibc's wrapper would change them all. */
    syscall(SYS_setgroups, user->group_count, user->groups);
    setfsgid(user->gid);
    setfsuid(user->uid);
}

void privilege_end_user_files(const invoking_user *user) {
    if (!user->through_sudo) return;
    setfsuid(0);
    setfsgid(getegid());
}

/* Whether partd is there, and admits this user. */
#include "doctor.h"

#include "base/privilege.h"
#include "base/text.h"
#include "broker/connection.h"
#include "daemon/config.h"

#include <grp.h>
#include <pwd.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define RESTART "run `sudo systemctl restart partd.service`"
#define RESTART_AND_LOOK RESTART "; `journalctl -u partd.service` says what happened"

static bool unit_is_installed(void) {
    return access("/etc/systemd/system/partd.service", F_OK) == 0 ||
           access("/usr/local/lib/systemd/system/partd.service", F_OK) == 0 ||
           access("/usr/lib/systemd/system/partd.service", F_OK) == 0;
}

static bool unit_is_enabled(void) {
    return access("/etc/systemd/system/multi-user.target.wants/partd.service", F_OK) == 0;
}

static void explain_absence(const doctor_topic *topic, const char *path) {
    bool has_systemd = access("/run/systemd/system", F_OK) == 0;
    /* systemd removes the socket of a service that has failed. */
    if (has_systemd && unit_is_enabled() && strcmp(path, PARTD_DEFAULT_SOCKET) == 0) {
        doctor_found(topic, FOUND_BROKEN, RESTART_AND_LOOK,
                     "partd.service is enabled, but there is no socket at %s", path);
        return;
    }
    char step[512];
    TEXT_FORMAT(step, "run %s`sudo groupadd -fr part && sudo usermod -aG part $USER`, %s, and log in again",
                unit_is_installed() ? "" : "`sudo make install` in PART's source folder, then ",
                has_systemd ? "then `sudo systemctl enable --now partd.service`"
                            : "keep `sudo partd` running");
    doctor_found(topic, FOUND_ABSENT, step, "not running (no socket at %s), so changing a setting takes root",
                 path);
}

static bool has_word(const char *text, const char *word) {
    size_t length = strlen(word);
    for (const char *at = text; length > 0 && (at = strstr(at, word)); at++)
        if (at > text && at[-1] == ' ' && strchr(",; ", at[length])) return true;
    return false;
}

/* A group that would admit the user, and that the account has but this login does not. */
static const char *find_pending_group(const struct passwd *account, const char *refusal, gid_t socket_group) {
    gid_t groups[USER_MAX_GROUPS];
    int count = USER_MAX_GROUPS;
    if (!account || getgrouplist(account->pw_name, account->pw_gid, groups, &count) < 0) return NULL;
    for (int i = 0; i < count; i++) {
        const struct group *group =
            groups[i] == getegid() || group_member(groups[i]) ? NULL : getgrgid(groups[i]);
        if (group && (groups[i] == socket_group || has_word(refusal, group->gr_name))) return group->gr_name;
    }
    return NULL;
}

static void explain_refusal(const doctor_topic *topic, const char *path, const char *refusal) {
    char step[512];
    struct stat socket;
    gid_t socket_group = stat(path, &socket) == 0 && access(path, W_OK) != 0 ? socket.st_gid : (gid_t)-1;
    const char *pending = find_pending_group(getpwuid(geteuid()), refusal, socket_group);
    if (pending) {
        TEXT_FORMAT(step, "log out and in again, or run `newgrp %s` in this shell", pending);
        doctor_found(topic, FOUND_ABSENT, step, "you are in the group %s, but this login is older than that",
                     pending);
        return;
    }
    const struct group *group =
        socket_group == (gid_t)-1 || socket_group == 0 ? NULL : getgrgid(socket_group);
    if (group)
        TEXT_FORMAT(step, "run `sudo usermod -aG %s $USER`, then log in again", group->gr_name);
    else
        TEXT_COPY(step, "put `group = part` under [daemon] in " DAEMON_DEFAULT_CONFIG
                        ", join that group, and " RESTART);
    doctor_found_reason(topic, FOUND_ABSENT, refusal, step);
}

static void describe(const doctor_topic *topic, const json_t *hello, const char *path) {
    const char *version = json_text_at(hello, "partd", "?");
    if (strcmp(version, PART_VERSION) == 0)
        doctor_found(topic, FOUND_OK, NULL, "version %s at %s admits you", version, path);
    else
        doctor_found(topic, FOUND_NOTE, "install both from one build, then " RESTART,
                     "version %s at %s admits you, but this is part " PART_VERSION, version, path);
}

bool doctor_check_partd(json_t *findings) {
    doctor_topic topic = {findings, "partd", "partd", -1};
    const char *path = partd_socket_path();
    if (!path) {
        doctor_found(&topic, FOUND_ABSENT,
                     "set PART_SOCKET to partd's socket, normally " PARTD_DEFAULT_SOCKET,
                     "not looked for, since %s",
                     getenv("PART_SOCKET") ? "PART_SOCKET is empty" : "the drivers are replaced");
        return false;
    }
    partd_connection connection;
    part_error error;
    json_t *hello = partd_connect(&connection, &error) ? partd_ask(&connection, "hello", NULL, &error) : NULL;
    partd_disconnect(&connection);
    if (hello)
        describe(&topic, hello, path);
    else if (error.kind == ERROR_MISSING)
        explain_absence(&topic, path);
    else if (error.kind == ERROR_BUSY)
        doctor_found(&topic, FOUND_UNKNOWN, NULL, "%s", error.message);
    else if (error.kind == ERROR_DENIED)
        explain_refusal(&topic, path, error.message);
    else
        doctor_found(&topic, FOUND_BROKEN,
                     error.kind == ERROR_UNSUPPORTED ? "install part and partd from one build, then " RESTART
                     : error.kind == ERROR_INVALID   ? "correct PART_SOCKET, or " RESTART
                                                     : RESTART_AND_LOOK,
                     "%s", error.message);
    bool admits = hello != NULL;
    json_decref(hello);
    return admits;
}

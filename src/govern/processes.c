#include "govern/processes.h"

#include "base/text.h"
#include "gpu/drm_client.h"
#include "gpu/sysfs.h"

#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { MAX_PROCESSES = 256, MAX_DEPTH = 64 };

/* The fields after the command's name, which may itself hold spaces and brackets. */
static const char *read_status(pid_t pid, char text[512]) {
    char folder[32];
    TEXT_FORMAT(folder, "/proc/%d", (int)pid);
    const char *name_end = sysfs_read_text(folder, "stat", text, 512) ? strrchr(text, ')') : NULL;
    return name_end && strlen(name_end) > 4 ? name_end + 2 : "? 0";
}

long process_stop_mark(pid_t pid) {
    static const char SWITCHES[] = "\nvoluntary_ctxt_switches:";
    char text[4 * SYSFS_PAGE_BYTES], folder[32], state = *read_status(pid, text);
    if (state != 'T' && state != 't') return -1;
    TEXT_FORMAT(folder, "/proc/%d", (int)pid);
    const char *line = sysfs_read_text(folder, "status", text, sizeof text) ? strstr(text, SWITCHES) : NULL;
    return line ? strtol(line + strlen(SWITCHES), NULL, 10) : 0;
}

pid_t process_parent(pid_t pid) {
    char text[512];
    return (pid_t)strtol(read_status(pid, text) + 2, NULL, 10);
}

static bool descends_from(pid_t pid, pid_t root) {
    for (int depth = 0; depth < MAX_DEPTH && pid > 1 && pid != root; depth++) pid = process_parent(pid);
    return pid == root;
}

void process_signal_session(pid_t leader, int signal_number) {
    kill(-leader, signal_number);
    glob_t processes = sysfs_list("/proc", "[1-9]*");
    for (size_t i = 0; i < processes.gl_pathc; i++) {
        pid_t pid = (pid_t)strtol(processes.gl_pathv[i] + strlen("/proc/"), NULL, 10);
        if (getsid(pid) == leader && getpgid(pid) != leader) kill(pid, signal_number);
    }
    globfree(&processes);
}

static bool has_drm_client(pid_t pid, const char *pci_address) {
    drm_descriptors held;
    drm_find_descriptors(pid, &held);
    for (int i = 0; i < held.count; i++) {
        drm_client client;
        if (drm_read_client(pid, held.fds[i], &client) && strcmp(client.pci_address, pci_address) == 0 &&
            drm_client_shows_use(&client))
            return true;
    }
    return false;
}

bool process_uses_card(pid_t root, gpu *card) {
    bool found = false;
    if (card->backend->list_processes) {
        pid_t pids[MAX_PROCESSES];
        for (int i = card->backend->list_processes(card, false, pids, MAX_PROCESSES) - 1; i >= 0 && !found;
             i--)
            found = descends_from(pids[i], root);
        return found;
    }
    glob_t processes = sysfs_list("/proc", "[1-9]*");
    for (size_t i = 0; i < processes.gl_pathc && !found; i++) {
        pid_t pid = (pid_t)strtol(processes.gl_pathv[i] + strlen("/proc/"), NULL, 10);
        found = descends_from(pid, root) && has_drm_client(pid, card->pci_address);
    }
    globfree(&processes);
    return found;
}

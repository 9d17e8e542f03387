#include "govern/processes.h"

#include "base/text.h"
#include "gpu/sysfs.h"

#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { MAX_PROCESSES = 256, MAX_DEPTH = 64 };
/* Graphics libraries open every card just to list them; only work or real memory shows use. */
static const double IN_USE_KIB = 32 * 1024;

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

static bool descends_from(pid_t pid, pid_t root) {
    char text[512];
    for (int depth = 0; depth < MAX_DEPTH && pid > 1 && pid != root; depth++)
        pid = (pid_t)strtol(read_status(pid, text) + 2, NULL, 10);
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

static bool shows_use(char *fdinfo, const char *pci_address) {
    bool same_card = false, used = false;
    for (char *value; (value = strsep(&fdinfo, "\n"));) {
        const char *key = strsep(&value, ":");
        if (!value) continue;
        double number = strtod(value, NULL);
        if (strcmp(key, "drm-pdev") == 0) same_card = strcmp(text_trim(value), pci_address) == 0;
        if (text_starts_with(key, "drm-engine-") || text_starts_with(key, "drm-cycles-"))
            used |= number > 0 && !text_starts_with(key, "drm-engine-capacity-");
        if (strcmp(key, "drm-memory-vram") == 0)
            used |= number * (strstr(value, "MiB") ? 1024 : 1) >= IN_USE_KIB;
    }
    return same_card && used;
}

static bool has_drm_client(const char *process, const char *pci_address) {
    glob_t files = sysfs_list(process, "fdinfo/*");
    bool found = false;
    for (size_t i = 0; i < files.gl_pathc && !found; i++) {
        char text[SYSFS_PAGE_BYTES];
        found = sysfs_read_text(process, files.gl_pathv[i] + strlen(process) + 1, text, sizeof text) &&
                shows_use(text, pci_address);
    }
    globfree(&files);
    return found;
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
        const char *process = processes.gl_pathv[i];
        found = descends_from((pid_t)strtol(process + strlen("/proc/"), NULL, 10), root) &&
                has_drm_client(process, card->pci_address);
    }
    globfree(&processes);
    return found;
}

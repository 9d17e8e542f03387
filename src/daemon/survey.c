#include "daemon/survey.h"

#include "base/text.h"
#include "daemon/drm_scan.h"
#include "govern/processes.h"
#include "gpu/sysfs.h"

#include <stdlib.h>
#include <string.h>

/* As systemd divides them. The second range is the one that it lends to login screens. */
enum { FIRST_USER = 1000, FIRST_GREETER = 60578, LAST_GREETER = 60705 };

struct survey_memory {
    gpu_process_list listed;
    unsigned long long seen_us;
    bool scans_drm;
};

static bool is_system_account(uid_t uid) {
    return uid < FIRST_USER || (uid >= FIRST_GREETER && uid <= LAST_GREETER);
}

/* The effective user, as a socket's peer is known by. The kernel escapes newlines in the process's name. */
static bool read_identity(pid_t pid, uid_t *uid, pid_t *parent) {
    static const char PARENT[] = "\nPPid:", USERS[] = "\nUid:";
    char folder[32], text[1024];
    TEXT_FORMAT(folder, "/proc/%d", (int)pid);
    sysfs_read_text(folder, "status", text, sizeof text);
    const char *parent_line = strstr(text, PARENT), *users_line = strstr(text, USERS);
    const char *effective = users_line ? strchr(users_line + strlen(USERS) + 1, '\t') : NULL;
    if (!parent_line || !effective) return false;
    *parent = (pid_t)strtol(parent_line + strlen(PARENT), NULL, 10);
    *uid = (uid_t)strtoul(effective, NULL, 10);
    return true;
}

/* Given the first two. The rest is read only once while the process keeps its parent. */
static void trace_lineage(const card_survey *earlier, pid_t lineage[SURVEY_ANCESTORS]) {
    for (size_t i = 0; i < earlier->processes.count; i++) {
        const pid_t *known = earlier->processes.items[i].lineage;
        if (known[0] != lineage[0] || known[1] != lineage[1]) continue;
        memcpy(lineage, known, SURVEY_ANCESTORS * sizeof *lineage);
        return;
    }
    for (int i = 2; i < SURVEY_ANCESTORS && lineage[i - 1] > 1; i++)
        lineage[i] = process_parent(lineage[i - 1]);
}

static card_process identify(const card_survey *earlier, const gpu_process *listed) {
    card_process process = {.uid = SURVEY_UNKNOWN_USER, .lineage = {listed->pid}, .busy = listed->busy};
    if (!read_identity(listed->pid, &process.uid, &process.lineage[1])) return process;
    process.is_furniture = !listed->computes && is_system_account(process.uid);
    trace_lineage(earlier, process.lineage);
    return process;
}

static bool is_listed(const gpu_process_list *list, pid_t pid) {
    for (size_t i = 0; i < list->count; i++)
        if (list->items[i].pid == pid) return true;
    return false;
}

/* A process that /proc lacks has just ended, or is hidden or in another pid namespace. Only in the first case
 * does the driver stop listing it. */
static void drop_the_ended(card_survey *survey, gpu *card) {
    gpu_process_list *listed = &survey->memory->listed;
    bool asked = false, answered = false;
    size_t kept = 0;
    for (size_t i = 0; i < survey->processes.count; i++) {
        card_process process = survey->processes.items[i];
        if (process.uid == SURVEY_UNKNOWN_USER) {
            if (survey->memory->scans_drm) continue;
            if (!asked) answered = card->backend->find_processes(card, listed);
            asked = true;
            if (answered && !is_listed(listed, process.lineage[0])) continue;
        }
        survey->processes.items[kept++] = process;
    }
    survey->processes.count = kept;
}

static bool list_processes(survey_memory *memory, gpu *card, double now_s) {
    memory->listed.count = 0;
    if (gpu_is_asleep(card)) return true;
    if (!card->backend->find_processes) {
        if (!memory->scans_drm) drm_scan_join();
        memory->scans_drm = true;
        return drm_scan_find(card->pci_address, now_s, &memory->listed);
    }
    if (!card->opened) return false;
    bool complete = card->backend->find_processes(card, &memory->listed);
    if (memory->listed.count > 0) card->backend->time_processes(card, &memory->listed, &memory->seen_us);
    return complete;
}

void survey_take(card_survey *survey, gpu *card, double now_s) {
    if (!survey->memory) survey->memory = calloc(1, sizeof *survey->memory);
    if (!survey->memory) return;
    card_survey next = {.complete = list_processes(survey->memory, card, now_s), .memory = survey->memory};
    const gpu_process_list *listed = &next.memory->listed;
    for (size_t i = 0; i < listed->count; i++)
        if (!ARRAY_PUSH(next.processes, identify(survey, &listed->items[i]))) next.complete = false;
    drop_the_ended(&next, card);
    free(survey->processes.items);
    *survey = next;
}

void survey_free(card_survey *survey) {
    if (survey->memory) {
        if (survey->memory->scans_drm) drm_scan_leave();
        free(survey->memory->listed.items);
    }
    free(survey->memory);
    free(survey->processes.items);
    *survey = (card_survey){0};
}

#include "daemon/drm_scan.h"

#include "base/text.h"
#include "gpu/drm_client.h"

#include <dirent.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

static const double FRESH_S = 0.9;
/* Searching a process's descriptors is the costly part, and programs mostly open a card soon after they
 * start. So the wait between searches grows with the time for which a process has been known. */
static const double WAIT_OF_AGE = 0.25, LONGEST_WAIT_S = 4;
/* Since Linux 6.2, /proc also gives their number. While that stays the same, a search is seldom needed. */
static const double SAME_COUNT_WAIT_S = 20;

typedef struct {
    pid_t pid;
    double known_since_s, search_at_s, searched_s;
    off_t descriptor_count; /* 0 if unknown */
    bool refused;
    drm_descriptors held;
} known_process;

typedef struct {
    pid_t pid;
    bool has_rocm;
    drm_client client;
    double busy;
} holding;

typedef struct {
    ARRAY(known_process) processes; /* by pid, as /proc lists them */
    ARRAY(holding) holdings;        /* by client, then by pid */
    double taken_s;
    bool taken, complete;
} scan;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static scan latest;
static int users;

static void scan_free(scan *old) {
    free(old->processes.items);
    free(old->holdings.items);
    *old = (scan){0};
}

static int compare_pids(const void *left, const void *right) {
    return compare_numbers(((const known_process *)left)->pid, ((const known_process *)right)->pid);
}

/* A kernel that gives no ids leaves only the process to tell clients apart by. */
static double client_key(const holding *held) { return known_or(held->client.id, -held->pid); }

static int compare_clients(const void *left, const void *right) {
    const holding *first = left, *second = right;
    int order = strcmp(first->client.pci_address, second->client.pci_address);
    return order ? order : compare_numbers(client_key(first), client_key(second));
}

static int compare_holdings(const void *left, const void *right) {
    int order = compare_clients(left, right);
    return order ? order : compare_numbers(((const holding *)left)->pid, ((const holding *)right)->pid);
}

static void search(known_process *process, double now_s) {
    char path[32];
    struct stat folder;
    TEXT_FORMAT(path, "/proc/%d/fd", (int)process->pid);
    off_t count = stat(path, &folder) == 0 ? folder.st_size : 0;
    double age_s = now_s - process->known_since_s;
    process->search_at_s = now_s + fmin(WAIT_OF_AGE * age_s, LONGEST_WAIT_S);
    if (count > 0 && count == process->descriptor_count &&
        now_s - process->searched_s < fmin(age_s / 2, SAME_COUNT_WAIT_S))
        return;
    process->refused = !drm_find_descriptors(process->pid, &process->held);
    process->descriptor_count = count;
    process->searched_s = now_s;
}

static void visit(scan *next, pid_t pid) {
    known_process process = {.pid = pid, .known_since_s = next->taken_s, .search_at_s = next->taken_s};
    const known_process *known =
        latest.processes.count == 0
            ? NULL
            : bsearch(&process, latest.processes.items, latest.processes.count, sizeof process, compare_pids);
    if (known) process = *known;
    if (next->taken_s >= process.search_at_s) search(&process, next->taken_s);
    if (!ARRAY_PUSH(next->processes, process) || process.refused) next->complete = false;
    for (int i = 0; i < process.held.count; i++) {
        holding held = {.pid = pid, .has_rocm = process.held.has_rocm};
        if (drm_read_client(pid, process.held.fds[i], &held.client) && !ARRAY_PUSH(next->holdings, held))
            next->complete = false;
    }
}

static double busy_since_latest(drm_client *client, const holding *held, double span_s) {
    const holding *earlier =
        latest.holdings.count == 0
            ? NULL
            : bsearch(held, latest.holdings.items, latest.holdings.count, sizeof *held, compare_clients);
    if (!earlier) return UNKNOWN;
    /* A counter may dip, and then catches up. */
    client->work = fmax(client->work, earlier->client.work);
    double span = known_or(client->clock - earlier->client.clock, span_s);
    return span > 0 ? (client->work - earlier->client.work) / span : UNKNOWN;
}

/* A shared client's time goes to its last holder: logind opens a card, and passes it to a later process. */
static void time_holdings(scan *next) {
    if (next->holdings.count == 0) return;
    qsort(next->holdings.items, next->holdings.count, sizeof *next->holdings.items, compare_holdings);
    for (holding *held = next->holdings.items, *end = held + next->holdings.count; held < end; held++) {
        held->busy = busy_since_latest(&held->client, held, next->taken_s - latest.taken_s);
        if (held + 1 < end && compare_clients(held, held + 1) == 0) held->busy = 0;
    }
}

static void scan_anew(double now_s) {
    DIR *folder = opendir("/proc");
    scan next = {.taken_s = now_s, .taken = true, .complete = folder != NULL};
    for (const struct dirent *entry; folder && (entry = readdir(folder));) {
        pid_t pid = (pid_t)strtol(entry->d_name, NULL, 10);
        if (pid > 0) visit(&next, pid);
    }
    if (folder) closedir(folder);
    /* With hidepid, other users' processes are not even listed. */
    if (next.processes.count == 0 || next.processes.items[0].pid != 1) next.complete = false;
    time_holdings(&next);
    scan_free(&latest);
    latest = next;
}

static bool enter(gpu_process_list *list, const holding *held) {
    /* A display server's driver uses the compute engine a little, to clear images. */
    gpu_process found = {held->pid, held->has_rocm || held->client.computing > held->client.drawing,
                         held->has_rocm ? UNKNOWN : clamp(held->busy, 0, 1)};
    for (gpu_process *same = list->items; same && same < list->items + list->count; same++) {
        if (same->pid != found.pid) continue;
        same->computes |= found.computes;
        same->busy = clamp(same->busy + found.busy, 0, 1);
        return true;
    }
    return ARRAY_PUSH(*list, found);
}

bool drm_scan_find(const char *pci_address, double now_s, gpu_process_list *list) {
    pthread_mutex_lock(&lock);
    if (!latest.taken || now_s - latest.taken_s >= FRESH_S) scan_anew(now_s);
    bool complete = latest.complete;
    list->count = 0;
    for (size_t i = 0; i < latest.holdings.count; i++) {
        const holding *held = &latest.holdings.items[i];
        if (strcmp(held->client.pci_address, pci_address) == 0 && drm_client_shows_use(&held->client))
            complete &= enter(list, held);
    }
    pthread_mutex_unlock(&lock);
    return complete;
}

void drm_scan_join(void) {
    pthread_mutex_lock(&lock);
    users++;
    pthread_mutex_unlock(&lock);
}

void drm_scan_leave(void) {
    pthread_mutex_lock(&lock);
    if (--users == 0) scan_free(&latest);
    pthread_mutex_unlock(&lock);
}

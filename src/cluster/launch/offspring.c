#include "cluster/launch/offspring.h"

#include "base/clock.h"
#include "base/file.h"
#include "base/text.h"

#include <dirent.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

static const double LOOK_EVERY_S = 0.005, KILL_EVERY_S = 0.1, GUARDIANS_S = 20;

typedef struct {
    pid_t parent; /* 0 if the process is dead */
    bool is_guardian;
} process_facts;

static process_facts look_up(pid_t pid) {
    char path[32];
    TEXT_FORMAT(path, "/proc/%d/stat", (int)pid);
    char *text = file_read(path, 4096, NULL, NULL);
    const char *end = text ? strrchr(text, ')') : NULL;
    process_facts facts = {0};
    if (end && strlen(end) > 4 && end[2] != 'Z')
        facts = (process_facts){(pid_t)strtol(end + 4, NULL, 10), strstr(text, " (part-guardian) ") != NULL};
    free(text);
    return facts;
}

bool offspring_includes(pid_t pid) {
    while (pid > 1)
        if ((pid = look_up(pid).parent) == getpid()) return true;
    return false;
}

void offspring_signal(int number) {
    DIR *all = opendir("/proc");
    for (struct dirent *entry; all && (entry = readdir(all));) {
        pid_t pid = (pid_t)strtol(entry->d_name, NULL, 10);
        if (offspring_includes(pid) && !look_up(pid).is_guardian) kill(pid, number);
    }
    if (all) closedir(all);
}

/* Reaps for as long as any is left, or until the time is up. Returns whether none is left. */
static bool offspring_await(double seconds) {
    for (double end_s = clock_now_s() + seconds;; clock_sleep(LOOK_EVERY_S)) {
        pid_t reaped;
        do reaped = waitpid(-1, NULL, WNOHANG);
        while (reaped > 0);
        if (reaped < 0 || clock_now_s() >= end_s) return reaped < 0;
    }
}

void offspring_end(double patience_s) {
    if (offspring_await(0)) return;
    if (patience_s > 0) {
        offspring_signal(SIGTERM);
        offspring_signal(SIGCONT);
        if (offspring_await(patience_s)) return;
    }
    double end_s = clock_now_s() + GUARDIANS_S;
    do offspring_signal(SIGKILL);
    while (!offspring_await(KILL_EVERY_S) && clock_now_s() < end_s);
}

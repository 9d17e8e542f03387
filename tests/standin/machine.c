#include "machine.h"

#include "base/clock.h"

#include <errno.h>
#include <glob.h>
#include <math.h>
#include <stdarg.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

static const double MEMORY_S = 0.2;

static int own_slots[MACHINE_CARDS]; /* counted from 1 */

static const char *path_in_machine(const char *name, char path[4096]) {
    const char *folder = getenv("STANDIN_DIR");
    snprintf(path, 4096, "%s/%s", folder ? folder : "/nonexistent", name);
    return path;
}

FILE *machine_open_log(const char *path) {
    FILE *log = fopen(path, "ae");
    if (log) fchmod(fileno(log), 0666);
    return log;
}

bool machine_refuses_writes(void) {
    const char *mark = getenv("STANDIN_UNPRIVILEGED");
    return mark && strcmp(mark, "1") == 0;
}

/* The first thread's mapping serves all, since a card's number is its distance from the start. */
standin_card *machine_cards(void) {
    static standin_card *_Atomic cards;
    char path[4096];
    FILE *file = cards ? NULL : fopen(path_in_machine("cards", path), "r+e");
    if (!file) return cards;
    void *memory =
        mmap(NULL, MACHINE_CARDS * sizeof *cards, PROT_READ | PROT_WRITE, MAP_SHARED, fileno(file), 0);
    fclose(file);
    standin_card *none = NULL;
    if (memory != MAP_FAILED) atomic_compare_exchange_strong(&cards, &none, memory);
    return cards;
}

int machine_index(const standin_card *card) { return (int)(card - machine_cards()); }

/* NOLINTNEXTLINE(readability-non-const-parameter): the built-in writes it */
static bool exchange(double *field, double expected, double value) {
    return __atomic_compare_exchange(field, &expected, &value, false, __ATOMIC_SEQ_CST, __ATOMIC_SEQ_CST);
}

static void add(double *field, double amount) {
    for (double old = *field; !exchange(field, old, old + amount);) old = *field;
}

/* Unlike kill(pid, 0), this also knows a zombie. */
static bool has_died(double pid) {
    char path[32], target[1];
    snprintf(path, sizeof path, "/proc/%d/exe", (int)pid);
    return readlink(path, target, sizeof target) < 0 && errno == ENOENT;
}

void card_join(standin_card *card, int use) {
    int *own = &own_slots[machine_index(card)];
    for (int i = 0; i < MACHINE_PROCESSES && !*own; i++) {
        double pid = card->pids[i];
        if ((pid > 0 && !has_died(pid)) || !exchange(&card->pids[i], pid, getpid())) continue;
        exchange(&card->process, pid, 0);
        card->uses[i] = use;
        card->gpu_s[i] = 0;
        *own = i + 1;
    }
}

void card_leave(standin_card *card) {
    int *own = &own_slots[machine_index(card)];
    exchange(&card->process, getpid(), 0);
    if (*own) card->pids[*own - 1] = 0;
    *own = 0;
}

int card_processes(const standin_card *card, standin_process out[MACHINE_PROCESSES + 1]) {
    int count = 0, other = (int)card->process;
    for (int i = 0; i < MACHINE_PROCESSES; i++) {
        int pid = (int)card->pids[i];
        if (pid == other) other = 0;
        if (pid > 0 && !has_died(pid))
            out[count++] = (standin_process){pid, (int)card->uses[i], card->gpu_s[i]};
    }
    if (other > 0 && other == card->process) out[count++] = (standin_process){other, USE_COMPUTE, 0};
    return count;
}

bool card_find_process(const standin_card *card, int pid, standin_process *out) {
    for (int i = 0; i < MACHINE_PROCESSES; i++) {
        if (card->pids[i] != pid) continue;
        *out = (standin_process){pid, (int)card->uses[i], card->gpu_s[i]};
        return true;
    }
    *out = (standin_process){pid, USE_COMPUTE, 0};
    return card->process == pid;
}

bool card_takes_cap(const standin_card *card, double cap_w) {
    return cap_w >= fmax(card->cap_min_w, card->hidden_min_w) &&
           cap_w <= (card->hidden_max_w ? card->hidden_max_w : card->cap_max_w);
}

double card_memory_mhz(const standin_card *card) {
    return card->memory_ceiling_mhz > 0 ? card->memory_ceiling_mhz : card->memory_top_mhz;
}

static double memory_speed(const standin_card *card) { return card_memory_mhz(card) / card->memory_top_mhz; }

/* Above idle. */
static double busy_w_at(const standin_card *card, double mhz) {
    double x = mhz / card->top_mhz,
           voltage = (1 + 1.2 * fmax(0, x - card->knee)) / (1 + 1.2 * (1 - card->knee));
    return (card->busy_w - card->idle_w - card->memory_w) * (0.2 + 0.8 * x * voltage * voltage) +
           card->memory_w * memory_speed(card);
}

static double settled_mhz(const standin_card *card) {
    double mhz = card->top_mhz;
    if (card->kind == KIND_POLARIS)
        mhz = card->level_mhz[card->level == LEVEL_MANUAL ? (int)card->mask_top : MACHINE_LEVELS - 1];
    else if (card->kind == KIND_RDNA4)
        mhz += card->ceiling_mhz;
    else if (card->ceiling_mhz > 0 && !card->ignores_lock)
        mhz = fmin(mhz, fmax(card->ceiling_mhz, card->boost_mhz) * (1 - card->sag));
    while (!card->ignores_cap && card->cap_w > 0 && mhz > fmax(300, card->cap_floor_mhz) &&
           card->idle_w + busy_w_at(card, mhz) > card->cap_w)
        mhz -= 15;
    return mhz;
}

double card_mhz(const standin_card *card) {
    return clock_now_s() < card->changed_s + card->delay_s ? card->earlier_mhz : settled_mhz(card);
}

static double fading(const standin_card *card) {
    return exp(-fmax(0, clock_now_s() - card->worked_s - 0.05) / MEMORY_S);
}

double card_power_w(const standin_card *card) { return card->idle_w + card->extra_w * fading(card); }

double card_utilization(const standin_card *card) {
    return fmin(1, card->foreign_utilization + card->utilization * fading(card));
}

double card_energy_j(const standin_card *card) {
    return 1000 + card->counter_scale * (card->idle_w * floor(clock_now_s() * 50) / 50 + card->extra_j);
}

static bool journal_exists(void) {
    char pattern[4096];
    const char *state = getenv("PART_STATE_DIR");
    snprintf(pattern, sizeof pattern, "%s/journal/*.json", state ? state : "/nonexistent");
    glob_t found;
    bool exists = glob(pattern, 0, NULL, &found) == 0;
    globfree(&found);
    return exists;
}

void card_note_write(standin_card *card, const char *format, ...) {
    card->earlier_mhz = card_mhz(card);
    card->changed_s = clock_now_s();
    card->writes++;
    card->unjournaled_writes += !journal_exists();
    char path[4096];
    FILE *log = machine_open_log(path_in_machine("writes", path));
    if (!log) return;
    fprintf(log, "%.3f %d ", card->changed_s, machine_index(card));
    va_list arguments;
    va_start(arguments, format);
    vfprintf(log, format, arguments);
    va_end(arguments);
    fputc('\n', log);
    fclose(log);
}

/* Returns when the work can start. */
static double take_turn(standin_card *card, double now_s, double seconds) {
    while (card->queues) {
        double free_at_s = card->free_at_s, start_s = fmax(now_s, free_at_s);
        if (exchange(&card->free_at_s, free_at_s, start_s + seconds)) return start_s;
    }
    return now_s;
}

double card_work(standin_card *card, double work) { return card_mixed_work(card, work, 0.1); }

double card_mixed_work(standin_card *card, double work, double memory_bound) {
    double mhz = card_mhz(card), now_s = clock_now_s();
    double seconds = work / card->speed *
                     (memory_bound / memory_speed(card) + (1 - memory_bound) * card->top_mhz / mhz),
           joules = seconds * busy_w_at(card, mhz);
    double start_s = take_turn(card, now_s, seconds);
    double span_s = fmax(start_s + seconds - card->worked_s, fmax(seconds, 1e-6)),
           gain = fmin(1, span_s / MEMORY_S);
    add(&card->extra_j, joules);
    add(&card->busy_s, seconds);
    int own = own_slots[machine_index(card)];
    if (own) card->gpu_s[own - 1] += seconds;
    card->extra_w += gain * (joules / span_s - card->extra_w);
    card->utilization += gain * (seconds / span_s - card->utilization);
    card->worked_s = start_s + seconds;
    return start_s - now_s + seconds;
}

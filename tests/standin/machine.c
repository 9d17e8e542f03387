#include "machine.h"

#include "base/clock.h"

#include <glob.h>
#include <math.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>

static const double MEMORY_S = 0.2;

static FILE *open_in_machine(const char *name, const char *mode) {
    char path[4096];
    const char *folder = getenv("STANDIN_DIR");
    snprintf(path, sizeof path, "%s/%s", folder ? folder : "/nonexistent", name);
    return fopen(path, mode);
}

standin_card *machine_cards(void) {
    static standin_card *cards;
    FILE *file = cards ? NULL : open_in_machine("cards", "r+e");
    if (!file) return cards;
    void *memory =
        mmap(NULL, MACHINE_CARDS * sizeof *cards, PROT_READ | PROT_WRITE, MAP_SHARED, fileno(file), 0);
    fclose(file);
    return cards = memory == MAP_FAILED ? NULL : memory;
}

int machine_index(const standin_card *card) { return (int)(card - machine_cards()); }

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
        mhz = fmin(mhz, fmax(card->ceiling_mhz, card->boost_mhz));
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
    FILE *log = open_in_machine("writes", "ae");
    if (!log) return;
    fprintf(log, "%.3f %d ", card->changed_s, machine_index(card));
    va_list arguments;
    va_start(arguments, format);
    vfprintf(log, format, arguments);
    va_end(arguments);
    fputc('\n', log);
    fclose(log);
}

double card_work(standin_card *card, double work) { return card_mixed_work(card, work, 0.1); }

double card_mixed_work(standin_card *card, double work, double memory_bound) {
    double mhz = card_mhz(card), now_s = clock_now_s();
    double seconds = work / card->speed *
                     (memory_bound / memory_speed(card) + (1 - memory_bound) * card->top_mhz / mhz),
           joules = seconds * busy_w_at(card, mhz);
    double span_s = fmax(now_s + seconds - card->worked_s, fmax(seconds, 1e-6)),
           gain = fmin(1, span_s / MEMORY_S);
    card->extra_j += joules;
    card->busy_s += seconds;
    card->extra_w += gain * (joules / span_s - card->extra_w);
    card->utilization += gain * (seconds / span_s - card->utilization);
    card->worked_s = now_s + seconds;
    return seconds;
}

#include "wattmeter.h"

#include "base/clock.h"
#include "base/text.h"
#include "gpu/discover.h"
#include "gpu/meter.h"

#include <pthread.h>
#include <signal.h>
#include <stdlib.h>

typedef struct {
    gpu *card;
    gpu_meter meter;
    bool lost;
} metered_card;

typedef struct {
    double time_s, power_w, energy_j;
} meter_totals;

struct wattmeter {
    metered_card cards[GPU_LIST_MAX]; /* the thread's, once it runs */
    int card_count;
    double started_s;
    pthread_t thread;

    pthread_mutex_t lock; /* guards the rest, and is never held during a driver call */
    pthread_cond_t wake;
    bool stopping;
    meter_totals totals;
};

static meter_totals sample_cards(wattmeter *meter, double now_s) {
    meter_totals totals = {.time_s = now_s};
    for (metered_card *each = meter->cards; each < meter->cards + meter->card_count; each++) {
        meter_reading reading;
        each->lost = each->lost || !meter_sample(&each->meter, each->card, now_s, &reading, NULL);
        if (each->lost) return (meter_totals){now_s, UNKNOWN, UNKNOWN};
        double power_w = each->meter.latest.power_w;
        totals.power_w += power_w;
        /* A meter has no energy to give until its second sample. */
        totals.energy_j += known_or(meter_energy_j(&each->meter), power_w * (now_s - meter->started_s));
    }
    return totals;
}

static void *keep_sampling(void *argument) {
    wattmeter *meter = argument;
    pthread_mutex_lock(&meter->lock);
    while (!meter->stopping) {
        struct timespec due = clock_timespec(meter->totals.time_s + METER_PERIOD_S);
        if (pthread_cond_clockwait(&meter->wake, &meter->lock, CLOCK_MONOTONIC, &due) == 0) continue;
        pthread_mutex_unlock(&meter->lock);
        meter_totals totals = sample_cards(meter, clock_now_s());
        pthread_mutex_lock(&meter->lock);
        meter->totals = totals;
    }
    pthread_mutex_unlock(&meter->lock);
    return NULL;
}

/* Signals are left to the thread that renders. */
static bool start_thread(wattmeter *meter) {
    sigset_t all, before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    bool started = pthread_create(&meter->thread, NULL, keep_sampling, meter) == 0;
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    return started;
}

static void open_cards(wattmeter *meter, const char *const *ids, int count) {
    for (int i = 0; i < count && meter->card_count < GPU_LIST_MAX; i++) {
        if (text_starts_with(ids[i], "cpu") || text_find(ids[i], ids, i) >= 0) continue;
        gpu *card = gpu_open_by_id(ids[i], NULL);
        if (!card) continue;
        metered_card *metered = &meter->cards[meter->card_count++];
        *metered = (metered_card){.card = card};
        meter_init(&metered->meter);
    }
}

static void discard(wattmeter *meter) {
    for (int i = 0; i < meter->card_count; i++) gpu_close(meter->cards[i].card);
    pthread_cond_destroy(&meter->wake);
    pthread_mutex_destroy(&meter->lock);
    free(meter);
}

wattmeter *wattmeter_start(const char *const *ids, int count) {
    wattmeter *meter = calloc(1, sizeof *meter);
    if (!meter) return NULL;
    pthread_mutex_init(&meter->lock, NULL);
    pthread_cond_init(&meter->wake, NULL);
    open_cards(meter, ids, count);
    meter->started_s = clock_now_s();
    meter->totals = sample_cards(meter, meter->started_s);
    if (meter->card_count > 0 && start_thread(meter)) return meter;
    discard(meter);
    return NULL;
}

void wattmeter_stop(wattmeter *meter) {
    if (!meter) return;
    pthread_mutex_lock(&meter->lock);
    meter->stopping = true;
    pthread_cond_signal(&meter->wake);
    pthread_mutex_unlock(&meter->lock);
    pthread_join(meter->thread, NULL);
    discard(meter);
}

static meter_totals latest_totals(wattmeter *meter) {
    if (!meter) return (meter_totals){UNKNOWN, UNKNOWN, UNKNOWN};
    pthread_mutex_lock(&meter->lock);
    meter_totals totals = meter->totals;
    pthread_mutex_unlock(&meter->lock);
    return totals;
}

double wattmeter_power_w(wattmeter *meter) { return latest_totals(meter).power_w; }

/* The time since the last sample, which can be most of a short run, counts at the latest power. */
double wattmeter_energy_j(wattmeter *meter) {
    meter_totals totals = latest_totals(meter);
    return totals.energy_j + known_or(totals.power_w, 0) * (clock_now_s() - totals.time_s);
}

#include "wattmeter.h"

#include "base/clock.h"
#include "base/text.h"
#include "gpu/discover.h"
#include "gpu/meter.h"

#include <pthread.h>
#include <signal.h>
#include <stdlib.h>

/* A counter's single steps are too uneven to show, and one that stops says nothing about the present. */
static const double COUNTER_SMOOTHING_S = 0.5, COUNTER_STALE_AFTER_S = 2.5;

typedef struct {
    gpu *card;
    gpu_meter meter;
    double counter_w;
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

/* Some cards give only an energy counter, whose slope is then the power. */
static double sample_power_w(metered_card *metered, double now_s) {
    meter_reading reading;
    if (!metered->lost) metered->lost = !meter_sample(&metered->meter, metered->card, now_s, &reading, NULL);
    if (metered->lost) return UNKNOWN;
    if (is_known(reading.power_w)) {
        double before_w = known_or(metered->counter_w, reading.power_w);
        double weight = fmin((reading.to_s - reading.from_s) / COUNTER_SMOOTHING_S, 1);
        metered->counter_w = before_w + (reading.power_w - before_w) * weight;
    }
    if (now_s - metered->meter.counter_moved_s > COUNTER_STALE_AFTER_S) metered->counter_w = UNKNOWN;
    return known_or(metered->meter.latest.power_w, metered->counter_w);
}

static meter_totals sample_cards(wattmeter *meter, double now_s) {
    meter_totals totals = {.time_s = now_s};
    for (int i = 0; i < meter->card_count; i++) {
        metered_card *metered = &meter->cards[i];
        double power_w = sample_power_w(metered, now_s);
        totals.power_w += power_w;
        totals.energy_j +=
            metered->lost ? UNKNOWN
                          : known_or(meter_energy_j(&metered->meter), power_w * (now_s - meter->started_s));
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
        *metered = (metered_card){.card = card, .counter_w = UNKNOWN};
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

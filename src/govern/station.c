#include "govern/station.h"

#include "base/clock.h"

#include <stdlib.h>
#include <string.h>

static const double INTERRUPTED_S = 0.35, SLOW_RESTORE_S = 5;

gpu_station *station_create(gpu *card, const notifier *notes) {
    gpu_station *station = calloc(1, sizeof *station);
    if (!station) {
        gpu_close(card);
        return NULL;
    }
    *station = (gpu_station){.card = card,
                             .idle_w = UNKNOWN,
                             .period_s = METER_PERIOD_S,
                             .news.applied = NO_LIMITS,
                             .wanted = UNKNOWN,
                             .held = NO_LIMITS,
                             .gpu_s = UNKNOWN,
                             .company = NO_COMPANY,
                             .own_energy_j = UNKNOWN,
                             .notes = *notes};
    station->steward.applied = NO_LIMITS;
    meter_init(&station->meter);
    pthread_condattr_t attributes;
    pthread_condattr_init(&attributes);
    pthread_condattr_setclock(&attributes, CLOCK_MONOTONIC);
    pthread_cond_init(&station->changed, &attributes);
    pthread_condattr_destroy(&attributes);
    pthread_mutex_init(&station->lock, NULL);
    return station;
}

/* False at the deadline. */
static bool wait_for_change(gpu_station *station, double deadline_s) {
    struct timespec deadline = clock_timespec(deadline_s);
    return pthread_cond_timedwait(&station->changed, &station->lock, &deadline) == 0;
}

static knob_kind present_knob(const gpu_station *station) {
    return station->watch_only ? KNOB_NONE : binding_knob(station->card, station->rules);
}

/* Call it under the lock. */
static void post_state(gpu_station *station) {
    station_news *news = &station->news;
    const gpu_steward *steward = &station->steward;
    if (present_knob(station) != news->facts.ladder.knob)
        news->facts.ladder = binding_ladder(station->card, present_knob(station));
    if (!limits_are_same(steward->applied, news->applied)) {
        if (news->change_count < STATION_BACKLOG) news->change_count++;
        news->changes[news->change_count - 1] = (setting_change){
            steward->applied_at_s, binding_applied(&steward->applied, news->facts.ladder.knob)};
        pthread_cond_broadcast(&station->changed);
        herald_call(station->on_change);
    }
    news->applied = steward->applied;
    news->owner_cap_w = steward->entry.owner.cap_w;
    news->owner_ceiling_mhz = steward->entry.owner.ceiling_mhz;
    news->applied_at_s = steward->applied_at_s;
    news->reset_at_s = steward->reset_at_s;
    for (limit_kind kind = 0; kind < LIMIT_KINDS; kind++) {
        news->controls[kind] = *gpu_control_of(station->card, kind);
        news->usable[kind] = station->writes && news->controls[kind].state != CONTROL_NO;
    }
    news->latest = steward->lost ? gpu_sample_unknown(0) : station->meter.latest;
    news->energy_j = meter_energy_j(&station->meter);
    news->energy_source = meter_energy_source(&station->meter);
    news->counter_fault = station->meter.counter_fault;
    news->writes = steward->writes;
    news->lost = steward->lost;
    news->company = station->company;
    news->own_energy_j = station->own_energy_j;
}

static bool has_own_steward(const gpu_station *station) { return station->writes && !station->claim; }

static void mirror_partd(gpu_station *station, gpu_limits wish) {
    gpu_steward *steward = &station->steward;
    card_standing standing;
    claim_read(station->claim, &standing);
    station->company = standing.company;
    if (!station->writes) return;
    for (limit_kind kind = 0; kind < LIMIT_KINDS; kind++) {
        /* To a job, the administrator's ceiling is the owner's setting. */
        double *applied = limit_at(&standing.applied, kind);
        if (!is_known(limit_of(wish, kind)) && *applied >= limit_of(standing.owner, kind)) *applied = UNKNOWN;
        gpu_control *control = gpu_control_of(station->card, kind);
        if (control->state != CONTROL_NO) *control = standing.controls[kind];
    }
    steward->writes +=
        !limits_are_same(standing.applied, steward->applied) && !limits_are_none(standing.applied);
    steward->applied = standing.applied;
    steward->applied_at_s = standing.applied_at_s;
    steward->reset_at_s = standing.reset_at_s;
    steward->entry.owner.cap_w = standing.owner.cap_w;
    steward->entry.owner.ceiling_mhz = standing.owner.core_mhz;
    steward->lost |= standing.lost;
}

static void pursue(gpu_station *station, gpu_limits wish, double gpu_s) {
    if (has_own_steward(station)) steward_apply(&station->steward, wish, clock_now_s());
    if (!station->claim) return;
    if (station->writes) claim_want(station->claim, station->steward.lost ? NO_LIMITS : wish, clock_now_s());
    claim_set_gpu_time(station->claim, gpu_s);
    mirror_partd(station, wish);
}

static void poke(void *context) {
    gpu_station *station = context;
    pthread_mutex_lock(&station->lock);
    station->poked = true;
    pthread_mutex_unlock(&station->lock);
    pthread_cond_broadcast(&station->changed);
}

bool station_claim(gpu_station *station, partd_tenancy *tenancy, claim_purpose purpose, part_error *error) {
    station->claim = tenancy_claim(tenancy, station->card, purpose, (herald){poke, station}, error);
    if (!station->claim) return false;
    station->writes = purpose >= CLAIM_GOVERN;
    mirror_partd(station, NO_LIMITS);
    return true;
}

static void sample(gpu_station *station, double now_s) {
    meter_reading reading;
    part_error cause;
    if (station->steward.lost) return;
    if (!meter_sample(&station->meter, station->card, now_s, &reading, &cause)) {
        station->steward.lost = true;
        notify(&station->notes, "%s: %s; carrying on without this card", station->card->id, cause.message);
        return;
    }
    if (has_own_steward(station) && !station->released) steward_watch(&station->steward, &reading.fresh);
    pthread_mutex_lock(&station->lock);
    station_news *news = &station->news;
    if (news->report_count < STATION_BACKLOG) {
        news->points[news->report_count] =
            (meter_point){reading.fresh, station->meter.counted_j, station->meter.integrated_j};
        news->reports[news->report_count++] = binding_report(&station->meter, &reading);
    }
    post_state(station);
    pthread_mutex_unlock(&station->lock);
}

static bool restore(gpu_station *station) {
    part_error cause;
    bool restored = station->claim ? claim_release(station->claim, &station->own_energy_j, &cause)
                                   : !station->writes || steward_end(&station->steward, &cause);
    if (station->claim) station->steward.applied = NO_LIMITS;
    if (restored) return true;
    notify(&station->notes,
           "%s: cannot restore the owner's settings: %s. The journal keeps them: run `part restore` once the "
           "card is back",
           station->card->id, cause.message);
    return false;
}

bool station_let_go(gpu_station *station) {
    bool restored = restore(station);
    station->writes = false;
    station->claim = NULL;
    station->own_energy_j = UNKNOWN;
    return restored;
}

static void *serve(void *context) {
    gpu_station *station = context;
    double due_s = 0, suspended_s = clock_suspended_s();
    pthread_mutex_lock(&station->lock);
    while (!station->stop) {
        double now_s = clock_now_s();
        if (now_s < due_s && !station->poked) {
            wait_for_change(station, due_s);
            continue;
        }
        const card_ladder *ladder = &station->news.facts.ladder; /* which only this thread changes */
        double wanted = station->wanted_knob == ladder->knob ? station->wanted : UNKNOWN;
        gpu_limits held = station->held;
        double gpu_s = station->gpu_s;
        /* A suspend resets the card, and the guardian restores it while this process is stopped. */
        bool doubt = station->doubt || now_s > due_s + INTERRUPTED_S ||
                     clock_suspended_s() > suspended_s + INTERRUPTED_S;
        station->poked = station->doubt = false;
        pthread_mutex_unlock(&station->lock);

        if (doubt) suspended_s = clock_suspended_s();
        if (doubt && has_own_steward(station)) steward_doubt(&station->steward);
        station->meter.watches_memory |= is_known(held.memory_mhz);
        station->steward.cap_may_be_missed = is_known(held.cap_w);
        if (now_s >= due_s) sample(station, now_s);
        gpu_limits wish =
            limits_are_none(held) ? binding_wish(ladder, wanted, &station->steward.applied) : held;
        pursue(station, wish, gpu_s);
        if (now_s >= due_s || clock_now_s() > due_s + station->period_s)
            due_s = station->epoch_s +
                    station->period_s *
                        (floor((clock_now_s() - station->epoch_s) / station->period_s + 0.01) + 1);

        pthread_mutex_lock(&station->lock);
        post_state(station);
    }
    station->restoring = true;
    pthread_mutex_unlock(&station->lock);
    bool restored = restore(station);
    station->released = true;
    sample(station, clock_now_s());
    pthread_mutex_lock(&station->lock);
    station->restored = restored;
    station->stopped = true;
    pthread_cond_broadcast(&station->changed);
    pthread_mutex_unlock(&station->lock);
    return NULL;
}

bool station_start(gpu_station *station, double epoch_s, part_error *error) {
    station->epoch_s = epoch_s;
    station->news.facts =
        binding_facts(station->card, present_knob(station), &station->meter, station->idle_w);
    post_state(station);
    errno = pthread_create(&station->thread, NULL, serve, station);
    station->started = errno == 0;
    return station->started || FAIL_ERRNO(error, "cannot start a thread for %s", station->card->id);
}

static void ask(gpu_station *station, knob_kind knob, double setting, gpu_limits held) {
    pthread_mutex_lock(&station->lock);
    bool same = knob == station->wanted_knob && known_or(setting, -1) == known_or(station->wanted, -1) &&
                limits_are_same(held, station->held);
    station->held = held;
    station->wanted = setting;
    station->wanted_knob = knob;
    station->poked |= !same;
    pthread_mutex_unlock(&station->lock);
    if (!same) pthread_cond_broadcast(&station->changed);
}

void station_want(gpu_station *station, knob_kind knob, double setting) {
    ask(station, knob, setting, NO_LIMITS);
}

void station_hold(gpu_station *station, gpu_limits limits) { ask(station, KNOB_NONE, UNKNOWN, limits); }

void station_count_gpu_time(gpu_station *station, double gpu_s) {
    pthread_mutex_lock(&station->lock);
    station->gpu_s = gpu_s;
    pthread_mutex_unlock(&station->lock);
}

void station_doubt(gpu_station *station) {
    pthread_mutex_lock(&station->lock);
    station->doubt = true;
    pthread_mutex_unlock(&station->lock);
}

void station_collect(gpu_station *station, station_news *news) {
    pthread_mutex_lock(&station->lock);
    *news = station->news;
    station->news.report_count = station->news.change_count = 0;
    pthread_mutex_unlock(&station->lock);
}

void station_await_release(gpu_station *station, double deadline_s) {
    pthread_mutex_lock(&station->lock);
    while (!limits_are_none(station->news.applied) && wait_for_change(station, deadline_s)) {
    }
    pthread_mutex_unlock(&station->lock);
}

void station_stop(gpu_station *station) {
    pthread_mutex_lock(&station->lock);
    station->stop = true;
    pthread_cond_broadcast(&station->changed);
    pthread_mutex_unlock(&station->lock);
}

bool station_join(gpu_station *station, double deadline_s) {
    if (!station->started) return true;
    pthread_mutex_lock(&station->lock);
    while (!station->stopped && wait_for_change(station, deadline_s)) {
    }
    while (!station->stopped && station->restoring && wait_for_change(station, deadline_s + SLOW_RESTORE_S)) {
    }
    bool stopped = station->stopped, restored = station->restored;
    pthread_mutex_unlock(&station->lock);
    if (stopped) pthread_join(station->thread, NULL);
    if (!stopped && station->writes)
        notify(&station->notes, "%s: the driver is not answering; %s will restore this card",
               station->card->id, station->claim ? "partd" : "the guardian");
    return restored || !station->writes;
}

bool station_destroy(gpu_station *station) {
    if (!station) return true;
    pthread_mutex_lock(&station->lock);
    bool running = station->started && !station->stopped;
    pthread_mutex_unlock(&station->lock);
    if (running) return false;
    if (!station->started) restore(station);
    gpu_close(station->card);
    pthread_cond_destroy(&station->changed);
    pthread_mutex_destroy(&station->lock);
    free(station);
    return true;
}

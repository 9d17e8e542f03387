#include "tune/workbench.h"

#include "base/clock.h"
#include "base/text.h"
#include "govern/custody.h"
#include "govern/guardian.h"

#include "govern/signals.h"
#include "govern/station_ration.h"

#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { TICK_MS = 35 };
static const double SLEPT_S = 0.35, CAP_ROUNDING_W = 1;

bool workbench_open(workbench *bench, const run_config *config, part_error *error) {
    bench->config = config;
    bench->guardian = -1;
    TEXT_FORMAT(bench->writer, "tune-%d-%.0f", (int)getpid(), 1e6 * clock_now_s());
    rapl_open(&bench->rapl, &bench->rapl_fault);
    bench->signals = signals_open(&bench->program_mask, error);
    gpu_roster *roster = &bench->roster;
    roster->tunes = true;
    if (bench->signals < 0 || !roster_open(roster, config, bench->writer, error)) return false;
    if (roster->count == 0) return FAIL(error, ERROR_MISSING, "there is no GPU to tune; see `part devices`");
    if (!custody_begin(roster, &bench->guardian, error)) return false;
    for (int i = 0; i < roster->count; i++) {
        roster->entries[i].station->period_s = WORKING_SAMPLE_PERIOD_S;
        roster->entries[i].station->meter.watches_memory = true;
    }
    roster_mark_start(roster);
    roster_adopt_settled(roster);
    return true;
}

bool workbench_close(workbench *bench) {
    bool restored = roster_stop(&bench->roster);
    for (int i = 0; i < bench->roster.count; i++) free(bench->points[i].items);
    free(bench->host_energy.items);
    roster_close(&bench->roster);
    guardian_dismiss(bench->guardian, restored);
    if (bench->signals >= 0) close(bench->signals);
    return restored;
}

static void ask_cards(workbench *bench, gpu_limits setting) {
    for (int i = 0; i < bench->roster.count; i++)
        if (bench->roster.entries[i].adopted) station_hold(bench->roster.entries[i].station, setting);
}

void workbench_hold(workbench *bench, gpu_limits setting) {
    ask_cards(bench, setting);
    for (int i = 0; i < bench->roster.count; i++) bench->points[i].count = 0;
    bench->host_energy.count = 0;
    bench->disturbed = false;
    bench->suspended_s = clock_suspended_s();
    bench->ticked_s = clock_now_s();
}

void workbench_release(workbench *bench) { ask_cards(bench, NO_LIMITS); }

static void hear_signals(workbench *bench) {
    for (signal_event event; signals_next(bench->signals, &event);) {
        if (event.meaning == SIGNAL_STOP) bench->stop_signal = event.from_terminal ? event.number : SIGSTOP;
        if (event.meaning == SIGNAL_END || event.meaning == SIGNAL_USER) bench->end_signal = event.number;
        if (event.meaning != SIGNAL_CONTINUE) continue;
        bench->stop_signal = 0;
        bench->disturbed |= clock_now_s() > bench->ticked_s + SLEPT_S; /* nothing was read during the stop */
    }
}

static void hear_guardian(workbench *bench) {
    bench->disturbed |=
        custody_hear_guardian(&bench->roster, &bench->guardian, &bench->fault) == GUARDIAN_RESTORED;
}

static bool has_moved(double found, double now, double tolerance) {
    return now > 0 && fabs(now - found) > tolerance;
}

static bool has_other_work(const roster_entry *entry) {
    return entry->adopted && (entry->news.company.other_jobs > 0 || entry->news.company.other_users);
}

static void check_card(workbench *bench, const roster_entry *entry) {
    const gpu *card = entry->station->card;
    if (entry->news.lost) error_set(&bench->fault, ERROR_LOST, "%s has failed", card->id);
    const card_company *company = &entry->news.company;
    if (company->partd_gone && entry->station->writes) error_set(&bench->fault, ERROR_LOST, "partd has gone");
    bench->disturbed |= has_other_work(entry);
    if (company->imposed_by != IMPOSED_BY_NOTHING)
        error_set(&bench->fault, ERROR_BUSY,
                  "%s holds %s down, so a trial would not show what a setting gives",
                  machine_limit_name(machine_limit_of(company)), card->id);
    if (has_moved(card->found.cap_w, entry->news.owner_cap_w, CAP_ROUNDING_W) ||
        has_moved(card->found.ceiling_mhz, entry->news.owner_ceiling_mhz, CLOCK_ROUNDING_MHZ))
        error_set(&bench->fault, ERROR_BUSY,
                  "someone changed the cap or clocks of %s, so further trials could not be compared with the "
                  "earlier ones",
                  card->id);
}

static void log_cards(workbench *bench, double now_s) {
    roster_adopt_settled(&bench->roster);
    roster_collect(&bench->roster, now_s);
    if (bench->roster.tenancy) roster_report(&bench->roster, report_unknown(JOB_TUNE), now_s);
    for (int i = 0; i < bench->roster.count; i++) {
        const roster_entry *entry = &bench->roster.entries[i];
        if (!entry->adopted) continue;
        check_card(bench, entry);
        for (int point = 0; point < entry->news.report_count; point++)
            if (!ARRAY_PUSH(bench->points[i], entry->news.points[point])) (void)FAIL_MEMORY(&bench->fault);
    }
}

static void log_host(workbench *bench, double now_s) {
    size_t count = bench->host_energy.count;
    if (bench->rapl.zone_count == 0 ||
        (count > 0 && now_s < bench->host_energy.items[count - 1].time_s + WORKING_SAMPLE_PERIOD_S))
        return;
    energy_sample sample = {now_s, rapl_energy_j(&bench->rapl), UNKNOWN};
    if (is_known(sample.energy_j) && !ARRAY_PUSH(bench->host_energy, sample))
        (void)FAIL_MEMORY(&bench->fault);
}

void workbench_tick(workbench *bench, int fd) {
    enum { SIGNALS, GUARDIAN, OTHER };
    struct pollfd events[] = {[SIGNALS] = {bench->signals, POLLIN, 0},
                              [GUARDIAN] = {bench->guardian, POLLIN, 0},
                              [OTHER] = {fd, POLLIN, 0}};
    poll(events, COUNT_OF(events), TICK_MS);
    double now_s = clock_now_s();
    hear_signals(bench);
    bench->ticked_s = now_s;
    if (events[GUARDIAN].revents) hear_guardian(bench);
    bench->disturbed |= clock_suspended_s() > bench->suspended_s + SLEPT_S;
    log_cards(bench, now_s);
    log_host(bench, clock_now_s());
}

bool workbench_is_interrupted(const workbench *bench) {
    return bench->end_signal || bench->stop_signal || bench->disturbed || bench->fault.kind != ERROR_NONE;
}

void workbench_heed_stop(workbench *bench) {
    if (bench->stop_signal) roster_suspend(&bench->roster, bench->stop_signal);
    bench->stop_signal = 0;
}

static const gpu *find_shared_card(const workbench *bench) {
    for (int i = 0; i < bench->roster.count; i++)
        if (has_other_work(&bench->roster.entries[i])) return bench->roster.entries[i].station->card;
    return NULL;
}

void workbench_give_way(workbench *bench) {
    const gpu *card = find_shared_card(bench);
    if (!card) return;
    notify(&bench->config->notes, "%s has other work now; the sweep waits until it has the card alone",
           card->id);
    while (find_shared_card(bench) && !bench->end_signal && bench->fault.kind == ERROR_NONE) {
        workbench_hold(bench, NO_LIMITS);
        workbench_tick(bench, -1);
        workbench_heed_stop(bench);
    }
}

const gpu *workbench_card(const workbench *bench) {
    for (int i = 0; i < bench->roster.count; i++)
        if (bench->roster.entries[i].adopted) return bench->roster.entries[i].station->card;
    return NULL;
}

const char *workbench_refusal(const workbench *bench, limit_kind kind) {
    for (int i = 0; i < bench->roster.count; i++) {
        const roster_entry *entry = &bench->roster.entries[i];
        if (entry->adopted && !entry->news.usable[kind]) return entry->news.controls[kind].reason;
    }
    return NULL;
}

bool workbench_has_set(const workbench *bench, gpu_limits setting) {
    for (int i = 0; i < bench->roster.count; i++) {
        const roster_entry *entry = &bench->roster.entries[i];
        if (entry->adopted && !limits_are_same(entry->news.applied, setting) &&
            !gpu_is_asleep(entry->station->card))
            return false;
    }
    return true;
}

bool workbench_was_reset(const workbench *bench, double since_s) {
    for (int i = 0; i < bench->roster.count; i++)
        if (bench->roster.entries[i].adopted && bench->roster.entries[i].news.reset_at_s > since_s)
            return true;
    return false;
}

bool workbench_has_logged_after(const workbench *bench, double end_s) {
    for (int i = 0; i < bench->roster.count; i++) {
        const roster_entry *entry = &bench->roster.entries[i];
        const point_log *log = &bench->points[i];
        if (!entry->adopted) continue;
        double wanted_s = end_s + working_tail_s(workbench_averaging_s(entry));
        if (log->count == 0 || log->items[log->count - 1].fresh.time_s < wanted_s) return false;
    }
    size_t count = bench->host_energy.count;
    return count == 0 || bench->host_energy.items[count - 1].time_s >= end_s + working_tail_s(0);
}

double workbench_averaging_s(const roster_entry *entry) {
    const char *source = entry->news.energy_source;
    return source && strcmp(source, "counter") == 0 ? 0 : entry->station->card->power_window_s;
}

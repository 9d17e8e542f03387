#include "govern/roster.h"

#include "base/clock.h"
#include "govern/processes.h"
#include "govern/signals.h"

#include <string.h>

/* Utilisation times the fraction of the maximum clock: a desktop keeps an idling card "busy" too. */
static const double BUSY_LOAD = 0.2, IDLE_UTILIZATION = 0.05;
/* Utilisation is averaged over up to a second, so it may still show a job that has just ended. */
static const double LOOK_AGAIN_S = 0.2, LOOK_FOR_S = 1.2, STOP_WAIT_S = 0.7, RELEASE_WAIT_S = 0.8,
                    SILENT_AFTER_S = 2, OTHERS_LAST_S = 2.5;

static bool is_named(const gpu_roster *roster) { return roster->config->selection.name_count > 0; }

static bool looks_busy(gpu_station *station) {
    gpu *card = station->card;
    gpu_sample sample;
    gpu_read(card, READ_UTILIZATION | READ_POWER | READ_CORE_CLOCK, clock_now_s(), &sample, NULL);
    if (sample.utilization <= IDLE_UTILIZATION) station->idle_w = sample.power_w;
    return sample.utilization * known_or(sample.core_mhz / card->max_mhz, 1) >= BUSY_LOAD;
}

static bool has_tenants(gpu *card) {
    pid_t pid;
    return card->partitioned ||
           (card->backend->list_processes && card->backend->list_processes(card, true, &pid, 1) > 0);
}

static void find_busy_cards(gpu_roster *roster) {
    double until_s = clock_now_s() + (roster->config->apply && !is_named(roster) ? LOOK_FOR_S : 0);
    for (roster_entry *entry = roster->entries; entry < roster->entries + roster->count; entry++) {
        if (!entry->station->card->opened) continue;
        bool busy = looks_busy(entry->station);
        if (is_named(roster)) continue;
        entry->busy = has_tenants(entry->station->card);
        while (busy && !entry->busy && clock_now_s() < until_s) {
            clock_sleep(LOOK_AGAIN_S);
            busy = looks_busy(entry->station);
        }
        entry->busy |= busy;
    }
}

static void refuse(const gpu_roster *roster, roster_entry *entry, const part_error *cause) {
    entry->refused = true;
    notify(&roster->config->notes, "%s: %s; carrying on without this card", entry->station->card->id,
           cause->message);
}

bool roster_open(gpu_roster *roster, const run_config *config, const char *writer, part_error *error) {
    roster->config = config;
    roster->writer = writer;
    gpu_list list;
    if (!gpu_discover(&config->selection, &list, error)) return false;
    bool faulty = list.nvml_fault.kind != ERROR_NONE && list.nvml_fault.kind != ERROR_MISSING;
    if (list.count == 0 && config->apply)
        return FAIL(error, ERROR_MISSING,
                    "--apply needs a GPU, and %s%s; see `part devices`, or leave out --apply",
                    faulty        ? ""
                    : list.hidden ? SELECTION_VARIABLES " hides every card"
                                  : "none was found",
                    faulty ? list.nvml_fault.message : "");
    if (faulty) notify(&config->notes, "%s", list.nvml_fault.message);
    for (int i = 0; i < list.count; i++) {
        gpu_station *station = station_create(list.cards[i], &config->notes);
        if (!station) continue;
        roster_entry *entry = &roster->entries[roster->count++];
        entry->allowed = NO_LIMITS;
        entry->station = station;
        entry->monitor.wanted = UNKNOWN;
        station->rules = (knob_rules){binding_choice(config->policy, config->control), !config->apply};
        part_error cause;
        if (!gpu_is_asleep(station->card) && !gpu_open(station->card, &cause)) refuse(roster, entry, &cause);
    }
    roster->settled = is_named(roster) || roster->count == 1;
    find_busy_cards(roster);
    return roster->count == list.count || FAIL_MEMORY(error);
}

static bool explain_no_control(const gpu_station *station, part_error *error) {
    const gpu_control *clock = &station->card->clock_control, *cap = &station->card->cap_control;
    control_choice choice = station->rules.choice;
    if (binding_knob(station->card, station->rules) != KNOB_NONE) return true;
    if (choice == USE_CAPS || (choice == USE_EITHER && cap->needs_privilege && clock->needs_privilege))
        return FAIL(error, ERROR_DENIED, "%s", cap->reason);
    if (choice == USE_CLOCKS) return FAIL(error, ERROR_DENIED, "%s", clock->reason);
    return FAIL(error, ERROR_DENIED, "no clock ceiling (%s) and no power cap (%s)", clock->reason,
                cap->reason);
}

static bool take_card(const gpu_roster *roster, gpu_station *station, part_error *error) {
    if (roster->tenancy)
        return station_claim(station, roster->tenancy, roster->tunes ? CLAIM_TUNE : CLAIM_GOVERN, error);
    steward_config config = {roster->config->state, roster->writer, roster->config->notes};
    if (!explain_no_control(station, error) &&
        (station->card->clock_control.needs_privilege || station->card->cap_control.needs_privilege))
        return false;
    return station->writes = steward_begin(&station->steward, station->card, &config, error);
}

/* partd sees who is working on a card, and slows neither its other jobs nor other users. */
static bool is_guarded_by_partd(const gpu_station *station) {
    return station->claim &&
           (station->company.other_jobs > 0 || station->company.other_users || station->card->partitioned);
}

static bool begin_steward(const gpu_roster *roster, roster_entry *entry, part_error *error) {
    gpu_station *station = entry->station;
    if (!station->writes && !take_card(roster, station, error)) return false;
    if (entry->busy && !is_guarded_by_partd(station))
        return FAIL(error, ERROR_BUSY,
                    "it is busy with other work, which PART would slow down; name it with --gpu %d to govern "
                    "it anyway",
                    station->card->index);
    return explain_no_control(station, error);
}

static bool claim(const gpu_roster *roster, roster_entry *entry, part_error *error) {
    gpu_station *station = entry->station;
    gpu *card = station->card;
    if (entry->refused) return FAIL(error, ERROR_LOST, "the card cannot be read");
    if (!card->opened) return true; /* asleep: the program will wake it */
    /* A claim on a card that the program may never use would disturb the jobs that do. */
    if (roster->tenancy && !roster->settled)
        return station_claim(station, roster->tenancy, CLAIM_LOOK, error) &&
               explain_no_control(station, error);
    if (roster->tenancy) return begin_steward(roster, entry, error);
    /* Only a write settles what NVML allows. A card that the program may never use is spared one where
     * it would succeed; without privilege, the refusal is the answer and changes nothing. */
    bool tries = roster->settled || !privilege_is_administrator();
    bool may_lock = roster->settled && station->rules.choice != USE_CAPS;
    return begin_steward(roster, entry, error) &&
           (!tries || steward_try_controls(&station->steward, may_lock, error)) &&
           explain_no_control(station, error);
}

bool roster_claim(gpu_roster *roster, part_error *error) {
    part_error causes[GPU_LIST_MAX];
    int usable = 0;
    for (int i = 0; i < roster->count; i++) {
        roster_entry *entry = &roster->entries[i];
        bool claimed = claim(roster, entry, &causes[i]);
        if (claimed) causes[i].kind = ERROR_NONE;
        if (!claimed || !roster->settled) station_let_go(entry->station);
        /* Going on without a card that the user named, only because another run has it, would surprise. */
        if (!claimed && is_named(roster) && causes[i].kind == ERROR_BUSY)
            return FAIL(error, ERROR_BUSY, "--apply cannot control %s: %s", entry->station->card->id,
                        causes[i].message);
        usable += claimed;
        if (claimed && roster->tenancy && !roster->settled) break;
    }
    if (usable > 0) return true;
    error_set(error, ERROR_DENIED, "--apply cannot control %s: %s", roster->entries[0].station->card->id,
              causes[0].message);
    if (roster->count > 1) error_append(error, ". Nor any other card: `part devices` says why");
    return false;
}

void roster_mark_start(gpu_roster *roster) {
    roster->epoch_s = clock_now_s();
    for (int i = 0; i < roster->count; i++) {
        gpu_station *station = roster->entries[i].station;
        meter_reading reading;
        if (station->card->opened)
            meter_sample(&station->meter, station->card, roster->epoch_s, &reading, NULL);
    }
}

/* A card that was asleep is opened only once the program has woken it. */
static bool is_reachable(const gpu_roster *roster, roster_entry *entry) {
    gpu_station *station = entry->station;
    if (entry->adopted || entry->refused || roster->closed) return entry->adopted;
    if (gpu_is_asleep(station->card)) return false;
    if (station->card->opened) return true;
    part_error cause;
    meter_reading reading;
    if (!gpu_open(station->card, &cause)) {
        refuse(roster, entry, &cause);
        return false;
    }
    /* Only now is the UUID known, which the selection may go by. */
    entry->refused =
        !selection_shows(station->card) || !selection_names(&roster->config->selection, station->card);
    if (!entry->refused) meter_sample(&station->meter, station->card, clock_now_s(), &reading, NULL);
    return !entry->refused;
}

static bool adopt(gpu_roster *roster, roster_entry *entry) {
    gpu_station *station = entry->station;
    if (!is_reachable(roster, entry) || entry->adopted) return entry->adopted;
    part_error cause;
    if (roster->config->apply && !begin_steward(roster, entry, &cause)) {
        station_let_go(station);
        station->watch_only = true;
        notify(&roster->config->notes, "%s: only watching: %s", station->card->id, cause.message);
    }
    /* So that no other job slows this one down. */
    if (roster->tenancy && !station->claim) station_claim(station, roster->tenancy, CLAIM_WATCH, NULL);
    entry->adopted = station_start(station, roster->epoch_s, &cause);
    if (entry->adopted)
        station_collect(station, &entry->news);
    else
        refuse(roster, entry, &cause);
    roster->awake_since_s = clock_now_s();
    return entry->adopted;
}

void roster_adopt_settled(gpu_roster *roster) {
    for (int i = 0; i < roster->count && roster->settled; i++) adopt(roster, &roster->entries[i]);
}

roster_entry *roster_adopt_named(gpu_roster *roster, const char *name) {
    for (roster_entry *entry = roster->entries; entry < roster->entries + roster->count; entry++) {
        const gpu *card = entry->station->card;
        if (!card->opened && selection_names(&(gpu_selection){&name, 1}, card)) is_reachable(roster, entry);
        if (gpu_answers_to(card, name)) return adopt(roster, entry) ? entry : NULL;
    }
    return NULL;
}

void roster_adopt_used(gpu_roster *roster, pid_t program) {
    for (roster_entry *entry = roster->entries; entry < roster->entries + roster->count; entry++)
        if (!entry->adopted && is_reachable(roster, entry) &&
            process_uses_card(program, entry->station->card))
            adopt(roster, entry);
}

int roster_adopted_count(const gpu_roster *roster) {
    int count = 0;
    for (int i = 0; i < roster->count; i++) count += roster->entries[i].adopted;
    return count;
}

static void note_ceilings(roster_entry *entry) {
    const gpu *card = entry->station->card;
    double core_mhz = entry->news.owner_ceiling_mhz, cap_w = entry->news.owner_cap_w;
    if (core_mhz > 0 && core_mhz < card->max_mhz)
        entry->allowed.core_mhz = fmin(entry->allowed.core_mhz, core_mhz);
    if (cap_w > 0 && cap_w < card->cap_default_w) entry->allowed.cap_w = fmin(entry->allowed.cap_w, cap_w);
}

/* The program of a job that is starting or ending passes for such work for a moment. */
static bool has_lasting_others(roster_entry *entry, double now_s) {
    if (!entry->news.company.other_users)
        entry->others_from_s = 0;
    else if (entry->others_from_s == 0)
        entry->others_from_s = now_s;
    return entry->others_from_s > 0 && now_s > entry->others_from_s + OTHERS_LAST_S;
}

void roster_report(gpu_roster *roster, job_report report, double now_s) {
    tenancy_report(roster->tenancy, &report, now_s);
    for (roster_entry *entry = roster->entries; entry < roster->entries + roster->count; entry++) {
        if (!entry->adopted) continue;
        if (entry->monitor.whole.frames > 0)
            station_count_gpu_time(entry->station, entry->monitor.whole.latency_s.sum);
        note_ceilings(entry);
        if (!has_lasting_others(entry, now_s) || entry->told_of_others || !roster->config->apply) continue;
        entry->told_of_others = true;
        notify(&roster->config->notes,
               "%s: another user works on it without PART; until they stop, it stays at its owner's settings",
               entry->station->card->id);
    }
}

void roster_collect(gpu_roster *roster, double now_s) {
    /* After this process has itself been stopped, every station's news is old. */
    if (now_s - roster->collected_s > SILENT_AFTER_S / 2) roster->awake_since_s = now_s;
    roster->collected_s = now_s;
    for (roster_entry *entry = roster->entries; entry < roster->entries + roster->count; entry++) {
        if (!entry->adopted) continue;
        station_collect(entry->station, &entry->news);
        entry->monitor.had_control |= entry->news.facts.ladder.knob != KNOB_NONE;
        entry->monitor.had_company |= entry->news.company.other_jobs > 0 || entry->news.company.other_users;
        bool silent = !entry->news.lost &&
                      now_s - fmax(entry->news.latest.time_s, roster->awake_since_s) > SILENT_AFTER_S;
        if (silent && !entry->silent)
            notify(&roster->config->notes, "%s: its driver has stopped answering", entry->station->card->id);
        entry->silent = silent;
        if (silent) entry->news.latest = gpu_sample_unknown(entry->news.latest.time_s);
    }
}

void roster_suspend(gpu_roster *roster, int signal_number) {
    double deadline_s = clock_now_s() + RELEASE_WAIT_S;
    for (int i = 0; i < roster->count; i++) station_want(roster->entries[i].station, KNOB_NONE, UNKNOWN);
    for (int i = 0; i < roster->count; i++) station_await_release(roster->entries[i].station, deadline_s);
    /* If the job has been continued meanwhile, nobody would continue it again. */
    if (!signals_is_pending(SIGCONT)) signals_take(signal_number);
}

bool roster_stop(gpu_roster *roster) {
    for (int i = 0; i < roster->count; i++) station_stop(roster->entries[i].station);
    double deadline_s = clock_now_s() + STOP_WAIT_S;
    bool restored = true;
    for (int i = 0; i < roster->count; i++) restored &= station_join(roster->entries[i].station, deadline_s);
    roster_collect(roster, clock_now_s());
    return restored;
}

void roster_close(gpu_roster *roster) {
    bool all_ended = true;
    for (int i = 0; i < roster->count; i++) all_ended &= station_destroy(roster->entries[i].station);
    roster->count = 0;
    if (all_ended) tenancy_close(roster->tenancy);
    roster->tenancy = NULL;
}

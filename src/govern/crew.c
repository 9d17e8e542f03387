#include "govern/crew.h"

#include "base/text.h"
#include "govern/crew_limits.h"
#include "govern/memory.h"

#include <strings.h>

static const double LOOK_AGAIN_S = 1;
enum { FRAMES_WORTH_REMEMBERING = 30 };

bool crew_begin(frame_crew *crew, gpu_roster *roster, part_error *error) {
    const run_config *config = roster->config;
    *crew = (frame_crew){.roster = roster};
    crew->control = controller_create(&(controller_config){.policy = config->policy,
                                                           .fps = config->fps,
                                                           .advise_only = !config->apply,
                                                           .method = config->method});
    return crew->control || FAIL_MEMORY(error);
}

static memory_key key_of(const frame_crew *crew, const roster_entry *entry) {
    const run_config *config = crew->roster->config;
    return (memory_key){config->state, entry->station->card->id, config->program[0]};
}

static void remember(const frame_crew *crew, int seat) {
    const run_config *config = crew->roster->config;
    const roster_entry *entry = crew->seats[seat].entry;
    if (!config->apply || config->policy != POLICY_PART || entry->news.writes == 0 ||
        crew->seats[seat].shared || controller_report(crew->control).frames < FRAMES_WORTH_REMEMBERING)
        return;
    card_memory memory;
    part_error cause;
    memory_key key = key_of(crew, entry);
    /* A newer PART's file is not this one's to replace. */
    if (!memory_read(&key, &memory, &cause) && cause.kind == ERROR_UNSUPPORTED) return;
    controller_remember_card(crew->control, seat, &memory);
    if (!memory_write(&key, &memory, &cause))
        notify(&config->notes, "what was learned is not kept: %s", cause.message);
}

void crew_end(frame_crew *crew) {
    if (!crew->control) return;
    for (int seat = 0; seat < crew->seat_count; seat++) {
        roster_entry *entry = crew->seats[seat].entry;
        if (!entry) continue;
        station_want(entry->station, KNOB_NONE, UNKNOWN);
        entry->monitor.wanted = UNKNOWN;
    }
    for (int seat = 0; seat < crew->seat_count; seat++)
        if (crew->seats[seat].entry) remember(crew, seat);
    controller_destroy(crew->control);
    crew->control = NULL;
}

int crew_find_seat(const frame_crew *crew, const roster_entry *entry) {
    for (int seat = 0; seat < crew->seat_count && entry; seat++)
        if (crew->seats[seat].entry == entry && !crew->seats[seat].dropped) return seat;
    return -1;
}

/* Returns the seat, or -1 if there is none left. */
static int add_seat(frame_crew *crew, roster_entry *entry, int slot) {
    card_facts facts = {.max_mhz = UNKNOWN, .rated_w = UNKNOWN, .idle_w = UNKNOWN, .power_window_s = UNKNOWN};
    card_memory memory;
    bool remembered = false;
    if (entry) {
        part_error cause;
        memory_key key = key_of(crew, entry);
        facts = entry->news.facts;
        remembered = memory_read(&key, &memory, &cause);
        if (!remembered && (cause.kind == ERROR_INVALID || cause.kind == ERROR_UNSUPPORTED))
            notify(&crew->roster->config->notes, "%s; learning this card afresh", cause.message);
    }
    int seat = controller_add_card(crew->control, &facts, remembered ? &memory : NULL);
    if (seat >= 0)
        crew->seats[crew->seat_count++] =
            (crew_seat){.entry = entry, .slot = slot, .knob = facts.ladder.knob};
    return seat;
}

static void drop_seat(frame_crew *crew, int seat) {
    if (!crew->seats[seat].dropped) controller_drop_card(crew->control, seat);
    crew->seats[seat].dropped = true;
}

static void seat_named(frame_crew *crew, int slot, const char *name) {
    roster_entry *entry = roster_adopt_named(crew->roster, name);
    int seat = crew_find_seat(crew, entry);
    if (seat >= 0 && crew->seats[seat].slot < 0) crew->seats[seat].slot = slot;
    crew->seat_of_slot[slot] = seat >= 0 ? seat : add_seat(crew, entry, slot);
    if (!entry && strncasecmp(name, "cpu", 3) != 0)
        notify(&crew->roster->config->notes,
               "the program uses '%s', which is not a selected, awake card; it gets a share of each frame, "
               "but no settings",
               name);
}

/* A card that was asleep when it was named gets a seat of its own once the program has woken it. */
static void seat_woken(frame_crew *crew, const client_link *link) {
    char name[CHANNEL_NAME_BYTES];
    for (int slot = 0; slot < crew->slot_count && crew->seat_count < CONTROL_MAX_CARDS; slot++) {
        int seat = crew->seat_of_slot[slot];
        if (seat < 0 || crew->seats[seat].entry || !link_read_name(link, slot, name) ||
            !roster_adopt_named(crew->roster, name))
            continue;
        drop_seat(crew, seat);
        crew->seats[seat].slot = -1;
        seat_named(crew, slot, name);
    }
}

static void seat_adopted(frame_crew *crew) {
    gpu_roster *roster = crew->roster;
    for (roster_entry *entry = roster->entries; entry < roster->entries + roster->count; entry++) {
        if (!entry->adopted || entry->news.lost || crew_find_seat(crew, entry) >= 0) continue;
        if (crew->seat_count > 0 && !crew->seats[0].entry) drop_seat(crew, 0);
        add_seat(crew, entry, -1);
    }
    /* With no card at all, frames are still paced and a missed target is still reported. */
    if (crew->seat_count == 0) add_seat(crew, NULL, -1);
}

void crew_recruit(frame_crew *crew, const client_link *link, bool frames_seen, double now_s) {
    char name[CHANNEL_NAME_BYTES];
    int slots_before = crew->slot_count;
    for (; link_read_name(link, crew->slot_count, name); crew->slot_count++)
        seat_named(crew, crew->slot_count, name);
    for (int seat = 0; seat < crew->seat_count && crew->slot_count > slots_before; seat++)
        if (crew->seats[seat].slot < 0) drop_seat(crew, seat);
    if (crew->slot_count == 0 && frames_seen) seat_adopted(crew);
    if (now_s < crew->look_again_s) return;
    crew->look_again_s = now_s + LOOK_AGAIN_S;
    seat_woken(crew, link);
}

void crew_observe_cards(frame_crew *crew) {
    for (int seat = 0; seat < crew->seat_count; seat++) {
        crew_seat *place = &crew->seats[seat];
        if (!place->entry || place->dropped) continue;
        const station_news *news = &place->entry->news;
        for (int i = 0; i < news->change_count && news->facts.ladder.knob == place->knob; i++)
            controller_observe_setting(crew->control, seat, news->changes[i].time_s, news->changes[i].value);
        if (news->facts.ladder.knob != place->knob) {
            controller_set_ladder(crew->control, seat, &news->facts.ladder);
            place->entry->monitor.setting = (running_mean){0}; /* it is in another unit now */
        }
        place->knob = news->facts.ladder.knob;
        for (int i = 0; i < news->report_count; i++)
            controller_observe_card(crew->control, seat, &news->reports[i]);
        /* Power that was another's can make every lower clock look costly, and none would be tried again. */
        bool shared = news->company.other_jobs > 0 || news->company.other_users;
        if (place->shared && !shared) controller_forget_power(crew->control, seat, news->facts.idle_w);
        place->shared = shared;
        if (news->lost) drop_seat(crew, seat);
    }
}

static frame_report translate(const frame_crew *crew, const channel_frame *frame) {
    frame_report report = {.ready_s = frame->ready_s, .start_s = frame->start_s, .end_s = frame->end_s};
    double total = 0;
    for (int slot = 0; slot < crew->slot_count; slot++) {
        int seat = crew->seat_of_slot[slot];
        if (seat < 0) continue;
        report.share[seat] += frame->share[slot];
        report.seconds[seat] += frame->seconds[slot];
        total += frame->share[slot];
    }
    report.timed_by_card = total > 0;
    for (int seat = 0; seat < crew->seat_count && !report.timed_by_card; seat++) {
        if (crew->seats[seat].dropped) continue;
        total += report.share[seat] = 1;
        report.seconds[seat] = frame->end_s - frame->start_s;
    }
    for (int seat = 0; seat < crew->seat_count && total > 0; seat++) report.share[seat] /= total;
    return report;
}

void crew_observe_frame(frame_crew *crew, const channel_frame *frame, run_monitor *monitor) {
    frame_report report = translate(crew, frame);
    double deadline_s = LATE_BUDGETS / crew->roster->config->fps;
    double interval_s =
        monitor_count_frame(monitor, &report, frame_gpu_s(&report, crew->seat_count) > deadline_s);
    controller_observe_frame(crew->control, &report);
    for (int seat = 0; seat < crew->seat_count; seat++)
        if (crew->seats[seat].entry)
            monitor_card_frame(&crew->seats[seat].entry->monitor, interval_s, report.share[seat],
                               report.seconds[seat], report.seconds[seat] > deadline_s);
}

channel_plan crew_decide(frame_crew *crew, bool hands_off, double now_s) {
    const control_decision *decision = &crew->decision;
    crew_set_limits(crew);
    controller_decide(crew->control, now_s, &crew->decision);
    crew_explain_limits(crew);
    channel_plan plan = {.period_s = decision->period_s, .wake_over_s = decision->wake_over_s};
    double late_s = LATE_BUDGETS * decision->period_s;
    if (decision->can_speed_up && !hands_off && !(plan.wake_over_s > 0 && plan.wake_over_s < late_s))
        plan.wake_over_s = late_s;
    for (int seat = 0; seat < crew->seat_count; seat++) {
        const crew_seat *place = &crew->seats[seat];
        double share = hands_off ? decision->flat_out_share[seat] : decision->share[seat];
        if (place->slot >= 0) {
            plan.share[place->slot] = share;
            plan.flat_out_share[place->slot] = decision->flat_out_share[seat];
        }
        if (!place->entry || (place->dropped && crew_find_seat(crew, place->entry) >= 0)) continue;
        card_monitor *monitor = &place->entry->monitor;
        monitor->wanted = hands_off ? UNKNOWN : decision->setting[seat];
        if (crew->roster->config->apply) station_want(place->entry->station, place->knob, monitor->wanted);
    }
    return plan;
}

#include "govern/summary.h"

#include "base/text.h"
#include "govern/child.h"

void summary_init(run_summary *summary) {
    *summary = (run_summary){.exit_status = EXIT_PART_FAILED,
                             .best_fps = UNKNOWN,
                             .estimated_saving = UNKNOWN,
                             .work = UNKNOWN,
                             .work_per_s = UNKNOWN,
                             .batch = {.slowdown = UNKNOWN, .saved_j = UNKNOWN},
                             .restored = true};
}

void summarize_cards(const gpu_roster *roster, run_summary *summary) {
    summary->energy_j = UNKNOWN;
    summary->energy_complete = true;
    summary->through_partd = roster->tenancy != NULL;
    for (const roster_entry *entry = roster->entries; entry < roster->entries + roster->count; entry++) {
        if (!entry->adopted) continue;
        const station_news *news = &entry->news;
        const card_monitor *monitor = &entry->monitor;
        card_summary *card = &summary->cards[summary->card_count++];
        *card = (card_summary){.knob = news->facts.ladder.knob,
                               .mean_setting = mean_value(&monitor->setting),
                               .held = NO_LIMITS,
                               .allowed = entry->allowed,
                               .energy_j = news->energy_j,
                               .own_energy_j = news->own_energy_j,
                               .utilization = mean_value(&monitor->utilization),
                               .fps = figures_fps(&monitor->whole),
                               .latency_ms = 1e3 * mean_value(&monitor->whole.latency_s),
                               .share = mean_value(&monitor->whole.share),
                               .energy_source = news->energy_source,
                               .counter_fault = news->counter_fault,
                               .writes = news->writes,
                               .was_shared = monitor->had_company,
                               .failed = news->lost || entry->silent,
                               .lost_control = monitor->had_control && news->facts.ladder.knob == KNOB_NONE};
        TEXT_COPY(card->id, entry->station->card->id);
        TEXT_COPY(card->name, entry->station->card->name);
        if (is_known(card->energy_j)) summary->energy_j = known_or(summary->energy_j, 0) + card->energy_j;
        summary->energy_complete &= is_known(card->energy_j) && !card->failed;
    }
    summary->energy_complete &= summary->card_count > 0;
}

trace_row take_trace_row(roster_entry *entry, double time_s) {
    const station_news *news = &entry->news;
    card_monitor *monitor = &entry->monitor;
    bool by_cap = news->facts.ladder.knob == KNOB_CAP;
    trace_row row = {.time_s = time_s,
                     .gpu = entry->station->card->id,
                     .utilization = news->latest.utilization,
                     .power_w = news->latest.power_w,
                     .energy_j = news->energy_j,
                     .core_mhz = news->latest.core_mhz,
                     .temperature_c = news->latest.temperature_c,
                     .fps = figures_fps(&monitor->recent),
                     .latency_ms = 1e3 * mean_value(&monitor->recent.latency_s),
                     .frames = (double)monitor->recent.frames,
                     .late_frames = (double)monitor->recent.late_frames,
                     .share = mean_value(&monitor->recent.share),
                     .wanted_ceiling_mhz = by_cap ? UNKNOWN : monitor->wanted,
                     .wanted_cap_w = by_cap ? monitor->wanted : UNKNOWN,
                     .ceiling_mhz = news->applied.core_mhz,
                     .cap_w = news->applied.cap_w,
                     .memory_ceiling_mhz = news->applied.memory_mhz,
                     .work = UNKNOWN,
                     .slowdown = UNKNOWN,
                     .activity = ""};
    monitor->recent = (frame_figures){0};
    return row;
}

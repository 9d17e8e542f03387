#include "cluster_summary.h"

#include "voice.h"

#include "base/number.h"
#include "base/text.h"

enum { MOST_PRINTED_RANKS = 16 };

typedef struct {
    double p50, p99, mean, deviation;
} spread_ms;

static spread_ms spread_of(double *seconds, size_t count) {
    double sum = 0, squares = 0;
    for (size_t i = 0; i < count; i++) sum += seconds[i];
    double mean = count > 0 ? sum / (double)count : UNKNOWN;
    for (size_t i = 0; i < count; i++) squares += square(seconds[i] - mean);
    return (spread_ms){1e3 * quantile(seconds, count, 0.5), 1e3 * quantile(seconds, count, 0.99), 1e3 * mean,
                       count > 1 ? 1e3 * sqrt(squares / (double)(count - 1)) : UNKNOWN};
}

static json_t *describe_spread(spread_ms spread) {
    return json_pack("{s:o, s:o, s:o, s:o}", "p50", json_from_reading(spread.p50), "p99",
                     json_from_reading(spread.p99), "mean", json_from_reading(spread.mean), "deviation",
                     json_from_reading(spread.deviation));
}

static bool is_lost(const cluster_coordinator *top, int rank) {
    return top->root.peers[rank].state == PEER_LOST;
}

static json_t *describe_nodes(const cluster_coordinator *top, double all_rays) {
    json_t *nodes = json_array();
    for (int rank = 0; rank < top->root.count; rank++) {
        const rank_account *account = &top->accounts[rank];
        json_array_append_new(
            nodes,
            json_pack("{s:i, s:o, s:o, s:o, s:f, s:o, s:o, s:b}", "rank", rank, "host",
                      json_from_text_or_null(account->hello.host), "label",
                      json_from_text_or_null(account->hello.label), "share",
                      json_from_reading(account->rays / all_rays), "busy_s", account->busy_s, "cpu_fraction",
                      json_from_reading(account->cpu_s / (top->figures.ended_s - top->figures.began_s)),
                      "energy_j", json_from_reading(account->hello.has_cards ? account->energy_j : UNKNOWN),
                      "lost", is_lost(top, rank)));
    }
    return nodes;
}

static double overhead_of(const cluster_figures *figures) {
    return 1 - figures->rendering_s / figures->drawing_s;
}

static json_t *describe(cluster_coordinator *top, const run_summary *summary, const cluster_settings *cluster,
                        spread_ms release, spread_ms interval) {
    const cluster_figures *figures = &top->figures;
    const courier *post = &top->rank->post;
    json_t *communication = json_pack(
        "{s:o, s:o, s:o, s:I}", "overhead", json_from_reading(overhead_of(figures)), "bytes_per_frame",
        json_from_reading((double)(post->bytes_received - figures->first_bytes) / (double)figures->frames),
        "lead_ms", json_from_reading(cluster->sync.kind == SYNC_TIMED ? 1e3 * top->root.lead_s : UNKNOWN),
        "rejected_messages", (json_int_t)post->rejected_count);
    return json_pack("{s:i, s:i, s:i, s:s, s:b, s:o, s:o, s:o, s:o, s:I, s:o, s:o}", "ranks", top->root.count,
                     "ranks_lost", cluster->loss_count + coordinator_lost_count(top), "restarts",
                     cluster->restart_count, "sync", SYNC_NAMES[cluster->sync.kind], "encrypted",
                     post->seal != NULL, "release_spread_ms", describe_spread(release), "clock_doubt_ms",
                     json_from_reading(1e3 * figures->clock_doubt_s), "frame_interval_ms",
                     describe_spread(interval), "fps", json_from_reading(1e3 / interval.mean), "late_frames",
                     (json_int_t)figures->late_frames, "communication", communication, "nodes",
                     describe_nodes(top, summary->rays));
}

static void print(const cluster_coordinator *top, const run_summary *summary, const render_settings *settings,
                  spread_ms release, spread_ms interval) {
    const cluster_settings *cluster = &settings->cluster;
    int count = top->root.count, lost = cluster->loss_count + coordinator_lost_count(top);
    char where[64];
    TEXT_FORMAT(where, "%d rank%s", count, count == 1 ? "" : "s");
    if (lost > 0) TEXT_FORMAT(where, "%d rank%s, with %d lost", count, count == 1 ? "" : "s", lost);
    if (cluster->sync_only)
        voice_say("Synchronised %d frame%s on %s", summary->frame_count, summary->frame_count == 1 ? "" : "s",
                  where);
    else
        summary_print(summary, where, settings);
    if (summary->frame_count == 0) return;
    for (int rank = 0; rank < count && count > 1 && count <= MOST_PRINTED_RANKS && !cluster->sync_only;
         rank++) {
        const rank_account *account = &top->accounts[rank];
        voice_say("%5.1f%% on rank %d, %s: %s%s", 100 * account->rays / summary->rays, rank,
                  account->hello.host, account->hello.label, is_lost(top, rank) ? ", which was lost" : "");
    }
    if (count > 1 && is_known(release.p50))
        voice_say("Ranks woke within %.2f ms of each other (median; %.2f ms at the 99th percentile), with "
                  "--sync %s",
                  release.p50, release.p99, SYNC_NAMES[cluster->sync.kind]);
    if (is_known(interval.deviation))
        voice_say("Frames came at %.1f a second, %.2f ms apart give or take %.2f ms", 1e3 / interval.mean,
                  interval.mean, interval.deviation);
    if (count > 1 && !cluster->sync_only)
        voice_say("Communication took %.1f%% of the drawing time", 100 * overhead_of(&top->figures));
}

bool cluster_summary_give(cluster_coordinator *top, const run_summary *summary,
                          const render_settings *settings, part_error *error) {
    cluster_figures *figures = &top->figures;
    spread_ms release = spread_of(figures->spread_s.items, figures->spread_s.count);
    spread_ms interval = spread_of(figures->interval_s.items, figures->interval_s.count);
    if (settings->summary &&
        !summary_write(summary, describe(top, summary, &settings->cluster, release, interval),
                       settings->summary, error))
        return false;
    if (!settings->quiet) print(top, summary, settings, release, interval);
    return true;
}

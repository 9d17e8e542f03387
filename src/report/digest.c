#include "report/digest.h"

#include "base/text.h"

#include <stdlib.h>
#include <string.h>

static const double FIRST_BIN_S = 0.1, UNMETERED_SLACK_S = 0.5, BREAK_S = 10, BREAK_SPANS = 10;

static void spread_merge(value_spread *into, const value_spread *from) {
    if (from->count == 0) return;
    if (into->count == 0 || from->low < into->low) into->low = from->low;
    if (into->count == 0 || from->high > into->high) into->high = from->high;
    into->count += from->count;
    into->sum += from->sum;
}

static void spread_add(value_spread *into, double value) {
    if (is_known(value)) spread_merge(into, &(value_spread){1, value, value, value});
}

static void bin_merge(digest_bin *into, const digest_bin *from) {
    into->rows += from->rows;
    for (int i = 0; i < DIGEST_MAX_ACTIVITIES; i++) into->activity_rows[i] += from->activity_rows[i];
    for (int i = 0; i < SERIES_COUNT; i++) spread_merge(&into->series[i], &from->series[i]);
}

static void bin_add(digest_bin *bin, const trace_row *row, int activity) {
    const double values[SERIES_COUNT] = {[SERIES_POWER] = row->power_w,
                                         [SERIES_CLOCK] = row->core_mhz,
                                         [SERIES_TEMPERATURE] = row->temperature_c,
                                         [SERIES_UTILIZATION] = row->utilization,
                                         [SERIES_FPS] = row->fps,
                                         [SERIES_LATENCY] = row->latency_ms,
                                         [SERIES_LATE] = row->late_frames,
                                         [SERIES_SHARE] = row->share,
                                         [SERIES_WANTED_CEILING] = row->wanted_ceiling_mhz,
                                         [SERIES_WANTED_CAP] = row->wanted_cap_w,
                                         [SERIES_CEILING] = row->ceiling_mhz,
                                         [SERIES_CAP] = row->cap_w,
                                         [SERIES_MEMORY_CEILING] = row->memory_ceiling_mhz,
                                         [SERIES_WORK] = row->work,
                                         [SERIES_SLOWDOWN] = row->slowdown};
    bin->rows++;
    if (activity >= 0) bin->activity_rows[activity]++;
    for (int i = 0; i < SERIES_COUNT; i++) spread_add(&bin->series[i], values[i]);
}

static void widen_bins(trace_digest *digest) {
    digest->bin_s *= 2;
    for (int card = 0; card < digest->card_count; card++) {
        digest_bin *bins = digest->cards[card]->bins;
        for (int i = 1; i < DIGEST_BINS; i++) {
            bin_merge(&bins[i / 2], &bins[i]);
            bins[i] = (digest_bin){0};
        }
    }
}

/* Rows come a tenth of a second apart, give or take, so the bins' edges lie halfway between them. */
static double latest_bin(const trace_digest *digest) {
    return floor((digest->last_s - digest->first_s + FIRST_BIN_S / 2) / digest->bin_s);
}

int digest_bin_count(const trace_digest *digest) {
    return digest->card_count ? (int)latest_bin(digest) + 1 : 0;
}

static card_digest *find_card(trace_digest *digest, const trace_row *row, part_error *error) {
    for (int i = 0; i < digest->card_count; i++)
        if (strcmp(digest->cards[i]->id, row->gpu) == 0) return digest->cards[i];
    card_digest *card = digest->card_count < DIGEST_MAX_CARDS ? calloc(1, sizeof *card) : NULL;
    if (!card) {
        error_set(error, ERROR_INVALID, "no room for more than %d GPUs", digest->card_count);
        return NULL;
    }
    TEXT_COPY(card->id, row->gpu);
    card->last_s = card->last_span_s = card->earlier_span_s = card->last_w = card->last_j = UNKNOWN;
    return digest->cards[digest->card_count++] = card;
}

/* -1 for none, or for one too many. */
static int find_activity(trace_digest *digest, const char *name) {
    for (int i = 0; i < digest->activity_count; i++)
        if (strcmp(digest->activities[i], name) == 0) return i;
    if (!*name || digest->activity_count == DIGEST_MAX_ACTIVITIES) return -1;
    TEXT_COPY(digest->activities[digest->activity_count], name);
    return digest->activity_count++;
}

static void tally_energy(energy_tally *tally, double energy_j, double span_s) {
    tally->energy_j += energy_j;
    tally->metered_s += span_s;
}

static void count_energy(card_digest *card, const trace_row *row, int activity) {
    double span_s = row->time_s - card->last_s, step_j = row->energy_j - card->last_j;
    /* A card that has failed, or sleeps, repeats its last total and reads nothing else. */
    if (step_j == 0 && !is_known(row->power_w) && !is_known(row->core_mhz)) step_j = UNKNOWN;
    if (step_j < 0) step_j = UNKNOWN; /* the counter began again */
    /* The readings on either side of a break say nothing of the power within it. */
    bool is_break = span_s > BREAK_S && span_s > BREAK_SPANS * fmax(card->last_span_s, card->earlier_span_s);
    if (!is_known(step_j) && !is_break)
        step_j = span_s * (known_or(card->last_w, row->power_w) + row->power_w) / 2;
    if (span_s > 0) card->earlier_span_s = card->last_span_s, card->last_span_s = span_s;
    card->last_s = row->time_s;
    card->last_w = row->power_w;
    card->last_j = row->energy_j;
    if (!is_known(step_j)) return;
    tally_energy(&card->energy, step_j, span_s);
    if (activity >= 0) tally_energy(&card->by_activity[activity], step_j, span_s);
}

static void tally_span(span_tally *tally, double span_s, double frames, double late_frames) {
    tally->duration_s += span_s;
    spread_add(&tally->frames, frames);
    spread_add(&tally->late_frames, late_frames);
}

/* By how much `count` exceeds the highest of this moment, which it then becomes. */
static double take_excess(double *highest, double count) {
    double before = *highest;
    *highest = fmax(before, count);
    return is_known(count) ? *highest - before : UNKNOWN;
}

static void count_time(trace_digest *digest, const card_digest *card, const trace_row *row, int activity) {
    double span_s = row->time_s - digest->last_s;
    /* Times may have been rounded, so a moment also ends when its first card comes round again. */
    if (span_s > 0 || !digest->moment_card || card == digest->moment_card) {
        digest->moment_card = card;
        digest->moment_frames = digest->moment_late = 0;
    }
    double frames = take_excess(&digest->moment_frames, row->frames),
           late_frames = take_excess(&digest->moment_late, row->late_frames);
    if (frames > 0 && digest->whole.frames.sum == 0) digest->first_frame_s = row->time_s;
    if (frames > 0 && row->time_s == digest->first_frame_s) digest->first_frames += frames;
    if (frames > 0) digest->last_frame_s = row->time_s;
    tally_span(&digest->whole, span_s, frames, late_frames);
    if (activity >= 0) tally_span(&digest->by_activity[activity], span_s, frames, late_frames);
    digest->last_s = row->time_s;
}

bool digest_add(trace_digest *digest, const trace_row *row, part_error *error) {
    if (digest->card_count == 0) {
        digest->first_s = digest->last_s = row->time_s;
        digest->bin_s = FIRST_BIN_S;
    }
    card_digest *card = find_card(digest, row, error);
    if (!card) return false;
    int activity = find_activity(digest, row->activity);
    count_energy(card, row, activity);
    count_time(digest, card, row, activity);
    while (latest_bin(digest) >= DIGEST_BINS) widen_bins(digest);
    bin_add(&card->bins[(int)latest_bin(digest)], row, activity);
    bin_add(&card->whole, row, activity);
    return true;
}

static bool visit_row(void *digest, const trace_row *row, part_error *error) {
    return digest_add(digest, row, error);
}

bool digest_read(trace_digest *digest, const char *path, part_error *error) {
    digest->path = path;
    return trace_read(path, visit_row, digest, &digest->cut_off, error);
}

void digest_free(trace_digest *digest) {
    while (digest->card_count > 0) free(digest->cards[--digest->card_count]);
}

static double tally_power_w(const energy_tally *tally) {
    return tally->metered_s > 0 ? tally->energy_j / tally->metered_s : UNKNOWN;
}

double card_digest_energy_j(const card_digest *card) {
    return card->energy.metered_s > 0 ? card->energy.energy_j : UNKNOWN;
}

double card_digest_power_w(const card_digest *card) { return tally_power_w(&card->energy); }

double digest_energy_j(const trace_digest *digest) {
    value_spread energy_j = {0};
    for (int i = 0; i < digest->card_count; i++)
        spread_add(&energy_j, card_digest_energy_j(digest->cards[i]));
    return spread_sum(&energy_j);
}

/* Over the longest time that any card was metered: one that slept, or had failed, adds nothing meanwhile. */
static double joint_power_w(const trace_digest *digest, int activity) {
    energy_tally joint = {0};
    for (int i = 0; i < digest->card_count; i++) {
        const card_digest *card = digest->cards[i];
        const energy_tally *tally = activity < 0 ? &card->energy : &card->by_activity[activity];
        joint = (energy_tally){joint.energy_j + tally->energy_j, fmax(joint.metered_s, tally->metered_s)};
    }
    return tally_power_w(&joint);
}

double digest_power_w(const trace_digest *digest) { return joint_power_w(digest, -1); }

double digest_activity_power_w(const trace_digest *digest, int activity) {
    return joint_power_w(digest, activity);
}

double digest_fps(const trace_digest *digest) {
    double span_s = digest->last_frame_s - digest->first_frame_s;
    return span_s > 0 ? (digest->whole.frames.sum - digest->first_frames) / span_s : UNKNOWN;
}

double digest_peak(const trace_digest *digest, series_kind kind) {
    double peak = UNKNOWN;
    for (int i = 0; i < digest->card_count; i++)
        peak = fmax(peak, spread_peak(&digest->cards[i]->whole.series[kind]));
    return peak;
}

bool digest_energy_is_complete(const trace_digest *digest) {
    for (int i = 0; i < digest->card_count; i++)
        if (digest->cards[i]->energy.metered_s < 0.99 * digest->whole.duration_s - UNMETERED_SLACK_S)
            return false;
    return is_known(digest_energy_j(digest));
}

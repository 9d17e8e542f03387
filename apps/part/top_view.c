#include "top_view.h"

#include <stdlib.h>
#include <string.h>

static const char *const STATE_NAMES[] = {
    [CARD_OPENING] = "opening", [CARD_READY] = "ready", [CARD_ASLEEP] = "asleep",
    [CARD_RESTING] = "resting", [CARD_STUCK] = "stuck", [CARD_FAILED] = "failed"};

const json_t *view_card_in_partd(const top_view *view, const top_card *card) {
    const json_t *cards = json_object_get(view->status, "cards");
    for (size_t i = 0; i < json_array_size(cards); i++)
        if (strcmp(json_text_at(json_array_get(cards, i), "id", ""), card->id) == 0)
            return json_array_get(cards, i);
    return NULL;
}

const top_card *view_find_card(const top_view *view, const char *id) {
    for (int i = 0; i < view->card_count; i++)
        if (strcmp(view->cards[i].id, id) == 0) return &view->cards[i];
    return NULL;
}

json_t *view_jobs(const top_view *view) {
    json_t *all = json_object_get(view->status, "jobs"), *shown = json_array();
    for (size_t i = 0; i < json_array_size(all); i++) {
        const json_t *cards = json_object_get(json_array_get(all, i), "cards");
        bool wanted = !view->is_selection;
        for (size_t k = 0; k < json_array_size(cards) && !wanted; k++)
            wanted = view_find_card(view, json_text_at(json_array_get(cards, k), "id", "")) != NULL;
        if (wanted) json_array_append(shown, json_array_get(all, i));
    }
    return shown;
}

double view_power_w(const top_view *view) {
    double total_w = UNKNOWN;
    for (int i = 0; i < view->card_count; i++)
        if (is_known(view->cards[i].sample.power_w))
            total_w = known_or(total_w, 0) + view->cards[i].sample.power_w;
    return total_w;
}

double view_job_rate(const json_t *job) {
    if (json_is_true(json_object_get(job, "silent"))) return UNKNOWN;
    return known_or(json_reading_at(job, "fps"), json_reading_at(job, "work_per_s"));
}

static json_t *encode_fault(const part_error *fault) {
    return fault->kind ? json_from_text(fault->message) : json_null();
}

static json_t *encode_card(const top_view *view, const top_card *card) {
    const gpu_sample *sample = &card->sample;
    return json_pack("{s:i, s:o, s:s, s:o, s:s, s:o, s:o, s:o, s:o, s:o, s:o, s:o, s:o?}", "index",
                     card->index, "id", json_from_text(card->id), "vendor", card->vendor, "name",
                     json_from_text(card->name), "state", STATE_NAMES[card->state], "error",
                     encode_fault(&card->fault), "utilization", json_from_reading(sample->utilization),
                     "power_w", json_from_reading(sample->power_w), "core_mhz",
                     json_from_reading(sample->core_mhz), "memory_mhz", json_from_reading(sample->memory_mhz),
                     "temperature_c", json_from_reading(sample->temperature_c), "power_limit_w",
                     json_from_reading(card->cap_w), "partd", json_deep_copy(view_card_in_partd(view, card)));
}

json_t *view_encode(const top_view *view) {
    json_t *cards = json_array(), *status = view->status;
    for (int i = 0; i < view->card_count; i++)
        json_array_append_new(cards, encode_card(view, &view->cards[i]));
    json_t *partd =
        !status
            ? NULL
            : json_pack("{s:O?, s:O?, s:O?, s:O?}", "version", json_object_get(status, "partd"), "uptime_s",
                        json_object_get(status, "uptime_s"), "budget_w", json_object_get(status, "budget_w"),
                        "max_temp_c", json_object_get(status, "max_temp_c"));
    return json_pack("{s:o, s:o, s:o?, s:o?, s:o}", "power_w", json_from_reading(view_power_w(view)), "cards",
                     cards, "jobs", status ? view_jobs(view) : NULL, "partd", partd, "partd_error",
                     encode_fault(&view->partd_fault));
}

static void push(top_series *series, double value) {
    memmove(series->values + 1, series->values, (HISTORY_LENGTH - 1) * sizeof *series->values);
    series->values[0] = fabs(value) < 1e30 ? (float)value : NAN;
    series->count += series->count < HISTORY_LENGTH;
}

const top_series *history_of_job(const top_history *history, const json_t *job) {
    double number = json_reading_at(job, "job"), pid = known_or(json_reading_at(job, "pid"), 0);
    for (size_t i = 0; i < history->job_count; i++)
        if (history->jobs[i].job == number && history->jobs[i].pid == pid) return &history->jobs[i].rate;
    return NULL;
}

void history_record(top_history *history, const top_view *view) {
    for (int i = 0; i < view->card_count; i++) {
        const gpu_sample *sample = &view->cards[i].sample;
        push(&history->cards[i][GRAPH_POWER], sample->power_w);
        push(&history->cards[i][GRAPH_LOAD], sample->utilization);
        push(&history->cards[i][GRAPH_CLOCK], sample->core_mhz);
        push(&history->cards[i][GRAPH_HEAT], sample->temperature_c);
    }
    const json_t *jobs = json_object_get(view->status, "jobs");
    size_t count = json_array_size(jobs);
    job_history *kept = calloc(count + 1, sizeof *kept);
    if (!kept) return;
    for (size_t i = 0; i < count; i++) {
        const json_t *job = json_array_get(jobs, i);
        const top_series *before = history_of_job(history, job);
        kept[i].job = json_reading_at(job, "job");
        kept[i].pid = known_or(json_reading_at(job, "pid"), 0);
        if (before) kept[i].rate = *before;
        push(&kept[i].rate, view_job_rate(job));
    }
    free(history->jobs);
    history->jobs = kept;
    history->job_count = count;
}

#include "daemon/metrics_text.h"

#include "base/array.h"
#include "base/number.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* A name that ends in _total is a counter. */
typedef struct {
    const char *name, *key;
    const char *help;
    const char *inner_key; /* if `key` holds an object */
    const char *equals;    /* if `key` holds text: the metric says whether it is this */
    bool is_rate;          /* that a job reports, so unknown while the job is silent */
} metric;

/* clang-format off */
#define METRIC(metric_name, metric_key, text, ...) {.name = metric_name, .key = metric_key, .help = text, __VA_ARGS__}
static const metric OF_DAEMON[] = {
    METRIC("uptime_seconds", "uptime_s", "Time since partd started.", ),
    METRIC("power_budget_watts", "budget_w", "The machine's power budget.", ),
    METRIC("temperature_limit_celsius", "max_temp_c", "The machine's temperature limit.", ),
    METRIC("jobs", "jobs", "Jobs that run through partd.", ),
    METRIC("clients_refused_total", "clients_refused", "Clients that were not admitted.", ),
    METRIC("clients_dropped_total", "clients_dropped", "Clients that were cut off.", ),
};
static const metric OF_CARD[] = {
    METRIC("gpu_power_watts", "power_w", "The card's power.", ),
    METRIC("gpu_energy_joules_total", "energy_j", "The card's energy while partd had it open.", ),
    METRIC("gpu_core_clock_hertz", "core_mhz", "The core clock.", ),
    METRIC("gpu_memory_clock_hertz", "mem_mhz", "The memory clock.", ),
    METRIC("gpu_temperature_celsius", "temperature_c", "The card's temperature.", ),
    METRIC("gpu_utilization_ratio", "utilization", "The fraction of the time that the card is busy.", ),
    METRIC("gpu_applied_power_limit_watts", "applied", "The power cap that partd has set.", .inner_key = "power_limit_w"),
    METRIC("gpu_applied_core_clock_hertz", "applied", "The core clock ceiling that partd has set.", .inner_key = "core_mhz"),
    METRIC("gpu_applied_memory_clock_hertz", "applied", "The memory clock ceiling that partd has set.", .inner_key = "mem_mhz"),
    METRIC("gpu_held", "mode", "Whether partd holds the card.", .equals = "holding"),
    METRIC("gpu_limited_by_budget", "imposed_by", "Whether the power budget holds the card back.", .equals = "budget"),
    METRIC("gpu_limited_by_heat", "imposed_by", "Whether the temperature limit holds the card back.", .equals = "heat"),
    METRIC("gpu_jobs", "jobs", "Jobs on the card.", ),
    METRIC("gpu_other_users", "other_users", "Whether someone works on the card without partd.", ),
    METRIC("gpu_lost", "lost", "Whether the card has stopped answering.", ),
};
static const metric OF_JOB[] = {
    METRIC("job_age_seconds", "age_s", "Time since the job started.", ),
    METRIC("job_priority", "priority", "The job's weight when a budget is divided.", ),
    METRIC("job_silent", "silent", "Whether the job has stopped reporting.", ),
    METRIC("job_power_watts", "power_w", "The job's part of its cards' power.", ),
    METRIC("job_energy_joules_total", "energy_j", "The job's part of its cards' energy.", ),
    METRIC("job_estimated_saving_joules", "saved_j", "The energy saved so far, by the job's own estimate.", ),
    METRIC("job_frame_rate_hertz", "fps", "Frames a second.", .is_rate = true),
    METRIC("job_target_frame_rate_hertz", "target_fps", "The frames a second that the job asks for.", ),
    METRIC("job_frames_total", "frames", "Frames finished.", ),
    METRIC("job_late_frames_total", "late_frames", "Frames that missed their deadline.", ),
    METRIC("job_work_total", "work", "Work done, in the job's own unit.", ),
    METRIC("job_work_rate_hertz", "work_per_s", "Units of work a second.", .is_rate = true),
    METRIC("job_target_slowdown_ratio", "target_slowdown", "The slowdown that the job accepts.", ),
};
static const metric OF_CLAIM[] = {
    METRIC("job_gpu_power_watts", "power_w", "The job's part of one card's power.", ),
    METRIC("job_gpu_energy_joules_total", "energy_j", "The job's part of one card's energy.", ),
    METRIC("job_gpu_share_ratio", "gpu_share", "The job's part of one card's GPU time.", ),
};
/* clang-format on */

/* Each label's name, then the key that holds its value. */
static const char *const NO_LABELS[] = {NULL}, *const DAEMON_INFO[] = {"version", "partd", NULL};
static const char *const CARD_LABELS[] = {"gpu", "id", NULL};
static const char *const CARD_INFO[] = {"gpu", "id", "vendor", "vendor", "name", "name", NULL};
static const char *const JOB_LABELS[] = {"job_id", "job", "user", "user", "program", "program", NULL};
static const char *const JOB_INFO[] = {"job_id", "job", "user", "user", "program", "program", "uid",
                                       "uid",    "pid", "pid",  "kind", "kind",    NULL};

/* Something that has metrics. Its labels are written out once, for all of them. */
typedef struct {
    const json_t *object;
    char *labels;
} subject;

typedef struct {
    ARRAY(subject) list;
    bool failed;
} subjects;

static bool ends_with(const char *text, const char *end) {
    return strlen(text) >= strlen(end) && strcmp(text + strlen(text) - strlen(end), end) == 0;
}

/* Control characters, C1 included, would drive the terminal of whoever reads this with curl. */
static void put_escaped(FILE *out, const char *text) {
    for (const unsigned char *at = (const unsigned char *)text; *at; at++) {
        bool is_c1 = at[0] == 0xc2 && at[1] >= 0x80 && at[1] < 0xa0;
        if (*at == '"' || *at == '\\') fputc('\\', out);
        fputc(is_c1 || *at < ' ' || *at == 0x7f ? '?' : *at, out);
        at += is_c1;
    }
}

/* `outer` holds the labels of what the object is part of. Returns all of its own. */
static const char *add_subject(subjects *all, const char *outer, const json_t *object,
                               const char *const *labels) {
    subject added = {object, NULL};
    size_t size;
    FILE *out = open_memstream(&added.labels, &size);
    if (out) fputs(outer, out);
    for (; out && *labels; labels += 2) {
        const json_t *value = json_object_get(object, labels[1]);
        if (!json_is_string(value) && !json_is_number(value)) continue;
        fprintf(out, "%s%s=\"", ftell(out) > 0 ? "," : "", labels[0]);
        if (json_is_string(value))
            put_escaped(out, json_string_value(value));
        else
            fprintf(out, "%.0f", json_number_value(value));
        fputc('"', out);
    }
    if (out && fclose(out) == 0 && added.labels && ARRAY_PUSH(all->list, added)) return added.labels;
    free(added.labels);
    all->failed = true;
    return "";
}

static subjects subjects_of(const json_t *value, const char *const *labels) {
    subjects all = {0};
    if (json_is_object(value)) add_subject(&all, "", value, labels);
    for (size_t i = 0; i < json_array_size(value); i++)
        add_subject(&all, "", json_array_get(value, i), labels);
    return all;
}

static subjects claims_of(const subjects *jobs) {
    subjects all = {0};
    for (size_t i = 0; i < jobs->list.count; i++) {
        const json_t *cards = json_object_get(jobs->list.items[i].object, "cards");
        for (size_t k = 0; k < json_array_size(cards); k++)
            add_subject(&all, jobs->list.items[i].labels, json_array_get(cards, k), CARD_LABELS);
    }
    return all;
}

static double value_of(const metric *what, const json_t *object) {
    if (!what->key) return 1;
    if (what->is_rate && json_is_true(json_object_get(object, "silent"))) return UNKNOWN;
    const json_t *value = json_object_get(object, what->key);
    if (what->equals) return strcmp(json_text_at(object, what->key, ""), what->equals) == 0;
    if (json_is_boolean(value)) return json_is_true(value);
    if (json_is_array(value)) return (double)json_array_size(value);
    const char *key = what->inner_key ? what->inner_key : what->key;
    return json_reading_at(what->inner_key ? value : object, key) * (ends_with(key, "_mhz") ? 1e6 : 1);
}

static void put_metric(FILE *out, const metric *what, const subjects *all) {
    bool introduced = false;
    for (size_t i = 0; i < all->list.count; i++) {
        const subject *each = &all->list.items[i];
        double value = value_of(what, each->object);
        if (!is_known(value)) continue;
        if (!introduced)
            fprintf(out, "# HELP part_%s %s\n# TYPE part_%s %s\n", what->name, what->help, what->name,
                    ends_with(what->name, "_total") ? "counter" : "gauge");
        introduced = true;
        fprintf(out, *each->labels ? "part_%s{%s} %.12g\n" : "part_%s%s %.12g\n", what->name, each->labels,
                value);
    }
}

/* Frees the subjects. */
static bool put_metrics(FILE *out, const metric *metrics, int count, subjects all) {
    for (int i = 0; i < count; i++) put_metric(out, &metrics[i], &all);
    for (size_t i = 0; i < all.list.count; i++) free(all.list.items[i].labels);
    free(all.list.items);
    return !all.failed;
}

static bool put_info(FILE *out, const char *name, const char *help, subjects all) {
    return put_metrics(out, &(metric){.name = name, .help = help}, 1, all);
}

char *metrics_text(const json_t *status, size_t *size) {
    char *text = NULL;
    FILE *out = open_memstream(&text, size);
    if (!out) return NULL;
    const json_t *cards = json_object_get(status, "cards"), *jobs = json_object_get(status, "jobs");
    bool whole = put_info(out, "build_info", "The version of partd.", subjects_of(status, DAEMON_INFO));
    whole &= put_metrics(out, OF_DAEMON, COUNT_OF(OF_DAEMON), subjects_of(status, NO_LABELS));
    whole &= put_info(out, "gpu_info", "What the card is.", subjects_of(cards, CARD_INFO));
    whole &= put_metrics(out, OF_CARD, COUNT_OF(OF_CARD), subjects_of(cards, CARD_LABELS));
    whole &= put_info(out, "job_info", "What the job is.", subjects_of(jobs, JOB_INFO));
    subjects of_jobs = subjects_of(jobs, JOB_LABELS), claims = claims_of(&of_jobs);
    whole &= put_metrics(out, OF_JOB, COUNT_OF(OF_JOB), of_jobs);
    whole &= put_metrics(out, OF_CLAIM, COUNT_OF(OF_CLAIM), claims);
    whole &= !ferror(out);
    if (fclose(out) == 0 && whole) return text;
    free(text);
    return NULL;
}

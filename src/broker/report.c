#include "broker/report.h"

#include "base/number.h"
#include "base/text.h"

static const double LARGEST_FIGURE = 1e18;
static const char *const KIND_NAMES[JOB_KINDS] = {"frames", "batch", "profile", "tune"};
static const struct {
    const char *key;
    size_t offset;
} FIGURES[] = {
#define FIGURE(name)                                                                                         \
    { #name, offsetof(job_report, name) }
    FIGURE(target_fps), FIGURE(target_slowdown), FIGURE(fps),    FIGURE(frames), FIGURE(late_frames),
    FIGURE(work),       FIGURE(work_per_s),      FIGURE(saved_j)};

static double *figure_at(job_report *report, int index) {
    return (double *)((char *)report + FIGURES[index].offset);
}

job_report report_unknown(job_kind kind) {
    job_report report = {.kind = kind};
    for (int i = 0; i < COUNT_OF(FIGURES); i++) *figure_at(&report, i) = UNKNOWN;
    return report;
}

json_t *report_encode(const job_report *report, bool terse) {
    job_report copy = *report;
    json_t *message = json_pack("{s:s?}", "kind", report->kind < JOB_KINDS ? KIND_NAMES[report->kind] : NULL);
    for (int i = 0; i < COUNT_OF(FIGURES); i++)
        if (!terse || is_known(*figure_at(&copy, i)))
            json_object_set_new(message, FIGURES[i].key, json_from_reading(*figure_at(&copy, i)));
    return message;
}

job_report report_decode(const json_t *message) {
    int kind = text_find(json_text_at(message, "kind", ""), KIND_NAMES, JOB_KINDS);
    job_report report = report_unknown(kind < 0 ? JOB_KINDS : (job_kind)kind);
    for (int i = 0; i < COUNT_OF(FIGURES); i++) {
        double value = json_reading_at(message, FIGURES[i].key);
        if (fabs(value) < LARGEST_FIGURE) *figure_at(&report, i) = value;
    }
    return report;
}

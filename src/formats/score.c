#include "formats/score.h"

#include "base/number.h"
#include "base/text.h"
#include "formats/encoding.h"
#include "formats/json.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { RESULT_LIMIT_BYTES = 64 << 20, PATH_BYTES = 512 };

typedef struct {
    const char *path, *text;
    const json_t *root;
    part_error *error;
} result_file;

/* From a string's opening quotation mark to just after its closing one. */
static const char *skip_string(const char *at) {
    for (at++; *at && *at != '"'; at++) at += *at == '\\' && at[1];
    return at + (*at != '\0');
}

/* Python writes NaN and Infinity, which are not JSON. The caller frees the copy, where they are null. */
static char *with_nulls(const char *text) {
    static const char *const WORDS[] = {"NaN", "Infinity", "-Infinity"};
    char *copy = malloc(2 * strlen(text) + 1), *out = copy;
    if (!copy) return NULL;
    while (*text) {
        int word = 0;
        while (word < COUNT_OF(WORDS) && !text_starts_with(text, WORDS[word])) word++;
        bool is_word = word < COUNT_OF(WORDS);
        const char *next = *text == '"' ? skip_string(text) : text + (is_word ? strlen(WORDS[word]) : 1);
        out = is_word ? stpcpy(out, "null") : mempcpy(out, text, (size_t)(next - text));
        text = next;
    }
    *out = '\0';
    return copy;
}

/* In the text of an object or array: where its member of this name, or its item of this number, begins. */
static const char *find_member(const char *at, const char *name, size_t length) {
    at += strcspn(at, "{[");
    long items_before = *at == '[' ? strtol(name, NULL, 10) : -1;
    if (items_before == 0) return at + 1 + strspn(at + 1, " \t\n");
    for (int depth = 0; *at;) {
        const char *next = *at == '"' ? skip_string(at) : at + 1;
        if (depth == 1 && *at == '"' && (size_t)(next - at) == length + 2 &&
            memcmp(at + 1, name, length) == 0 && next[strspn(next, " \t\n")] == ':')
            return next;
        if (depth == 1 && *at == ',' && --items_before == 0) return next + strspn(next, " \t\n");
        depth += (*at == '{' || *at == '[') - (*at == '}' || *at == ']');
        if (depth == 0) break;
        at = next;
    }
    return NULL;
}

static const json_t *child_of(const json_t *parent, const char *name, size_t length) {
    if (!json_is_array(parent)) return json_object_getn(parent, name, length);
    return length > 0 && strspn(name, "0123456789") == length
               ? json_array_get(parent, strtoul(name, NULL, 10))
               : NULL;
}

/* NULL if there is no such value. A name may hold dots itself. `line`, unless NULL, is set to where the value
 * stands, or else its nearest parent. */
static const json_t *follow(const result_file *file, const char *key, int *line) {
    const json_t *value = file->root;
    const char *place = file->text;
    while (value && *key) {
        size_t length = strcspn(key, ".");
        while (key[length] && !child_of(value, key, length)) length += 1 + strcspn(key + length + 1, ".");
        value = child_of(value, key, length);
        const char *member = line && value ? find_member(place, key, length) : NULL;
        if (member) place = member;
        key += length + (key[length] != '\0');
    }
    if (line) *line = 1;
    for (const char *at = file->text; line && (at = memchr(at, '\n', (size_t)(place - at))); at++) ++*line;
    return value;
}

static const char *text_at(const result_file *file, const char *key) {
    const char *text = json_string_value(follow(file, key, NULL));
    return text ? text : "";
}

/* Puts the file, and the line of `key`, before the error. */
static bool fail_at(const result_file *file, const char *key) {
    int line;
    follow(file, key, &line);
    error_prefix(file->error, "%s, line %d: ", file->path, line);
    return false;
}

static bool read_positive(const result_file *file, const char *key, double *number) {
    const json_t *value = follow(file, key, NULL);
    *number = json_is_number(value) ? json_number_value(value) : UNKNOWN;
    if (json_is_string(value)) text_to_number(json_string_value(value), number);
    if (*number > 0) return true;
    if (is_known(*number))
        error_set(file->error, ERROR_INVALID, "%s is %g, but a throughput must be above zero", key, *number);
    else
        error_set(file->error, ERROR_INVALID, "%s is %s", key, value ? "not a number" : "missing");
    return fail_at(file, key);
}

/* `within` is the path of the result, with its last dot. */
static bool read_hepscore(const result_file *file, const char *within, program_score *score) {
    char key[PATH_BYTES];
    const json_t *result = follow(file, within, NULL);
    const char *name = json_text_at(json_object_get(result, "app_info"), "name", "");
    TEXT_COPY(score->workload, json_text_at(json_object_get(result, "settings"), "name", name));
    TEXT_COPY(score->unit, "HEPscore");
    bool has_failed = text_starts_with(json_text_at(result, "status", ""), "fail");
    bool is_negative = json_reading_at(result, "score") < 0;
    TEXT_FORMAT(key, "%s%s", within, has_failed && !is_negative ? "status" : "score");
    if (!has_failed && !is_negative) return read_positive(file, key, &score->score);
    const char *culprit = json_text_at(result, "error", NULL);
    error_set(file->error, ERROR_INVALID, "HEPscore failed (%s)",
              is_negative ? "its score is -1" : "its status says so");
    if (culprit) error_append(file->error, " in %.200s", culprit);
    return fail_at(file, key);
}

/* The geometric mean of the sub-scores, as HEPscore takes it, but with no reference machine. */
static bool read_summary(const result_file *file, program_score *score) {
    json_t *scores = json_object_get(json_object_get(file->root, "report"), "wl-scores");
    double log_sum = 0;
    int count = 0;
    for (void *at = json_object_iter(scores); at; at = json_object_iter_next(scores, at)) {
        const char *name = json_object_iter_key(at), *suffix = strrchr(name, '_');
        if (suffix && strcmp(suffix, "_ref") == 0) continue;
        char key[PATH_BYTES];
        TEXT_FORMAT(key, "report.wl-scores.%s", name);
        if (!read_positive(file, key, &score->score)) return false;
        size_t used = strlen(score->workload);
        text_format(score->workload + used, sizeof score->workload - used, "%s%s", count++ ? "+" : "", name);
        log_sum += log(score->score);
    }
    if (count > 1) score->score = exp(log_sum / count);
    TEXT_COPY(score->gpu, text_at(file, "app.devices.name"));
    if (count > 0) return true;
    error_set(file->error, ERROR_INVALID, "the workload failed: report.wl-scores holds no score");
    return fail_at(file, "report.wl-scores");
}

static double mean_power_w(const json_t *stage, const char *name) {
    const json_t *metric = json_object_get(stage, name), *values = json_object_get(metric, "values");
    double sum = 0, count = 0;
    for (size_t i = 0; i < json_array_size(values); i++) {
        sum += json_number_value(json_array_get(values, i));
        count += json_is_number(json_array_get(values, i));
    }
    double mean = known_or(json_reading_at(json_object_get(metric, "statistics"), "mean"), sum / count);
    return mean > 0 ? mean : UNKNOWN;
}

static bool read_suite(const result_file *file, program_score *score) {
    static const char *const MACHINE_METRICS[] = {"power-consumption", "power-consumption1",
                                                  "power-consumption2"};
    const json_t *stage = follow(file, "plugins.CommandExecutor.hepscore", NULL);
    if (text_starts_with(json_text_at(stage, "status", ""), "fail")) stage = NULL;
    score->gpu_power_w = mean_power_w(stage, "gpu-power-consumption");
    for (int i = 0; i < COUNT_OF(MACHINE_METRICS); i++)
        score->machine_power_w = known_or(score->machine_power_w, mean_power_w(stage, MACHINE_METRICS[i]));
    TEXT_COPY(score->host, text_at(file, "host.hostname"));
    return read_hepscore(file, "profiles.hepscore.", score);
}

static score_kind kind_of(const result_file *file) {
    const json_t *root = file->root;
    if (json_object_get(root, "profiles") &&
        (json_object_get(root, "suite") || follow(file, "profiles.hepscore", NULL)))
        return SCORE_SUITE;
    if (json_object_get(root, "wl-scores") || json_object_get(root, "hepscore_benchmark") ||
        (json_object_get(root, "score") &&
         (json_object_get(root, "status") || json_object_get(root, "benchmarks"))))
        return SCORE_HEPSCORE;
    bool is_summary = follow(file, "report.wl-scores", NULL) ||
                      (json_object_get(root, "report") && json_object_get(root, "run_info"));
    return is_summary ? SCORE_WORKLOAD_SUMMARY : SCORE_BY_KEY;
}

static bool read_known_kind(const result_file *file, program_score *score) {
    switch (score->kind) {
    case SCORE_SUITE: return read_suite(file, score);
    case SCORE_HEPSCORE:
        return read_hepscore(
            file, json_object_get(file->root, "hepscore_benchmark") ? "hepscore_benchmark." : "", score);
    case SCORE_WORKLOAD_SUMMARY: return read_summary(file, score);
    default:
        return FAIL(file->error, ERROR_UNSUPPORTED,
                    "%s is not a report of HEPscore or the HEP Benchmark Suite; name the key that holds its "
                    "throughput",
                    file->path);
    }
}

bool score_read(const char *path, const char *key, program_score *score, part_error *error) {
    *score = (program_score){.score = UNKNOWN, .gpu_power_w = UNKNOWN, .machine_power_w = UNKNOWN};
    char *saved = text_file_read(path, RESULT_LIMIT_BYTES, NULL, error);
    if (!saved) return false;
    char *text = with_nulls(saved);
    free(saved);
    if (!text) return FAIL_MEMORY(error);
    json_error_t syntax;
    json_t *root = json_loads(text, JSON_DECODE_INT_AS_REAL | JSON_ALLOW_NUL, &syntax);
    result_file file = {path, text, root, error};
    bool read =
        root || FAIL(error, ERROR_INVALID, "%s, line %d: not valid JSON: %s", path, syntax.line, syntax.text);
    if (read && !key) score->kind = kind_of(&file);
    score->is_parts_own = text_starts_with(json_text_at(root, "format", ""), "part-");
    read = read && (key ? read_positive(&file, key, &score->score) : read_known_kind(&file, score));
    text_make_printable(score->workload);
    text_make_printable(score->gpu);
    text_make_printable(score->host);
    json_decref(root);
    free(text);
    return read;
}

#include "base/file.h"
#include "base/text.h"
#include "commands.h"
#include "common/options.h"
#include "formats/table.h"
#include "only_option.h"
#include "output.h"
#include "report/capture_digest.h"
#include "report/trace_json.h"
#include "report/trace_page.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <sys/stat.h>

enum { REPORT_VERSION = 1, MAX_TRACES = 64 };

typedef struct {
    char *const *traces;
    int count;
    bool json;
    const char *only;
    const char *page_path; /* or NULL */
    char chosen_path[PATH_MAX];
} report_request;

static const char *extension_of(const char *path) {
    const char *dot = strrchr(basename(path), '.');
    return dot ? dot : path + strlen(path);
}

static bool choose_page(report_request *request, part_error *error) {
    const char *out = request->page_path, *first = request->traces[0];
    struct stat status;
    if (!out && request->json) return true;
    if (out && stat(out, &status) == 0 && S_ISDIR(status.st_mode))
        TEXT_FORMAT(request->chosen_path, "%s/report.html", out);
    else if (out)
        TEXT_COPY(request->chosen_path, output_path(out));
    else if (request->count == 1 && strcasecmp(extension_of(first), ".csv") == 0)
        TEXT_FORMAT(request->chosen_path, "%.*s.html", (int)(extension_of(first) - first), first);
    else
        TEXT_COPY(request->chosen_path, "report.html");
    out = request->page_path = request->chosen_path;
    if (request->json && strcmp(out, STANDARD_OUTPUT) == 0)
        return FAIL(error, ERROR_INVALID, "--json and --out cannot both have standard output");
    /* As in `--out *.csv`, where the first trace is no input. */
    bool is_trace = strcasecmp(extension_of(out), ".csv") == 0;
    for (int i = 0; i < request->count; i++) is_trace |= file_is_same(out, request->traces[i]);
    if (is_trace)
        return FAIL(error, ERROR_INVALID, "the report would replace a trace, %s; give --out an .html file",
                    out);
    return file_check_writable(out, error);
}

static bool parse(int argc, char **argv, report_request *request, part_error *error) {
    const option_spec options[] = {
        {"out", "FILE", "the HTML report (default: NAME.html for NAME.csv, else report.html)",
         .text = &request->page_path},
        ONLY_OPTION(request->only),
        {"json", NULL, "print the figures as JSON; a report is then written only with --out",
         .flag = &request->json},
    };
    const command_spec spec = {"part report",
                               "FILE... [OPTION]...",
                               "Turns traces from `part record` or `part run --trace`, and other tools' "
                               "captures, into one\nself-contained HTML page.",
                               options,
                               COUNT_OF(options),
                               MAX_TRACES,
                               false};
    int first = options_parse(&spec, argc, argv, error);
    if (first < 0) return false;
    request->traces = argv + first;
    request->count = argc - first;
    return (request->count > 0 ||
            FAIL(error, ERROR_INVALID, "give a trace; `part record` and `part run --trace` write them")) &&
           choose_page(request, error);
}

static int print_totals(const trace_digest *digests, int count) {
    json_t *document = json_document_new("part-trace-report", REPORT_VERSION), *traces = json_array();
    for (int i = 0; i < count; i++) json_array_append_new(traces, digest_totals_json(&digests[i]));
    json_object_set_new(document, "traces", traces);
    return print_json(document);
}

/* A stream can be read only once, and is taken for a trace. */
static bool digest_file(trace_digest *digest, const char *path, const char *only, part_error *error) {
    struct stat status;
    capture read = {0};
    capture_figures figures;
    bool is_read =
        stat(path, &status) == 0 && S_ISREG(status.st_mode) && capture_read_foreign(path, only, &read, error);
    if (capture_is_foreign(read.format))
        is_read = is_read && capture_measure(&read, &figures, error) &&
                  digest_capture(digest, &read, &figures, error);
    else
        is_read =
            only ? FAIL(error, ERROR_INVALID, "--only is for other tools' captures, and %s is none", path)
                 : digest_read(digest, path, error);
    if (is_read && capture_is_foreign(read.format))
        capture_explain_rows(&read, &figures, &NOTES);
    else if (is_read && digest->cut_off)
        table_tell_cut_off(path, &NOTES);
    if (!is_read && stat(path, &status) == 0 && S_ISFIFO(status.st_mode))
        error_append(error, " (from a pipe, only PART's own traces are read)");
    capture_free(&read);
    return is_read;
}

static int report(const report_request *request, trace_digest *digests) {
    part_error error;
    for (int i = 0; i < request->count; i++) {
        if (!digest_file(&digests[i], request->traces[i], request->only, &error))
            return fail_with(&error, EXIT_BAD_INPUT);
        if (*digests[i].caveat) notify(&NOTES, "%s: %s", request->traces[i], digests[i].caveat);
    }
    if (request->page_path) {
        if (!trace_page_write(request->page_path, digests, request->count, &error))
            return fail_with(&error, EXIT_FAILED);
        notify(&NOTES, "wrote %s", request->page_path);
    }
    return request->json ? print_totals(digests, request->count) : EXIT_SUCCESS;
}

int command_report(int argc, char **argv) {
    static trace_digest digests[MAX_TRACES];
    report_request request = {0};
    part_error error;
    if (!parse(argc, argv, &request, &error)) return fail_with(&error, EXIT_BAD_INPUT);
    int status = report(&request, digests);
    for (int i = 0; i < request.count; i++) digest_free(&digests[i]);
    return status;
}

#include "progress/pattern.h"

#include "base/number.h"
#include "progress/numeral.h"

#include <stdlib.h>
#include <string.h>

#define PCRE2_CODE_UNIT_WIDTH 8
#include <pcre2.h>

/* A step is one item of the pattern tried, or one byte moved over. */
enum { MOST_STEPS = 2000000, STEPS_PER_BYTE = 64, HEAP_LIMIT_KIB = 4096 };

struct line_pattern {
    pcre2_code *code;
    pcre2_match_context *limits;
    pcre2_match_data *match;
    const output_line *line;
    long steps_left, position;
    long long abandoned_lines;
};

/* PCRE2's match limit starts afresh at each place in the line, so it does not bound a whole search. */
static int count_steps(pcre2_callout_block *block, void *context) {
    line_pattern *pattern = context;
    pattern->steps_left -= 1 + labs((long)block->current_position - pattern->position);
    pattern->position = (long)block->current_position;
    return pattern->steps_left < 0 ? PCRE2_ERROR_MATCHLIMIT : 0;
}

static bool compile(line_pattern *pattern, const char *source, part_error *error) {
    int cause;
    PCRE2_SIZE offset;
    pattern->code =
        pcre2_compile((PCRE2_SPTR)source, PCRE2_ZERO_TERMINATED,
                      PCRE2_UTF | PCRE2_MATCH_INVALID_UTF | PCRE2_AUTO_CALLOUT, &cause, &offset, NULL);
    char quote[QUOTE_BYTES];
    lines_quote(source, strlen(source), quote);
    if (!pattern->code) {
        PCRE2_UCHAR words[256];
        pcre2_get_error_message(cause, words, sizeof words);
        return FAIL(error, ERROR_INVALID, "the pattern '%s' is invalid at position %zu: %s", quote, offset,
                    (const char *)words);
    }
    uint32_t groups = 0;
    pcre2_pattern_info(pattern->code, PCRE2_INFO_CAPTURECOUNT, &groups);
    return groups > 0 ||
           FAIL(error, ERROR_INVALID,
                "the pattern '%s' has no group; put the number in parentheses, as in 'step ([0-9]+)'", quote);
}

static bool set_limits(line_pattern *pattern, part_error *error) {
    pattern->match = pcre2_match_data_create_from_pattern(pattern->code, NULL);
    pattern->limits = pcre2_match_context_create(NULL);
    if (!pattern->match || !pattern->limits) return FAIL_MEMORY(error);
    pcre2_set_match_limit(pattern->limits, MOST_STEPS);
    pcre2_set_heap_limit(pattern->limits, HEAP_LIMIT_KIB);
    pcre2_set_callout(pattern->limits, count_steps, pattern);
    pattern->steps_left = MOST_STEPS;
    return true;
}

line_pattern *pattern_open(const char *source, part_error *error) {
    line_pattern *pattern = calloc(1, sizeof *pattern);
    if (!pattern) (void)FAIL_MEMORY(error);
    if (pattern && compile(pattern, source, error) && set_limits(pattern, error)) return pattern;
    pattern_close(pattern);
    return NULL;
}

void pattern_close(line_pattern *pattern) {
    if (!pattern) return;
    pcre2_match_data_free(pattern->match);
    pcre2_match_context_free(pattern->limits);
    pcre2_code_free(pattern->code);
    free(pattern);
}

pattern_group pattern_get(const line_pattern *pattern, int group) {
    const PCRE2_SIZE *ends = pcre2_get_ovector_pointer(pattern->match) + 2 * group;
    if (ends[0] == PCRE2_UNSET || ends[1] < ends[0]) return (pattern_group){"", 0};
    return (pattern_group){pattern->line->text + ends[0], ends[1] - ends[0]};
}

bool pattern_match(line_pattern *pattern, const output_line *line) {
    pattern->line = line;
    pattern->position = 0;
    pattern->steps_left =
        (long)clamp(pattern->steps_left, 0, MOST_STEPS) + STEPS_PER_BYTE * (long)line->length;
    uint32_t options = (line->open_start ? PCRE2_NOTBOL : 0) | (line->open_end ? PCRE2_NOTEOL : 0);
    int found = pcre2_match(pattern->code, (PCRE2_SPTR)line->text, line->length, 0, options, pattern->match,
                            pattern->limits);
    pattern->abandoned_lines += found < 0 && found != PCRE2_ERROR_NOMATCH;
    if (found < 2) return false;
    pattern_group first = pattern_get(pattern, 1);
    return !line->open_end || (first.length > 0 && !numeral_may_grow(first.text + first.length));
}

void pattern_blame_line(const output_line *line, part_error *error) {
    error_prefix(error, "line %lld of the program's standard %s: ", line->number,
                 line->stream ? "error" : "output");
}

/* Where the pattern says nothing about what is beside its group, the number must really end there. */
static bool cuts_a_number(const line_pattern *pattern, pattern_group group) {
    pattern_group all = pattern_get(pattern, 0);
    const char *end = group.text + group.length;
    return (end == all.text + all.length && numeral_spans(pattern->line->text, end)) ||
           (group.text == all.text && numeral_spans(pattern->line->text, group.text));
}

double pattern_number(const line_pattern *pattern, int group, part_error *error) {
    pattern_group found = pattern_get(pattern, group);
    double value = numeral_read(found.text, found.length);
    bool cut = is_known(value) && cuts_a_number(pattern, found);
    if (is_known(value) && !cut) return value;
    if (!error) return UNKNOWN;
    char quote[QUOTE_BYTES];
    lines_quote(found.text, found.length, quote);
    error_set(error, ERROR_INVALID, "the pattern's first group holds '%s', which is %s", quote,
              cut ? "only a part of the number there; let it take all, as ([0-9.,eE+-]+[kMG]?) does"
                  : "not a number such as 1234.5, 1,234.5, 1.2e3 or 1.2k");
    pattern_blame_line(pattern->line, error);
    return UNKNOWN;
}

void pattern_explain_no_match(const line_pattern *pattern, const char *name, const line_splitter *lines,
                              part_error *error) {
    char quote[QUOTE_BYTES];
    lines_quote(name, strlen(name), quote);
    error_set(error, ERROR_MISSING, "the pattern '%s' never matched", quote);
    if (pattern->abandoned_lines > 0)
        error_append(error, " (it backtracks too much, and was given up on %lld of the lines)",
                     pattern->abandoned_lines);
    lines_append_last(lines, error);
}

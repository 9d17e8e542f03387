#include "tune/named_setting.h"

#include "base/text.h"

#define PCRE2_CODE_UNIT_WIDTH 8
#include <ctype.h>
#include <pcre2.h>
#include <stdlib.h>
#include <string.h>

enum { CAP = 1, MEMORY, CORE, CAP_PERCENT, MEMORY_GHZ, CORE_GHZ, DEFAULT, MODEL, UNCLEAR, GROUPS };

#define GAP "[-_=/ ]?"
#define WATTS "(\\d{2,4}(?:\\.\\d+)?)"
#define MEGAHERTZ "(\\d{3,5})"
#define GIGAHERTZ "(\\d[.p]\\d{1,3}|(?<!(?<!\\d)\\d[-_.,])\\d)" GAP "ghz" /* 1_2GHz is not 2 GHz */
#define PERCENT "(?:%(?!20)|percent|pct)"
#define CAP_WORD "(?:power" GAP "(?:cap|limit)?|cap|pl)" GAP
#define MEMORY_WORD "(?:mem(?:ory)?" GAP "(?:clock|clk|freq)?|mclk)" GAP
#define CORE_WORD "(?:(?:core|gpu|sm)?" GAP "(?:clock|clk|freq(?:uency)?)|core|sclk)" GAP
static const char PATTERN[] =
    "(?<![a-z0-9])(?:"
    "(?|" CAP_WORD WATTS "(?:" GAP "w(?:atts?)?)?|" WATTS GAP "w(?:atts?)?)"
    "|" MEMORY_WORD MEGAHERTZ "(?:" GAP "mhz)?"
    "|(?|" CORE_WORD MEGAHERTZ "(?:" GAP "mhz)?|" MEGAHERTZ GAP "mhz)"
    "|" CAP_WORD "(\\d{1,3}(?:\\.\\d+)?)" GAP PERCENT "|" MEMORY_WORD GIGAHERTZ "|(?:" CORE_WORD
    ")?" GIGAHERTZ "|(default|baseline|stock|uncapped)"
    "|((?:(?:rtx|gtx|rx)[-_ ]?a?\\d{3,4}|[avhpb]\\d{1,2}0[sg]?|l40?s?|t4|g[hb][23]00|mi\\d{2,3}[ax]?)"
    "(?:[-_ ]?(?:ti|super|ada|xtx?|pcie|sxm\\d?|nvl|\\d+gb))*)"
    ")(?![a-z0-9%]|\\.\\d|[-_ ]?(?:%|percent|pct|[mg]hz(?![a-z])))"
    "|(\\d[\\d.,]*" GAP "(?:" PERCENT "|ghz))";

static bool take_control(double *control, double value, const char *what, part_error *error) {
    if (value < 1) return FAIL(error, ERROR_INVALID, "its name gives a %s of zero", what);
    if (known_or(*control, value) != value)
        return FAIL(error, ERROR_INVALID, "its name gives two values for the %s, %g and %g", what, *control,
                    value);
    *control = value;
    return true;
}

/* A name may have a p for the decimal point. */
static double ghz_to_mhz(const char *text) {
    char number[8];
    TEXT_COPY(number, text);
    if (tolower((unsigned char)number[1]) == 'p') number[1] = '.';
    return round(1000 * strtod(number, NULL));
}

static bool take_model(named_setting *found, const char *text, int length, part_error *error) {
    char model[sizeof found->gpu];
    TEXT_FORMAT(model, "%.*s", length, text);
    for (char *at = model; *at; at++) *at = isalnum((unsigned char)*at) ? (char)toupper(*at) : ' ';
    bool is_longer = strlen(model) > strlen(found->gpu);
    const char *longer = is_longer ? model : found->gpu, *shorter = is_longer ? found->gpu : model;
    if (*shorter && (!text_starts_with(longer, shorter) || isalnum((unsigned char)longer[strlen(shorter)])))
        return FAIL(error, ERROR_INVALID, "its name gives two cards, %s and %s", found->gpu, model);
    if (is_longer) TEXT_COPY(found->gpu, model);
    return true;
}

static void take_lead(named_setting *found, const char *name, size_t end) {
    while (end > 0 && strchr("-_=/. ", name[end - 1])) end--;
    size_t start = end;
    while (start > 0 && name[start - 1] != '/') start--;
    TEXT_FORMAT(found->lead, "%.*s", (int)(end - start), name + start);
}

static bool take_match(named_setting *found, const char *name, int group, const PCRE2_SIZE *spans,
                       part_error *error) {
    const char *text = name + spans[2 * group];
    if (group == MODEL) return take_model(found, text, (int)(spans[1] - spans[0]), error);
    if (group == UNCLEAR)
        return FAIL(error, ERROR_INVALID, "its name has '%.*s', which is not written like cap_60%% or 1.2GHz",
                    (int)(spans[1] - spans[0]), text);
    if (!found->has_setting) take_lead(found, name, spans[0]);
    found->has_setting = true;
    double value = group == CORE_GHZ || group == MEMORY_GHZ ? ghz_to_mhz(text) : strtod(text, NULL);
    if (group == CAP) return take_control(&found->setting.cap_w, value, "power cap", error);
    if (group == CAP_PERCENT) return take_control(&found->cap_percent, value, "power cap", error);
    if (group == CORE || group == CORE_GHZ)
        return take_control(&found->setting.core_mhz, value, "core clock", error);
    return group == DEFAULT || take_control(&found->setting.memory_mhz, value, "memory clock", error);
}

bool named_setting_read(const char *name, named_setting *found, part_error *error) {
    *found = (named_setting){.setting = NO_LIMITS, .cap_percent = UNKNOWN};
    int code;
    PCRE2_SIZE offset;
    pcre2_code *pattern =
        pcre2_compile((PCRE2_SPTR)PATTERN, PCRE2_ZERO_TERMINATED, PCRE2_CASELESS, &code, &offset, NULL);
    pcre2_match_data *match = pattern ? pcre2_match_data_create(GROUPS, NULL) : NULL;
    bool read = match || FAIL_MEMORY(error);
    for (offset = 0; read;) {
        int groups = pcre2_match(pattern, (PCRE2_SPTR)name, PCRE2_ZERO_TERMINATED, offset, 0, match, NULL);
        if (groups < 2) break;
        read = take_match(found, name, groups - 1, pcre2_get_ovector_pointer(match), error);
        offset = pcre2_get_ovector_pointer(match)[1];
    }
    pcre2_match_data_free(match);
    pcre2_code_free(pattern);
    return read;
}

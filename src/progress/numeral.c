#include "progress/numeral.h"

#include "base/number.h"
#include "base/text.h"

#include <ctype.h>
#include <string.h>

enum { NUMERAL_BYTES = 64, GROUP_DIGITS = 3 };
static const char DIGITS[] = "0123456789", SEPARATORS[] = ",_' ", SUFFIXES[] = "kMGT";

static bool is_one_of(char letter, const char *set) { return letter && strchr(set, letter); }

static void drop_separators(char *text) {
    size_t digits = strspn(text, DIGITS);
    char *at = text + digits, separator = *at;
    if (digits == 0 || digits > GROUP_DIGITS || *text == '0' || !is_one_of(separator, SEPARATORS)) return;
    for (; *at == separator && strspn(at + 1, DIGITS) == GROUP_DIGITS; at += GROUP_DIGITS)
        memmove(at, at + 1, strlen(at));
}

static double suffix_scale(char letter) {
    if (letter == 'K') letter = 'k';
    return is_one_of(letter, SUFFIXES) ? pow(1000, strchr(SUFFIXES, letter) - SUFFIXES + 1) : 1;
}

double numeral_read(const char *text, size_t length) {
    char copy[NUMERAL_BYTES];
    if (length >= sizeof copy) return UNKNOWN;
    memcpy(copy, text, length);
    copy[length] = '\0';
    char *number = text_trim(copy);
    length = strlen(number);
    if (length > 1 && is_one_of(number[length - 1], ".,")) number[--length] = '\0'; /* the sentence's own */
    double scale = length > 1 ? suffix_scale(number[length - 1]) : 1, value;
    if (scale > 1) number[length - 1] = '\0';
    drop_separators(number);
    return text_to_number(text_trim(number), &value) && isfinite(value * scale) ? value * scale : UNKNOWN;
}

bool numeral_may_grow(const char *rest) { return rest[strspn(rest, "0123456789.,_'eE+-")] == '\0'; }

/* As in 1,234 or 12,5; not as in the lists 1.5,200 and 7,0.25. */
static bool is_inner_comma(const char *line, const char *comma) {
    if (*comma != ',') return false;
    const char *start = comma;
    while (start > line && is_one_of(start[-1], DIGITS)) start--;
    size_t digits = strspn(comma + 1, DIGITS);
    if (start == comma || digits == 0 || (start > line && start[-1] == '.')) return false;
    return digits == GROUP_DIGITS || !is_one_of(comma[1 + digits], ".,");
}

/* The first digit of the exponent that begins at `letter`, or NULL. */
static const char *exponent_at(const char *line, const char *letter) {
    if (letter <= line || !is_one_of(*letter, "eE") || !is_one_of(letter[-1], DIGITS)) return NULL;
    const char *digit = letter + 1 + is_one_of(letter[1], "+-");
    return is_one_of(*digit, DIGITS) ? digit : NULL;
}

bool numeral_spans(const char *line, const char *at) {
    if (at == line) return false;
    bool suffix = is_one_of(at[-1], DIGITS) && suffix_scale(*at) > 1 && !isalpha((unsigned char)at[1]);
    return suffix || is_inner_comma(line, at) || is_inner_comma(line, at - 1) || exponent_at(line, at) ||
           exponent_at(line, at - 1) == at || (at - line > 1 && exponent_at(line, at - 2) == at);
}

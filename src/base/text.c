#include "base/text.h"

#include <ctype.h>
#include <errno.h>
#include <math.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

bool text_format(char *out, size_t size, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    int length = vsnprintf(out, size, format, arguments);
    va_end(arguments);
    return length >= 0 && (size_t)length < size;
}

char *text_trim(char *text) {
    while (is_space(*text)) text++;
    size_t length = strlen(text);
    while (length > 0 && is_space(text[length - 1])) text[--length] = '\0';
    return text;
}

bool text_starts_with(const char *text, const char *prefix) {
    return strncmp(text, prefix, strlen(prefix)) == 0;
}

long text_next_character(const char **text) {
    static const long LOWEST[] = {0, 0x80, 0x800, 0x10000};
    const unsigned char *bytes = (const unsigned char *)(*text)++;
    if (bytes[0] < 0x80) return bytes[0];
    if (bytes[0] < 0xC0 || bytes[0] > 0xF4) return -1;
    int following = bytes[0] < 0xE0 ? 1 : bytes[0] < 0xF0 ? 2 : 3;
    long code = bytes[0] & (0x3F >> following);
    for (int i = 1; i <= following; i++) {
        if ((bytes[i] & 0xC0) != 0x80) return -1;
        code = code << 6 | (bytes[i] & 0x3F);
    }
    if (code < LOWEST[following] || code > 0x10FFFF || (code >= 0xD800 && code <= 0xDFFF)) return -1;
    *text += following;
    return code;
}

bool text_is_printable(long code) {
    /* Bad bytes and C0; DEL and C1; then the marks, separators, overrides and isolates of direction. */
    static const long BARRED[][2] = {{-1, 0x1F},       {0x7F, 0x9F},     {0x61C, 0x61C},
                                     {0x200E, 0x200F}, {0x2028, 0x202E}, {0x2066, 0x206F}};
    for (size_t i = 0; i < sizeof BARRED / sizeof *BARRED; i++)
        if (code >= BARRED[i][0] && code <= BARRED[i][1]) return false;
    return true;
}

void text_make_printable(char *text) {
    char *out = text;
    for (const char *next = text; *next;) {
        const char *start = next;
        if (text_is_printable(text_next_character(&next)))
            while (start < next) *out++ = *start++;
        else
            *out++ = '?';
    }
    *out = '\0';
}

void text_make_file_name(char *text) {
    for (char *at = text; *at; at++)
        if (!isalnum((unsigned char)*at) && !strchr(at == text ? "_" : ".-_", *at)) *at = '_';
}

bool text_to_number(const char *text, double *value) {
    char *end;
    double parsed = strtod(text, &end);
    if (end == text || *end || !isfinite(parsed) || strpbrk(text, "xX")) return false;
    *value = parsed;
    return true;
}

bool text_to_integer(const char *text, long long *value) {
    char *end;
    errno = 0;
    long long parsed = strtoll(text, &end, 10);
    if (end == text || *end || errno) return false;
    *value = parsed;
    return true;
}

size_t text_mark_bytes(const char *text) { return text_starts_with(text, "\xEF\xBB\xBF") ? 3 : 0; }

int text_find(const char *text, const char *const *names, int count) {
    for (int i = 0; i < count; i++)
        if (strcmp(text, names[i]) == 0) return i;
    return -1;
}

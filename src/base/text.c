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
    while (isspace((unsigned char)*text)) text++;
    size_t length = strlen(text);
    while (length > 0 && isspace((unsigned char)text[length - 1])) text[--length] = '\0';
    return text;
}

bool text_starts_with(const char *text, const char *prefix) {
    return strncmp(text, prefix, strlen(prefix)) == 0;
}

void text_make_printable(char *text) {
    for (; *text; text++)
        if (iscntrl((unsigned char)*text)) *text = '?';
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

int text_find(const char *text, const char *const *names, int count) {
    for (int i = 0; i < count; i++)
        if (strcmp(text, names[i]) == 0) return i;
    return -1;
}

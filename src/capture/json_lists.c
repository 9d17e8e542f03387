#include "capture/json_lists.h"

#include "base/number.h"
#include "base/text.h"

#include <stdlib.h>
#include <string.h>

/* What is left once the lists are out; jansson holds it at many times its size. */
enum { OUTLINE_LIMIT_BYTES = 16 << 20, MARK_BYTES = 32 };
static const char BLANKS[] = " \t\n";

typedef ARRAY(char) outline;

static size_t count_of(char letter, const char *text, const char *end) {
    size_t count = 0;
    for (; (text = memchr(text, letter, (size_t)(end - text))); text++) count++;
    return count;
}

/* The length of the string, or of the list of plain values, that starts here; else 1. */
static size_t token_length(const char *text) {
    const char *at = text + 1;
    if (*text == '"') {
        while (*at && *at != '"') at += 1 + (*at == '\\' && at[1]);
        return (size_t)(at - text) + (*at != '\0');
    }
    if (*text != '[') return 1;
    at += strcspn(at, "[]{\\");
    return *at == ']' && count_of('"', text, at) % 2 == 0 ? (size_t)(at - text) + 1 : 1;
}

/* A list's line ends stay, so that jansson's messages name the right line. */
static bool add_token(outline *to, json_source source, const char *token, size_t length) {
    bool is_list = *token == '[' && length > 1;
    size_t kept = is_list ? count_of('\n', token, token + length) : length;
    if (!ARRAY_RESERVE(*to, kept + MARK_BYTES)) return false;
    char *end = to->items + to->count;
    if (is_list) {
        text_format(end, MARK_BYTES, "[%td]", token - source.text);
        end += strlen(end);
        memset(end, '\n', kept);
    } else {
        memcpy(end, token, kept);
    }
    to->count = (size_t)(end - to->items) + kept;
    return true;
}

json_t *json_lists_parse(json_source source, part_error *error) {
    outline rest = {0};
    size_t structure_bytes = 0;
    bool is_whole = true;
    for (size_t at = 0, length; is_whole && at < source.size; at += length) {
        length = token_length(source.text + at);
        structure_bytes += source.text[at] == '"' ? length : source.text[at] > ' ';
        is_whole =
            (structure_bytes < OUTLINE_LIMIT_BYTES ||
             FAIL(error, ERROR_INVALID, "line %zu: over the limit of %d bytes outside lists of numbers",
                  1 + count_of('\n', source.text, source.text + at), OUTLINE_LIMIT_BYTES)) &&
            (add_token(&rest, source, source.text + at, length) || FAIL_MEMORY(error));
    }
    json_error_t fault;
    json_t *root = is_whole ? json_loadb(rest.items, rest.count, 0, &fault) : NULL;
    if (is_whole && !root) error_set(error, ERROR_INVALID, "line %d: %s", fault.line, fault.text);
    free(rest.items);
    return root;
}

/* Returns where it ends, which is where it began if it is no number. */
static const char *read_item(const char *at, double *value) {
    static const char *const MISSING[] = {"null", "\"NaN\"", "NaN"};
    *value = UNKNOWN;
    for (int i = 0; i < COUNT_OF(MISSING); i++)
        if (*at == *MISSING[i] && text_starts_with(at, MISSING[i])) return at + strlen(MISSING[i]);
    char *end;
    *value = strtod(at, &end);
    return isfinite(*value) ? end : at;
}

bool json_lists_read(json_source source, const json_t *list, number_list *numbers, part_error *error) {
    numbers->count = 0;
    if (!list || json_is_null(list)) return true;
    /* Of the lists that stayed in the outline, none is a lone integer. */
    if (json_array_size(list) != 1 || !json_is_integer(json_array_get(list, 0)))
        return FAIL(error, ERROR_INVALID, "is not a list of numbers");
    const char *at = source.text + json_integer_value(json_array_get(list, 0));
    if (at[1 + strspn(at + 1, BLANKS)] == ']') return true;
    do {
        double value;
        const char *item = at + 1 + strspn(at + 1, BLANKS), *end = read_item(item, &value);
        at = end + strspn(end, BLANKS);
        if (end == item || (*at != ',' && *at != ']'))
            return FAIL(error, ERROR_INVALID, "has no number as item %zu, on line %zu", numbers->count + 1,
                        1 + count_of('\n', source.text, item));
        if (!ARRAY_PUSH(*numbers, value)) return FAIL_MEMORY(error);
    } while (*at == ',');
    return true;
}

#include "formats/ini.h"

#include "base/file.h"
#include "base/text.h"

#include <ctype.h>
#include <ini.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

enum { LARGEST_FILE_BYTES = 1 << 20, MOST_SECTIONS = 4096, MOST_KEYS = 64 };

/* inih reports no empty section, cuts long names and lines without a word, and joins an indented line to the
 * key above. So it is fed one clean line at a time, and the headings are taken on the way. */
typedef struct {
    ini_document *document;
    ini_section file; /* for its path */
    char *next, *end;
    int line;
    bool awaits_key; /* inih has a line and has not yet made a key of it */
    part_error error;
} ini_reading;

#define READING_FAIL(reading, ...) INI_FAIL(&(reading)->file, (reading)->line, &(reading)->error, __VA_ARGS__)

bool ini_blame(const ini_section *section, int line, part_error *error) {
    error_prefix(error, "%s: line %d: ", section->path, line);
    return false;
}

static bool begin_section(ini_reading *reading, char *heading) {
    char *last = heading + strlen(heading) - 1;
    if (*last != ']') return READING_FAIL(reading, "the heading %s does not end with ]", heading);
    *last = '\0';
    char *kind = text_trim(heading + 1), *name = kind + strcspn(kind, " \t");
    if (*name) *name++ = '\0';
    ini_section section = {.line = reading->line, .path = reading->file.path};
    TEXT_COPY(section.kind, kind);
    TEXT_COPY(section.name, text_trim(name));
    ini_document *document = reading->document;
    for (size_t i = 0; i < document->count; i++)
        if (strcmp(document->items[i].kind, section.kind) == 0 &&
            strcmp(document->items[i].name, section.name) == 0)
            return READING_FAIL(reading, "this section is already on line %d", document->items[i].line);
    if (document->count == MOST_SECTIONS)
        return READING_FAIL(reading, "there are over %d sections", MOST_SECTIONS);
    return ARRAY_PUSH(*document, section) || FAIL_MEMORY(&reading->error);
}

static bool add_entry(ini_reading *reading, const char *key, const char *value) {
    if (!*key || !value) return READING_FAIL(reading, "expected KEY = VALUE");
    if (!*value) return READING_FAIL(reading, "%s has no value", key);
    if (reading->document->count == 0) return READING_FAIL(reading, "%s comes before any [section]", key);
    ini_section *section = &reading->document->items[reading->document->count - 1];
    const ini_entry *earlier = ini_find(section, key);
    if (earlier) return READING_FAIL(reading, "%s is already set on line %d", key, earlier->line);
    if (section->entries.count == MOST_KEYS)
        return READING_FAIL(reading, "the section has over %d keys", MOST_KEYS);
    ini_entry entry = {.line = reading->line};
    TEXT_COPY(entry.key, key);
    TEXT_COPY(entry.value, value);
    return ARRAY_PUSH(section->entries, entry) || FAIL_MEMORY(&reading->error);
}

static int take_key(void *context, const char *section, const char *key, const char *value) {
    (void)section;
    ((ini_reading *)context)->awaits_key = false;
    return add_entry(context, key, value);
}

/* They come with text that is pasted from a web page, and look like any other space. */
static void replace_no_break_spaces(char *text) {
    char *out = text;
    for (; *text; text++) {
        bool is_no_break = text[0] == '\xC2' && text[1] == '\xA0';
        text += is_no_break;
        *out++ = (char)(is_no_break ? ' ' : *text);
    }
    *out = '\0';
}

/* The next line without its comment and the space around it. */
static bool cut_line(ini_reading *reading, char **line) {
    char *start = reading->next, *at = start;
    reading->line++;
    while (at < reading->end && *at != '\n' && *at != '\r') at++;
    reading->next = at + (at[0] == '\r' && at[1] == '\n' ? 2 : 1);
    *at = '\0';
    if (start + strlen(start) != at)
        return READING_FAIL(reading, "there is a NUL byte; save the file as UTF-8 text");
    replace_no_break_spaces(start);
    for (at = start; *at; at++) {
        if (strchr("#;", *at) && (at == start || isblank((unsigned char)at[-1]))) break;
        if (iscntrl((unsigned char)*at) && *at != '\t')
            return READING_FAIL(reading, "there is a control character (code %d)", *at);
    }
    *at = '\0';
    *line = text_trim(start);
    return true;
}

static bool find_key_line(ini_reading *reading, size_t longest, char **line) {
    if (reading->awaits_key)
        return READING_FAIL(reading, "expected KEY = VALUE, a [section] or a comment that starts with #");
    while (reading->next < reading->end && cut_line(reading, line)) {
        if (strlen(*line) > longest) return READING_FAIL(reading, "it is longer than %zu bytes", longest);
        if (**line == '[' && !begin_section(reading, *line)) return false;
        if (**line && **line != '[') return true;
    }
    return false;
}

static char *give_line(char *out, int size, void *context) {
    ini_reading *reading = context;
    size_t room = size < INI_TEXT_BYTES ? (size_t)size : INI_TEXT_BYTES;
    char *line;
    if (reading->error.kind != ERROR_NONE || !find_key_line(reading, room - 3, &line)) return NULL;
    reading->awaits_key = true;
    text_format(out, room, "%s\n", line);
    return out;
}

bool ini_document_read(const char *path, ini_document *document, part_error *error) {
    *document = (ini_document){0};
    struct stat status;
    /* Opening a pipe would wait for a writer. */
    if (stat(path, &status) == 0 && !S_ISREG(status.st_mode) && strcmp(path, "/dev/null") != 0)
        return FAIL(error, ERROR_INVALID, "%s is not a regular file", path);
    size_t size;
    char *text = file_read(path, LARGEST_FILE_BYTES, &size, error);
    if (!text) return false;
    ini_reading reading = {.document = document, .file.path = path, .next = text, .end = text + size};
    reading.next += text_mark_bytes(text);
    if (ini_parse_stream(give_line, &reading, take_key, &reading) != 0 && reading.error.kind == ERROR_NONE)
        (void)READING_FAIL(&reading, "expected KEY = VALUE");
    free(text);
    if (reading.error.kind != ERROR_NONE) ini_document_free(document);
    return error_none_of(&reading.error, 1, error);
}

void ini_document_free(ini_document *document) {
    for (size_t i = 0; i < document->count; i++) free(document->items[i].entries.items);
    free(document->items);
    *document = (ini_document){0};
}

bool ini_next_item(const char **list, char item[INI_TEXT_BYTES]) {
    if (!*list) return false;
    char padded[INI_TEXT_BYTES];
    size_t length = strcspn(*list, ",");
    TEXT_FORMAT(padded, "%.*s", (int)length, *list);
    text_format(item, INI_TEXT_BYTES, "%s", text_trim(padded));
    *list = (*list)[length] ? *list + length + 1 : NULL;
    return true;
}

static bool list_has(const char *list, const char *wanted) {
    for (char item[INI_TEXT_BYTES]; ini_next_item(&list, item);)
        if (strcmp(item, wanted) == 0) return true;
    return false;
}

bool ini_check_keys(const ini_section *section, const char *keys, part_error *error) {
    for (size_t i = 0; i < section->entries.count; i++) {
        const ini_entry *entry = &section->entries.items[i];
        if (!list_has(keys, entry->key))
            return INI_FAIL(section, entry->line, error, "unknown key '%s'; [%s] takes %s", entry->key,
                            section->kind, keys);
    }
    return true;
}

const ini_entry *ini_find(const ini_section *section, const char *key) {
    for (size_t i = 0; i < section->entries.count; i++)
        if (strcmp(section->entries.items[i].key, key) == 0) return &section->entries.items[i];
    return NULL;
}

bool ini_number(const ini_section *section, const char *key, double low, double high, double *value,
                part_error *error) {
    const ini_entry *entry = ini_find(section, key);
    return !entry || (text_to_number(entry->value, value) && *value >= low && *value <= high) ||
           INI_FAIL(section, entry->line, error, "%s takes a number from %g to %g, not '%s'", key, low, high,
                    entry->value);
}

bool ini_integer(const ini_section *section, const char *key, int low, int high, int *value,
                 part_error *error) {
    const ini_entry *entry = ini_find(section, key);
    if (!entry) return true;
    long long number;
    if (!text_to_integer(entry->value, &number) || number < low || number > high)
        return INI_FAIL(section, entry->line, error, "%s takes a whole number from %d to %d, not '%s'", key,
                        low, high, entry->value);
    *value = (int)number;
    return true;
}

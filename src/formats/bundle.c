#include "formats/bundle.h"

#include "base/file.h"
#include "base/text.h"

#include <endian.h>
#include <math.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <zlib.h>

enum { LIMIT_BYTES = 16 << 20, WORD_BYTES = 4, FIRST_LINE_BYTES = 64 };

static uint32_t checksum(const void *bytes, size_t size) { return (uint32_t)crc32_z(0, bytes, size); }

static void put_word(FILE *stream, const void *value) {
    uint32_t word;
    memcpy(&word, value, WORD_BYTES);
    word = htole32(word);
    fwrite(&word, WORD_BYTES, 1, stream);
}

static void get_word(const char *bytes, void *value) {
    uint32_t word;
    memcpy(&word, bytes, WORD_BYTES);
    word = le32toh(word);
    memcpy(value, &word, WORD_BYTES);
}

bool bundle_write(const char *path, const bundle_format *format, json_t *about, const named_array *arrays,
                  int array_count, part_error *error) {
    json_t *list = json_array();
    bool built = true;
    for (const named_array *array = arrays; array < arrays + array_count; array++)
        built &=
            json_array_append_new(list, json_pack("{s:s, s:s, s:I}", "name", array->name, "layout",
                                                  array->layout, "count", (json_int_t)array->count)) == 0;
    built &= json_object_set_new(about, "arrays", list) == 0;
    char *bytes = NULL;
    size_t size = 0;
    FILE *stream = built ? open_memstream(&bytes, &size) : NULL;
    if (stream) {
        fprintf(stream, "%s %d\n", format->name, format->version);
        built = json_dumpf(about, stream, JSON_COMPACT) == 0 && fputc('\n', stream) != EOF;
        for (const named_array *array = arrays; array < arrays + array_count; array++)
            for (size_t i = 0; i < array->count; i++) put_word(stream, &array->values[i]);
        built &= fflush(stream) == 0;
        if (built) put_word(stream, &(uint32_t){checksum(bytes, size)});
        built &= !ferror(stream);
        built &= fclose(stream) == 0;
    }
    bool written = stream && built ? file_replace(path, bytes, size, error) : FAIL_MEMORY(error);
    json_decref(about);
    free(bytes);
    return written;
}

/* Returns the length of the first line, with its end, or 0. */
static size_t check_first_line(const char *bytes, size_t size, const bundle_format *format,
                               array_bundle *bundle, part_error *error) {
    char line[FIRST_LINE_BYTES] = "";
    memcpy(line, bytes, size < sizeof line ? size : sizeof line - 1);
    size_t length = strcspn(line, "\n"), name_length = strspn(line, "abcdefghijklmnopqrstuvwxyz-");
    bool shaped = line[length] == '\n' && line[name_length] == ' ' && text_starts_with(line, "part-");
    line[length] = line[name_length] = '\0';
    long long version = 0;
    if (!shaped || !text_to_integer(text_trim(line + name_length + 1), &version) || version < 1) {
        error_set(error, ERROR_INVALID, "this is not a PART %s: it does not begin with '%s' and a version",
                  format->title, format->name);
    } else if (strcmp(line, format->name) != 0) {
        TEXT_COPY(bundle->other_format, line);
        error_set(error, ERROR_INVALID, "this is not a PART %s: its format is '%s'", format->title, line);
    } else if (version > format->version) {
        error_set(error, ERROR_UNSUPPORTED,
                  "this %s has version %lld, and needs a newer PART (this one reads %d)", format->title,
                  version, format->version);
    } else {
        return length + 1;
    }
    return 0;
}

static json_int_t count_of(const json_t *entry) {
    return json_integer_value(json_object_get(entry, "count"));
}

static bool read_body(const char *body, const char *end, array_bundle *bundle, part_error *error) {
    const char *line_end = memchr(body, '\n', (size_t)(end - body));
    bundle->about = line_end ? json_loadb(body, (size_t)(line_end - body), 0, NULL) : NULL;
    const json_t *list = json_object_get(bundle->about, "arrays");
    if (!line_end || !json_is_array(list))
        return FAIL(error, ERROR_INVALID, "its list of arrays cannot be read");
    size_t total = 0;
    for (size_t i = 0; i < json_array_size(list); i++) {
        json_int_t count = count_of(json_array_get(list, i));
        total += count < 0 || count > LIMIT_BYTES ? LIMIT_BYTES : (size_t)count;
    }
    if (total * WORD_BYTES != (size_t)(end - line_end - 1))
        return FAIL(error, ERROR_INVALID, "its arrays are not as long as their list says");
    if (!ARRAY_RESERVE(bundle->values, total + 1)) return FAIL_MEMORY(error);
    for (const char *word = line_end + 1; word < end; word += WORD_BYTES) {
        float *value = &bundle->values.items[bundle->values.count++];
        get_word(word, value);
        if (!isfinite(*value)) return FAIL(error, ERROR_INVALID, "it holds a number that is not finite");
    }
    return true;
}

bool bundle_parse(const void *bytes, size_t size, const bundle_format *format, array_bundle *bundle,
                  part_error *error) {
    *bundle = (array_bundle){0};
    const char *start = bytes;
    size_t first = check_first_line(start, size, format, bundle, error);
    if (first == 0) return false;
    uint32_t stored = 0;
    bool whole = size >= first + WORD_BYTES;
    if (whole) get_word(start + size - WORD_BYTES, &stored);
    if (whole && stored == checksum(start, size - WORD_BYTES)
            ? read_body(start + first, start + size - WORD_BYTES, bundle, error)
            : FAIL(error, ERROR_INVALID, "its checksum is wrong, so it was cut short or altered"))
        return true;
    error_prefix(error, "this %s is damaged: ", format->title);
    bundle_free(bundle);
    return false;
}

bool bundle_read(const char *path, const bundle_format *format, array_bundle *bundle, part_error *error) {
    *bundle = (array_bundle){0};
    size_t size;
    char *bytes = file_read(path, LIMIT_BYTES, &size, error);
    if (!bytes) return false;
    bool parsed = bundle_parse(bytes, size, format, bundle, error);
    if (!parsed) error_prefix(error, "%s: ", path);
    free(bytes);
    return parsed;
}

bool bundle_take(const array_bundle *bundle, const named_array *array, part_error *error) {
    const json_t *list = json_object_get(bundle->about, "arrays");
    for (size_t i = 0, offset = 0; i < json_array_size(list); i++) {
        const json_t *entry = json_array_get(list, i);
        if (strcmp(json_text_at(entry, "name", ""), array->name) != 0) {
            offset += (size_t)count_of(entry);
            continue;
        }
        char layout[96];
        TEXT_COPY(layout, json_text_at(entry, "layout", ""));
        text_make_printable(layout);
        if (strcmp(layout, array->layout) != 0 || (size_t)count_of(entry) != array->count)
            return FAIL(
                error, ERROR_UNSUPPORTED,
                "its '%s' does not match this PART's: it is '%s' with %lld numbers, not '%s' with %zu",
                array->name, layout, count_of(entry), array->layout, array->count);
        memcpy(array->values, bundle->values.items + offset, array->count * sizeof *array->values);
        return true;
    }
    return FAIL(error, ERROR_INVALID, "it has no '%s'", array->name);
}

void bundle_free(array_bundle *bundle) {
    json_decref(bundle->about);
    free(bundle->values.items);
    *bundle = (array_bundle){0};
}

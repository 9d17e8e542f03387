#include "formats/json.h"

#include "base/file.h"
#include "base/number.h"
#include "base/text.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { DOCUMENT_LIMIT_BYTES = 1 << 20 };

json_t *json_from_reading(double value) { return isfinite(value) ? json_real(value) : json_null(); }

void json_set_readings(json_t *object, const named_reading *readings, int count) {
    for (int i = 0; i < count; i++)
        json_object_set_new(object, readings[i].key, json_from_reading(readings[i].value));
}

json_t *json_from_text(const char *text) {
    json_t *value = json_string(text);
    char *ascii = value ? NULL : strdup(text);
    if (!ascii) return value;
    for (char *at = ascii; *at; at++)
        if (*at & 0x80) *at = '?';
    value = json_string(ascii);
    free(ascii);
    return value;
}

json_t *json_from_text_or_null(const char *text) { return *text ? json_from_text(text) : json_null(); }

double json_reading_at(const json_t *object, const char *key) {
    const json_t *value = json_object_get(object, key);
    return json_is_number(value) ? json_number_value(value) : UNKNOWN;
}

const char *json_text_at(const json_t *object, const char *key, const char *otherwise) {
    const char *text = json_string_value(json_object_get(object, key));
    return text ? text : otherwise;
}

json_t *json_document_new(const char *format, int version) {
    return json_pack("{s:s, s:i}", "format", format, "version", version);
}

json_t *json_document_read(const char *path, const char *format, int newest_version, part_error *error) {
    size_t size;
    char *text = file_read(path, DOCUMENT_LIMIT_BYTES, &size, error);
    if (!text) return NULL;
    size_t mark = text_mark_bytes(text);
    json_error_t syntax;
    json_t *document = json_loadb(text + mark, size - mark, JSON_REJECT_DUPLICATES, &syntax);
    free(text);
    double version = json_reading_at(document, "version");
    if (!document)
        error_set(error, ERROR_INVALID, "%s is not valid JSON (line %d: %s)", path, syntax.line, syntax.text);
    else if (strcmp(json_text_at(document, "format", ""), format) != 0 || !(version >= 1))
        error_set(error, ERROR_INVALID, "%s lacks \"format\": \"%s\" or its \"version\"", path, format);
    else if (version > newest_version)
        error_set(error, ERROR_UNSUPPORTED, "%s has version %g, which needs a newer PART", path, version);
    else
        return document;
    json_decref(document);
    return NULL;
}

char *json_to_text(const json_t *value) {
    char *body = json_dumps(value, JSON_INDENT(2) | JSON_REAL_PRECISION(10)), *text = NULL;
    if (body && asprintf(&text, "%s\n", body) < 0) text = NULL;
    free(body);
    return text;
}

bool json_write_file(const char *path, json_t *value, part_error *error) {
    char *text = json_to_text(value);
    json_decref(value);
    if (!text) return FAIL_MEMORY(error);
    bool written = file_replace(path, text, strlen(text), error);
    free(text);
    return written;
}

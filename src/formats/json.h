/* JSON through jansson, with PART's conventions: unknown is null, and stored files carry a version. */
#ifndef PART_FORMATS_JSON_H
#define PART_FORMATS_JSON_H

#include "base/error.h"

#include <jansson.h>
#include <stddef.h>

json_t *json_from_reading(double value);
typedef struct {
    const char *key;
    double value;
} named_reading;

void json_set_readings(json_t *object, const named_reading *readings, int count);
/* Like json_string, but text that is not UTF-8 is mended rather than refused. */
json_t *json_from_text(const char *text);
/* Null for empty text. */
json_t *json_from_text_or_null(const char *text);
/* Unknown unless `key` holds a number. */
double json_reading_at(const json_t *object, const char *key);
const char *json_text_at(const json_t *object, const char *key, const char *otherwise);

/* An object holding "format" and "version". */
json_t *json_document_new(const char *format, int version);
/* Refuses any other format, and versions above `newest_version`. */
json_t *json_document_read(const char *path, const char *format, int newest_version, part_error *error);

/* Indented, ending in a newline; the caller frees it. */
char *json_to_text(const json_t *value);
/* Replaces the file atomically, and releases `value`. */
bool json_write_file(const char *path, json_t *value, part_error *error);

#endif

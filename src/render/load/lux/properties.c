#include "render/load/lux/properties.h"

#include "base/number.h"
#include "base/text.h"

#include <ctype.h>
#include <float.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <strings.h>

static const char SEPARATORS[] = " \t\"'";

static char *without_quotes(char *value) {
    size_t length = strlen(value);
    if (length < 2 || !strchr("\"'", value[0]) || strchr(value + 1, value[0]) != value + length - 1)
        return value;
    value[length - 1] = '\0';
    return value + 1;
}

/* Every key that is read is in lower case, but for the name that a user gave to a thing. */
static void note_letter_case(lux_file *file, const char *key) {
    static const char *const TABLES[] = {"scene.materials.", "scene.textures.", "scene.objects.",
                                         "scene.shapes.",    "scene.volumes.",  "scene.lights."};
    char right[LUX_MAX_KEY_BYTES + 1];
    TEXT_COPY(right, key);
    for (char *letter = right; *letter; letter++) *letter = (char)tolower((unsigned char)*letter);
    for (int i = 0; i < COUNT_OF(TABLES); i++) {
        size_t name = strlen(TABLES[i]);
        if (text_starts_with(right, TABLES[i])) memcpy(right + name, key + name, strcspn(key + name, "."));
    }
    if (strcmp(right, key) != 0)
        load_has_memory(file->job,
                        json_object_set_new_nocheck(file->miscased, right, json_string_nocheck(key)) == 0);
}

static void add_line(lux_file *file, char *line, int number) {
    char *equals = strchr(line, '=');
    if (!equals) {
        load_fail(file->job, file->path, "line %d is not of the form 'key = value': %.60s", number, line);
        return;
    }
    *equals = '\0';
    const char *key = text_trim(line);
    lux_property property = {without_quotes(text_trim(equals + 1)), number};
    if (strlen(key) > LUX_MAX_KEY_BYTES)
        load_fail(file->job, file->path, "line %d has a key of over %d bytes", number, LUX_MAX_KEY_BYTES);
    else if (load_has_memory(file->job, ARRAY_PUSH(file->properties, property)))
        index_set(file->job, file->indices, key, file->properties.count - 1);
    if (load_ok(file->job)) note_letter_case(file, key);
}

bool lux_file_read(lux_file *file, load_job *job, const char *path) {
    *file = (lux_file){.job = job,
                       .path = path,
                       .text = load_text(job, path),
                       .indices = json_object(),
                       .miscased = json_object()};
    char *rest = file->text;
    for (int number = 1; rest && load_ok(job); number++) {
        char *line = text_trim(strsep(&rest, "\n"));
        if (*line && *line != '#') add_line(file, line, number);
    }
    return load_ok(job);
}

void lux_file_free(lux_file *file) {
    free(file->text);
    free(file->properties.items);
    json_decref(file->indices);
    json_decref(file->miscased);
}

lux_node lux_node_at(const lux_file *file, const char *prefix) {
    lux_node node;
    node.file = file;
    TEXT_COPY(node.prefix, prefix);
    return node;
}

lux_node lux_child(const lux_node *node, const char *name) {
    lux_node child;
    child.file = node->file;
    TEXT_FORMAT(child.prefix, "%s.%s", node->prefix, name);
    return child;
}

json_t *lux_child_names(const lux_node *node) {
    json_t *names = json_object(), *unused;
    size_t length = strlen(node->prefix);
    const char *key;
    json_object_foreach(node->file->indices, key, unused) {
        if (!text_starts_with(key, node->prefix) || key[length] != '.') continue;
        char name[LUX_MAX_KEY_BYTES];
        TEXT_FORMAT(name, "%.*s", (int)strcspn(key + length + 1, "."), key + length + 1);
        index_set(node->file->job, names, name, NO_INDEX);
    }
    return names;
}

/* Names only the part that differs, so that a habit is one warning. */
static void warn_of_letter_case(const lux_file *file, const char *absent_key) {
    const char *written = json_string_value(json_object_get(file->miscased, absent_key));
    if (!written) return;
    size_t part = 0;
    for (size_t i = 0; written[i] && written[i] == absent_key[i]; i++)
        if (written[i] == '.') part = i + 1;
    int length = (int)strcspn(written + part, ".");
    load_warn(file->job, "keys with '%.*s' in place of '%.*s' are ignored: letter case counts", length,
              written + part, length, absent_key + part);
}

static const lux_property *find_property(const lux_node *node, const char *field) {
    lux_node key = lux_child(node, field);
    uint32_t index = index_of(node->file->indices, key.prefix);
    if (index == NO_INDEX) warn_of_letter_case(node->file, key.prefix);
    return index == NO_INDEX ? NULL : &node->file->properties.items[index];
}

void lux_fail(const lux_node *node, const char *field, const char *format, ...) {
    char cause[512], place[32] = "";
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(cause, sizeof cause, format, arguments);
    va_end(arguments);
    const lux_property *property = find_property(node, field);
    if (property) TEXT_FORMAT(place, "line %d: ", property->line);
    load_fail(node->file->job, node->file->path, "%s%.200s.%s %s", place, node->prefix, field, cause);
}

bool lux_check(const lux_node *node) {
    if (load_ok(node->file->job)) return true;
    char place[PATH_MAX];
    TEXT_FORMAT(place, "%s: %.200s", node->file->path, node->prefix);
    return load_check(node->file->job, place);
}

const char *lux_text(const lux_node *node, const char *field, const char *otherwise) {
    const lux_property *property = find_property(node, field);
    return property ? property->value : otherwise;
}

bool lux_is(const lux_node *node, const char *field, const char *text) {
    return strcasecmp(lux_text(node, field, ""), text) == 0;
}

const char *lux_either(const lux_node *node, const char *field, const char *other_field) {
    return lux_has(node, field) ? field : other_field;
}

number_list lux_list(const lux_node *node, const char *field, size_t group) {
    number_list list = {0};
    const char *at = lux_text(node, field, "");
    for (at += strspn(at, SEPARATORS); *at && *at != '#' && load_ok(node->file->job);
         at += strspn(at, SEPARATORS)) {
        size_t length = strcspn(at, SEPARATORS);
        char *end;
        double value = strtod(at, &end);
        if (end != at + length || !(fabs(value) <= FLT_MAX * (1 + 1e-6)))
            lux_fail(node, field, "holds '%.*s', which is not a finite number", (int)length, at);
        else
            load_has_memory(node->file->job, ARRAY_PUSH(list, fmax(-FLT_MAX, fmin(value, FLT_MAX))));
        at += length;
    }
    if (list.count % group)
        lux_fail(node, field, "has %zu numbers, which is no multiple of %zu", list.count, group);
    if (!load_ok(node->file->job)) list.count = 0;
    return list;
}

bool lux_numbers(const lux_node *node, const char *field, float *out, size_t count) {
    if (!lux_has(node, field)) return false;
    number_list list = lux_list(node, field, 1);
    if (list.count != count)
        lux_fail(node, field, "needs %zu number%s, not %zu", count, count == 1 ? "" : "s", list.count);
    for (size_t i = 0; i < count && list.count == count; i++) out[i] = (float)list.items[i];
    free(list.items);
    return list.count == count;
}

float lux_number(const lux_node *node, const char *field, float otherwise) {
    lux_numbers(node, field, &otherwise, 1);
    return otherwise;
}

bool lux_flag(const lux_node *node, const char *field, bool otherwise) {
    return lux_is(node, field, "true") ||
           (!lux_is(node, field, "false") && lux_number(node, field, otherwise) != 0);
}

int lux_integer(const lux_node *node, const char *field, int otherwise, int low, int high) {
    float value;
    if (!lux_numbers(node, field, &value, 1)) return otherwise;
    if (value >= low && value <= (double)high && value == floorf(value)) return (int)value;
    lux_fail(node, field, "must be a whole number from %d to %d", low, high);
    return otherwise;
}

vec3 lux_vector(const lux_node *node, const char *field, vec3 otherwise) {
    if (!lux_has(node, field)) return otherwise;
    number_list list = lux_list(node, field, 1);
    if (list.count == 1)
        otherwise = all3((float)list.items[0]);
    else if (list.count == 3)
        otherwise = vec3(list.items[0], list.items[1], list.items[2]);
    else
        lux_fail(node, field, "needs 1 or 3 numbers, not %zu", list.count);
    free(list.items);
    return otherwise;
}

affine lux_transform(const lux_node *node, const char *field) {
    float columns[16];
    return lux_numbers(node, field, columns, 16) ? affine_from_columns(columns) : AFFINE_IDENTITY;
}

bool lux_path(const lux_node *node, const char *field, char path[PATH_MAX]) {
    const char *name = lux_text(node, field, NULL);
    if (!name)
        lux_fail(node, field, "is missing");
    else if (!find_around(node->file->path, name, path))
        lux_fail(node, field, "names the file %s, which cannot be found", name);
    return load_ok(node->file->job);
}

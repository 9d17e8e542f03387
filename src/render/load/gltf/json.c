/* Checked reading of glTF's JSON. */
#include "render/load/gltf/gltf.h"

#include <float.h>

static const json_t *member_of_type(gltf_file *gltf, const json_t *object, const char *key, json_type type,
                                    const char *what) {
    const json_t *member = json_object_get(object, key);
    if (!member || json_is_null(member)) return NULL;
    return json_typeof(member) == type || GLTF_FAIL(gltf, "'%s' must be %s", key, what) ? member : NULL;
}

const json_t *gltf_object(gltf_file *gltf, const json_t *object, const char *key) {
    return member_of_type(gltf, object, key, JSON_OBJECT, "an object");
}

const json_t *gltf_list(gltf_file *gltf, const json_t *object, const char *key) {
    return member_of_type(gltf, object, key, JSON_ARRAY, "a list");
}

const json_t *gltf_extension(gltf_file *gltf, const json_t *object, const char *name) {
    return gltf_object(gltf, gltf_object(gltf, object, "extensions"), name);
}

static float number_of(gltf_file *gltf, const json_t *value, const char *key) {
    if (!json_is_number(value)) gltf_fail(gltf, "'%s' holds something that is not a number", key);
    return (float)fmax(-FLT_MAX, fmin(json_number_value(value), FLT_MAX));
}

float gltf_number(gltf_file *gltf, const json_t *object, const char *key, float otherwise) {
    const json_t *value = json_object_get(object, key);
    return value ? number_of(gltf, value, key) : otherwise;
}

size_t gltf_size(gltf_file *gltf, const json_t *object, const char *key, size_t otherwise) {
    const json_t *value = json_object_get(object, key);
    if (!value) return otherwise;
    return (json_is_number(value) && is_index(json_number_value(value), LOAD_MAX_FILE_BYTES)) ||
                   GLTF_FAIL(gltf, "'%s' must be a whole number from 0 to %zu", key, LOAD_MAX_FILE_BYTES - 1)
               ? (size_t)json_number_value(value)
               : otherwise;
}

bool gltf_numbers(gltf_file *gltf, const json_t *object, const char *key, float *out, size_t count) {
    const json_t *list = gltf_list(gltf, object, key);
    if (!list) return false;
    if (json_array_size(list) != count)
        return GLTF_FAIL(gltf, "'%s' needs %zu numbers, not %zu", key, count, json_array_size(list));
    for (size_t i = 0; i < count; i++) out[i] = number_of(gltf, json_array_get(list, i), key);
    return true;
}

vec4 gltf_vector(gltf_file *gltf, const json_t *object, const char *key, size_t count, vec4 otherwise) {
    float lanes[4] = {0};
    return gltf_numbers(gltf, object, key, lanes, count) ? vec4(lanes[X], lanes[Y], lanes[Z], lanes[W])
                                                         : otherwise;
}

uint32_t gltf_index(gltf_file *gltf, const json_t *index, const json_t *owner, const char *list) {
    if (!index || !load_ok(gltf->job)) return NO_INDEX;
    const json_t *items = gltf_list(gltf, owner, list);
    double value = json_number_value(index);
    if (!json_is_number(index))
        gltf_fail(gltf, "an index into '%s' is not a number", list);
    else if (!is_index(value, (double)json_array_size(items)))
        gltf_fail(gltf, "the index %.10g is out of range: '%s' has %zu", value, list, json_array_size(items));
    else if (!json_is_object(json_array_get(items, (size_t)value)))
        gltf_fail(gltf, "%s[%g] must be an object", list, value);
    return load_ok(gltf->job) ? (uint32_t)value : NO_INDEX;
}

const json_t *gltf_follow(gltf_file *gltf, const json_t *object, const char *key, const char *list) {
    return json_array_get(json_object_get(gltf->root, list),
                          gltf_index(gltf, json_object_get(object, key), gltf->root, list));
}

/* A file of named float arrays, as weights and checkpoints are stored:
 *
 *   FORMAT VERSION, on a line
 *   a JSON object, on a line; its "arrays" lists each one's name, layout and count
 *   the arrays, as little-endian 32-bit floats
 *   the CRC-32 of all of the above, little-endian */
#ifndef PART_FORMATS_BUNDLE_H
#define PART_FORMATS_BUNDLE_H

#include "base/array.h"
#include "formats/json.h"

/* `layout` says how the numbers are to be read, so that another network's are never taken for them. */
typedef struct {
    const char *name, *layout;
    float *values;
    size_t count;
} named_array;

typedef struct {
    const char *name, *title; /* such as "part-weights", and "weight file" */
    int version;
} bundle_format;

typedef struct {
    json_t *about;
    ARRAY(float) values;
    char other_format[32]; /* after a refusal: the name of the PART format that the file has instead, or "" */
} array_bundle;

/* Replaces the file atomically, and releases `about`. */
bool bundle_write(const char *path, const bundle_format *format, json_t *about, const named_array *arrays,
                  int array_count, part_error *error);

/* Both refuse another format, a newer version and any damage. The errors of bundle_read name the file. */
bool bundle_parse(const void *bytes, size_t size, const bundle_format *format, array_bundle *bundle,
                  part_error *error);
bool bundle_read(const char *path, const bundle_format *format, array_bundle *bundle, part_error *error);
/* Fills in the array's values, if the bundle has one of that name, layout and count. */
bool bundle_take(const array_bundle *bundle, const named_array *array, part_error *error);
void bundle_free(array_bundle *bundle);

#endif

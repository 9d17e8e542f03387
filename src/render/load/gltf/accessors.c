/* glTF's typed views of buffers, with strides, normalised integers and sparse changes. */
#include "base/number.h"
#include "base/text.h"
#include "formats/json.h"
#include "render/load/gltf/gltf.h"
#include "render/load/scalar.h"

#include <stdlib.h>

enum { FIRST_COMPONENT_TYPE = 5120, MAX_ELEMENTS_WITHOUT_BYTES = 1 << 24 };

typedef struct {
    const char *name; /* for messages */
    scalar_kind kind;
    bool normalised;
    int width;
    size_t count;
} element_format;

static scalar_kind kind_of(gltf_file *gltf, const json_t *object) {
    size_t type = gltf_size(gltf, object, "componentType", 0);
    return (type >= FIRST_COMPONENT_TYPE && type <= FIRST_COMPONENT_TYPE + SCALAR_FLOAT) ||
                   GLTF_FAIL(gltf, "an accessor has the unknown componentType %zu", type)
               ? (scalar_kind)(type - FIRST_COMPONENT_TYPE)
               : SCALAR_UINT8;
}

static int width_of(const char *type) {
    static const char *const TYPES[] = {"SCALAR", "VEC2", "VEC3", "VEC4"};
    return strcmp(type, "MAT4") == 0 ? 16 : text_find(type, TYPES, COUNT_OF(TYPES)) + 1;
}

/* `source` holds a bufferView and a byteOffset. */
static double *read_elements(gltf_file *gltf, const json_t *source, element_format format) {
    const json_t *view = gltf_follow(gltf, source, "bufferView", "bufferViews");
    gltf_bytes data = gltf_view(gltf, view);
    size_t number_bytes = scalar_bytes(format.kind), element_bytes = number_bytes * (size_t)format.width;
    size_t offset = gltf_size(gltf, source, "byteOffset", 0), stride = gltf_size(gltf, view, "byteStride", 0);
    if (stride == 0) stride = element_bytes;
    if (stride < element_bytes)
        gltf_fail(gltf, "the byteStride for %s is less than one element", format.name);
    if (format.count > 0 && offset + (format.count - 1) * stride + element_bytes > data.size)
        gltf_fail(gltf, "the accessor for %s is out of range: its %zu elements do not fit in %zu bytes",
                  format.name, format.count, data.size);
    double *values = load_allocate(gltf->job, format.count, sizeof *values * (size_t)format.width),
           *out = values;
    for (size_t i = 0; values && data.bytes && i < format.count; i++)
        for (int lane = 0; lane < format.width; lane++) {
            double value = scalar_read(data.bytes + offset + i * stride + (size_t)lane * number_bytes,
                                       format.kind, false);
            *out++ = format.normalised && format.kind != SCALAR_FLOAT
                         ? fmax(value / scalar_unit(format.kind), -1)
                         : value;
        }
    return values;
}

static void apply_sparse(gltf_file *gltf, const json_t *sparse, element_format format, gltf_array *array) {
    const json_t *indices = gltf_object(gltf, sparse, "indices");
    format.count = gltf_size(gltf, sparse, "count", 0);
    double *places = read_elements(
        gltf, indices, (element_format){format.name, kind_of(gltf, indices), false, 1, format.count});
    double *values = read_elements(gltf, gltf_object(gltf, sparse, "values"), format);
    size_t width = (size_t)format.width;
    for (size_t i = 0; places && values && i < format.count; i++) {
        if (is_index(places[i], (double)array->count))
            memcpy(&array->values[(size_t)places[i] * width], &values[i * width], width * sizeof *values);
        else
            gltf_fail(gltf, "the sparse index %.10g for %s is out of range", places[i], format.name);
    }
    free(places);
    free(values);
}

gltf_array gltf_read_array(gltf_file *gltf, const json_t *object, const char *key, int min_width,
                           int max_width, size_t count) {
    const json_t *accessor = gltf_follow(gltf, object, key, "accessors");
    if (!accessor) return (gltf_array){0};
    const char *type = json_text_at(accessor, "type", "");
    element_format format = {key, kind_of(gltf, accessor),
                             json_is_true(json_object_get(accessor, "normalized")), width_of(type),
                             gltf_size(gltf, accessor, "count", 0)};
    bool has_bytes = json_object_get(accessor, "bufferView");
    if (format.width < min_width || format.width > max_width)
        gltf_fail(gltf, "%s cannot be of the type '%s'", key, type);
    if (format.count == 0 ||
        format.count > (has_bytes ? 3U * SCENE_MAX_TRIANGLES : MAX_ELEMENTS_WITHOUT_BYTES))
        gltf_fail(gltf, "the count of %s, %zu, is 0 or over the limit", key, format.count);
    if (count && format.count != count)
        gltf_fail(gltf, "%s has %zu elements where %zu are needed", key, format.count, count);
    gltf_array array = {.count = format.count, .width = format.width};
    array.values = has_bytes ? read_elements(gltf, accessor, format)
                             : load_allocate(gltf->job, format.count, sizeof(double) * (size_t)format.width);
    const json_t *sparse = gltf_object(gltf, accessor, "sparse");
    if (sparse && array.values) apply_sparse(gltf, sparse, format, &array);
    if (load_ok(gltf->job)) return array;
    free(array.values);
    return (gltf_array){0};
}

vec4 gltf_element(const gltf_array *array, size_t index, vec4 otherwise) {
    for (int lane = 0; lane < array->width && lane <= W; lane++)
        otherwise[lane] = (float)array->values[index * (size_t)array->width + (size_t)lane];
    return otherwise;
}

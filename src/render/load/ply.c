#include "render/load/ply.h"

#include "base/number.h"
#include "base/text.h"
#include "formats/encoding.h"
#include "render/load/formats.h"
#include "render/load/images.h"
#include "render/load/scalar.h"

#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <strings.h>

enum { PLY_MAX_ELEMENTS = 16, PLY_MAX_PROPERTIES = 128, WORD_BYTES = 64 };

typedef enum {
    ROLE_X,
    ROLE_Y,
    ROLE_Z,
    ROLE_NX,
    ROLE_NY,
    ROLE_NZ,
    ROLE_U,
    ROLE_V,
    ROLE_RED,
    ROLE_GREEN,
    ROLE_BLUE,
    ROLE_CORNERS,
    ROLE_NONE,
    ROLES
} property_role;

typedef struct {
    scalar_kind kind, length_kind;
    bool is_list;
    property_role role;
} ply_property;

typedef struct {
    char name[WORD_BYTES];
    long long count;
    ply_property properties[PLY_MAX_PROPERTIES];
    int property_count;
    bool has[ROLES];
} ply_element;

typedef enum { PLY_ASCII, PLY_LITTLE_ENDIAN, PLY_BIG_ENDIAN, PLY_ENCODINGS } ply_encoding;

typedef struct {
    load_job *job;
    const char *path, *at, *end;
    int encoding;
    ply_element elements[PLY_MAX_ELEMENTS];
    int element_count;
    const ply_element *element; /* with `item`, where the reading is */
    long long item, vertex_count;
    uint32_t material;
    bool colours_are_linear, has_faces;
} ply_reader;

#define PLY_FAIL(ply, ...) LOAD_FAIL((ply)->job, (ply)->path, __VA_ARGS__)

static bool read_kind(ply_reader *ply, const char *name, scalar_kind *kind) {
    static const char *const NAMES[2 * SCALAR_KINDS] = {
        "char", "uchar", "short", "ushort", "int",   "uint",   "float",   "double",
        "int8", "uint8", "int16", "uint16", "int32", "uint32", "float32", "float64"};
    int index = text_find(name, NAMES, COUNT_OF(NAMES));
    if (index < 0) return PLY_FAIL(ply, "the header has the unknown type '%s'", name);
    *kind = (scalar_kind)(index % SCALAR_KINDS);
    return true;
}

static property_role role_of(const char *name, bool is_list) {
    static const char *const NAMES[ROLE_NONE][4] = {{"x"},
                                                    {"y"},
                                                    {"z"},
                                                    {"nx"},
                                                    {"ny"},
                                                    {"nz"},
                                                    {"s", "u", "texture_u", "texture_s"},
                                                    {"t", "v", "texture_v", "texture_t"},
                                                    {"red", "r", "diffuse_red"},
                                                    {"green", "g", "diffuse_green"},
                                                    {"blue", "b", "diffuse_blue"},
                                                    {"vertex_indices", "vertex_index"}};
    for (property_role role = 0; role < ROLE_NONE; role++)
        for (int i = 0; i < COUNT_OF(NAMES[role]) && NAMES[role][i]; i++)
            if (strcasecmp(name, NAMES[role][i]) == 0 && is_list == (role == ROLE_CORNERS)) return role;
    return ROLE_NONE;
}

static bool declare_element(ply_reader *ply, const char *name, const char *count) {
    if (ply->element_count == PLY_MAX_ELEMENTS)
        return PLY_FAIL(ply, "it has over %d elements", PLY_MAX_ELEMENTS);
    ply_element *element = &ply->elements[ply->element_count++];
    TEXT_COPY(element->name, name);
    return (text_to_integer(count, &element->count) && element->count >= 0) ||
           PLY_FAIL(ply, "'%s' is not a possible %s count", count, name);
}

/* `words` follow "property". */
static bool declare_property(ply_reader *ply, char words[][WORD_BYTES]) {
    if (ply->element_count == 0) return PLY_FAIL(ply, "the header has a property before any element");
    ply_element *element = &ply->elements[ply->element_count - 1];
    if (element->property_count == PLY_MAX_PROPERTIES)
        return PLY_FAIL(ply, "an element has over %d properties", PLY_MAX_PROPERTIES);
    ply_property *property = &element->properties[element->property_count++];
    property->is_list = strcmp(words[0], "list") == 0;
    if (property->is_list && !read_kind(ply, words[1], &property->length_kind)) return false;
    words += property->is_list ? 2 : 0;
    property->role = role_of(words[1], property->is_list);
    element->has[property->role] = true;
    return read_kind(ply, words[0], &property->kind);
}

static bool read_header(ply_reader *ply) {
    static const char *const ENCODINGS[PLY_ENCODINGS] = {"ascii", "binary_little_endian",
                                                         "binary_big_endian"};
    ply->encoding = -1;
    for (;;) {
        size_t length = strcspn(ply->at, "\r\n");
        if (!ply->at[length])
            return PLY_FAIL(ply, "the file is truncated: its header has no end_header line");
        char line[5 * WORD_BYTES], words[5][WORD_BYTES] = {0};
        TEXT_FORMAT(line, "%.*s", (int)length, ply->at);
        ply->at += length + (text_starts_with(ply->at + length, "\r\n") ? 2 : 1);
        sscanf(line, "%63s %63s %63s %63s %63s", words[0], words[1], words[2], words[3], words[4]);
        if (strcmp(words[0], "end_header") == 0) break;
        if (strcmp(words[0], "format") == 0) ply->encoding = text_find(words[1], ENCODINGS, PLY_ENCODINGS);
        if (strcmp(words[0], "element") == 0 && !declare_element(ply, words[1], words[2])) return false;
        if (strcmp(words[0], "property") == 0 && !declare_property(ply, words + 1)) return false;
    }
    return ply->encoding >= 0 || PLY_FAIL(ply, "the header names no known format");
}

static bool fail_truncated(ply_reader *ply) {
    return PLY_FAIL(ply, "the file is truncated: it ends at %s %lld of %lld", ply->element->name,
                    ply->item + 1, ply->element->count);
}

static bool read_number(ply_reader *ply, scalar_kind kind, double *value) {
    if (ply->encoding != PLY_ASCII) {
        if ((size_t)(ply->end - ply->at) < scalar_bytes(kind)) return fail_truncated(ply);
        *value = scalar_read((const uint8_t *)ply->at, kind, ply->encoding == PLY_BIG_ENDIAN);
        ply->at += scalar_bytes(kind);
        return true;
    }
    while (isspace((unsigned char)*ply->at)) ply->at++;
    if (ply->at == ply->end) return fail_truncated(ply);
    char *after;
    *value = strtod(ply->at, &after);
    if (after == ply->at || (after != ply->end && !isspace((unsigned char)*after)))
        return PLY_FAIL(ply, "%s %lld holds '%.*s', which is not a number", ply->element->name, ply->item + 1,
                        (int)strcspn(ply->at, " \t\r\n"), ply->at);
    ply->at = after;
    return true;
}

/* A face becomes a fan of triangles; any other list is skipped. */
static bool read_list(ply_reader *ply, const ply_property *property, bool is_face) {
    double length, corner;
    if (!read_number(ply, property->length_kind, &length)) return false;
    if (!is_index(length, INT32_MAX))
        return PLY_FAIL(ply, "%s %lld has a list of %g values", ply->element->name, ply->item + 1, length);
    scene_triangle triangle = {.material = ply->material};
    for (int i = 0; i < (int)length; i++) {
        if (!read_number(ply, property->kind, &corner)) return false;
        if (!is_face) continue;
        if (!is_index(corner, (double)ply->vertex_count))
            return PLY_FAIL(
                ply, "face %lld has the vertex index %.10g, which is out of range: there are %lld vertices",
                ply->item + 1, corner, ply->vertex_count);
        triangle.vertices[1] = triangle.vertices[2];
        triangle.vertices[i == 0 ? 0 : 2] = (uint32_t)corner;
        if (i >= 2) scene_add_triangle(ply->job->scene, triangle);
    }
    return true;
}

static void add_vertex(ply_reader *ply, const float values[ROLES]) {
    scene_add_vertex(ply->job->scene,
                     (scene_vertex){vec4(values[ROLE_X], values[ROLE_Y], values[ROLE_Z], values[ROLE_U]),
                                    vec4(values[ROLE_NX], values[ROLE_NY], values[ROLE_NZ], values[ROLE_V])});
    ply->vertex_count++;
    if (!ply->element->has[ROLE_RED]) return;
    vec3 colour = vec3(values[ROLE_RED], values[ROLE_GREEN], values[ROLE_BLUE]);
    for (int channel = X; channel <= Z && !ply->colours_are_linear; channel++)
        colour[channel] = srgb_to_linear(colour[channel]);
    scene_colour_vertex(ply->job->scene, colour_to_srgb_bytes(colour));
}

static bool read_element(ply_reader *ply, const ply_element *element) {
    bool is_vertex = strcmp(element->name, "vertex") == 0, is_face = strcmp(element->name, "face") == 0;
    if (is_vertex && !(element->has[ROLE_X] && element->has[ROLE_Y] && element->has[ROLE_Z]))
        return PLY_FAIL(ply, "its vertices lack x, y or z");
    if (is_face && element->count > 0 && !element->has[ROLE_CORNERS])
        return PLY_FAIL(ply, "its faces lack a vertex_indices list");
    ply->element = element;
    ply->has_faces |= is_face && element->count > 0;
    for (ply->item = 0; ply->item < element->count && element->property_count > 0; ply->item++) {
        float values[ROLES] = {0};
        for (int i = 0; i < element->property_count; i++) {
            const ply_property *property = &element->properties[i];
            double value = 0;
            if (property->is_list ? !read_list(ply, property, is_face && property->role == ROLE_CORNERS)
                                  : !read_number(ply, property->kind, &value))
                return false;
            values[property->role] =
                (float)(property->role >= ROLE_RED ? value / scalar_unit(property->kind) : value);
        }
        if (is_vertex) add_vertex(ply, values);
        if (!load_check(ply->job, ply->path)) return false;
    }
    return true;
}

static void read_body(ply_reader *ply) {
    for (int i = 0; i < ply->element_count; i++)
        if (!read_element(ply, &ply->elements[i])) return;
    if (!ply->has_faces) load_fail(ply->job, ply->path, "it has no faces");
    if (ply->at + strspn(ply->at, " \t\r\n") != ply->end)
        load_warn(ply->job, "%s holds more than its header declares; the rest is left out", ply->path);
}

uint32_t ply_read(load_job *job, const char *path, uint32_t material, bool colours_are_linear) {
    size_t size = 0;
    char *bytes = load_bytes(job, path, &size);
    if (bytes && strncasecmp(bytes, "ply", 3) != 0) { /* perhaps text with a byte-order mark */
        free(bytes);
        bytes = text_file_read(path, LOAD_MAX_FILE_BYTES, NULL, NULL);
        size = bytes ? strlen(bytes) : 0;
        if (!bytes || strncasecmp(bytes + strspn(bytes, " \t\n"), "ply", 3) != 0)
            load_fail(job, path, "it is not a PLY file: it does not begin with 'ply'");
    }
    uint32_t mesh = scene_begin_mesh(job->scene);
    if (bytes && load_ok(job)) {
        ply_reader ply = {.job = job,
                          .path = path,
                          .at = bytes,
                          .end = bytes + size,
                          .material = material,
                          .colours_are_linear = colours_are_linear};
        if (read_header(&ply)) read_body(&ply);
    }
    free(bytes);
    return mesh;
}

void load_ply(load_job *job) {
    scene_material matte = {.colour = all3(0.8F), .flags = USES_VERTEX_COLOURS};
    uint32_t mesh = ply_read(job, job->path, scene_add_material(job->scene, matte), false);
    if (load_ok(job)) scene_add_object(job->scene, (scene_object){AFFINE_IDENTITY, mesh, NO_INDEX});
}

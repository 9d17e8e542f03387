#include "base/number.h"
#include "base/text.h"
#include "render/load/ply_reader.h"

#include <stdio.h>
#include <strings.h>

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
                                                    {"texnumber"},
                                                    {"vertex_indices", "vertex_index"},
                                                    {"texcoord"}};
    for (property_role role = 0; role < ROLE_NONE; role++)
        for (int i = 0; i < COUNT_OF(NAMES[role]) && NAMES[role][i]; i++)
            if (strcasecmp(name, NAMES[role][i]) == 0 && is_list == (role >= ROLE_CORNERS)) return role;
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

static void note_texture(ply_reader *ply, const char *line) {
    static const char MARK[] = "TextureFile";
    ply_texture texture = {strcasestr(line, MARK) + strlen(MARK), NO_INDEX};
    load_has_memory(ply->job, ARRAY_PUSH(ply->textures, texture));
}

bool ply_read_header(ply_reader *ply) {
    static const char *const ENCODINGS[PLY_ENCODINGS] = {"ascii", "binary_little_endian",
                                                         "binary_big_endian"};
    ply->encoding = -1;
    for (;;) {
        const char *start = ply->at;
        size_t length = strcspn(ply->at, "\r\n");
        if (!ply->at[length])
            return PLY_FAIL(ply, "the file is truncated: its header has no end_header line");
        char line[5 * WORD_BYTES], words[5][WORD_BYTES] = {0};
        TEXT_FORMAT(line, "%.*s", (int)length, ply->at);
        ply->at += length + (text_starts_with(ply->at + length, "\r\n") ? 2 : 1);
        sscanf(line, "%63s %63s %63s %63s %63s", words[0], words[1], words[2], words[3], words[4]);
        if (strcmp(words[0], "end_header") == 0) break;
        if (strcmp(words[0], "comment") == 0 && strcasecmp(words[1], "TextureFile") == 0 && *words[2])
            note_texture(ply, start);
        if (strcmp(words[0], "format") == 0) ply->encoding = text_find(words[1], ENCODINGS, PLY_ENCODINGS);
        if (strcmp(words[0], "element") == 0 && !declare_element(ply, words[1], words[2])) return false;
        if (strcmp(words[0], "property") == 0 && !declare_property(ply, words + 1)) return false;
    }
    return ply->encoding >= 0 || PLY_FAIL(ply, "the header names no known format");
}

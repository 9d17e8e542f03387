/* The parts of the PLY loader. */
#ifndef PART_RENDER_LOAD_PLY_READER_H
#define PART_RENDER_LOAD_PLY_READER_H

#include "render/load/job.h"
#include "render/load/scalar.h"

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
    ROLE_TEXTURE,
    ROLE_CORNERS, /* the lists */
    ROLE_CORNER_UVS,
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
    const char *name;  /* within the header, so it ends with its line */
    uint32_t material; /* NO_INDEX until a face uses it */
} ply_texture;

typedef ARRAY(double) ply_list;

typedef struct {
    load_job *job;
    const char *path, *at, *end;
    int encoding;
    ply_element elements[PLY_MAX_ELEMENTS];
    int element_count;
    ARRAY(ply_texture) textures;
    const ply_element *element; /* with `item`, where the reading is */
    long long item, vertex_count;
    uint32_t material;
    ply_list corners, corner_uvs; /* of the face being read */
    size_t first_vertex;          /* in the scene */
    bool is_whole_scene;          /* see ply_read */
    bool has_faces, has_vertex_uvs;
} ply_reader;

#define PLY_FAIL(ply, ...) LOAD_FAIL((ply)->job, (ply)->path, __VA_ARGS__)

bool ply_read_header(ply_reader *ply);

#endif

/* The parts of the glTF 2.0 loader. Any JSON value passed to them may be NULL, which stands for an absent
 * one. */
#ifndef PART_RENDER_LOAD_GLTF_GLTF_H
#define PART_RENDER_LOAD_GLTF_GLTF_H

#include "render/load/job.h"
#include "render/load/transform.h"

enum { GLTF_MAX_NODE_DEPTH = 1024 };

typedef struct {
    const uint8_t *bytes;
    size_t size;
    void *owned; /* for its holder to free */
} gltf_bytes;

typedef struct {
    load_job *job;
    json_t *root;
    gltf_bytes binary_chunk;
    gltf_bytes *buffers; /* each read when it is first used */
    uint32_t *materials; /* the scene's plus 1, or 0: two for each of the file's, and for the default one */
    uint32_t *meshes;    /* likewise, one for each */
    affine *to_world;    /* for each node */
} gltf_file;

/* An accessor's contents: `count` elements of `width` numbers. The caller frees the values. */
typedef struct {
    double *values;
    size_t count;
    int width;
} gltf_array;

#define gltf_fail(gltf, ...) load_fail((gltf)->job, (gltf)->job->path, __VA_ARGS__)
#define GLTF_FAIL(...) (gltf_fail(__VA_ARGS__), false)

/* json.c: each gives `otherwise` for an absent key, and fails on a value of the wrong form. */
const json_t *gltf_object(gltf_file *gltf, const json_t *object, const char *key);
const json_t *gltf_list(gltf_file *gltf, const json_t *object, const char *key);
const json_t *gltf_extension(gltf_file *gltf, const json_t *object, const char *name);
float gltf_number(gltf_file *gltf, const json_t *object, const char *key, float otherwise);
size_t gltf_size(gltf_file *gltf, const json_t *object, const char *key, size_t otherwise);
bool gltf_numbers(gltf_file *gltf, const json_t *object, const char *key, float *out, size_t count);
vec4 gltf_vector(gltf_file *gltf, const json_t *object, const char *key, size_t count, vec4 otherwise);
/* An index into the list of that name in `owner`; NO_INDEX if it is absent, or out of range, which fails. */
uint32_t gltf_index(gltf_file *gltf, const json_t *index, const json_t *owner, const char *list);
/* The object in the file's list that `key` holds the index of. */
const json_t *gltf_follow(gltf_file *gltf, const json_t *object, const char *key, const char *list);

/* buffers.c: the bytes are NULL after a failure. */
gltf_bytes gltf_decode_data_uri(gltf_file *gltf, const char *uri);
bool gltf_find_file(gltf_file *gltf, const char *uri, char path[PATH_MAX]);
gltf_bytes gltf_view(gltf_file *gltf, const json_t *view);

/* accessors.c: empty if the key is absent or anything fails. A `count` above 0 is the one it must have. */
gltf_array gltf_read_array(gltf_file *gltf, const json_t *object, const char *key, int min_width,
                           int max_width, size_t count);
vec4 gltf_element(const gltf_array *array, size_t index, vec4 otherwise);

/* materials.c */
uint32_t gltf_material(gltf_file *gltf, const json_t *primitive, bool has_vertex_colours);
/* The one set of texture coordinates that the material is given. */
size_t gltf_material_uv_set(gltf_file *gltf, const json_t *material);

/* meshes.c: the scene's mesh for the node, or NO_INDEX if it has no triangles. One with a skin is in world
 * space. */
uint32_t gltf_mesh(gltf_file *gltf, const json_t *node);

/* nodes.c */
void gltf_read_nodes(gltf_file *gltf);

#endif

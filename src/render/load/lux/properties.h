/* LuxCore's files: lines of `dotted.key = values`. */
#ifndef PART_RENDER_LOAD_LUX_PROPERTIES_H
#define PART_RENDER_LOAD_LUX_PROPERTIES_H

#include "render/load/job.h"
#include "render/load/transform.h"

enum { LUX_MAX_KEY_BYTES = 512 };

typedef struct {
    const char *value;
    int line;
} lux_property;

typedef struct {
    load_job *job;
    const char *path;
    char *text;
    json_t *indices;  /* into `properties`, by key, in the file's order */
    json_t *miscased; /* the keys with capitals where none is read, each by its right spelling */
    ARRAY(lux_property) properties;
} lux_file;

/* The keys that begin with one prefix, such as "scene.camera". The rest of a key is its field. */
typedef struct {
    const lux_file *file;
    char prefix[LUX_MAX_KEY_BYTES + 1];
} lux_node;

typedef ARRAY(double) number_list;

/* The caller ends with lux_file_free, whatever happens. */
bool lux_file_read(lux_file *file, load_job *job, const char *path);
void lux_file_free(lux_file *file);

lux_node lux_node_at(const lux_file *file, const char *prefix);
lux_node lux_child(const lux_node *node, const char *name);
/* An object whose keys are the names one level below the node, in order, each with NO_INDEX. */
json_t *lux_child_names(const lux_node *node);

/* Names the file, the line and the key. */
void lux_fail(const lux_node *node, const char *field, const char *format, ...)
    __attribute__((format(printf, 3, 4)));

/* Blames the node for whatever the scene has refused since the last check. */
bool lux_check(const lux_node *node);

/* Each of these gives `otherwise` for an absent field, and fails on a value of the wrong form. */
const char *lux_text(const lux_node *node, const char *field, const char *otherwise);
static inline bool lux_has(const lux_node *node, const char *field) { return lux_text(node, field, NULL); }
bool lux_is(const lux_node *node, const char *field, const char *text);
/* The first of two spellings that is there. */
const char *lux_either(const lux_node *node, const char *field, const char *other_field);
bool lux_flag(const lux_node *node, const char *field, bool otherwise);
float lux_number(const lux_node *node, const char *field, float otherwise);
int lux_integer(const lux_node *node, const char *field, int otherwise, int low, int high);
/* One number stands for three alike. */
vec3 lux_vector(const lux_node *node, const char *field, vec3 otherwise);
affine lux_transform(const lux_node *node, const char *field);
/* Exactly `count` numbers; false, with `out` unchanged, if there are not. */
bool lux_numbers(const lux_node *node, const char *field, float *out, size_t count);
/* Any multiple of `group` numbers. The caller frees the items. */
number_list lux_list(const lux_node *node, const char *field, size_t group);
/* Finds the file that the field names. */
bool lux_path(const lux_node *node, const char *field, char path[PATH_MAX]);

#endif

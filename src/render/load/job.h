/* What every loader shares: the first failure, warnings given once, and the finding of files.
 *
 * After a failure, readers return harmless defaults, so only loops and costly steps need ask load_ok. */
#ifndef PART_RENDER_LOAD_JOB_H
#define PART_RENDER_LOAD_JOB_H

#include "render/scene/scene.h"

#include <jansson.h>
#include <limits.h>

static const size_t LOAD_MAX_FILE_BYTES = INT_MAX; /* what stb counts in */

typedef struct {
    render_scene *scene;
    const char *path; /* of the file that the user named */
    const notifier *inputs;
    part_error fault;
    json_t *warned;        /* a set of lines */
    json_t *image_indices; /* into `images`, by name */
    ARRAY(scene_texture) images;
} load_job;

bool load_ok(const load_job *job);
/* Keeps "PATH: CAUSE", unless something failed before. */
void load_fail(load_job *job, const char *path, const char *format, ...)
    __attribute__((format(printf, 3, 4)));
#define LOAD_FAIL(...) (load_fail(__VA_ARGS__), false)
/* Returns `enough`, and fails if it is false. */
bool load_has_memory(load_job *job, bool enough);
/* Zeroed, or NULL after a failure. */
void *load_allocate(load_job *job, size_t count, size_t item_bytes);
/* Blames `path` for whatever the scene has refused since the last check. */
bool load_check(load_job *job, const char *path);
/* Each different line is given once, when the whole scene has loaded. */
void load_warn(load_job *job, const char *format, ...) __attribute__((format(printf, 2, 3)));

static inline bool is_index(double value, double count) {
    return value >= 0 && value < count && value == floor(value);
}

/* The roughness whose highlight is as wide as that of Phong's model. */
static inline float roughness_of_phong(float exponent) { return powf(2 / (larger(exponent, 0) + 2), 0.25F); }

/* Indices by name, in a JSON object. NO_INDEX stands for an unknown name. */
uint32_t index_of(const json_t *indices, const char *name);
void index_set(load_job *job, json_t *indices, const char *name, size_t index);

/* Finds the regular file that the file `referrer` calls `name`: relative to the referrer's folder, else by
 * the name's last part in that folder. A backslash may separate folders, and letter case may differ. */
bool find_beside(const char *referrer, const char *name, char found[PATH_MAX]);
/* Also relative to the working folder, and to the folders above the referrer's. */
bool find_around(const char *referrer, const char *name, char found[PATH_MAX]);

/* As file_read and text_file_read. */
char *load_bytes(load_job *job, const char *path, size_t *size);
char *load_text(load_job *job, const char *path);

#endif

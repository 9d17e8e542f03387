/* The parts of the Wavefront OBJ loader. */
#ifndef PART_RENDER_LOAD_OBJ_OBJ_H
#define PART_RENDER_LOAD_OBJ_OBJ_H

#include "render/load/job.h"

/* Each cuts its result from the front of `*rest`, in place. A line loses its comment, and is joined to the
 * next where it ends in a backslash; there is none once `*rest` is NULL. After the last word, words are
 * empty. */
char *obj_next_line(char **rest, int *line_number);
char *obj_next_word(char **rest);
/* Takes up to `limit` numbers from the front of `*rest`, and returns how many. */
int obj_next_numbers(char **rest, float *out, int limit);

/* Adds the materials of an MTL file to `library`, a JSON object, by name. */
void mtl_read(load_job *job, const char *path, json_t *library);
/* `definition` is a member of a library, or NULL for the default material. Returns the scene's index. */
uint32_t mtl_add_material(load_job *job, const json_t *definition, uint32_t flags);

/* Checks job->path, and rewrites it as just the statements that assimp reads safely. There, a material goes
 * by its index in `material_names`. `colour_unit` is what stands for 1 in a vertex colour. The caller frees
 * the result. */
char *obj_checked_text(load_job *job, json_t *library, json_t *material_names, size_t *size,
                       float *colour_unit);

#endif

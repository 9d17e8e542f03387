/* Tells whether two processes render the same pictures. Checkpoints hold it, so it must come out the same in
 * every later version: a new option may enter it only when that option is given. */
#ifndef PART_APPS_RENDER_FINGERPRINT_H
#define PART_APPS_RENDER_FINGERPRINT_H

#include "settings.h"

/* Starts as all zeros. */
typedef ARRAY(digest) input_files;

/* By its contents and the last part of its name, so the folder may differ. Sets the error only on a failure.
 */
void fingerprint_add_file(input_files *files, const char *path, part_error *error);
/* Frees the list. */
digest fingerprint_finish(input_files *files, const render_settings *settings, bool is_builtin);

#endif

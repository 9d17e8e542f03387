/* Weight files. */
#ifndef PART_GOVERN_WEIGHTS_FILE_H
#define PART_GOVERN_WEIGHTS_FILE_H

#include "control/weights.h"
#include "formats/bundle.h"

#define CHECKPOINT_FORMAT "part-checkpoint"

/* A NULL path gives the built-in weights. Release the result with free. */
learned_weights *weights_read(const char *path, part_error *error);
/* `about` says how they were made, and is released. */
bool weights_write(const char *path, const learned_weights *weights, json_t *about, part_error *error);

/* Whether writing there would lose nothing but other weights. */
bool weights_may_replace(const char *path);

void weights_note_load(learned_weights *weights, const char *load_name);
bool weights_trained_on(const learned_weights *weights, const char *load_name);

/* For files that hold weights among other things. */
named_array weights_array(const learned_weights *weights, network_kind network);
json_t *weights_load_names(const learned_weights *weights);
learned_weights *weights_from_bundle(const array_bundle *bundle, part_error *error);

#endif

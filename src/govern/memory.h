/* What the controller has learned about a card under a program, kept between runs. */
#ifndef PART_GOVERN_MEMORY_H
#define PART_GOVERN_MEMORY_H

#include "base/error.h"
#include "control/card_model.h"

typedef struct {
    const char *state, *card_id, *program;
} memory_key;

/* ERROR_MISSING if nothing is remembered. */
bool memory_read(const memory_key *key, card_memory *memory, part_error *error);
bool memory_write(const memory_key *key, const card_memory *memory, part_error *error);

#endif

/* A training run, put away between two rounds. */
#ifndef PART_TRAIN_CHECKPOINT_H
#define PART_TRAIN_CHECKPOINT_H

#include "train/trainer.h"

bool trainer_save(const char *path, const trainer *state, part_error *error);
/* Moves a trainer that has just begun on to the checkpoint, which must be of the same recipe. */
bool trainer_resume(const char *path, trainer *state, part_error *error);

#endif

/* Generated batch jobs, in families that each try the controller in one way. */
#ifndef PART_BENCH_BATCH_JOBS_H
#define PART_BENCH_BATCH_JOBS_H

#include "world.h"

/* NULL past the last family. */
const char *jobs_family_name(int family);
/* The seed chooses the card, its delay, the slowdown and the job's details. */
world_setup jobs_generate(int family, uint64_t seed);

#endif

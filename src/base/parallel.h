/* Independent jobs on several threads. */
#ifndef PART_BASE_PARALLEL_H
#define PART_BASE_PARALLEL_H

enum { PARALLEL_MAX_THREADS = 256 };

/* How many processors this process may use. */
int parallel_processors(void);
/* Runs the job for each index below `count`, in no set order. The caller's thread works too, so a failure to
 * start others only costs time. */
void parallel_for(int count, int thread_count, void (*job)(void *context, int index), void *context);

#endif

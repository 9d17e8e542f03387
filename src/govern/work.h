/* Follows a program that has no frame rate to hold: how much work it has done, and on which cards. The work
 * is read from its output if there is a pattern; else it is what the program reports through libpart. */
#ifndef PART_GOVERN_WORK_H
#define PART_GOVERN_WORK_H

#include "batch/batch.h"
#include "govern/target.h"

/* Starts as all zeros. */
typedef struct {
    run_context *run;
    batch_controller *listener; /* hears each mark; may be NULL */
    bool seen;
    progress_mark first, last;

    run_monitor frames;
    bool counts_amounts; /* the program calls part_progress, so its frames do not count */
    bool client_seen;    /* the connected program has made a mark */
    double client_work;  /* of its own count, as last read */
    int named_cards;
} work_follower;

bool work_open(work_follower *work, run_context *run, part_error *error);
/* Reads whatever has come, and adopts the cards that the program uses. */
void work_follow(work_follower *work, double now_s);
void work_forget_client(work_follower *work);

/* UNKNOWN until some has been seen. */
static inline double work_done(const work_follower *work) { return work->seen ? work->last.work : UNKNOWN; }
/* Why no work has been seen. */
part_error work_explain_none(const work_follower *work);
/* Reads the last of the program's output first. */
void work_summarize(work_follower *work);

#endif

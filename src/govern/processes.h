/* What /proc says about other processes. */
#ifndef PART_GOVERN_PROCESSES_H
#define PART_GOVERN_PROCESSES_H

#include "gpu/gpu.h"

/* -1 if the process is not stopped; else a number that changes if it runs, however briefly, and stops again.
 */
long process_stop_mark(pid_t pid);
/* 0 if it has none, or has gone. */
pid_t process_parent(pid_t pid);
/* Signals every process in a session. */
void process_signal_session(pid_t leader, int signal_number);
/* Whether the process, or one of its descendants, has worked on the card. */
bool process_uses_card(pid_t root, gpu *card);

#endif

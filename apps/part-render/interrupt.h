/* Ctrl-C, SIGTERM and a hang-up, put off until what has been rendered is saved. */
#ifndef PART_APPS_RENDER_INTERRUPT_H
#define PART_APPS_RENDER_INTERRUPT_H

#include <stdbool.h>

/* Signals that the caller of this program ignores stay ignored. One more, a second later, ends it at once. */
void interrupt_defer(void);
/* As if one had come, but no signal is delivered later. */
void interrupt_request(void);
bool interrupt_is_pending(void);
/* 0 if none has come. */
int interrupt_signal(void);
/* Ends the process by the signal, if there was one, so that a shell stops its script too. */
void interrupt_deliver(void);

#endif

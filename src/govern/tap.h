/* Lets PART read a program's output. */
#ifndef PART_GOVERN_TAP_H
#define PART_GOVERN_TAP_H

#include "base/privilege.h"
#include "progress/progress.h"

typedef enum {
    /* The output goes on to PART's own streams, byte for byte, and a terminal is still one to the program. It
     * keeps flowing if PART stops or dies. */
    TAP_PASS_ON,
    /* PART alone gets it, and all of it. The program sees a terminal, so that it does not hold its lines
       back. */
    TAP_KEEP,
} tap_mode;

typedef struct output_tap output_tap;

output_tap *tap_open(tap_mode mode, const invoking_user *user, part_error *error);
/* The program's standard output and error, for child_start. */
const int *tap_program_fds(const output_tap *tap);
/* Call it once the program has been started, or has failed to start. */
void tap_program_started(output_tap *tap);

/* To poll for reading; -1 once the output has ended. */
int tap_fd(const output_tap *tap);
/* Never waits. False when there is no more for now; the chunk's bytes last until the next call. */
bool tap_read(output_tap *tap, output_chunk *chunk);
/* Once the program has ended: returns when what it wrote has been passed on, and is ready for tap_read. It
 * does not wait for descendants that keep the streams open. It does wait for a slow reader, unless a signal
 * comes, so put the cards back first. */
void tap_drain(output_tap *tap);
/* After tap_drain: false if some output could not be written, as to a full disk. The program was not told. */
bool tap_check_delivered(const output_tap *tap, part_error *error);
/* Accepts NULL. */
void tap_close(output_tap *tap);

#endif

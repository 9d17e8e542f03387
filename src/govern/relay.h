/* A relay: a small process that passes one of the program's streams on, and sends PART copies. It lives until
 * that stream closes, whatever becomes of PART. */
#ifndef PART_GOVERN_RELAY_H
#define PART_GOVERN_RELAY_H

#include "base/error.h"

#include <stddef.h>

/* A relay is this executable, run as: part-relay relay */
#define RELAY_COMMAND "relay"

enum { RELAY_COPY_BYTES = 32768 };

/* A packet on the socket for copies. It ends where its bytes do. */
typedef struct {
    double time_s;
    int after_loss;
    char bytes[RELAY_COPY_BYTES];
} relay_copy;

typedef struct {
    int copies; /* never blocks */
    /* Answers any packet, once all that was written before has been passed on, with an int: the errno with
     * which output was lost, or 0. It sends the same when it ends. */
    int control;
} relay_sockets;

/* `source` is a pipe or a pseudo-terminal's master that never blocks; the caller still closes it. */
bool relay_start(int source, int destination, relay_sockets *sockets, part_error *error);

/* The relay's whole life. */
bool relay_serve(part_error *error);

#endif

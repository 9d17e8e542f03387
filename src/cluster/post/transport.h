/* What carries messages between ranks, and the clock that they go by. No call waits for another rank.
 * Messages from one rank arrive in the order in which they were sent. */
#ifndef PART_CLUSTER_POST_TRANSPORT_H
#define PART_CLUSTER_POST_TRANSPORT_H

#include "base/error.h"

#include <stddef.h>
#include <stdint.h>

enum { COORDINATOR = 0, MAX_RANKS = 4096, MAX_MESSAGE_BYTES = 4 << 20 };

/* `data` comes from malloc, and passes to whoever gets the message. */
typedef struct {
    int peer;
    uint8_t *data;
    size_t size;
} transport_message;

typedef struct transport transport;

/* A back end's own structure begins with this one. */
struct transport {
    int rank, size;
    uint64_t clock_id; /* equal only on ranks that read the very same clock */

    /* A message that cannot be sent is dropped, and the silence gets its sender cut off. */
    void (*send)(transport *link, transport_message message);
    bool (*receive)(transport *link, transport_message *message);
    double (*now_s)(transport *link);
    void (*nap)(transport *link, double seconds);
    /* May wait for ever if a rank was lost. */
    void (*close)(transport *link);
};

/* For a job of one rank. It needs no MPI. */
transport *transport_open_alone(part_error *error);

/* Joins the job that mpirun or srun has started, through PART's MPI module. With a `tag`, its shared memory
 * lies in a folder of that name, which is removed once all have joined. MPI complains of that as it ends, so
 * it is only for a launcher that holds such words back. */
transport *transport_open_mpi(const char *tag, part_error *error);
#define TRANSPORT_MEMORY_FOLDER "/dev/shm/part-render-%s-"

/* Fails if the module was not built, or if its MPI library is not installed. */
bool transport_check_mpi(part_error *error);

/* What the module exports. It sets all but the clock, and returns NULL or the cause of its failure. */
const char *part_mpi_open(transport **link);

#endif

/* The only code that calls MPI. It uses non-blocking point-to-point calls alone, as a collective would hang
 * on a dead rank. It is a module, so that part-render starts where MPI is not installed. */
#include "base/array.h"
#include "cluster/post/transport.h"

#include <mpi.h>
#include <stdlib.h>

enum { TAG = 1 };

typedef struct {
    MPI_Request request;
    transport_message message;
} transfer;

typedef struct {
    transport link;
    ARRAY(transfer) sends, receives;
} mpi_transport;

static void send_message(transport *link, transport_message message) {
    mpi_transport *mpi = (mpi_transport *)link;
    if (ARRAY_RESERVE(mpi->sends, 1)) {
        transfer *sending = &mpi->sends.items[mpi->sends.count];
        sending->message = message;
        if (MPI_Isend(message.data, (int)message.size, MPI_BYTE, message.peer, TAG, MPI_COMM_WORLD,
                      &sending->request) == MPI_SUCCESS) {
            mpi->sends.count++;
            return;
        }
    }
    free(message.data);
}

/* One that has failed is over too, and left empty. */
static bool is_over(transfer *each) {
    int done = 0;
    if (MPI_Test(&each->request, &done, MPI_STATUS_IGNORE) == MPI_SUCCESS) return done;
    each->message.size = 0;
    return true;
}

static void forget_sent(mpi_transport *mpi) {
    size_t kept = 0;
    for (size_t i = 0; i < mpi->sends.count; i++) {
        if (is_over(&mpi->sends.items[i]))
            free(mpi->sends.items[i].message.data);
        else
            mpi->sends.items[kept++] = mpi->sends.items[i];
    }
    mpi->sends.count = kept;
}

static bool begin_receiving(mpi_transport *mpi) {
    int found = 0, size = 0;
    MPI_Status status;
    /* The first probe may only fetch the message from the network. */
    for (int attempt = 0; attempt < 2 && !found; attempt++)
        if (MPI_Iprobe(MPI_ANY_SOURCE, TAG, MPI_COMM_WORLD, &found, &status) != MPI_SUCCESS) found = 0;
    if (!found || !ARRAY_RESERVE(mpi->receives, 1)) return false;
    MPI_Get_count(&status, MPI_BYTE, &size);
    if (size < 0 || size > MAX_MESSAGE_BYTES) size = 0; /* MPI then fails it as too long */
    transfer *receiving = &mpi->receives.items[mpi->receives.count];
    receiving->message = (transport_message){status.MPI_SOURCE, malloc((size_t)size + 1), (size_t)size};
    bool began =
        receiving->message.data && MPI_Irecv(receiving->message.data, size, MPI_BYTE, status.MPI_SOURCE, TAG,
                                             MPI_COMM_WORLD, &receiving->request) == MPI_SUCCESS;
    if (!began) free(receiving->message.data);
    mpi->receives.count += began;
    return began;
}

/* A message that is stuck half-way holds up only those from the same rank. */
static bool take_received(mpi_transport *mpi, transport_message *message) {
    for (size_t i = 0; i < mpi->receives.count; i++) {
        transfer *each = &mpi->receives.items[i], *earliest = mpi->receives.items;
        while (earliest->message.peer != each->message.peer) earliest++;
        if (earliest != each || !is_over(each)) continue;
        *message = each->message;
        ARRAY_REMOVE(mpi->receives, i);
        return true;
    }
    return false;
}

static bool receive_message(transport *link, transport_message *message) {
    mpi_transport *mpi = (mpi_transport *)link;
    do {
        if (take_received(mpi, message)) return true;
    } while (begin_receiving(mpi));
    forget_sent(mpi);
    return false;
}

static void close_mpi(transport *link) {
    mpi_transport *mpi = (mpi_transport *)link;
    forget_sent(mpi);
    MPI_Finalize();
    for (size_t i = 0; i < mpi->sends.count; i++) free(mpi->sends.items[i].message.data);
    for (size_t i = 0; i < mpi->receives.count; i++) free(mpi->receives.items[i].message.data);
    free(mpi->sends.items);
    free(mpi->receives.items);
    free(mpi);
}

const char *part_mpi_open(transport **link) {
    int threading;
    if (MPI_Init_thread(NULL, NULL, MPI_THREAD_FUNNELED, &threading) != MPI_SUCCESS)
        return "MPI did not start";
    mpi_transport *mpi = calloc(1, sizeof *mpi);
    if (!mpi) return "out of memory";
    mpi->link = (transport){.send = send_message, .receive = receive_message, .close = close_mpi};
    MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN);
    MPI_Comm_rank(MPI_COMM_WORLD, &mpi->link.rank);
    MPI_Comm_size(MPI_COMM_WORLD, &mpi->link.size);
    *link = &mpi->link;
    return NULL;
}

/* The peer of `part-render --sync-only`: plain MPI_Barrier on one machine. barrier ROUNDS PAUSE_MS prints the
 * median and 99th percentile of the spread in ms, and the mean fraction of a core that a rank other than the
 * first uses. The first rank sleeps for the pause before each barrier, so that the others wait. */
#include "base/clock.h"
#include "base/number.h"

#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>

enum { MOST_ROUNDS = 10000, WARM_ROUNDS = 10 };

int main(int argc, char **argv) {
    static double woke_s[MOST_ROUNDS], first_s[MOST_ROUNDS], last_s[MOST_ROUNDS];
    if (argc != 3) return EXIT_FAILURE;
    int rounds = clamp_int((int)strtol(argv[1], NULL, 10), 1, MOST_ROUNDS), rank, size;
    double pause_s = 1e-3 * strtod(argv[2], NULL), total;
    MPI_Init(NULL, NULL);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    for (int round = 0; round < WARM_ROUNDS; round++) MPI_Barrier(MPI_COMM_WORLD);
    double began_s = clock_now_s(), cpu_s = clock_read_s(CLOCK_PROCESS_CPUTIME_ID);
    for (int round = 0; round < rounds; round++) {
        if (rank == 0 && pause_s > 0) clock_sleep(pause_s);
        MPI_Barrier(MPI_COMM_WORLD);
        woke_s[round] = clock_now_s();
    }
    double used =
        rank == 0 ? 0 : (clock_read_s(CLOCK_PROCESS_CPUTIME_ID) - cpu_s) / (clock_now_s() - began_s);
    MPI_Reduce(woke_s, first_s, rounds, MPI_DOUBLE, MPI_MIN, 0, MPI_COMM_WORLD);
    MPI_Reduce(woke_s, last_s, rounds, MPI_DOUBLE, MPI_MAX, 0, MPI_COMM_WORLD);
    MPI_Reduce(&used, &total, 1, MPI_DOUBLE, MPI_SUM, 0, MPI_COMM_WORLD);
    for (int round = 0; round < rounds; round++) last_s[round] -= first_s[round];
    if (rank == 0)
        printf("%g %g %g\n", 1e3 * quantile(last_s, rounds, 0.5), 1e3 * quantile(last_s, rounds, 0.99),
               total / (size - 1));
    MPI_Finalize();
    return EXIT_SUCCESS;
}

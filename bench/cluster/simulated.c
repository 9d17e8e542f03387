/* The real frame synchronisation under SimGrid, with each host's clock set wrong and running at a wrong rate.
 *
 *   simulated flat|tree|timed ROUNDS RANKS_PER_HOST HOSTS_PER_RACK RACKS_PER_SITE
 *
 * It prints, in simulated ms: the median and 99th percentile of the true release spread, the mean round, its
 * deviation, and the lead. */
#include "base/number.h"
#include "base/random.h"
#include "base/text.h"
#include "cluster/sync/root.h"

#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

enum { MOST_ROUNDS = 1000, WARM_UP_ROUNDS = 200, FAN_OUT = 8 };
static const double MOST_OFFSET_S = 10, MOST_DRIFT = 1e-4, DEADLINE_S = 0.25;
static const double USUAL_OVERSLEEP_S = 2e-5; /* the mean; a wake-up is never on time */

/* SimGrid gives each rank its own. */
static double offset_s, drift;
static random_stream dice;
static double woke_s[MOST_ROUNDS], ended_s[MOST_ROUNDS];

static double wrong_now_s(transport *link) {
    (void)link;
    return 100 + offset_s + (1 + drift) * MPI_Wtime();
}

/* SimGrid simulates nanosleep, but not clock_nanosleep. */
static void nap(transport *link, double seconds) {
    (void)link;
    if (seconds <= 0) return;
    seconds = seconds / (1 + drift) - USUAL_OVERSLEEP_S * log(1 - random_uniform(&dice));
    struct timespec span = {(time_t)seconds, (long)(1e9 * fmod(seconds, 1))};
    nanosleep(&span, NULL);
}

/* A measured round carries its number; one that only warms up carries nothing. */
static bool wakes(sync_member *member) {
    if (!sync_member_wakes(member)) return false;
    int round;
    memcpy(&round, member->order.common, sizeof round);
    if (member->order.common_bytes > 0) woke_s[round] = MPI_Wtime();
    return true;
}

static void follow(courier *post) {
    sync_member member;
    sync_member_init(&member, post, INFINITY);
    while (!member.stop) {
        courier_nap(post);
        for (letter received; courier_receive(post, &received);) sync_member_handle(&member, &received);
        if (wakes(&member)) sync_member_report(&member, (round_payload){0});
        sync_member_tend(&member);
    }
    sync_member_free(&member);
}

static void attend(sync_root *root) {
    courier_nap(root->self.post);
    for (letter received; courier_receive(root->self.post, &received);) sync_root_handle(root, &received);
    if (wakes(&root->self)) sync_root_report(root, (round_payload){0});
    sync_root_tend(root);
}

static void run_round(sync_root *root, const int *round) {
    sync_root_begin(root, 0, round, round ? sizeof *round : 0);
    while (!sync_root_all_reported(root)) attend(root);
    sync_root_end(root);
}

static double lead(courier *post, sync_kind kind, int rounds, const int sizes[PLACE_LEVELS]) {
    sync_root root;
    if (!sync_root_init(&root, post, &(sync_config){kind, FAN_OUT, DEADLINE_S}, NULL)) abort();
    for (int rank = 0; rank < root.count; rank++)
        for (int level = PLACE_HOST, group = rank; level >= 0; level--)
            root.peers[rank].place.names[level] = group /= sizes[level];
    for (int round = 0; round < WARM_UP_ROUNDS && !sync_root_is_warm(&root); round++) run_round(&root, NULL);
    for (int round = 0; round < rounds; round++) {
        run_round(&root, &round);
        ended_s[round] = MPI_Wtime();
    }
    sync_root_stop(&root, STOP_FINISHED);
    while (!sync_root_all_gone(&root)) attend(&root);
    double lead_s = root.lead_s;
    sync_root_free(&root);
    return lead_s;
}

static void report(int rank, int rounds, double lead_s) {
    static double first_s[MOST_ROUNDS], last_s[MOST_ROUNDS];
    MPI_Reduce(woke_s, first_s, rounds, MPI_DOUBLE, MPI_MIN, 0, MPI_COMM_WORLD);
    MPI_Reduce(woke_s, last_s, rounds, MPI_DOUBLE, MPI_MAX, 0, MPI_COMM_WORLD);
    if (rank != COORDINATOR) return;
    double mean_s = (ended_s[rounds - 1] - ended_s[0]) / (rounds - 1), variance = 0;
    for (int round = 0; round < rounds; round++) last_s[round] -= first_s[round];
    for (int round = 1; round < rounds; round++)
        variance += square(ended_s[round] - ended_s[round - 1] - mean_s) / (rounds - 1);
    printf("%g %g %g %g %g\n", 1e3 * quantile(last_s, rounds, 0.5), 1e3 * quantile(last_s, rounds, 0.99),
           1e3 * mean_s, 1e3 * sqrt(variance), 1e3 * lead_s);
}

int main(int argc, char **argv) {
    transport *link;
    int kind = argc == 6 ? text_find(argv[1], SYNC_NAMES, SYNC_KINDS) : -1, sizes[PLACE_LEVELS];
    if (kind < 0 || part_mpi_open(&link)) return EXIT_FAILURE;
    int rounds = clamp_int((int)strtol(argv[2], NULL, 10), 2, MOST_ROUNDS);
    for (int level = 0; level < PLACE_LEVELS; level++)
        sizes[level] = clamp_int((int)strtol(argv[5 - level], NULL, 10), 1, MAX_RANKS);
    link->clock_id = link->rank / sizes[PLACE_HOST];
    link->now_s = wrong_now_s;
    link->nap = nap;
    dice = random_open(1, link->clock_id);
    offset_s = random_between(&dice, -MOST_OFFSET_S, MOST_OFFSET_S);
    drift = random_between(&dice, -MOST_DRIFT, MOST_DRIFT);
    dice = random_open(2, link->rank);
    courier post = {.link = link, .crowding = 1};
    double lead_s = 0;
    if (link->rank == COORDINATOR)
        lead_s = lead(&post, (sync_kind)kind, rounds, sizes);
    else
        follow(&post);
    report(link->rank, rounds, lead_s);
    MPI_Barrier(MPI_COMM_WORLD); /* SimGrid aborts on a message to a rank that has ended */
    courier_free(&post);
    link->close(link);
    return EXIT_SUCCESS;
}

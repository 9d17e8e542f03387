/* The tree, the clocks and the watch, on a simulated clock. */
#include "../unit/check.h"

#include "base/number.h"
#include "base/random.h"
#include "cluster/sync/root.h"
#include "pigeons.h"

static const double STEP_S = 1e-4, DEADLINE_S = 0.1;

static struct {
    flock all;
    sync_root root;
    sync_member members[FLOCK_RANKS];
    bool is_frozen[FLOCK_RANKS];
    double woke_s[FLOCK_RANKS];
} job;

/* Its only caller is the last sleep before a release. */
static void note_wake_up(transport *link, double seconds) {
    job.woke_s[link->rank] = job.all.now_s + fmax(seconds, 0);
}

static void begin_job(sync_kind kind, double latency_s) {
    memset(&job, 0, sizeof job);
    flock_begin(&job.all, FLOCK_RANKS);
    job.all.latency_s = latency_s;
    assert_true(sync_root_init(&job.root, job.all.posts, &(sync_config){kind, 2, DEADLINE_S}, NULL));
    for (int rank = 0; rank < FLOCK_RANKS; rank++) job.all.lofts[rank].link.nap = note_wake_up;
    for (int rank = 1; rank < FLOCK_RANKS; rank++)
        sync_member_init(&job.members[rank], &job.all.posts[rank], 10);
}

static void end_job(void) {
    sync_root_free(&job.root);
    for (int rank = 1; rank < FLOCK_RANKS; rank++) sync_member_free(&job.members[rank]);
    flock_end(&job.all);
}

static void step(void) {
    letter received;
    job.all.now_s += STEP_S;
    if (!job.is_frozen[COORDINATOR]) {
        while (courier_receive(job.all.posts, &received)) sync_root_handle(&job.root, &received);
        if (sync_member_wakes(&job.root.self)) sync_root_report(&job.root, (round_payload){0});
        sync_root_tend(&job.root);
    }
    for (int rank = 1; rank < FLOCK_RANKS; rank++) {
        sync_member *member = &job.members[rank];
        if (job.is_frozen[rank] || member->stop) continue;
        while (courier_receive(member->post, &received)) sync_member_handle(member, &received);
        if (sync_member_wakes(member)) sync_member_report(member, member->brief);
        sync_member_tend(member);
    }
}

static void pass(double seconds) {
    for (double end_s = job.all.now_s + seconds; job.all.now_s < end_s;) step();
}

/* Returns how long it took. Every rank in it must have got its own brief. */
static double run_round(void) {
    double began_s = job.all.now_s;
    for (int rank = 0; rank < FLOCK_RANKS; rank++) job.root.peers[rank].brief.numbers[0] = (float)rank;
    sync_root_begin(&job.root, 0, NULL, 0);
    while (!sync_root_all_reported(&job.root) && job.all.now_s < began_s + 1) step();
    for (int rank = 1; rank < FLOCK_RANKS; rank++) {
        const sync_peer *peer = &job.root.peers[rank];
        assert_int_equal(peer->has_reported, !job.is_frozen[rank] && peer->in_round);
        if (peer->has_reported) assert_near(peer->record.report.numbers[0], rank, 0);
    }
    sync_root_end(&job.root);
    return job.all.now_s - began_s;
}

TEST(a_tree_enters_each_site_rack_and_host_once_and_keeps_its_fan_out) {
    enum { COUNT = 300, FAN_OUT = 3 };
    tree_member members[COUNT];
    for (int rank = 0; rank < COUNT; rank++) {
        uint64_t host = (rank * 7 + 11) % 60;
        members[rank] = (tree_member){rank, {{host / 30, host / 5, host}}, 0};
    }
    tree_arrange(members, COUNT, FAN_OUT);
    assert_int_equal(members[0].rank, 0);
    assert_int_equal(members[0].span, COUNT);
    int links[PLACE_LEVELS + 1] = {0};
    for (int parent = 0; parent < COUNT; parent++) {
        int children[PLACE_LEVELS + 1] = {0};
        for (int child = parent + 1; child < parent + members[parent].span; child += members[child].span) {
            int level = 0;
            while (level < PLACE_LEVELS &&
                   members[parent].place.names[level] == members[child].place.names[level])
                level++;
            links[level]++;
            assert_true(++children[level] <= FAN_OUT);
        }
    }
    assert_memory_equal(links, ((int[]){2 - 1, 12 - 2, 60 - 12, COUNT - 60}), sizeof links);
}

TEST(a_tree_spares_the_coordinator) {
    for (sync_kind kind = SYNC_FLAT; kind <= SYNC_TREE; kind++) {
        begin_job(kind, STEP_S);
        run_round();
        assert_int_equal(job.all.sent_to[COORDINATOR], kind == SYNC_FLAT ? FLOCK_RANKS - 1 : 2);
        end_job();
    }
}

TEST(a_clock_is_found_through_lopsided_delays) {
    random_stream dice = {1};
    clock_fit fit = {0};
    for (int trip = 0; trip < 100; trip++) {
        double sent_s = 0.25 * trip, arrived_s = sent_s + 0.01 + random_scale(&dice, 1e-5, 2e-2);
        clock_fit_add(&fit, sent_s, 500 + 1.0002 * arrived_s,
                      arrived_s + 0.01 + random_scale(&dice, 1e-6, 1e-4));
    }
    clock_map map = clock_fit_solve(&fit);
    assert_near(map.drift, 2e-4, 1e-5);
    assert_near(clock_map_there_s(&map, 26), 500 + 1.0002 * 26, 1e-4);
    assert_near(clock_map_here_s(&map, clock_map_there_s(&map, 26)), 26, 1e-9);
}

TEST(timed_ranks_wake_together_on_wrong_clocks_over_a_slow_network) {
    begin_job(SYNC_TIMED, 0.005);
    for (int rank = 0; rank < FLOCK_RANKS; rank++) {
        pigeon_loft *loft = &job.all.lofts[rank];
        loft->link.clock_id = rank;
        loft->offset_s = 1000 * sin(rank);
        loft->drift = 2e-4 * cos(3 * rank);
    }
    for (int round = 0; round < 120; round++) run_round();
    assert_true(sync_root_is_warm(&job.root));
    for (int rank = 1; rank < FLOCK_RANKS; rank++) assert_near(job.woke_s[rank], job.woke_s[0], 3e-4);
    assert_near(job.root.lead_s, 0.025, 0.006); /* the tree is four deep */
    end_job();
}

TEST(a_frozen_leader_costs_one_deadline_and_may_come_back) {
    begin_job(SYNC_TREE, STEP_S);
    run_round();
    job.is_frozen[1] = true;
    assert_near(run_round(), DEADLINE_S, 0.005);
    for (int rank = 1; rank < FLOCK_RANKS; rank++)
        assert_int_equal(job.root.peers[rank].state, rank == 1 ? PEER_SUSPECT : PEER_ACTIVE);
    assert_near(run_round(), 0, 0.005);
    job.is_frozen[1] = false;
    pass(0.01);
    run_round();
    assert_true(job.root.peers[1].has_reported);
    end_job();
}

TEST(a_rank_that_stays_silent_is_lost_for_good) {
    begin_job(SYNC_FLAT, STEP_S);
    job.is_frozen[5] = true;
    run_round();
    pass(LOST_DEADLINES * DEADLINE_S);
    job.is_frozen[5] = false;
    pass(0.01);
    assert_int_equal(job.members[5].stop, STOP_CUT_OFF);
    assert_int_equal(job.root.peers[5].state, PEER_LOST);
    sync_root_stop(&job.root, STOP_FINISHED);
    pass(0.01);
    assert_true(sync_root_all_gone(&job.root));
    assert_int_equal(job.members[6].stop, STOP_FINISHED);
    end_job();
}

TEST(a_stall_of_the_whole_job_blames_nobody) {
    begin_job(SYNC_TREE, STEP_S);
    sync_root_begin(&job.root, 0, NULL, 0);
    step();
    job.all.now_s += 3600;
    pass(0.01);
    for (int rank = 1; rank < FLOCK_RANKS; rank++) {
        assert_true(job.root.peers[rank].has_reported);
        assert_int_equal(job.members[rank].stop, STOP_NOT_YET);
    }
    end_job();
}

TEST(ranks_outwait_a_quiet_coordinator_but_not_a_dead_one) {
    begin_job(SYNC_TREE, STEP_S);
    pass(11);
    assert_int_equal(job.members[3].stop, STOP_NOT_YET);
    job.is_frozen[COORDINATOR] = true;
    pass(10.1);
    assert_int_equal(job.members[3].stop, STOP_ORPHANED);
    end_job();
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_tree_enters_each_site_rack_and_host_once_and_keeps_its_fan_out),
        cmocka_unit_test(a_tree_spares_the_coordinator),
        cmocka_unit_test(a_clock_is_found_through_lopsided_delays),
        cmocka_unit_test(timed_ranks_wake_together_on_wrong_clocks_over_a_slow_network),
        cmocka_unit_test(a_frozen_leader_costs_one_deadline_and_may_come_back),
        cmocka_unit_test(a_rank_that_stays_silent_is_lost_for_good),
        cmocka_unit_test(a_stall_of_the_whole_job_blames_nobody),
        cmocka_unit_test(ranks_outwait_a_quiet_coordinator_but_not_a_dead_one)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}

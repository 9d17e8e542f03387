/* Shares, budgets and the moving of tiles. */
#include "../unit/check.h"

#include "cluster/share/budget.h"
#include "cluster/share/deal.h"

enum { NODES = 3, TILES = 100 };
static const double TOP_SPEED = 1e6, PERIOD_S = 0.1, REST_W = 20, TILE_RAYS = 4 * 256;
static node_pool pool;
static tile_deal deal;

static int set_up(void **state) {
    (void)state;
    if (!pool_init(&pool, NODES, NULL)) return 1;
    for (int i = 0; i < NODES; i++) pool.nodes[i] = (pool_node){true, .model.speed = TOP_SPEED};
    return !deal_init(&deal, &pool, &(frame_data){.width_px = 160, .height_px = 160, .samples_per_pixel = 1},
                      NULL);
}

static int tear_down(void **state) {
    (void)state;
    deal_free(&deal);
    pool_free(&pool);
    return 0;
}

static void give_curve(int node, double awake_w, double square_w) {
    node_curve *curve = &pool.nodes[node].model.curve;
    *curve = (node_curve){TOP_SPEED, TOP_SPEED, .rest_w = REST_W};
    for (int i = 0; i < CURVE_POINTS; i++)
        curve->power_w[i] = REST_W + awake_w + square_w * pow((i + 1.0) / CURVE_POINTS, 2);
    pool.period_s = PERIOD_S;
}

/* A load of 1 is what one node can do. */
static void settle(double load) {
    for (int frame = 0; frame < 600; frame++) pool_plan(&pool, load * TOP_SPEED * PERIOD_S, frame * PERIOD_S);
}

TEST(without_a_target_all_finish_together_counting_their_transfer) {
    pool.nodes[1].model = (node_model){2 * TOP_SPEED, .lag_s = 0.01};
    pool.nodes[2].model.lag_s = 0.2;
    pool_plan(&pool, 1e5, 0);
    assert_near(pool.nodes[0].share, 0.4, 1e-6); /* 40 ms, against 30 and 10 */
    assert_near(pool.nodes[1].share, 0.6, 1e-6);
    assert_near(pool.nodes[2].share, 0, 0);
}

TEST(one_more_ray_costs_the_same_on_every_node) {
    give_curve(0, 0, 100), give_curve(1, 0, 200), give_curve(2, 0, 400);
    settle(1.4);
    for (int i = 0; i < NODES; i++) assert_near(pool.nodes[i].share, (4 >> i) / 7.0, 0.04);
}

TEST(a_node_that_does_not_pay_rests_until_it_is_needed) {
    give_curve(0, 30, 100), give_curve(1, 30, 100), give_curve(2, 60, 100);
    settle(1.2);
    assert_near(pool.nodes[2].share, 0, 0);
    assert_near(pool.nodes[0].share, 0.5, 0.04);
    pool.nodes[0].can_work = false;
    pool_plan(&pool, 1.2 * TOP_SPEED * PERIOD_S, 60);
    assert_near(pool.nodes[0].share, 0, 0);
    assert_near(pool.nodes[2].share, 0.5, 0.04);
}

TEST(a_budget_is_held_in_every_frame_and_settles_on_the_rate_that_it_buys) {
    cluster_budget budget = {.budget_w = 100};
    double release_s = 0;
    for (int frame = 0; frame < 300; frame++) {
        double work_j = 0.6 / fmax(budget.period_s, 0.05); /* haste costs energy */
        budget_charge(&budget, &(frame_bill){release_s, work_j, 39, 20}, 0.05);
        assert_true(39 + work_j / (budget.paid_s - release_s) <= 100);
        release_s = budget.paid_s;
    }
    assert_near(budget.period_s, 0.1, 1e-3);
    assert_false(budget.is_under_idle);
    budget_charge(&budget, &(frame_bill){release_s, 18, 130, 35}, 0.05);
    assert_near(budget.paid_s - release_s, (18.0 + 95) / 64, 1e-6); /* the cards doze off after a second */
    assert_false(budget.is_under_idle);
    budget_charge(&budget, &(frame_bill){release_s, 18, 130, 101}, 0.05);
    assert_true(budget.is_under_idle && budget.paid_s < release_s + 3);
}

static void begin_frame(void) {
    pool_plan(&pool, deal_rays(&deal), 0);
    deal_begin(&deal, 0);
    for (int i = 0; i < NODES; i++) deal.ranks[i].can_work = true;
}

static void deliver(int rank, int count, double now_s) {
    for (int i = 0; i < count; i++)
        assert_true(deal_accept(&deal, rank, deal.order[deal_next_range(&deal, rank, 0).first], TILE_RAYS));
    deal_note_delivery(&deal, rank, now_s, now_s);
}

TEST(a_silent_rank_s_tiles_go_to_the_others_and_count_once) {
    begin_frame();
    uint32_t late_tile = deal.order[deal.ranks[1].first_range.first];
    deal.ranks[1].can_work = false;
    deal_rescue(&deal, 0.01);
    assert_int_equal(deal.ranks[1].left_count, 0);
    assert_in_range(deal.ranks[0].left_count, TILES / 2 - 2, TILES / 2 + 2);
    assert_true(deal.ranks[0].has_news && deal.ranks[2].has_news);
    deliver(0, deal.ranks[0].left_count, 0.1);
    deliver(2, deal.ranks[2].left_count, 0.1);
    assert_int_equal(deal.left_count, 0);
    assert_false(deal_accept(&deal, 1, late_tile, TILE_RAYS));
}

TEST(a_slow_rank_is_helped_unless_it_will_be_in_time) {
    begin_frame();
    deliver(0, deal.ranks[0].left_count, 0.034);
    deliver(2, deal.ranks[2].left_count, 0.034);
    deliver(1, 4, 0.034);
    deal_balance(&deal, 1, 0.034);
    assert_int_equal(deal.ranks[1].left_count, 30);
    deal_balance(&deal, 0, 0.034);
    assert_in_range(deal.ranks[1].left_count, 3, 7);
}

TEST(a_resting_node_takes_over_from_one_that_hangs) {
    give_curve(0, 90, 100), give_curve(1, 30, 100), give_curve(2, 90, 100);
    settle(0.3);
    deal_begin(&deal, 0);
    for (int i = 0; i < NODES; i++) deal.ranks[i].can_work = true;
    deal_balance(&deal, 0.15, 0.2);
    assert_int_equal(deal.ranks[1].left_count, TILES);
    deal_balance(&deal, 0.15, 0.4);
    assert_int_equal(deal.ranks[1].left_count, 0);
}

int main(void) {
#define CASE(name) cmocka_unit_test_setup_teardown(name, set_up, tear_down)
    const struct CMUnitTest tests[] = {
        CASE(without_a_target_all_finish_together_counting_their_transfer),
        CASE(one_more_ray_costs_the_same_on_every_node),
        CASE(a_node_that_does_not_pay_rests_until_it_is_needed),
        CASE(a_budget_is_held_in_every_frame_and_settles_on_the_rate_that_it_buys),
        CASE(a_silent_rank_s_tiles_go_to_the_others_and_count_once),
        CASE(a_resting_node_takes_over_from_one_that_hangs),
        CASE(a_slow_rank_is_helped_unless_it_will_be_in_time)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}

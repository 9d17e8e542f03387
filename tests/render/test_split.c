/* The split, with simulated devices on a simulated clock. */
#include "../unit/check.h"

#include "base/number.h"
#include "render/split.h"

enum { MAX_THREADS = 8, WIDTH_PX = 640, HEIGHT_PX = 360, TILES = 40 * 23 };

typedef struct {
    int thread_count;
    double rays_per_s; /* for each thread */
    double call_s;     /* above 0 for a device that wants batches */
    double fails_at_s; /* above 0: in the frame, the first batch that ends after this fails */
} model_device;

typedef struct {
    frame_split split;
    model_device devices[SPLIT_MAX_WORKERS];
    int dear_rows_from, dear_rows_to; /* these rows of tiles cost 30 times as much */
    int deliveries[TILES], calls[SPLIT_MAX_WORKERS];
} model;

typedef struct {
    int worker;
    tile_range tiles;
    double done_s;
} model_thread;

static uint64_t rays_of(const model *m, uint32_t tile) {
    int row = (int)tile / 40;
    return (uint64_t)(row >= m->dear_rows_from && row < m->dear_rows_to ? 30 : 1) * (1000 + tile % 7 * 100);
}

static void open_model(model *m, int count, const model_device *devices) {
    *m = (model){.split.worker_count = count, .dear_rows_to = 5};
    for (int i = 0; i < count; i++) {
        m->devices[i] = devices[i];
        m->split.workers[i] = (split_worker){devices[i].thread_count, .wants_batches = devices[i].call_s > 0};
    }
    assert_true(split_create(
        &m->split, &(frame_data){.width_px = WIDTH_PX, .height_px = HEIGHT_PX, .samples_per_pixel = 1},
        NULL));
}

static void start(model *m, model_thread *thread, double now_s) {
    const model_device *device = &m->devices[thread->worker];
    thread->tiles = split_claim(&m->split, thread->worker, now_s);
    thread->done_s = thread->tiles.first < thread->tiles.end ? now_s + device->call_s : INFINITY;
    m->calls[thread->worker] += isfinite(thread->done_s);
    for (int i = thread->tiles.first; i < thread->tiles.end; i++) {
        uint32_t tile = m->split.order[i];
        m->split.measured[tile] =
            (tile_cost){rays_of(m, tile), (double)rays_of(m, tile) / device->rays_per_s};
        thread->done_s += m->split.measured[tile].seconds;
    }
}

/* Checks that every tile is delivered once, and returns the frame's time. */
static double run_frame(model *m, const double *shares) {
    model_thread threads[MAX_THREADS];
    int count = 0;
    double now_s = 0;
    memset(m->deliveries, 0, sizeof m->deliveries);
    memset(m->calls, 0, sizeof m->calls);
    for (int worker = 0; worker < m->split.worker_count; worker++)
        for (int i = 0; i < m->devices[worker].thread_count; i++)
            threads[count++] = (model_thread){worker, .done_s = INFINITY};
    split_begin(&m->split, shares);
    for (bool all_look = true;;) {
        model_thread *next = NULL;
        for (model_thread *thread = threads; thread < threads + count; thread++) {
            if (all_look && isinf(thread->done_s)) start(m, thread, now_s);
            if (isfinite(thread->done_s) && (!next || thread->done_s < next->done_s)) next = thread;
        }
        if (!next) break;
        now_s = next->done_s;
        all_look = m->devices[next->worker].fails_at_s > 0 && now_s > m->devices[next->worker].fails_at_s;
        if (all_look) split_fail(&m->split, next->worker, next->tiles);
        if (!all_look) split_deliver(&m->split, next->worker, next->tiles, now_s);
        for (int i = next->tiles.first; i < next->tiles.end && !all_look; i++)
            m->deliveries[m->split.order[i]]++;
        start(m, next, now_s);
    }
    for (int tile = 0; tile < TILES; tile++) assert_int_equal(m->deliveries[tile], 1);
    assert_int_equal(m->split.tiles_done, TILES);
    split_end(&m->split);
    return now_s;
}

static double finish_gap(const model *m) {
    double first_s = m->split.workers[0].finish_s, second_s = m->split.workers[1].finish_s;
    return fabs(first_s - second_s) / fmax(first_s, second_s);
}

static const model_device FAST_GPU = {1, 3e8, 1e-4, 0}, SLOW_GPU = {1, 7e7, 1e-4, 0}, CPU = {4, 8e6, 0, 0};

TEST(unlike_devices_finish_together_also_after_a_cut) {
    const model_device pairs[][2] = {{FAST_GPU, SLOW_GPU}, {SLOW_GPU, CPU}, {CPU, {1, 3e6, 0, 0}}};
    for (int pair = 0; pair < COUNT_OF(pairs); pair++) {
        model m;
        open_model(&m, 2, pairs[pair]);
        for (int frame = 0; frame < 20; frame++) {
            if (frame == 15) m.dear_rows_from = 12, m.dear_rows_to = 23;
            run_frame(&m, NULL);
            if (frame >= 10) assert_near(finish_gap(&m), 0, 0.05);
            if (frame >= 10 && m.devices[0].call_s > 0) assert_in_range(m.calls[0], 1, 8);
        }
        split_free(&m.split);
    }
}

TEST(one_long_frame_is_balanced_with_no_history) {
    model m;
    open_model(&m, 2, (model_device[]){{1, 2e5, 1e-4, 0}, {1, 8e5, 1e-4, 0}});
    run_frame(&m, NULL);
    assert_near(finish_gap(&m), 0, 0.05);
    split_free(&m.split);
}

TEST(a_very_slow_device_does_not_hold_the_frame_up) {
    model alone, helped;
    open_model(&alone, 1, &FAST_GPU);
    open_model(&helped, 2, (model_device[]){FAST_GPU, {4, 3e5, 0, 0}});
    for (int frame = 0; frame < 5; frame++) {
        double alone_s = run_frame(&alone, NULL), helped_s = run_frame(&helped, NULL);
        if (frame > 1) assert_true(helped_s < 1.05 * alone_s);
        if (frame > 1) assert_int_equal(alone.calls[0], 1);
    }
    split_free(&alone.split);
    split_free(&helped.split);
}

TEST(a_device_that_stalled_once_is_tried_again) {
    model m;
    open_model(&m, 2, (model_device[]){FAST_GPU, {1, 3e8, 0.2, 0}});
    run_frame(&m, NULL);
    m.devices[1] = FAST_GPU;
    for (int frame = 0; frame < 20; frame++) run_frame(&m, NULL);
    assert_near(m.split.workers[1].share, 0.5, 0.05);
    split_free(&m.split);
}

TEST(given_shares_are_of_the_cost_whatever_the_speeds) {
    model m;
    open_model(&m, 3, (model_device[]){FAST_GPU, CPU, SLOW_GPU});
    m.dear_rows_to = 1; /* few tiles hold most of the cost, so equal numbers of them would not do */
    run_frame(&m, NULL);
    for (int step = 1; step < 30; step++) {
        run_frame(&m, (double[]){step, 30 - step, 0});
        assert_near(m.split.workers[0].share, step / 30.0, 0.01);
        assert_near(m.split.workers[1].share, 1 - step / 30.0, 0.01);
        assert_int_equal(m.calls[2], 0);
    }
    split_free(&m.split);
}

TEST(a_given_share_of_less_than_a_tile_gets_one_ever_more_seldom) {
    for (int starved = 0; starved < 3; starved++) {
        model m;
        open_model(&m, 3, (model_device[]){FAST_GPU, FAST_GPU, FAST_GPU});
        run_frame(&m, NULL);
        double shares[] = {1, 1, 1};
        shares[starved] = 1e-9;
        int served = 0;
        for (int frame = 0; frame < 40; frame++) {
            run_frame(&m, shares);
            served += m.split.workers[starved].share > 0;
            assert_near(m.split.workers[starved].share, 0, 0.01);
        }
        assert_int_equal(served, 6);
        split_free(&m.split);
    }
}

TEST(a_slow_device_gets_no_tile_of_a_small_part_for_the_sake_of_timing_it) {
    model m;
    open_model(&m, 2, (model_device[]){FAST_GPU, CPU});
    split_choose(&m.split, (uint32_t[]){0, 1, 2, 3}, 4);
    split_begin(&m.split, (double[]){20, 1});
    tile_range tiles = split_claim(&m.split, 1, 0);
    assert_int_equal(tiles.first, tiles.end);
    split_free(&m.split);
}

TEST(the_others_redo_a_failed_devices_tiles) {
    for (int governed = 0; governed <= 1; governed++) {
        model m;
        open_model(&m, 3, (model_device[]){{2, 1e7, 1e-4, 0}, CPU, SLOW_GPU});
        const double *shares = governed ? (double[]){1, 0, 0} : NULL;
        run_frame(&m, shares);
        m.devices[0].fails_at_s = 1e-3;
        run_frame(&m, shares);
        assert_true(m.split.workers[0].has_failed);
        run_frame(&m, shares);
        assert_int_equal(m.calls[0], 0);
        split_free(&m.split);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(unlike_devices_finish_together_also_after_a_cut),
        cmocka_unit_test(one_long_frame_is_balanced_with_no_history),
        cmocka_unit_test(a_very_slow_device_does_not_hold_the_frame_up),
        cmocka_unit_test(a_device_that_stalled_once_is_tried_again),
        cmocka_unit_test(given_shares_are_of_the_cost_whatever_the_speeds),
        cmocka_unit_test(a_given_share_of_less_than_a_tile_gets_one_ever_more_seldom),
        cmocka_unit_test(a_slow_device_gets_no_tile_of_a_small_part_for_the_sake_of_timing_it),
        cmocka_unit_test(the_others_redo_a_failed_devices_tiles),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

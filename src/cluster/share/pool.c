#include "cluster/share/pool.h"

#include "base/number.h"

#include <stdlib.h>

static const double GUESSED_SPEED = 4e6, SPEED_GAIN = 0.4, LAG_GAIN = 0.1, FORGIVENESS = 0.05;
static const double RISE_GAIN = 0.4, FALL_GAIN = 0.05;
/* Until the governors have probed their cards, the curves are guesses. */
static const double LEARNING_S = 5, PLAN_EVERY_S = 0.2, SETTLED_S = 3;
static const double SHARE_GAIN = 0.25, MOST_RISE = 0.025, LEAST_SHARE_OF_EVEN = 0.04;

bool pool_init(node_pool *pool, int count, part_error *error) {
    *pool = (node_pool){.nodes = calloc((size_t)count, sizeof *pool->nodes),
                        .division = calloc((size_t)count, sizeof *pool->division),
                        .count = count,
                        .began_s = UNKNOWN};
    return (pool->nodes && pool->division) || FAIL_MEMORY(error);
}

void pool_free(node_pool *pool) {
    free(pool->nodes);
    free(pool->division);
}

static double usual_speed(const node_pool *pool) {
    double total = 0;
    int count = 0;
    for (int i = 0; i < pool->count; i++)
        total += pool->nodes[i].model.speed, count += pool->nodes[i].model.speed > 0;
    return count > 0 ? total / count : GUESSED_SPEED;
}

double pool_speed(const node_pool *pool, int node) {
    return pool->nodes[node].model.speed > 0 ? pool->nodes[node].model.speed : usual_speed(pool);
}

void pool_observe(node_pool *pool, int node, double rays, double busy_s, double lag_s) {
    node_model *model = &pool->nodes[node].model;
    if (!(rays > 0 && busy_s > 0)) {
        model->speed = fmax(pool_speed(pool, node) / 2, 1);
        return;
    }
    model->speed += (model->speed > 0 ? SPEED_GAIN : 1) * (rays / busy_s - model->speed);
    /* One stall is no property of the link. */
    model->lag_s += LAG_GAIN * (clamp(lag_s, 0, 4 * model->lag_s + 0.002) - model->lag_s);
}

/* A node that looked too slow to use is tried again in time. */
void pool_observe_idle(node_pool *pool, int node) {
    node_model *model = &pool->nodes[node].model;
    if (pool->goes_by_power || model->speed == 0) return;
    model->lag_s *= 1 - FORGIVENESS;
    if (model->speed < usual_speed(pool)) model->speed *= 1 + FORGIVENESS;
}

/* A governed node's speed as seen is only that of the clocks that its share called for. */
static double full_speed(const node_pool *pool, int node) {
    double top = pool->nodes[node].model.curve.top_speed;
    return top > 0 ? top : pool_speed(pool, node);
}

static void share_by_speed(node_pool *pool) {
    double finish_s = INFINITY, total = 0;
    for (int pass = 0; pass < 8; pass++) { /* each leaves out those whose lag alone is longer */
        double speed = 0, rays = pool->rays;
        for (int i = 0; i < pool->count; i++) {
            if (!pool->nodes[i].can_work || pool->nodes[i].model.lag_s >= finish_s) continue;
            speed += full_speed(pool, i);
            rays += full_speed(pool, i) * pool->nodes[i].model.lag_s;
        }
        finish_s = rays / speed + 1e-9;
    }
    for (int i = 0; i < pool->count; i++) {
        pool_node *node = &pool->nodes[i];
        total += node->share = node->can_work * full_speed(pool, i) * fmax(0, finish_s - node->model.lag_s);
        pool->division[i].works = node->share > 0;
    }
    for (int i = 0; i < pool->count; i++) pool->nodes[i].share /= total;
}

/* Whether the present shares are for a node that has gone, or too much for one. */
static bool is_urgent(const node_pool *pool) {
    for (const pool_node *node = pool->nodes; node < pool->nodes + pool->count; node++)
        if (node->share > 0 &&
            (!node->can_work || node->share * pool->rays > node->model.curve.top_speed * pool->period_s))
            return true;
    return false;
}

/* All move the same part of the way, so that the shares keep their sum. A node that wakes starts flat out. */
static void move_shares(node_pool *pool, bool at_once) {
    double speed = 0, part = at_once ? 1 : SHARE_GAIN, total = 0;
    for (int i = 0; i < pool->count; i++) speed += pool->division[i].speed;
    for (int i = 0; i < pool->count && !at_once; i++) {
        double share = pool->nodes[i].share, rise = pool->division[i].speed / speed - share;
        at_once = share == 0 && rise > 0;
        if (rise > 0) part = at_once ? 1 : fmin(part, MOST_RISE * share / rise);
    }
    for (int i = 0; i < pool->count; i++) {
        double *share = &pool->nodes[i].share;
        *share += part * (pool->division[i].speed / speed - *share);
        if (!pool->division[i].works && *share < LEAST_SHARE_OF_EVEN / pool->count) *share = 0;
        total += *share;
    }
    for (int i = 0; i < pool->count; i++) pool->nodes[i].share /= total;
}

static bool share_by_power(node_pool *pool, double now_s) {
    bool urgent = is_urgent(pool);
    if (!urgent && pool->goes_by_power && now_s < pool->planned_s + PLAN_EVERY_S) return true;
    pool->planned_s = now_s;
    int set = 0;
    for (int i = 0; i < pool->count; i++) {
        pool->division[i].curve = pool->nodes[i].can_work ? &pool->nodes[i].model.curve : NULL;
        set += (i + 1) * pool->division[i].works;
    }
    bool may_rest = now_s > pool->changed_s + SETTLED_S;
    if (!division_choose(pool->division, pool->count, pool->rays / pool->period_s, may_rest)) return false;
    for (int i = 0; i < pool->count; i++) set -= (i + 1) * pool->division[i].works;
    if (set != 0) pool->changed_s = now_s;
    move_shares(pool, urgent);
    return true;
}

void pool_plan(node_pool *pool, double rays, double now_s) {
    pool->began_s = known_or(pool->began_s, now_s);
    bool by_power = pool->period_s > 0 && now_s > pool->began_s + LEARNING_S;
    for (const pool_node *node = pool->nodes; node < pool->nodes + pool->count; node++)
        by_power &= !node->can_work || curve_has_power(&node->model.curve);
    pool->rays += (!by_power ? 1 : rays > pool->rays ? RISE_GAIN : FALL_GAIN) * (fmax(rays, 1) - pool->rays);
    pool->goes_by_power = by_power && share_by_power(pool, now_s);
    if (!pool->goes_by_power) share_by_speed(pool);
}

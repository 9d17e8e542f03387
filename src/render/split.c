#include "render/split.h"

#include <stdlib.h>

static const double GUESSED_RAYS_PER_SAMPLE = 4, GUESSED_RAYS_PER_S = 4e6;
enum { FIRST_RETRY_FRAMES = 4 };
static const double MIN_USEFUL_SHARE = 0.05;
static const double HISTORY_KEPT = 0.5; /* of the past, at each frame */
/* A batch is short enough for a progress bar and a GPU's watchdog. While balancing it takes only part of the
 * time that is left, so that the last ones are small; below the minimum, its overhead would dominate. */
static const double MAX_BATCH_S = 0.1, MIN_BATCH_S = 5e-4, BATCH_OF_TIME_LEFT = 0.7;
/* A speed that was measured on little work is trusted only so far. */
static const double MAX_BATCH_OF_DONE = 8;
/* Streamed batches shrink, so that each is sent while the next renders, and little is left to send at the
 * end. */
static const double STREAMED_OF_LEFT = 0.45, LEAST_STREAMED = 0.09;

static uint32_t common_divisor(uint32_t a, uint32_t b) {
    while (b) {
        uint32_t rest = a % b;
        a = b;
        b = rest;
    }
    return a;
}

/* A golden-ratio walk, so that shares hold even after a cut. */
void split_scatter(uint32_t *order, uint32_t count) {
    uint32_t stride = (uint32_t)(0.618034 * count);
    while (common_divisor(stride, count) != 1) stride++;
    for (uint64_t i = 0; i < count; i++) order[i] = i * stride % count;
}

void split_choose(frame_split *split, const uint32_t *tiles, int count) {
    memcpy(split->order, tiles, (size_t)count * sizeof *tiles);
    split->chosen_count = count;
}

static uint32_t side_of_tile_px(uint32_t index, uint32_t image_side_px) {
    uint32_t left_px = image_side_px - index * TILE_SIDE_PX;
    return left_px < TILE_SIDE_PX ? left_px : TILE_SIDE_PX;
}

bool split_create(frame_split *split, const frame_data *frame, part_error *error) {
    uint32_t across = tiles_along(frame->width_px);
    size_t count = split->tile_count = (int)(across * tiles_along(frame->height_px)), most_orphans = 0;
    for (int i = 0; i < split->worker_count; i++) most_orphans += split->workers[i].thread_count + 1;
    split->order = calloc(count, sizeof *split->order);
    split->delivered = calloc(count, sizeof *split->delivered);
    split->cost_before = calloc(count + 1, sizeof *split->cost_before);
    split->measured = calloc(count, sizeof *split->measured);
    split->cost = calloc(count, sizeof *split->cost);
    split->worker_of = calloc(count, sizeof *split->worker_of);
    if (!split->order || !split->delivered || !split->cost_before || !split->measured || !split->cost ||
        !split->worker_of || !ARRAY_RESERVE(split->orphans, most_orphans))
        return FAIL_MEMORY(error);
    split->chosen_count = split->tile_count;
    for (uint32_t tile = 0; tile < count; tile++) split->order[tile] = tile;
    if (split->worker_count > 1) split_scatter(split->order, count);
    for (uint32_t tile = 0; tile < count; tile++)
        split->cost[tile] = GUESSED_RAYS_PER_SAMPLE * frame->samples_per_pixel *
                            side_of_tile_px(tile % across, frame->width_px) *
                            side_of_tile_px(tile / across, frame->height_px);
    return true;
}

void split_free(frame_split *split) {
    free(split->order);
    free(split->delivered);
    free(split->cost_before);
    free(split->measured);
    free(split->cost);
    free(split->worker_of);
    free(split->orphans.items);
}

static bool is_empty(tile_range range) { return range.first == range.end; }
static double cost_of(const frame_split *split, tile_range range) {
    return split->cost_before[range.end] - split->cost_before[range.first];
}

/* Cost for each second of wall time, all its threads together. */
static double speed_of(const split_worker *worker) {
    double seconds = worker->past_s + worker->finish_s;
    if (worker->has_failed) return 0;
    return seconds > 0 ? (worker->past_cost + worker->cost_done) / seconds
                       : GUESSED_RAYS_PER_S * worker->thread_count;
}

static bool is_power_of_two(uint32_t count) { return (count & (count - 1)) == 0; }

/* A worker whose given share comes to no tile would never be timed again, so at ever longer intervals its
 * weight is raised to that of the dearest tile. Only a whole frame shows who that is. Returns the new total.
 */
static double feed_the_starved(frame_split *split, double dearest_cost, double *weights, double total) {
    double tile_share = fmin(dearest_cost / split->cost_before[split->chosen_count], 0.5), added = 0;
    for (int i = 0; i < split->worker_count; i++) {
        uint32_t *frames = &split->workers[i].starved_frames;
        *frames = weights[i] > 0 && weights[i] < tile_share * total ? *frames + 1 : 0;
        if (*frames == 0 || !is_power_of_two(*frames)) continue;
        double lacking = (tile_share * total - weights[i]) / (1 - tile_share);
        weights[i] += lacking;
        added += lacking;
    }
    return total + added;
}

void split_begin(frame_split *split, const double *shares) {
    double weights[SPLIT_MAX_WORKERS], total = 0, so_far = 0;
    for (int i = 0; i < split->worker_count; i++) {
        split_worker *worker = &split->workers[i];
        worker->finish_s = worker->cost_done = worker->cost_in_hand = worker->due_s = 0;
        total += weights[i] = shares && !worker->has_failed && shares[i] > 0 ? shares[i] : 0;
    }
    split->is_balancing = !(total > 0);
    for (int i = 0; i < split->worker_count && split->is_balancing; i++)
        total += weights[i] = speed_of(&split->workers[i]);
    double *before = split->cost_before, dearest_cost = 0;
    for (int i = 0; i < split->chosen_count; i++) {
        double cost = split->cost[split->order[i]];
        before[i + 1] = before[i] + cost;
        if (cost > dearest_cost) dearest_cost = cost;
    }
    if (!split->is_balancing && split->chosen_count == split->tile_count)
        total = feed_the_starved(split, dearest_cost, weights, total);
    for (int i = 0, end = 0; i < split->worker_count; i++) {
        int first = end;
        so_far += weights[i];
        double boundary = so_far / total * before[split->chosen_count];
        while (end < split->chosen_count && (before[end] + before[end + 1]) / 2 <= boundary) end++;
        split->workers[i].queue = (tile_range){first, end};
        split->workers[i].cost_given = before[end] - before[first];
    }
    split->tiles_done = 0;
    split->orphans.count = 0;
}

static double cost_left(const frame_split *split, const split_worker *worker, double now_s) {
    return cost_of(split, worker->queue) + speed_of(worker) * fmax(worker->due_s - now_s, 0);
}

/* The worker that is furthest behind, if this one could finish that one's last tile sooner. */
static split_worker *find_laggard(frame_split *split, const split_worker *helper, double now_s) {
    split_worker *laggard = NULL;
    double longest_s = 0;
    for (split_worker *other = split->workers; other < split->workers + split->worker_count; other++) {
        if (is_empty(other->queue)) continue;
        double tile = cost_of(split, (tile_range){other->queue.end - 1, other->queue.end});
        double left_s = fmax(cost_left(split, other, now_s), tile * other->thread_count) / speed_of(other);
        bool is_measured = other->past_s + other->finish_s > 0;
        if (left_s <= longest_s || (is_measured && tile * helper->thread_count / speed_of(helper) > left_s))
            continue;
        laggard = other;
        longest_s = left_s;
    }
    return laggard;
}

static double batch_cost(const frame_split *split, const split_worker *worker, double now_s) {
    if (!worker->wants_batches) return 0;
    double cost = 0, speed = 0, seconds = MAX_BATCH_S;
    for (int i = 0; i < split->worker_count; i++) {
        cost += cost_left(split, &split->workers[i], now_s);
        speed += speed_of(&split->workers[i]);
    }
    if (split->is_balancing && speed > speed_of(worker))
        seconds = fmin(fmax(BATCH_OF_TIME_LEFT * cost / speed, MIN_BATCH_S), seconds);
    double most = MAX_BATCH_OF_DONE * (worker->past_cost + worker->cost_done);
    if (split->is_streamed && worker->cost_given > 0)
        most = fmin(most, fmax(STREAMED_OF_LEFT * cost_of(split, worker->queue),
                               LEAST_STREAMED * worker->cost_given));
    return fmin(seconds * speed_of(worker), most) / worker->thread_count;
}

/* At least one tile of a range that is not empty. */
static tile_range take(const frame_split *split, tile_range *from, double cost, bool from_end) {
    int count = 1, size = from->end - from->first;
    while (count < size &&
           cost_of(split, from_end ? (tile_range){from->end - count - 1, from->end}
                                   : (tile_range){from->first, from->first + count + 1}) <= cost)
        count++;
    if (from_end) {
        from->end -= count;
        return (tile_range){from->end, from->end + count};
    }
    from->first += count;
    return (tile_range){from->first - count, from->first};
}

tile_range split_claim(frame_split *split, int worker_index, double now_s) {
    split_worker *worker = &split->workers[worker_index];
    if (worker->has_failed) return (tile_range){0, 0};
    while (split->orphans.count > 0 && is_empty(split->orphans.items[split->orphans.count - 1]))
        split->orphans.count--;
    tile_range *source = &worker->queue;
    if (is_empty(*source) && split->orphans.count > 0)
        source = &split->orphans.items[split->orphans.count - 1];
    split_worker *laggard =
        is_empty(*source) && split->is_balancing ? find_laggard(split, worker, now_s) : NULL;
    if (laggard) source = &laggard->queue;
    if (is_empty(*source)) return *source;
    tile_range tiles = take(split, source, batch_cost(split, worker, now_s), laggard != NULL);
    worker->cost_in_hand += cost_of(split, tiles);
    worker->due_s = now_s + worker->cost_in_hand / speed_of(worker);
    return tiles;
}

void split_deliver(frame_split *split, int worker_index, tile_range tiles, double now_s) {
    split_worker *worker = &split->workers[worker_index];
    for (int i = tiles.first; i < tiles.end; i++) {
        split->worker_of[split->order[i]] = worker_index;
        split->delivered[split->tiles_done++] = split->order[i];
    }
    worker->cost_in_hand -= cost_of(split, tiles);
    worker->cost_done += cost_of(split, tiles);
    worker->finish_s = worker->due_s = now_s;
}

void split_fail(frame_split *split, int worker_index, tile_range tiles) {
    split_worker *worker = &split->workers[worker_index];
    split->orphans.items[split->orphans.count++] = tiles;
    if (!is_empty(worker->queue)) split->orphans.items[split->orphans.count++] = worker->queue;
    worker->queue.first = worker->queue.end;
    worker->has_failed = true;
}

/* One stall can make a device look too slow to use, so its speed is forgotten at ever longer intervals. */
static void rest(split_worker *worker) {
    uint32_t frames = ++worker->idle_frames;
    if (frames >= FIRST_RETRY_FRAMES && is_power_of_two(frames)) worker->past_cost = worker->past_s = 0;
}

void split_end(frame_split *split) {
    double rays[SPLIT_MAX_WORKERS] = {0}, seconds[SPLIT_MAX_WORKERS] = {0};
    split->rays = 0;
    const uint32_t *end = split->delivered + split->tiles_done;
    for (const uint32_t *each = split->delivered; each < end; each++) {
        uint32_t tile = *each;
        tile_cost *measured = &split->measured[tile];
        measured->seconds = fmax(measured->seconds, 1e-9); /* a coarse clock may not have moved */
        rays[split->worker_of[tile]] += (double)measured->rays;
        seconds[split->worker_of[tile]] += measured->seconds;
        split->rays += measured->rays;
    }
    for (int i = 0; i < split->worker_count; i++) {
        split_worker *worker = &split->workers[i];
        worker->share = rays[i] / (double)split->rays;
        worker->device_s = seconds[i];
        if (rays[i] == 0) {
            if (split->is_balancing) rest(worker);
            continue;
        }
        if (worker->share > MIN_USEFUL_SHARE) worker->idle_frames = 0;
        worker->device_s_per_cost = seconds[i] / rays[i];
        worker->past_cost = HISTORY_KEPT * (worker->past_cost + rays[i]);
        worker->past_s = HISTORY_KEPT * (worker->past_s + worker->finish_s);
    }
    for (const uint32_t *tile = split->delivered; tile < end; tile++)
        split->cost[*tile] =
            split->measured[*tile].seconds / split->workers[split->worker_of[*tile]].device_s_per_cost;
}

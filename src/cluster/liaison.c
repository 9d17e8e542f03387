#include "cluster/liaison.h"

#include "base/clock.h"
#include "base/number.h"
#include "client/member.h"

#include <stdlib.h>

static const double SPEED_GAIN = 0.3;

void liaison_open(liaison *line, render_device *const *devices, const frame_split *split) {
    const char *name = secure_getenv(CHANNEL_VARIABLE);
    *line = (liaison){.devices = devices,
                      .device_count = split->worker_count,
                      .socket = name ? socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0) : -1,
                      .last_end_s = UNKNOWN};
    if (name && line->socket >= 0)
        line->shared = (channel_with_node *)member_join(line->socket, name, &line->shared_bytes);
    if (line->shared && line->shared_bytes < sizeof *line->shared) liaison_close(line); /* an older `part` */
    if (!line->shared) return;
    atomic_store(&line->shared->node.wants_offers, true);
    for (int i = 0; i < line->device_count; i++)
        line->slots[i] = split->workers[i].has_failed
                             ? -1
                             : member_add_name(&line->shared->earlier.memory, devices[i]->id);
}

void liaison_close(liaison *line) {
    if (line->shared) munmap(line->shared, line->shared_bytes);
    if (line->socket >= 0) close(line->socket);
    line->shared = NULL;
    line->socket = -1;
}

double liaison_period_s(liaison *line) {
    if (!line->shared) return 0;
    member_read_plan(&line->shared->earlier.memory, clock_now_s(), &line->plan);
    return line->plan.period_s;
}

void liaison_set_budget_period(liaison *line, double period_s) {
    if (!line->shared || !(period_s >= 0)) return;
    atomic_store(&line->shared->node.budget_period_us, (uint32_t)fmin(1e6 * period_s, UINT32_MAX));
}

double liaison_take_work_j(liaison *line, double *steady_w) {
    *steady_w = 0;
    uint32_t count = line->shared ? atomic_load(&line->shared->node.draw_count) : 0;
    if (count == 0) return 0;
    channel_draw draw = line->shared->node.draws[count % 2];
    channel_plan plan;
    /* When a governor dies, its cards go back to full speed. */
    bool is_governed = member_read_plan(&line->shared->earlier.memory, clock_now_s(), &plan);
    double work_j = 0;
    for (int slot = 0; slot < CHANNEL_GPUS; slot++) {
        line->most_busy_w[slot] = fmax(line->most_busy_w[slot], draw.busy_w[slot]);
        work_j += line->unpaid_s[slot] * (is_governed ? draw.busy_w[slot] : line->most_busy_w[slot]);
        line->unpaid_s[slot] = 0;
    }
    *steady_w = draw.steady_w;
    return work_j;
}

void liaison_begin_frame(liaison *line, double overhead_s) {
    double now_s = clock_now_s();
    liaison_period_s(line);
    line->frame = (channel_frame){.ready_s = fmin(now_s, line->last_end_s + overhead_s), .start_s = now_s};
    line->rays[line->frame_count % LIAISON_FRAMES] = 0;
    for (int i = 0; i < line->device_count; i++)
        line->shares[i] = line->slots[i] < 0 ? 0 : line->plan.share[line->slots[i]];
}

const double *liaison_shares(const liaison *line) {
    return line->shared && line->frame_count > 0 ? line->shares : NULL;
}

void liaison_add_work(liaison *line, const frame_split *split, bool is_in_frame) {
    if (is_in_frame) line->rays[line->frame_count % LIAISON_FRAMES] += (double)split->rays;
    for (int i = 0; i < line->device_count; i++) {
        if (line->slots[i] < 0) continue;
        line->unpaid_s[line->slots[i]] += split_busy_s(&split->workers[i]);
        if (!is_in_frame) continue;
        line->frame.share[line->slots[i]] += (float)(split->workers[i].share * (double)split->rays);
        line->frame.seconds[line->slots[i]] += (float)split_busy_s(&split->workers[i]);
    }
}

void liaison_end_frame(liaison *line, const frame_split *split) {
    double rays = line->rays[line->frame_count % LIAISON_FRAMES];
    if (!line->shared || rays == 0) return;
    channel_frame *frame = &line->frame;
    for (int slot = 0; slot < CHANNEL_GPUS; slot++) frame->share[slot] /= (float)rays;
    line->last_end_s = frame->end_s = clock_now_s();
    member_post_frame(&line->shared->earlier.memory, frame);
    line->frame_count++;
    if (line->plan.wake_over_s > 0 && frame->end_s - frame->start_s > line->plan.wake_over_s)
        member_wake_governor(line->socket);
    /* A governor plans for every device that it has heard of, so after a failure it is met anew. */
    for (int i = 0; i < line->device_count && line->shared; i++) {
        if (!split->workers[i].has_failed || line->slots[i] < 0) continue;
        liaison_close(line);
        liaison_open(line, line->devices, split);
    }
}

bool liaison_read_curve(liaison *line, node_curve *curve, double *target_period_s) {
    _Static_assert((int)CURVE_POINTS == (int)CHANNEL_OFFER_POINTS, "a curve has every point");
    uint32_t count = line->shared ? atomic_load(&line->shared->node.offer_count) : line->offer_count;
    if (count == line->offer_count) return false;
    channel_offer offer = line->shared->node.offers[count % 2];
    atomic_thread_fence(memory_order_acquire);
    if (atomic_load(&line->shared->node.offer_count) != count) return false;
    line->offer_count = count;
    double age = line->frame_count - offer.frame_count;
    if (!(offer.frame_count >= 1 && age >= 0 && age < LIAISON_FRAMES - 1 && offer.full_speed_s > 0))
        return false;
    double speed = line->rays[(uint32_t)(offer.frame_count - 1) % LIAISON_FRAMES] / offer.full_speed_s;
    line->top_speed += (line->top_speed > 0 ? SPEED_GAIN : 1) * (speed - line->top_speed);
    *curve = (node_curve){line->top_speed, offer.usable * line->top_speed, .rest_w = offer.rest_w};
    memcpy(curve->power_w, offer.power_w, sizeof curve->power_w);
    *target_period_s = offer.period_s;
    return true;
}

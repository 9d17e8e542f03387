/* The tick, which keeps the open cards in step with their jobs. */
#include "daemon/hall.h"

#include "base/clock.h"
#include "daemon/arbiter.h"
#include "daemon/post.h"
#include "daemon/rationing.h"
#include "daemon/roll.h"
#include "daemon/ward.h"

#include <stdarg.h>

static const bucket_size LOG_ALLOWANCE = {2, 200};

static void tick(uv_timer_t *timer) {
    daemon_hall *hall = timer->data;
    double now_s = clock_now_s();
    ward_review(hall, now_s);
    roll_call(hall, now_s);
    for (size_t i = 0; i < hall->posts.count; i++) {
        post_collect(hall->posts.items[i], now_s);
        post_survey(hall->posts.items[i], now_s);
    }
    rationing_tick(hall, now_s);
    for (size_t i = 0; i < hall->posts.count; i++) post_review(hall->posts.items[i], now_s);
    posts_forget_unknown(hall);
    if (!posts_are_idle(hall)) return;
    if (hall->ending && hall->errands.away == 0) uv_stop(&hall->loop);
    if (!hall->ending && !roll_is_wanted(hall, now_s)) uv_timer_stop(timer);
}

static void hear_changes(uv_async_t *bell) {
    daemon_hall *hall = bell->data;
    double now_s = clock_now_s();
    for (size_t i = 0; i < hall->posts.count; i++) {
        card_post *post = hall->posts.items[i];
        if (!atomic_exchange(&post->has_changed, false)) continue;
        post_collect(post, now_s);
        arbiter_announce(post, now_s);
    }
}

void hall_open_tick(daemon_hall *hall) {
    uv_timer_init(&hall->loop, &hall->tick);
    uv_async_init(&hall->loop, &hall->changed, hear_changes);
    hall->tick.data = hall->changed.data = hall;
}

void hall_wake(daemon_hall *hall) {
    if (!uv_is_active((uv_handle_t *)&hall->tick))
        uv_timer_start(&hall->tick, tick, 0, (uint64_t)(1e3 * HALL_TICK_S));
}

void hall_log_sparingly(daemon_hall *hall, const char *format, ...) {
    if (!bucket_take(&hall->log_allowance, LOG_ALLOWANCE, 1, clock_now_s())) return;
    char line[1024];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(line, sizeof line, format, arguments);
    va_end(arguments);
    notify(&hall->options->log, "%s", line);
}

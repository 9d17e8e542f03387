#include "control/guard.h"

static const double FLOOR_MARGIN = 1.05, FLOOR_HOLD_S = 0.04;
static const double HITCH_MEMORY_FRAMES = 32, HABIT_HITCHES = 5, HABIT_HOLD_S = 10;
static const double WINDOW_S = 0.6, MISSED_BELOW = 0.98, REPORT_AFTER_S = 2;
static const double SAME_RATE = 0.97, CHANGED_RATE = 0.88, SATURATED = 0.92, WANTED_UTILIZATION = 0.8;
static const double FIRST_RETEST_S = 8, LAST_RETEST_S = 120, LOWEST_LIMIT = 0.35, MINOR_PART = 0.5;
enum { WINDOW_FRAMES = 6 };

void guard_init(frame_guard *guard, double period_s) {
    *guard = (frame_guard){.period_s = period_s, .best_fps = UNKNOWN, .retest_wait_s = FIRST_RETEST_S};
    guard_pause(guard);
}

/* The target is still being missed, so the time for which it has been goes on counting. */
static void forget_limit(frame_guard *guard) {
    guard->limit_speed = INFINITY;
    guard->last_start_s = UNKNOWN;
    guard->window = (guard_window){0};
    guard->retest_s = guard->settled_s = -INFINITY;
    guard->late_in_a_row = 0;
    guard->descending = false;
}

void guard_pause(frame_guard *guard) {
    forget_limit(guard);
    guard->missing_s = 0;
}

static void raise_floor(frame_guard *guard, double work, double now_s, const guard_view *view) {
    guard->floor_speed = fmin(FLOOR_MARGIN * work / guard->period_s, view->top_speed);
    guard->floor_until_s = now_s + view->delay_s + FLOOR_HOLD_S;
}

void guard_scene_cut(frame_guard *guard, bool heavier, double work, double now_s, const guard_view *view) {
    /* A limit was proven on the old scene. Just after it moves, though, a "cut" is its own doing. So is a
     * lighter one on the way down, where a frame that the card has not timed seems to be less work at each
     * step. */
    bool is_own_doing = now_s <= guard->settled_s + WINDOW_S || (guard->descending && !heavier);
    if (isfinite(guard->limit_speed) && !is_own_doing) forget_limit(guard);
    if (heavier)
        raise_floor(guard, fmax(work, guard->floor_speed * guard->period_s / FLOOR_MARGIN), now_s, view);
}

void guard_update(frame_guard *guard, double now_s) {
    if (now_s > guard->floor_until_s) guard->floor_speed = 0;
    if (now_s <= guard->held_until_s) guard->floor_speed = fmax(guard->floor_speed, guard->held_speed);
}

void guard_rescale(frame_guard *guard, double factor) {
    guard->floor_speed *= factor;
    guard->held_speed *= factor;
    guard->hitch_work *= factor;
    guard->limit_speed *= factor;
    guard->proven_speed *= factor;
    guard->window.slowest *= factor;
}

static void set_limit(frame_guard *guard, double speed, double now_s, const guard_view *view) {
    guard->limit_speed = speed;
    guard->settled_s = now_s + view->delay_s;
}

static void step_down(frame_guard *guard, double from_speed, double now_s, const guard_view *view) {
    guard->descending = true;
    set_limit(guard, from_speed * clamp(known_or(view->utilization / WANTED_UTILIZATION, 1), 0.75, 0.88),
              now_s, view);
}

static void hold(frame_guard *guard, double now_s, const guard_view *view) {
    guard->descending = false;
    set_limit(guard, guard->proven_speed, now_s, view);
    guard->retest_s = now_s + guard->retest_wait_s;
    guard->retest_wait_s = fmin(2 * guard->retest_wait_s, LAST_RETEST_S);
}

/* An idle GPU does not prove that watts are wasted: a program that alternates between CPU and GPU still
 * gains from a faster one. So the guard slows the cards step by step, for as long as the rate holds. */
static void test_bottleneck(frame_guard *guard, double fps, double now_s, const guard_view *view) {
    bool saturated = view->utilization > SATURATED;
    if (guard->descending) {
        bool held = fps >= SAME_RATE * guard->full_speed_fps;
        bool at_bottom =
            view->speed > 1.05 * guard->limit_speed || guard->limit_speed < LOWEST_LIMIT * view->top_speed;
        if (held) guard->proven_speed = guard->limit_speed;
        if (held && !at_bottom && !(view->utilization > WANTED_UTILIZATION))
            step_down(guard, guard->limit_speed, now_s, view);
        else
            hold(guard, now_s, view);
    } else if (isfinite(guard->limit_speed)) {
        bool slower = fps < (saturated ? SAME_RATE : CHANGED_RATE) * guard->full_speed_fps;
        bool now_gpu_bound = saturated && fps > guard->full_speed_fps / SAME_RATE;
        /* With utilisation to spare there is no need to look again; without that sign, look now and then. */
        if (!slower && !now_gpu_bound && (now_s < guard->retest_s || view->utilization < WANTED_UTILIZATION))
            return;
        set_limit(guard, INFINITY, now_s, view);
        guard->retest_s = -INFINITY;
    } else if (!saturated && now_s >= guard->retest_s) {
        guard->full_speed_fps = fps;
        guard->proven_speed = INFINITY;
        step_down(guard, view->speed, now_s, view);
    }
}

/* Whatever else the machine does upsets the rates that test_bottleneck compares, but not the cards' own
 * times or load. Those decide, unless the GPU is most of a frame and yet fast enough by itself. */
static target_state find_cause(const frame_guard *guard, bool limited) {
    const guard_window *window = &guard->window;
    double gpu_s = window->top_speed_gpu_s; /* 0 from a sensor that is stuck */
    if (gpu_s > 0 && gpu_s < MINOR_PART * window->unpaced_s) return TARGET_CPU_BOUND;
    if (window->timed_frames == window->frames && gpu_s > window->frames * guard->period_s)
        return TARGET_GPU_BOUND;
    return limited && isfinite(guard->proven_speed) ? TARGET_CPU_BOUND : TARGET_GPU_BOUND;
}

/* Without the longest frame, so that one hitch does not pass for the cost of a lower speed. */
static double steady_fps(const guard_window *window) {
    return (window->frames - 1) / fmax(window->unpaced_s - window->longest_s, 1e-9);
}

static void close_window(frame_guard *guard, double now_s, const guard_view *view) {
    double span_s = guard->window.span_s, fps = guard->window.frames / guard->window.unpaced_s;
    bool limited = isfinite(guard->limit_speed);
    if (fps * guard->period_s >= MISSED_BELOW) {
        guard->retest_wait_s = FIRST_RETEST_S;
        guard_pause(guard);
    } else if (limited || guard->window.slowest >= 0.97 * view->top_speed) {
        guard->missing_s += span_s;
        test_bottleneck(guard, steady_fps(&guard->window), now_s, view);
        if (guard->missing_s < REPORT_AFTER_S) return;
        guard->best_fps = fmax(guard->best_fps, fps);
        /* The time that it took to be sure counts too. */
        guard->missed_s[find_cause(guard, limited)] +=
            guard->missing_s - span_s < REPORT_AFTER_S ? guard->missing_s : span_s;
    }
}

/* Hitches that keep coming, as when every other frame is heavy, are the load itself, whatever is forecast. */
static void count_hitch(frame_guard *guard, double work, double now_s, const guard_view *view) {
    guard->hitches *= 1 - 1 / HITCH_MEMORY_FRAMES;
    if (guard->late_in_a_row != 1 || work > view->top_speed * LATE_BUDGETS * guard->period_s) return;
    if (++guard->hitches > HABIT_HITCHES) {
        guard->held_speed = fmin(fmin(work, guard->hitch_work) / guard->period_s, view->top_speed);
        guard->held_until_s = now_s + HABIT_HOLD_S;
    }
    guard->hitch_work = work;
}

void guard_observe(frame_guard *guard, const frame_report *frame, double gpu_s, double work,
                   const guard_view *view) {
    guard->late_in_a_row =
        gpu_s > LATE_BUDGETS * guard->period_s ? clamp_int(guard->late_in_a_row + 1, 1, 100) : 0;
    guard->late_work[1] = guard->late_work[0];
    guard->late_work[0] = work;
    bool saturated =
        frame->timed_by_card && guard->last_gpu_s > SATURATED * (frame->ready_s - guard->last_start_s);
    guard->saturated_in_a_row =
        saturated && guard->late_in_a_row > 0 ? clamp_int(guard->saturated_in_a_row + 1, 1, 100) : 0;
    if (guard->saturated_in_a_row == 2 && isfinite(guard->limit_speed) && !guard->descending)
        forget_limit(guard);
    count_hitch(guard, work, frame->end_s, view);
    /* One late frame is a hitch, and over before any setting could act. */
    if (guard->late_in_a_row >= 2)
        raise_floor(guard, fmin(guard->late_work[0], guard->late_work[1]), frame->end_s, view);

    /* Time spent waiting for the pacer is left out, so a window shows the rate that the program could reach.
     */
    guard_window *window = &guard->window;
    if (guard->last_start_s >= guard->settled_s) {
        window->slowest = window->frames++ ? fmin(window->slowest, view->speed) : view->speed;
        window->span_s += frame->start_s - guard->last_start_s;
        window->unpaced_s += frame->ready_s - guard->last_start_s;
        window->longest_s = fmax(window->longest_s, frame->ready_s - guard->last_start_s);
        double busy_s = frame->timed_by_card ? guard->last_gpu_s
                                             : view->utilization * (frame->start_s - guard->last_start_s);
        window->gpu_s += busy_s;
        window->timed_frames += frame->timed_by_card;
        window->top_speed_gpu_s += busy_s * view->speed / view->top_speed;
    }
    guard->last_start_s = frame->start_s;
    guard->last_gpu_s = gpu_s;
    if (window->frames < WINDOW_FRAMES || window->span_s < WINDOW_S) return;
    guard_view over_window = *view;
    over_window.utilization = window->gpu_s / window->unpaced_s;
    close_window(guard, frame->start_s, &over_window);
    *window = (guard_window){0};
}

/* The guard has the last word over every policy. It sets a floor under the cards' speed after late
 * frames, and a limit on it where more watts have been shown to buy no more frames. */
#ifndef PART_CONTROL_GUARD_H
#define PART_CONTROL_GUARD_H

#include "control/observation.h"

typedef enum { TARGET_GPU_BOUND, TARGET_CPU_BOUND, TARGET_STATES } target_state;

/* The cards as they stand, in the forecast's unit of speed. */
typedef struct {
    double speed, top_speed;
    double delay_s;     /* until a request has surely acted */
    double utilization; /* of the busiest card; may be UNKNOWN */
} guard_view;

typedef struct {
    int frames, timed_frames;
    double span_s, unpaced_s, gpu_s, slowest;
    double longest_s;       /* of the frames in `unpaced_s` */
    double top_speed_gpu_s; /* what `gpu_s` would have been */
} guard_window;

typedef struct {
    double floor_speed;             /* 0 when there is none */
    double limit_speed;             /* INFINITY when there is none */
    double missed_s[TARGET_STATES]; /* how long the target has been out of reach, by cause */
    double best_fps;                /* the best rate seen while the target was out of reach */

    double period_s;
    double floor_until_s, late_work[2];
    int late_in_a_row, saturated_in_a_row;
    double hitches,
        hitch_work; /* a fading count of avoidably late frames that came alone, and the last one */
    double held_speed, held_until_s;

    guard_window window;
    double last_start_s, last_gpu_s;
    double missing_s;
    double full_speed_fps, proven_speed, settled_s, retest_s, retest_wait_s;
    bool descending;
} frame_guard;

void guard_init(frame_guard *guard, double period_s);
void guard_observe(frame_guard *guard, const frame_report *frame, double gpu_s, double work,
                   const guard_view *view);
/* The load has jumped to this much work a frame. */
void guard_scene_cut(frame_guard *guard, bool heavier, double work, double now_s, const guard_view *view);
/* Lets an old floor lapse. */
void guard_update(frame_guard *guard, double now_s);
/* Frames have stopped, so nothing seen before says anything about those to come. */
void guard_pause(frame_guard *guard);
void guard_rescale(frame_guard *guard, double factor);

#endif

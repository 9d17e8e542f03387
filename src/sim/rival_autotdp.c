/* After HandheldCompanion's AutoTDP: once a second, a power budget moves in proportion to the error in the
 * frame rate. Written from a description of its law. */
#include "base/text.h"
#include "sim/rival.h"

#include <string.h>

/* The original reads the rate that is shown, which a limiter hides all spare speed from. */
enum { SHOWN_RATE, UNLIMITED_RATE };
enum { HEADROOM_STEPS = 24, SHORT_CALM = 3, LONG_CALM = 6 };
static const double HEADROOM_RATIO = 0.85;
static const double PERIOD_S = 1, GAIN = 0.9, DAMPING = 0.1;
static const double MOST_SHORT_FPS = 15, MOST_OVER_FPS = 5, FAR_OVER = 2.5, FAR_OVER_FPS = 100;

typedef struct {
    double ticked_s, cut_w; /* the budget is this far below the cards' full draw */
    frame_counter at_tick;
    double fps[LONG_CALM]; /* newest first */
    int calm_ticks;
} autotdp_memory;

static int step_count(const experiment *setup, int way) {
    (void)setup;
    return way == SHOWN_RATE ? 1 : HEADROOM_STEPS;
}

static double goal_fps(const experiment *setup, rival_tuning tuning) {
    return setup->fps * (tuning.way == SHOWN_RATE ? 1 : 1 + pow(HEADROOM_RATIO, tuning.step));
}

static void describe(const experiment *setup, rival_tuning tuning, char *text, size_t size) {
    text_format(text, size, "aims at %.1f fps %s", goal_fps(setup, tuning),
                tuning.way == SHOWN_RATE ? "as shown" : "before the limiter");
}

/* While the rate sits at the goal, it is taken to be a little above, so as to probe for a lower budget. */
static double shortfall_fps(autotdp_memory *memory, double goal) {
    double shortfall = goal - memory->fps[0];
    memory->calm_ticks = fabs(shortfall) <= 1 ? memory->calm_ticks + 1 : 0;
    if (memory->calm_ticks < SHORT_CALM) return shortfall;
    int span = memory->calm_ticks < LONG_CALM ? SHORT_CALM : LONG_CALM;
    double mean_fps = 0;
    for (int i = 0; i < span; i++) mean_fps += memory->fps[i] / span;
    if (mean_fps < goal - 0.5 || mean_fps > goal + 0.1) return shortfall;
    return span == SHORT_CALM ? -0.5 : -1.5;
}

/* By what fraction the budget should rise. */
static double budget_change(autotdp_memory *memory, double fps, double goal) {
    double fps_per_s = memory->fps[0] > 0 ? (fps - memory->fps[0]) / PERIOD_S : 0;
    memmove(memory->fps + 1, memory->fps, sizeof memory->fps - sizeof *memory->fps);
    memory->fps[0] = fps;
    double most_over = fps >= FAR_OVER * goal ? FAR_OVER_FPS : MOST_OVER_FPS;
    return (GAIN * clamp(shortfall_fps(memory, goal), -most_over, MOST_SHORT_FPS) - DAMPING * fps_per_s) /
           fps;
}

static void decide(sim_node *node, rival_tuning tuning, const frame_counter *counter, void *own) {
    autotdp_memory *memory = own;
    const frame_counter *before = &memory->at_tick;
    double span_s =
        tuning.way == SHOWN_RATE ? counter->end_s - before->end_s : counter->busy_s - before->busy_s;
    if (node->now_s < memory->ticked_s + PERIOD_S - METER_PERIOD_S / 2 || span_s <= 0) return;
    double change =
        budget_change(memory, (counter->frames - before->frames) / span_s, goal_fps(node->setup, tuning));
    memory->ticked_s = node->now_s;
    memory->at_tick = *counter;

    double full_w = 0, room_w = 0;
    for (int i = 0; i < node->count; i++) {
        cap_range range = rival_cap_range(node, i);
        full_w += range.high_w;
        room_w += range.high_w - range.low_w;
    }
    memory->cut_w = clamp(memory->cut_w - change * (full_w - memory->cut_w), 0, room_w);
    if (room_w > 0) rival_spread_caps(node, 1 - memory->cut_w / room_w);
}

const rival RIVAL_AUTOTDP = {USE_CAPS, sizeof(autotdp_memory), step_count, describe, decide};

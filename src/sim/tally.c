#include "sim/tally.h"

static const double WINDOW_S = 1, STEADY_WITHIN = 0.05, LOW_QUANTILE = 0.99;

tally tally_start(const sim_cluster *cluster) {
    return (tally){.from_s = cluster->now_s, .from_j = cluster_energy_j(cluster)};
}

void tally_count(tally *sum, const sim_cluster *cluster, const cluster_frame *frame) {
    const sim_node *node = &cluster->nodes[0];
    sum->frames++;
    sum->work += frame->work;
    sum->late += frame->late && !frame->unavoidable;
    sum->unavoidably_late += frame->late && frame->unavoidable;
    for (int i = 0; i < node->count; i++) {
        sum->mhz[i] += node->cards[i]->steps[node->cards[i]->step].mhz;
        sum->share[i] += node->frame.share[i];
    }
}

sim_point tally_point(const tally *sum, const sim_cluster *cluster, int next_frame) {
    const sim_node *node = &cluster->nodes[0];
    double span_s = cluster->now_s - sum->from_s, fps = cluster->setup->fps;
    sim_point point = {.time_s = (next_frame - sum->frames / 2.0) / fps,
                       .fps = sum->frames / span_s,
                       .power_w = (cluster_energy_j(cluster) - sum->from_j) / span_s,
                       .demand = sum->work / sum->frames * fps / node->top_speed};
    for (int i = 0; i < node->count; i++) {
        point.mhz[i] = sum->share[i] > 0 ? sum->mhz[i] / sum->frames : UNKNOWN;
        point.share[i] = sum->share[i] / sum->frames;
    }
    return point;
}

typedef struct {
    int count, steady;
    double mean_fps, squares; /* Welford's running variance */
} window_rates;

static void count_window(window_rates *rates, double fps, double target_fps) {
    double step = fps - rates->mean_fps;
    rates->mean_fps += step / ++rates->count;
    rates->squares += step * (fps - rates->mean_fps);
    rates->steady += fabs(fps / target_fps - 1) <= STEADY_WITHIN;
}

void tally_stability(double *intervals_s, int count, double target_fps, sim_result *result) {
    window_rates rates = {0};
    double room_s = WINDOW_S, frames = 0;
    for (int i = 0; i < count; i++) {
        /* A frame that spans windows is shared among them, or rounding alone would look unsteady. */
        double left_s = intervals_s[i], left_of_frame = 1;
        while (left_s >= room_s) {
            double inside = room_s / intervals_s[i];
            count_window(&rates, (frames + inside) / WINDOW_S, target_fps);
            left_s -= room_s;
            left_of_frame -= inside;
            room_s = WINDOW_S;
            frames = 0;
        }
        room_s -= left_s;
        frames += left_of_frame;
    }
    result->fps_deviation = rates.count > 0 ? sqrt(rates.squares / rates.count) : UNKNOWN;
    result->steady_fraction = rates.count > 0 ? (double)rates.steady / rates.count : UNKNOWN;
    result->low_fps = 1 / quantile(intervals_s, (size_t)count, LOW_QUANTILE);
}

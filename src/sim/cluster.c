#include "sim/cluster.h"

#include <stdlib.h>

enum { FIRST_SLICE_STREAM = SIM_MAX_NODES * CONTROL_MAX_CARDS }; /* the streams before it are the cards' */

/* Each node's work in a frame, the same under every policy. Returns the heaviest. */
static double slice_frame(const sim_cluster *cluster, int index, double *slices) {
    if (cluster->count == 1) return slices[0] = cluster->work[index];
    random_stream noise = random_open(cluster->setup->seed, FIRST_SLICE_STREAM + (uint64_t)index);
    double total = 0, heaviest = 0;
    for (int i = 0; i < cluster->count; i++) total += slices[i] = exp(SLICE_SPREAD * random_normal(&noise));
    for (int i = 0; i < cluster->count; i++) {
        slices[i] *= cluster->work[index] * cluster->count / total;
        heaviest = fmax(heaviest, slices[i]);
    }
    return heaviest;
}

static void scale_load(sim_cluster *cluster) {
    const experiment *setup = cluster->setup;
    const frame_load *load = setup->load;
    double total_ms = load_total_ms(load), slices[SIM_MAX_NODES];
    double work_per_ms = setup->demand * cluster->nodes[0].top_speed / setup->fps * load->count / total_ms;
    for (int i = 0; i < load->count; i++) {
        cluster->work[i] = load->frame_ms[i] * work_per_ms;
        cluster->heaviest_work[i] = slice_frame(cluster, i, slices);
    }
}

bool cluster_open(sim_cluster *cluster, const experiment *setup, sim_blur blur, part_error *error) {
    int count = experiment_node_count(setup);
    *cluster = (sim_cluster){.setup = setup,
                             .nodes = calloc((size_t)count, sizeof(sim_node)),
                             .work = calloc((size_t)setup->load->count, sizeof(double)),
                             .heaviest_work = calloc((size_t)setup->load->count, sizeof(double))};
    if (!cluster->nodes || !cluster->work || !cluster->heaviest_work) return FAIL_MEMORY(error);
    cluster->count = count;
    if (setup->card_count == 1) blur.split_noise = 0;
    for (int i = 0; i < count; i++)
        if (!node_open(&cluster->nodes[i], setup, &blur, i, error)) return false;
    scale_load(cluster);
    return true;
}

void cluster_close(sim_cluster *cluster) {
    for (int i = 0; i < cluster->count; i++) node_close(&cluster->nodes[i]);
    free(cluster->nodes);
    free(cluster->work);
    free(cluster->heaviest_work);
}

cluster_frame cluster_play_frame(sim_cluster *cluster, int index) {
    double start_s = cluster->now_s, slices[SIM_MAX_NODES];
    double heaviest = slice_frame(cluster, index, slices);
    for (int i = 0; i < cluster->count; i++) {
        node_play_frame(&cluster->nodes[i], index, slices[i]);
        cluster->now_s = fmax(cluster->now_s, cluster->nodes[i].now_s);
    }
    for (int i = 0; i < cluster->count; i++)
        if (cluster->nodes[i].now_s < cluster->now_s) node_wait_until(&cluster->nodes[i], cluster->now_s);
    double deadline_s = LATE_BUDGETS / cluster->setup->fps * (1 + 1e-9);
    return (cluster_frame){.end_s = cluster->now_s,
                           .work = cluster->work[index],
                           .late = cluster->now_s - start_s > deadline_s,
                           .unavoidable = heaviest / cluster->nodes[0].top_speed > deadline_s};
}

void cluster_wait_until(sim_cluster *cluster, double time_s) {
    for (int i = 0; i < cluster->count; i++) node_wait_until(&cluster->nodes[i], time_s);
    cluster->now_s = time_s;
}

double cluster_energy_j(const sim_cluster *cluster) {
    double total_j = 0;
    for (int i = 0; i < cluster->count; i++) total_j += node_energy_j(&cluster->nodes[i]);
    return total_j;
}

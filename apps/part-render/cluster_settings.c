#include "cluster_settings.h"

#include "base/number.h"
#include "base/text.h"
#include "client/channel.h"
#include "cluster/launch/beacon.h"

#include <stdlib.h>
#include <unistd.h>

enum { DEFAULT_FAN_OUT = 8, DEFAULT_DEADLINE_MS = 120, DEFAULT_TIMEOUT_S = 600, LEAST_PATIENCE_S = 5 };

static int number_in(const char *variable, int otherwise) {
    const char *text = getenv(variable);
    char *end = NULL;
    long number = text ? strtol(text, &end, 10) : -1;
    return end != text && number >= 0 && number <= INT16_MAX ? (int)number : otherwise;
}

/* Slurm counts tasks by node as in "4(x2),3". */
static int slurm_tasks_here(void) {
    const char *at = getenv("SLURM_STEP_TASKS_PER_NODE");
    for (long node = number_in("SLURM_NODEID", 0); at && *at;) {
        char *end;
        long tasks = strtol(at, &end, 10), repeats = *end == '(' && end[1] ? strtol(end + 2, &end, 10) : 1;
        if ((node -= repeats) < 0) return tasks > 1 && tasks <= MAX_RANKS ? (int)tasks : 1;
        at = strchr(end, ',');
        at += at != NULL;
    }
    return 1;
}

/* Returns how many ranks mpirun or srun has started, or 0. Tasks of an srun without MPI are on their own. */
static int find_job(cluster_settings *cluster) {
    int size = number_in("OMPI_COMM_WORLD_SIZE", 0);
    if (size > 0) {
        cluster->rank = number_in("OMPI_COMM_WORLD_RANK", 0);
        cluster->index_here = number_in("OMPI_COMM_WORLD_LOCAL_RANK", 0);
        cluster->ranks_here = clamp_int(number_in("OMPI_COMM_WORLD_LOCAL_SIZE", 1), 1, MAX_RANKS);
        return size;
    }
    if (!getenv("PMIX_RANK") && !getenv("PMI_RANK")) return 0;
    cluster->rank = number_in("SLURM_PROCID", 0);
    cluster->index_here = number_in("SLURM_LOCALID", 0);
    cluster->ranks_here = slurm_tasks_here();
    return number_in("SLURM_STEP_NUM_TASKS", 0);
}

static bool is_same_host(const char *one, const char *other) {
    size_t length = strcspn(one, ".");
    return length == strcspn(other, ".") && strncmp(one, other, length) == 0;
}

static void find_place(cluster_settings *cluster) {
    char name[PLACE_BYTES / 2] = "";
    gethostname(name, sizeof name - 1);
    const char *above = getenv("PART_PLACE"), *list = cluster->token ? getenv(JOB_HOSTS_VARIABLE) : NULL;
    TEXT_FORMAT(cluster->place, "%.100s%s%s", above ? above : "", above ? "/" : "", name);
    host_list hosts = {0};
    if (list && hosts_parse(list, 0, &hosts, NULL)) {
        size_t index = hosts_index_of_rank(&hosts, cluster->rank);
        for (size_t i = 0; i < hosts.count; i++)
            if (is_same_host(host_name(&hosts.items[i]), name)) index = i;
        TEXT_COPY(cluster->place, hosts.items[index].place);
    }
    free(hosts.items);
}

static bool count_ranks(cluster_settings *cluster, part_error *error) {
    if (!cluster->hosts) return true;
    host_list hosts = {0};
    bool parsed = hosts_parse(cluster->hosts, cluster->rank_count, &hosts, error);
    cluster->rank_count = hosts_rank_count(&hosts);
    free(hosts.items);
    return parsed;
}

static bool choose_role(cluster_settings *cluster, part_error *error) {
    int job_size = find_job(cluster);
    cluster->token = job_size > 0 ? getenv(JOB_TOKEN_VARIABLE) : NULL;
    if (cluster->token) {
        cluster->job_folder = getenv(JOB_FOLDER_VARIABLE);
        cluster->restart_count = number_in(JOB_RESTARTS_VARIABLE, 0);
        cluster->loss_count = number_in(JOB_LOSSES_VARIABLE, 0);
    } else if (job_size > 0 &&
               (cluster->hosts || (cluster->rank_count > 1 && cluster->rank_count != job_size))) {
        return FAIL(error, ERROR_INVALID,
                    "mpirun or srun has already started %d rank%s; leave out --ranks and --hosts", job_size,
                    job_size == 1 ? "" : "s");
    }
    if (cluster->token || (job_size > 1 && cluster->rank_count != 1)) {
        cluster->role = ROLE_RANK;
        cluster->rank_count = job_size;
        return true;
    }
    cluster->rank = cluster->index_here = 0;
    cluster->ranks_here = 1;
    if (!count_ranks(cluster, error)) return false;
    bool wants_cluster =
        cluster->rank_count > 0 || job_size > 0 || cluster->sync_only || cluster->budget_w > 0;
    cluster->role = cluster->hosts || cluster->rank_count > 1 ? ROLE_LAUNCHER
                    : wants_cluster                           ? ROLE_ONLY_RANK
                                                              : ROLE_ALONE;
    bool is_idle = cluster->sync_name || cluster->key_path || cluster->sync.fan_out ||
                   cluster->deadline_ms > 0 || cluster->timeout_s > 0;
    if (cluster->role == ROLE_ALONE && is_idle)
        return FAIL(error, ERROR_INVALID,
                    "--sync, --fan-out, --deadline, --timeout and --key are for a cluster; add --ranks N");
    return true;
}

static bool check_governing(const cluster_settings *cluster, part_error *error) {
    bool has_governor = getenv(CHANNEL_VARIABLE) != NULL;
    if (cluster->role == ROLE_LAUNCHER && has_governor)
        return FAIL(
            error, ERROR_INVALID,
            "one `part run` cannot govern several ranks; run part-render itself, with --target-fps N");
    if (cluster->sync_only && (cluster->apply || cluster->budget_w > 0))
        return FAIL(error, ERROR_INVALID,
                    "--sync-only uses no cards, so it takes neither --apply nor --budget");
    if (cluster->target_fps == 0 && (cluster->apply || (cluster->budget_w > 0 && !has_governor)))
        return FAIL(error, ERROR_INVALID, "%s needs a rate to aim at; add --target-fps N",
                    cluster->apply ? "--apply" : "--budget");
    return true;
}

bool cluster_settings_settle(cluster_settings *cluster, part_error *error) {
    int kind = cluster->sync_name ? text_find(cluster->sync_name, SYNC_NAMES, SYNC_KINDS) : SYNC_TIMED;
    if (kind < 0)
        return FAIL(error, ERROR_INVALID, "--sync takes flat, tree or timed, not '%.200s'",
                    cluster->sync_name);
    if (!choose_role(cluster, error) || !check_governing(cluster, error)) return false;
    cluster->sync =
        (sync_config){(sync_kind)kind, cluster->sync.fan_out ? cluster->sync.fan_out : DEFAULT_FAN_OUT,
                      1e-3 * (cluster->deadline_ms > 0 ? cluster->deadline_ms : DEFAULT_DEADLINE_MS)};
    if (cluster->timeout_s == 0) cluster->timeout_s = DEFAULT_TIMEOUT_S;
    find_place(cluster);
    return true;
}

double cluster_patience_s(const cluster_settings *cluster) {
    return fmax(LEAST_PATIENCE_S, 2 * LOST_DEADLINES * cluster->sync.deadline_s);
}

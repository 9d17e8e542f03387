#include "join.h"

#include "conductor.h"
#include "devices.h"
#include "interrupt.h"
#include "voice.h"

#include "base/number.h"
#include "cluster/launch/beacon.h"
#include "cluster/worker.h"

#include <signal.h>
#include <stdlib.h>
#include <unistd.h>

enum { LEAVING_S = 2 };

typedef struct {
    const render_settings *settings;
    const part_error *fault;
    render_stage stage;
    device_set set;
    wattmeter *meter;
    cluster_rank rank;
} joined_process;

static void keep_quiet(void *context, const char *line) { (void)context, (void)line; }

static bool load(void *context, rank_kit *kit, part_error *error) {
    joined_process *self = context;
    const render_settings *settings = self->settings;
    bool is_coordinator = settings->cluster.rank == COORDINATOR;
    if (self->fault) return FAIL(error, self->fault->kind, "%s", self->fault->message);
    if (is_coordinator && !settings_check_outputs(settings, error)) return false;
    if (settings->cluster.sync_only) return true;
    /* Every rank would say the same about the scene. */
    if (!stage_prepare(&self->stage, settings, is_coordinator ? &WARNINGS : &(notifier){keep_quiet, NULL},
                       error) ||
        !devices_open(&self->set, settings, &self->stage.scene, &WARNINGS, error))
        return false;
    self->meter = devices_start_meter(&self->set);
    *kit = (rank_kit){self->stage.picture, stage_frame(&self->stage, &self->stage.pose, 0), self->set.devices,
                      self->set.count};
    return true;
}

static double energy_j(void *context) { return wattmeter_energy_j(((joined_process *)context)->meter); }

static int serve(cluster_rank *rank) {
    stop_cause cause = worker_serve(rank);
    if (cause == STOP_ORPHANED)
        voice_complain(&(part_error){ERROR_LOST, "the coordinator has stopped answering"}, 0);
    /* The job goes on without a rank that is cut off, unless its status makes mpirun end it. */
    return cause == STOP_FINISHED || cause == STOP_CUT_OFF ? EXIT_SUCCESS : EXIT_FAILURE;
}

static volatile sig_atomic_t leaving_status;

static void leave_now(int number) {
    (void)number;
    _exit(leaving_status);
}

/* A signal to the coordinator alone, as from a node that shuts down, is no end: the launcher restarts the
 * job. */
static void tell_end(const cluster_settings *cluster, int status) {
    if (cluster->token && cluster->rank == COORDINATOR && !interrupt_signal())
        beacon_send(cluster->token, (beacon){BEACON_END, .number = status});
}

/* Neither MPI after a fault nor a device that hangs can be relied on to let go. */
static void leave(joined_process *self, transport *link, int status) {
    bool is_idle = rank_close(&self->rank);
    leaving_status = status;
    signal(SIGALRM, leave_now);
    alarm(LEAVING_S);
    link->close(link);
    if (!is_idle) _exit(status);
    wattmeter_stop(self->meter);
    devices_close(&self->set);
    scene_free(&self->stage.scene);
    alarm(0);
}

int join_cluster(const render_settings *settings, const part_error *fault) {
    const cluster_settings *cluster = &settings->cluster;
    joined_process self = {.settings = settings, .fault = fault};
    rank_config config = {cluster->sync, cluster->key_path, cluster->place, cluster->ranks_here, &WARNINGS,
                          load,          energy_j,          &self};
    part_error error;
    if (cluster->token) beacon_send(cluster->token, (beacon){BEACON_HERE, cluster->rank, getpid(), NULL});
    transport *link = cluster->role == ROLE_RANK ? transport_open_mpi(cluster->token, &error)
                                                 : transport_open_alone(&error);
    int status = EXIT_FAILURE;
    if (link && rank_open(&self.rank, link, &config, &error))
        status =
            link->rank == COORDINATOR ? conductor_run(&self.rank, &self.stage, settings) : serve(&self.rank);
    else if (error.kind != ERROR_LOST)
        voice_complain(&error, status);
    tell_end(cluster, status);
    if (link) leave(&self, link, status);
    return status;
}

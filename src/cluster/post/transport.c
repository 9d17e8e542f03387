#include "cluster/post/transport.h"

#include "base/clock.h"
#include "base/file.h"
#include "base/number.h"
#include "base/text.h"
#include "cluster/post/digest.h"

#include <dlfcn.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <unistd.h>

#define MODULE_NAME "part-mpi.so"

/* No rank may spin, wait for a dead one at the end, or need a stopped one's help to read its message. */
static const char *const MPI_DEFAULTS[][2] = {{"OMPI_MCA_async_mpi_finalize", "1"},
                                              {"OMPI_MCA_mpi_yield_when_idle", "0"},
                                              {"OMPI_MCA_btl_vader_single_copy_mechanism", "none"},
                                              {"OMPI_MCA_btl_vader_eager_limit", "32768"}};

static double read_clock_s(transport *link) {
    (void)link;
    return clock_now_s();
}

static void nap(transport *link, double seconds) {
    (void)link;
    if (seconds > 0) clock_sleep(seconds);
}

/* A time namespace shifts the clock of one boot. */
static uint64_t identify_clock(void) {
    char *boot = file_read("/proc/sys/kernel/random/boot_id", 64, NULL, NULL), space[64] = "", both[128];
    uint64_t id;
    if (readlink("/proc/self/ns/time", space, sizeof space - 1) < 0) space[0] = '\0';
    TEXT_FORMAT(both, "%s %s", boot ? boot : "", space);
    if (boot)
        id = digest_name(both);
    else
        randombytes_buf(&id, sizeof id);
    free(boot);
    return id;
}

static transport *with_clock(transport *link) {
    link->clock_id = identify_clock();
    link->now_s = read_clock_s;
    link->nap = nap;
    prctl(PR_SET_TIMERSLACK, 1000UL); /* the usual 50 microseconds would show in the release spread */
    return link;
}

static void send_nowhere(transport *link, transport_message message) {
    (void)link;
    free(message.data);
}

static bool receive_nothing(transport *link, transport_message *message) {
    (void)link, (void)message;
    return false;
}

static void close_alone(transport *link) { free(link); }

transport *transport_open_alone(part_error *error) {
    transport *link = malloc(sizeof *link);
    if (!link) {
        (void)FAIL_MEMORY(error);
        return NULL;
    }
    *link = (transport){.size = 1, .send = send_nowhere, .receive = receive_nothing, .close = close_alone};
    return with_clock(link);
}

typedef const char *module_opener(transport **link);

static module_opener *load_module(part_error *error) {
    char path[PATH_MAX];
    if (!path_beside_executable(MODULE_NAME, path, error) ||
        (access(path, F_OK) != 0 && !path_beside_executable("../lib/part/" MODULE_NAME, path, error)))
        return NULL;
    if (access(path, F_OK) != 0) {
        error_set(error, ERROR_MISSING,
                  "more than one rank needs " MODULE_NAME ", which is built where Open MPI is installed: "
                  "install libopenmpi-dev and openmpi-bin, and run `make` again");
        return NULL;
    }
    void *module = dlopen(path, RTLD_NOW | RTLD_GLOBAL); /* Open MPI's own modules look for its symbols */
    module_opener *opener = module ? (module_opener *)dlsym(module, "part_mpi_open") : NULL;
    if (!opener) error_set(error, ERROR_MISSING, "more than one rank needs Open MPI: %s", dlerror());
    return opener;
}

bool transport_check_mpi(part_error *error) { return load_module(error) != NULL; }

transport *transport_open_mpi(const char *tag, part_error *error) {
    module_opener *opener = load_module(error);
    if (!opener) return NULL;
    for (int i = 0; i < COUNT_OF(MPI_DEFAULTS); i++) setenv(MPI_DEFAULTS[i][0], MPI_DEFAULTS[i][1], false);
    /* Every rank has mapped the others' memory once all have joined. Without its files, no kill leaves any.
     */
    char folder[PATH_MAX];
    bool has_folder = tag && TEXT_FORMAT(folder, TRANSPORT_MEMORY_FOLDER "XXXXXX", tag) && mkdtemp(folder);
    if (has_folder) setenv("OMPI_MCA_btl_vader_backing_directory", folder, false);
    transport *link = NULL;
    const char *fault = opener(&link);
    if (has_folder) folder_remove(folder);
    if (!fault && link->size > MAX_RANKS) fault = "it has more ranks than the limit of 4096";
    if (!fault) return with_clock(link);
    error_set(error, ERROR_SYSTEM, "cannot join the MPI job: %s", fault);
    return NULL;
}

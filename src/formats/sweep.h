/* Sweeps: CSV with a row for each trial of a workload at one setting. PART's own have a versioned title and
 * more columns; anyone's will do that has gpu, workload, a setting, power_w and throughput. */
#ifndef PART_FORMATS_SWEEP_H
#define PART_FORMATS_SWEEP_H

#include "base/error.h"
#include "base/gpu_limits.h"

typedef enum {
    TRIAL_OK,
    TRIAL_CRASHED,
    TRIAL_TIMED_OUT,
    TRIAL_NO_METRIC,
    TRIAL_NO_POWER, /* the card gave no usable reading */
    TRIAL_NOT_SET,  /* the card refused or ignored the setting, so nothing is known of it */
    TRIAL_STATUSES
} trial_status;

/* As the status column has it: "ok", "crashed", "timed-out" and so on. */
const char *trial_status_name(trial_status status);

/* A number that is absent is UNKNOWN, and a text "". */
typedef struct {
    const char *gpu, *workload;
    gpu_limits setting;
    double power_w, throughput; /* of all the cards together */

    trial_status status;
    const char *cause; /* of a failure */
    const char *unit;  /* of the throughput */
    double gpu_count;
    double started_s; /* since 1970 */
    double duration_s, working_s;
    double observed_core_mhz, observed_memory_mhz, temperature_c; /* means over the working phase */
    double host_w;                                                /* from RAPL, without the cards */
    double cpu_load, cpu_mhz;                                     /* the load is from 0 to 1 */
    const char *host, *driver, *platform; /* the last is "bare metal", or names the hypervisor */
    const char *recipe; /* a digest of the command and of how it was measured, for resuming */
    int line;           /* of the file that it was read from, or 0 */
    bool is_foreign;    /* read from a file that is not PART's own, whose clocks may be observed ones */
} sweep_row;

sweep_row sweep_row_unknown(void);

/* The row's texts last only for the call. */
typedef bool sweep_visitor(void *context, const sweep_row *row, part_error *error);

/* Errors, the visitor's too, name the file and the line. A zero or negative figure is one; an empty cell is
 * not. The last line of PART's own sweep is passed over if a crash cut it short; with `notes`, which may be
 * NULL, so is anyone's. */
bool sweep_file_read(const char *path, sweep_visitor *visit, void *context, const notifier *notes,
                     part_error *error);
/* The same, but a sweep need name no gpu and no setting. */
bool sweep_file_read_loosely(const char *path, sweep_visitor *visit, void *context, const notifier *notes,
                             part_error *error);

typedef struct {
    int fd;
    const char *path;
} sweep_writer;

/* Opens PART's own sweep to add to it, or begins one, and locks it against other writers. Any other file that
 * is not empty is refused, and left as it is. */
bool sweep_writer_open(sweep_writer *writer, const char *path, part_error *error);
/* On disk when it returns. A reading of the card or the host that cannot be true is left out. */
bool sweep_writer_add(sweep_writer *writer, const sweep_row *row, part_error *error);
/* Removes the file if it holds no row. */
void sweep_writer_close(sweep_writer *writer);

#endif

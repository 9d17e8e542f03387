#include "formats/trace.h"

#include "base/number.h"

#include <csv.h>
#include <fcntl.h>
#include <string.h>

static const char HEADER[] =
    "# PART trace, version 1\n"
    "time_s,gpu,utilization,power_w,energy_j,core_mhz,temperature_c,fps,latency_ms,frames,"
    "late_frames,share,wanted_ceiling_mhz,wanted_cap_w,ceiling_mhz,cap_w,memory_ceiling_mhz,work,"
    "estimated_slowdown,activity\n";
static const double FLUSH_EVERY_S = 1;

bool trace_open(trace_writer *trace, const char *path, part_error *error) {
    /* A pipe that nobody reads must end the trace, not hold up the governor. */
    int fd = open(path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC | O_NONBLOCK, 0666);
    return trace_open_stream(trace, fd, path, error);
}

bool trace_open_stream(trace_writer *trace, int fd, const char *name, part_error *error) {
    *trace = (trace_writer){fd < 0 ? NULL : fdopen(fd, "w"), name, 0};
    if (trace->file && fputs(HEADER, trace->file) >= 0 && fflush(trace->file) == 0) return true;
    error_set_errno(error, "cannot write %s", name);
    trace_close(trace, NULL);
    return false;
}

bool trace_write(trace_writer *trace, const trace_row *row, part_error *error) {
    const struct {
        double value;
        int decimals;
    } cells[] = {
        {row->utilization, 2},   {row->power_w, 1}, {row->energy_j, 2},           {row->core_mhz, 0},
        {row->temperature_c, 0}, {row->fps, 2},     {row->latency_ms, 3},         {row->frames, 0},
        {row->late_frames, 0},   {row->share, 4},   {row->wanted_ceiling_mhz, 0}, {row->wanted_cap_w, 0},
        {row->ceiling_mhz, 0},   {row->cap_w, 0},   {row->memory_ceiling_mhz, 0}, {row->work, 3},
        {row->slowdown, 4}};
    fprintf(trace->file, "%.3f,", row->time_s);
    if (strpbrk(row->gpu, ",\""))
        csv_fwrite(trace->file, row->gpu, strlen(row->gpu));
    else
        fputs(row->gpu, trace->file);
    for (int i = 0; i < COUNT_OF(cells); i++) {
        fputc(',', trace->file);
        if (isfinite(cells[i].value)) fprintf(trace->file, "%.*f", cells[i].decimals, cells[i].value);
    }
    fprintf(trace->file, ",%s\n", row->activity);
    if (row->time_s < trace->flushed_s + FLUSH_EVERY_S) return true;
    trace->flushed_s = row->time_s;
    if (fflush(trace->file) == 0 && !ferror(trace->file)) return true;
    error_set_errno(error, "cannot write %s", trace->path);
    trace_close(trace, NULL);
    return false;
}

bool trace_close(trace_writer *trace, part_error *error) {
    bool closed =
        !trace->file || fclose(trace->file) == 0 || FAIL_ERRNO(error, "cannot write %s", trace->path);
    trace->file = NULL;
    return closed;
}

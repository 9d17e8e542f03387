/* A capture: frames or GPU readings, as some tool saved them. The format is recognised by content. */
#ifndef PART_CAPTURE_CAPTURE_H
#define PART_CAPTURE_CAPTURE_H

#include "base/array.h"
#include "base/error.h"

#include <stdint.h>

enum { CAPTURE_MAX_ROWS = 10000000, CAPTURE_MAX_STREAMS = 4096, CAPTURE_NAME_BYTES = 128 };

typedef enum {
    CAPTURE_UNKNOWN,
    CAPTURE_LOAD,
    CAPTURE_TRACE,
    /* Other tools' formats from here on. */
    CAPTURE_PRESENTMON,
    CAPTURE_FRAMEVIEW,
    CAPTURE_OCAT,
    CAPTURE_CAPFRAMEX,
    CAPTURE_CAPFRAMEX_JSON,
    CAPTURE_MANGOHUD,
    CAPTURE_NVIDIA_SMI,
    CAPTURE_DMON,
    CAPTURE_FORMATS
} capture_format;

extern const char *const CAPTURE_FORMAT_NAMES[CAPTURE_FORMATS];

/* What the file does not say is UNKNOWN. */
typedef struct {
    double time_s, frame_ms, gpu_ms;
    float utilization, power_w, core_mhz, temperature_c;
    uint16_t stream;
    bool has_vsync;
} capture_row;

/* One swap chain of one process, or in a log without frames, one GPU. */
typedef struct {
    char name[CAPTURE_NAME_BYTES]; /* the program, or the GPU's model; may be empty */
    char id[CAPTURE_NAME_BYTES];   /* the process id, or the GPU's number or UUID */
    char chain[32];
    int row_count;
    double carried_ms; /* of generated frames since its last rendered one */
} capture_stream;

typedef struct {
    const char *path;
    capture_format format;
    char gpu_name[CAPTURE_NAME_BYTES];
    ARRAY(capture_row) rows; /* in the file's order */
    ARRAY(capture_stream) streams;
    int chosen;       /* the stream whose frames count; -1 for all the GPUs of a log */
    int missing_rows; /* without a frame time, and left out */
    int generated_rows;
    bool is_cut_off; /* in its last line, which is left out */
} capture;

static inline bool capture_is_foreign(capture_format format) { return format >= CAPTURE_PRESENTMON; }
static inline bool capture_is_log(const capture *of) {
    return of->format == CAPTURE_TRACE || of->format >= CAPTURE_NVIDIA_SMI;
}
static inline bool capture_counts(const capture *of, const capture_row *row) {
    return of->chosen < 0 || row->stream == of->chosen;
}

/* `wanted` names a process or a GPU, by name or id. With NULL it is the program with most frames, or every
 * GPU. The capture is freed even after a failure, and then still has its format if that was recognised. */
bool capture_read(const char *path, const char *wanted, capture *read, part_error *error);
/* Fails at the header of one of PART's own formats. */
bool capture_read_foreign(const char *path, const char *wanted, capture *read, part_error *error);
void capture_free(capture *read);

#endif

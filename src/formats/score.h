/* The throughput in a program's JSON result: HEPscore's, the HEP Benchmark Suite's, or any other's. */
#ifndef PART_FORMATS_SCORE_H
#define PART_FORMATS_SCORE_H

#include "base/error.h"

/* Each of HEPscore's kinds sums up files of the kinds before it. */
typedef enum { SCORE_BY_KEY, SCORE_WORKLOAD_SUMMARY, SCORE_HEPSCORE, SCORE_SUITE } score_kind;

typedef struct {
    double score;                        /* above 0 */
    char workload[128], unit[32];        /* "" if the file does not say */
    double gpu_power_w, machine_power_w; /* means from a suite report's plugins, else UNKNOWN */
    char gpu[128], host[128];            /* "" if the file does not say */
    score_kind kind;                     /* set even if the run failed */
    bool is_parts_own;                   /* of no known kind, but a profile, a summary or the like */
} program_score;

/* `key` is a path such as "results.0.rate". If it is NULL, the file must be of a kind that PART knows. A
 * failed run is an error, which names the file, the line and the cause; it is ERROR_UNSUPPORTED only for
 * valid JSON of no known kind. */
bool score_read(const char *path, const char *key, program_score *score, part_error *error);

#endif

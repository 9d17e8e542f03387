/* What a card is held to: any of its three controls at once. */
#ifndef PART_BASE_GPU_LIMITS_H
#define PART_BASE_GPU_LIMITS_H

#include "base/number.h"

/* A control that is left alone is UNKNOWN. The clocks are ceilings. */
typedef struct {
    double cap_w, core_mhz, memory_mhz;
} gpu_limits;

#define NO_LIMITS ((gpu_limits){UNKNOWN, UNKNOWN, UNKNOWN})

/* In the order in which they are written: some cards forget their cap when a clock changes. */
typedef enum { LIMIT_MEMORY, LIMIT_CORE, LIMIT_CAP, LIMIT_KINDS } limit_kind;

static inline double *limit_at(gpu_limits *limits, limit_kind kind) {
    return kind == LIMIT_CAP ? &limits->cap_w : kind == LIMIT_CORE ? &limits->core_mhz : &limits->memory_mhz;
}

static inline double limit_of(gpu_limits limits, limit_kind kind) { return *limit_at(&limits, kind); }

/* "power cap", "clock ceiling" or "memory clock ceiling". */
const char *limit_name(limit_kind kind);

static inline bool limits_are_same(gpu_limits left, gpu_limits right) {
    return known_or(left.cap_w, -1) == known_or(right.cap_w, -1) &&
           known_or(left.core_mhz, -1) == known_or(right.core_mhz, -1) &&
           known_or(left.memory_mhz, -1) == known_or(right.memory_mhz, -1);
}

static inline bool limits_are_none(gpu_limits limits) { return limits_are_same(limits, NO_LIMITS); }

/* Limit by limit; one that is left alone is higher than any. */
gpu_limits limits_lower(gpu_limits left, gpu_limits right);
gpu_limits limits_higher(gpu_limits left, gpu_limits right);

static inline bool limits_are_within(gpu_limits limits, gpu_limits most) {
    return limits_are_same(limits_lower(limits, most), limits);
}

/* Orders by memory clock, then core clock, then cap: highest first, and a control left alone above all. */
int limits_compare(gpu_limits left, gpu_limits right);
/* The same order for one control. */
int limit_compare(gpu_limits left, gpu_limits right, limit_kind kind);

typedef struct {
    char text[96];
} limits_text;

/* Such as "cap 175 W, core 1005 MHz", or "default settings". */
limits_text limits_describe(gpu_limits limits);

#endif

/* Checks, from a card's readings, that a setting which it accepted really works. */
#ifndef PART_GPU_EFFECT_H
#define PART_GPU_EFFECT_H

#include "gpu/gpu.h"

typedef struct {
    limit_kind kind;
    double value; /* MHz or W */
} gpu_setting;

typedef enum {
    EFFECT_HOLDS,
    EFFECT_LOST,    /* write it again */
    EFFECT_IGNORED, /* writing it again is no use */
} effect_verdict;

enum { EFFECT_HISTORY = 16 };

/* All zeros is a card at its owner's settings. */
typedef struct {
    struct {
        double value, until_s; /* an earlier setting, and how long it may still show in the readings */
    } earlier[EFFECT_HISTORY];
    int writes;
    double read_s, excess_s;
} effect_check;

/* A setting of this kind has just replaced `before`. */
void effect_note_write(effect_check *check, limit_kind kind, double before, double now_s);
effect_verdict effect_judge(effect_check *check, gpu_setting applied, const gpu_sample *sample);

#endif

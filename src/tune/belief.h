/* What the trials so far say of every other setting: many fitted surfaces, each corrected by a Gaussian
 * process on what it gets wrong. */
#ifndef PART_TUNE_BELIEF_H
#define PART_TUNE_BELIEF_H

#include "tune/search.h"
#include "tune/surface.h"

enum { BELIEF_GUESSES = 64 };

/* Where a setting puts the card. Settings at one place behave alike. */
typedef struct {
    double clock, memory; /* logarithms of fractions of the highest */
    double throttling;
} belief_place;

/* One surface's view of a setting: logarithms, of the objective's power and of the throughput. */
typedef struct {
    double power, throughput;
} belief_figures;

typedef struct {
    belief_figures guesses[BELIEF_GUESSES];
    double spread; /* the standard deviation of any of those figures */
    belief_place place;
} belief_outlook;

typedef struct belief belief;

/* NULL if memory runs out. The request must outlast the result, which is released with free. */
belief *belief_create(const search_request *request);
/* How far each guess is to be trusted. They add up to 1. */
const double *belief_weights(const belief *known);
/* Quickest when one setting after another has the same cap and memory clock. */
void belief_predict(belief *known, gpu_limits setting, belief_outlook *outlook);

#endif

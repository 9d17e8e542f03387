/* The Adam optimiser. */
#ifndef PART_LEARN_ADAM_H
#define PART_LEARN_ADAM_H

#include <stdbool.h>
#include <stddef.h>

/* With the parameters, this is all that training needs in order to resume. */
typedef struct {
    size_t count;
    long steps;
    float *mean, *variance;
} adam_state;

typedef struct {
    double rate, epsilon; /* epsilon must be above 0 */
    double max_norm;      /* a longer gradient is shortened to this; 0 for no limit */
} adam_settings;

bool adam_init(adam_state *adam, size_t count);
void adam_free(adam_state *adam);
/* Takes a step and zeroes `gradient`. If that was not finite, it returns false and takes no step. */
bool adam_step(adam_state *adam, const adam_settings *settings, float *parameters, float *gradient);

#endif

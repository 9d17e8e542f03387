#include "learn/adam.h"

#include "learn/kernels.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

static const double MEAN_DECAY = 0.9, VARIANCE_DECAY = 0.999;

bool adam_init(adam_state *adam, size_t count) {
    *adam = (adam_state){.count = count, .mean = floats_create(count), .variance = floats_create(count)};
    if (adam->mean && adam->variance) return true;
    adam_free(adam);
    return false;
}

void adam_free(adam_state *adam) {
    free(adam->mean);
    free(adam->variance);
    *adam = (adam_state){0};
}

bool adam_step(adam_state *adam, const adam_settings *settings, float *parameters, float *gradient) {
    unsigned saved = denormals_suspend();
    double norm = sqrt(kernels_in_use()->sum_of_squares(gradient, adam->count));
    if (isfinite(norm)) {
        adam->steps++;
        /* The moments start at zero. The correction for that is folded into the rate and epsilon. */
        double mean_weight = 1 - pow(MEAN_DECAY, (double)adam->steps);
        double spread_weight = sqrt(1 - pow(VARIANCE_DECAY, (double)adam->steps));
        bool too_long = settings->max_norm > 0 && norm > settings->max_norm;
        kernels_in_use()->adam(
            &(adam_move){.count = adam->count,
                         .parameters = parameters,
                         .gradient = gradient,
                         .mean = adam->mean,
                         .variance = adam->variance,
                         .gradient_scale = too_long ? (float)(settings->max_norm / norm) : 1,
                         .mean_gain = (float)(1 - MEAN_DECAY),
                         .variance_gain = (float)(1 - VARIANCE_DECAY),
                         .rate = (float)(settings->rate * spread_weight / mean_weight),
                         .epsilon = (float)(settings->epsilon * spread_weight)});
    }
    memset(gradient, 0, adam->count * sizeof *gradient);
    denormals_resume(saved);
    return isfinite(norm);
}

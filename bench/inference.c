/* The time that the learned pieces take for each GPU, under each set of kernels, as JSON. */
#include "base/clock.h"
#include "control/forecaster.h"
#include "govern/weights_file.h"
#include "learn/kernels.h"

#include <stdio.h>
#include <stdlib.h>

enum { FRAMES = 200000 };

/* One frame through the forecaster, then one action of the larger policy: the most that a frame can cost. */
static double infer_us(const learned_weights *weights) {
    static gru_forecaster forecaster;
    const control_method method = {.weights = weights};
    random_stream chance = {1};
    float observation[MARGIN_OBSERVATIONS] = {0}, action[MARGIN_ACTIONS];
    double start_s = clock_now_s();
    for (int i = 0; i < FRAMES; i++) {
        frame_sample sample = {
            .log_cost = 0.1 * random_uniform(&chance), .card_count = 1, .cards = {{0.9, 0.6, 1}}};
        observation[0] = (float)sample.log_cost;
        if (!forecaster_observe(&forecaster, weights, &sample) ||
            !method_act(&method, NETWORK_MARGIN, 0, observation, action))
            return UNKNOWN;
    }
    return 1e6 * (clock_now_s() - start_s) / FRAMES;
}

int main(void) {
    part_error error;
    learned_weights *weights = weights_read(NULL, &error);
    if (!weights) {
        fprintf(stderr, "bench-inference: %s\n", error.message);
        return 1;
    }
    const kernel_set *sets[] = {kernels_plain(), kernels_vectorised()};
    for (int i = 0; i < COUNT_OF(sets) && sets[i]; i++) {
        kernels_choose(sets[i]);
        printf("%s\"%s\": %g", i ? ", " : "{", sets[i]->name, infer_us(weights));
    }
    printf("}\n");
    free(weights);
    return 0;
}

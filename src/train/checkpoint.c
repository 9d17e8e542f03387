#include "train/checkpoint.h"

#include "base/number.h"
#include "govern/weights_file.h"

#include <stdlib.h>

static const bundle_format FORMAT = {CHECKPOINT_FORMAT, "training checkpoint", 1};
enum { MOMENTS = 2 };

static named_array moment_array(const adam_state *adam, int moment) {
    return (named_array){moment ? "variance" : "mean", "adam", moment ? adam->variance : adam->mean,
                         adam->count};
}

bool trainer_save(const char *path, const trainer *state, part_error *error) {
    named_array arrays[NETWORK_COUNT + MOMENTS];
    int count = 0;
    for (; count < NETWORK_COUNT; count++) arrays[count] = weights_array(state->weights, (network_kind)count);
    for (int moment = 0; moment < MOMENTS && state->network < NETWORK_COUNT; moment++)
        arrays[count++] = moment_array(&state->adam, moment);
    json_t *about =
        json_pack("{s:o, s:i, s:i, s:I, s:o}", "recipe", trainer_recipe(state), "network", state->network,
                  "round", state->round, "adam_steps", (json_int_t)state->adam.steps, "trained_on",
                  weights_load_names(state->weights));
    return bundle_write(path, &FORMAT, about, arrays, count, error);
}

static bool check_recipe(const json_t *stored, const trainer *state, part_error *error) {
    static const char *const DIFFERENCES[][2] = {{"seed", "another --seed"},
                                                 {"loads_digest", "other loads"},
                                                 {"fine_tuning", "another choice of --from or --scratch"},
                                                 {"rounds", "another --effort or --only"},
                                                 {"start_digest", "other starting weights"}};
    json_t *recipe = trainer_recipe(state);
    int same = 0;
    while (same < COUNT_OF(DIFFERENCES) && json_equal(json_object_get(stored, DIFFERENCES[same][0]),
                                                      json_object_get(recipe, DIFFERENCES[same][0])))
        same++;
    json_decref(recipe);
    return same == COUNT_OF(DIFFERENCES) ||
           FAIL(error, ERROR_INVALID,
                "it was made with %s; repeat that command with --resume, or delete it to start anew",
                DIFFERENCES[same][1]);
}

static bool restore(const array_bundle *bundle, trainer *state, part_error *error) {
    int network, round;
    json_int_t steps;
    if (json_unpack(bundle->about, "{s:i, s:i, s:I}", "network", &network, "round", &round, "adam_steps",
                    &steps) != 0 ||
        network < 0 || network > NETWORK_COUNT || round < 0 || steps < 0 || steps > INT32_MAX)
        return FAIL(error, ERROR_INVALID, "it does not say how far training had come");
    learned_weights *weights = weights_from_bundle(bundle, error);
    if (!weights) return false;
    free(state->weights);
    state->weights = weights;
    bool restored = trainer_go_to(state, (network_kind)network, round, error);
    state->adam.steps = (long)steps;
    for (int moment = 0; restored && moment < MOMENTS && state->network < NETWORK_COUNT; moment++) {
        named_array array = moment_array(&state->adam, moment);
        restored = bundle_take(bundle, &array, error);
    }
    return restored;
}

bool trainer_resume(const char *path, trainer *state, part_error *error) {
    array_bundle bundle;
    if (!bundle_read(path, &FORMAT, &bundle, error)) return false;
    bool read =
        check_recipe(json_object_get(bundle.about, "recipe"), state, error) && restore(&bundle, state, error);
    if (!read) error_prefix(error, "%s: ", path);
    bundle_free(&bundle);
    return read;
}

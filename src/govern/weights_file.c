#include "govern/weights_file.h"

#include "base/embed.h"
#include "base/text.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

static const bundle_format FORMAT = {"part-weights", "weight file", 1};

EMBED(built_in_weights, BUILT_IN_WEIGHTS);
extern const char built_in_weights[], built_in_weights_end[];

named_array weights_array(const learned_weights *weights, network_kind network) {
    /* A layout's last word changes whenever the meaning of its inputs or outputs does. */
    static const char *const LAYOUTS[NETWORK_COUNT] = {"gru 16-24, head 40-32-8, a", "ppo 24-32-32-3, a",
                                                       "ppo 5-32-32-1, a"};
    return (named_array){network_name(network), LAYOUTS[network], weights->parameters[network],
                         network_parameter_count(network)};
}

bool weights_trained_on(const learned_weights *weights, const char *load_name) {
    char entry[sizeof weights->trained_on];
    return TEXT_FORMAT(entry, "/%s/", load_name) && strstr(weights->trained_on, entry);
}

void weights_note_load(learned_weights *weights, const char *load_name) {
    size_t used = strlen(weights->trained_on);
    if (!weights_trained_on(weights, load_name) &&
        !text_format(weights->trained_on + used, sizeof weights->trained_on - used, "/%s/", load_name))
        weights->trained_on[used] = '\0';
}

json_t *weights_load_names(const learned_weights *weights) {
    char names[sizeof weights->trained_on], *rest;
    TEXT_COPY(names, weights->trained_on);
    json_t *list = json_array();
    for (char *name = strtok_r(names, "/", &rest); name; name = strtok_r(NULL, "/", &rest))
        json_array_append_new(list, json_from_text(name));
    return list;
}

learned_weights *weights_from_bundle(const array_bundle *bundle, part_error *error) {
    learned_weights *weights = weights_create();
    bool taken = weights || FAIL_MEMORY(error);
    for (network_kind network = 0; taken && network < NETWORK_COUNT; network++) {
        named_array array = weights_array(weights, network);
        taken = bundle_take(bundle, &array, error);
    }
    const json_t *names = json_object_get(bundle->about, "trained_on");
    for (size_t i = 0; taken && i < json_array_size(names); i++)
        if (json_is_string(json_array_get(names, i)))
            weights_note_load(weights, json_string_value(json_array_get(names, i)));
    if (taken) return weights;
    free(weights);
    return NULL;
}

learned_weights *weights_read(const char *path, part_error *error) {
    array_bundle bundle;
    size_t built_in_size = (uintptr_t)built_in_weights_end - (uintptr_t)built_in_weights;
    if (path ? !bundle_read(path, &FORMAT, &bundle, error)
             : !bundle_parse(built_in_weights, built_in_size, &FORMAT, &bundle, error)) {
        if (strcmp(bundle.other_format, CHECKPOINT_FORMAT) == 0)
            error_append(error, "; `part train --resume` turns a checkpoint into weights");
        return NULL;
    }
    learned_weights *weights = weights_from_bundle(&bundle, error);
    if (!weights) error_prefix(error, "%s: ", path ? path : "the built-in weights");
    bundle_free(&bundle);
    return weights;
}

bool weights_may_replace(const char *path) {
    struct stat status;
    if (stat(path, &status) != 0 || !S_ISREG(status.st_mode) || status.st_size == 0) return true;
    char start[32] = "";
    FILE *file = fopen(path, "re");
    bool read = file && fgets(start, sizeof start, file);
    if (file) fclose(file);
    return read && text_starts_with(start, FORMAT.name);
}

bool weights_write(const char *path, const learned_weights *weights, json_t *about, part_error *error) {
    named_array arrays[NETWORK_COUNT];
    for (network_kind network = 0; network < NETWORK_COUNT; network++)
        arrays[network] = weights_array(weights, network);
    json_object_set_new(about, "trained_on", weights_load_names(weights));
    return bundle_write(path, &FORMAT, about, arrays, NETWORK_COUNT, error);
}

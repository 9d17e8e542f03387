#include "profile/profile.h"

#include "base/file.h"
#include "base/number.h"
#include "base/text.h"
#include "formats/json.h"

#include <dirent.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <unistd.h>

enum { PROFILE_VERSION = 1, MAX_MHZ = 20000, MAX_W = 10000 };
static const char FORMAT[] = "part-card", SUFFIX[] = ".json";

typedef struct {
    const char *name;
    size_t offset;
    double low, high;
} number_field;

static const number_field CURVE_FIELDS[] = {
    {"top_mhz", offsetof(card_curve, top_mhz), 1, MAX_MHZ},
    {"knee_mhz", offsetof(card_curve, knee_mhz), 0, MAX_MHZ},
    {"voltage_rise", offsetof(card_curve, voltage_rise), 0, 20},
    {"static_w", offsetof(card_curve, static_w), 0, MAX_W},
    {"dynamic_w", offsetof(card_curve, dynamic_w), 0.01, MAX_W},
    {"clock_bound", offsetof(card_curve, clock_bound), 0, 1},
};

static const number_field CARD_FIELDS[] = {
    {"speed", offsetof(card_profile, speed), 0.001, 1000},
    {"min_mhz", offsetof(card_profile, min_mhz), 1, MAX_MHZ},
    {"max_mhz", offsetof(card_profile, max_mhz), 1, MAX_MHZ},
    {"step_mhz", offsetof(card_profile, step_mhz), 1, MAX_MHZ},
    {"cap_min_w", offsetof(card_profile, cap_min_w), 1, MAX_W},
    {"cap_default_w", offsetof(card_profile, cap_default_w), 1, MAX_W},
    {"cap_max_w", offsetof(card_profile, cap_max_w), 1, MAX_W},
    {"idle_w", offsetof(card_profile, idle_w), 0, MAX_W},
    {"awake_fraction", offsetof(card_profile, awake_fraction), 0, 1},
    {"delay_s", offsetof(card_profile, delay_s), 0, 10},
    {"power_window_s", offsetof(card_profile, power_window_s), 0.001, 60},
    {"heating_c_per_w", offsetof(card_profile, heating_c_per_w), 0, 10},
    {"heating_time_s", offsetof(card_profile, heating_time_s), 0.1, 3600},
    {"leakage_per_c", offsetof(card_profile, leakage_per_c), 0, 0.01},
};

static bool read_numbers(const json_t *object, const number_field *fields, int count, void *record,
                         part_error *error) {
    for (const number_field *field = fields; field < fields + count; field++) {
        if (!json_object_get(object, field->name))
            return FAIL(error, ERROR_INVALID, "\"%s\" is missing", field->name);
        double value = json_reading_at(object, field->name);
        if (!(value >= field->low && value <= field->high))
            return FAIL(error, ERROR_INVALID, "\"%s\" must be a number from %g to %g", field->name,
                        field->low, field->high);
        memcpy((char *)record + field->offset, &value, sizeof value);
    }
    return true;
}

static void write_numbers(json_t *object, const number_field *fields, int count, const void *record) {
    for (const number_field *field = fields; field < fields + count; field++) {
        double value;
        memcpy(&value, (const char *)record + field->offset, sizeof value);
        json_object_set_new(object, field->name, json_from_reading(value));
    }
}

static bool read_text(const json_t *object, const char *name, char *out, size_t size, part_error *error) {
    if (!text_format(out, size, "%s", json_text_at(object, name, "")) || !*out)
        return FAIL(error, ERROR_INVALID, "\"%s\" must be text of 1 to %zu bytes", name, size - 1);
    text_make_printable(out);
    return true;
}

static bool check_order(const char *low_name, double low, const char *high_name, double high,
                        part_error *error) {
    return low <= high ||
           FAIL(error, ERROR_INVALID, "\"%s\" (%g) is above \"%s\" (%g)", low_name, low, high_name, high);
}

static bool check_consistent(const card_profile *card, part_error *error) {
    const card_curve *curve = &card->curve;
    if (!check_order("knee_mhz", curve->knee_mhz, "top_mhz", curve->top_mhz, error) ||
        !check_order("min_mhz", card->min_mhz, "top_mhz", curve->top_mhz, error) ||
        !check_order("top_mhz", curve->top_mhz, "max_mhz", card->max_mhz, error) ||
        !check_order("cap_min_w", card->cap_min_w, "cap_default_w", card->cap_default_w, error) ||
        !check_order("cap_default_w", card->cap_default_w, "cap_max_w", card->cap_max_w, error) ||
        !check_order("idle_w", card->idle_w, "cap_min_w", card->cap_min_w, error))
        return false;
    if (ceil((card->max_mhz - card->min_mhz) / card->step_mhz) + 1 > CARD_MAX_CLOCK_STEPS)
        return FAIL(error, ERROR_INVALID, "\"step_mhz\" (%g) gives more than %d clock steps", card->step_mhz,
                    CARD_MAX_CLOCK_STEPS);
    double least_busy_w = card_curve_power_w(curve, card->min_mhz); /* power only rises with the clock */
    return card->idle_w <= least_busy_w ||
           FAIL(error, ERROR_INVALID, "\"idle_w\" (%g) is above the busy power at \"min_mhz\" (%.1f W)",
                card->idle_w, least_busy_w);
}

bool card_profile_from_json(const json_t *document, card_profile *profile, part_error *error) {
    const json_t *curve = json_object_get(document, "curve");
    const json_t *counter = json_object_get(document, "has_energy_counter");
    *profile = (card_profile){.has_energy_counter = json_is_true(counter)};
    return read_text(document, "name", profile->name, sizeof profile->name, error) &&
           read_text(document, "vendor", profile->vendor, sizeof profile->vendor, error) &&
           (json_is_object(curve) || FAIL(error, ERROR_INVALID, "\"curve\" must be an object")) &&
           read_numbers(curve, CURVE_FIELDS, COUNT_OF(CURVE_FIELDS), &profile->curve, error) &&
           read_numbers(document, CARD_FIELDS, COUNT_OF(CARD_FIELDS), profile, error) &&
           (json_is_boolean(counter) ||
            FAIL(error, ERROR_INVALID, "\"has_energy_counter\" must be true or false")) &&
           check_consistent(profile, error);
}

json_t *card_curve_to_json(const card_curve *curve) {
    json_t *object = json_object();
    write_numbers(object, CURVE_FIELDS, COUNT_OF(CURVE_FIELDS), curve);
    return object;
}

json_t *card_profile_to_json(const card_profile *profile) {
    json_t *document = json_document_new(FORMAT, PROFILE_VERSION);
    json_object_set_new(document, "name", json_from_text(profile->name));
    json_object_set_new(document, "vendor", json_from_text(profile->vendor));
    json_object_set_new(document, "curve", card_curve_to_json(&profile->curve));
    write_numbers(document, CARD_FIELDS, COUNT_OF(CARD_FIELDS), profile);
    json_object_set_new(document, "has_energy_counter", json_boolean(profile->has_energy_counter));
    return document;
}

static int length_without_suffix(const char *name) {
    size_t length = strlen(name), suffix = strlen(SUFFIX);
    return (int)(length > suffix && strcasecmp(name + length - suffix, SUFFIX) == 0 ? length - suffix
                                                                                    : length);
}

static bool has_suffix(const char *name) { return name[length_without_suffix(name)] != '\0'; }
static int is_profile_entry(const struct dirent *entry) { return has_suffix(entry->d_name); }

static bool find_shipped(const char *name, char path[PATH_MAX], part_error *error) {
    char folder[PATH_MAX], known[512] = "";
    if (!path_of_shipped("cards", folder, error)) return false;
    struct dirent **entries;
    int count = scandir(folder, &entries, is_profile_entry, alphasort);
    if (count < 0) return FAIL_ERRNO(error, "cannot list %s", folder);
    bool found = false;
    for (int i = 0; i < count; i++) {
        const char *file = entries[i]->d_name;
        char key[NAME_MAX + 1];
        TEXT_FORMAT(key, "%.*s", length_without_suffix(file), file);
        if (strcasecmp(key, name) == 0) found = text_format(path, PATH_MAX, "%s/%s", folder, file);
        size_t used = strlen(known);
        text_format(known + used, sizeof known - used, "%s, ", key);
        free(entries[i]);
    }
    free(entries);
    return found || FAIL(error, ERROR_INVALID, "unknown card '%.64s'; choose %sor the path of a .json file",
                         name, known);
}

bool card_profile_read(const char *name, card_profile *profile, part_error *error) {
    char shipped[PATH_MAX];
    bool is_path = strchr(name, '/') || has_suffix(name);
    if (!is_path && !find_shipped(name, shipped, error)) return false;
    const char *path = is_path ? name : shipped;
    json_t *document = json_document_read(path, FORMAT, PROFILE_VERSION, error);
    if (!document) return false;
    bool valid = card_profile_from_json(document, profile, error);
    json_decref(document);
    if (!valid) {
        error_prefix(error, "%s: ", path);
        return false;
    }
    const char *slash = strrchr(path, '/'), *file = slash ? slash + 1 : path;
    TEXT_FORMAT(profile->key, "%.*s", length_without_suffix(file), file);
    text_make_printable(profile->key);
    return true;
}

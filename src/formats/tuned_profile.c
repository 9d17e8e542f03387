#include "formats/tuned_profile.h"

#include "base/text.h"
#include "formats/json.h"

static const char FORMAT[] = "part-profile";
enum { VERSION = 1 };
static const double HIGHEST_SETTING = 1e5;

/* A key that is absent could be a misspelt one, so a control that is left alone must say null. */
static bool read_control(const json_t *document, const char *key, double *value, part_error *error) {
    *value = json_reading_at(document, key);
    return json_is_null(json_object_get(document, key)) || (*value > 0 && *value < HIGHEST_SETTING) ||
           FAIL(error, ERROR_INVALID, "\"%s\" must be a number above 0, or null to leave that control alone",
                key);
}

static bool decode(const json_t *document, tuned_profile *profile, part_error *error) {
    const json_t *measured = json_object_get(document, "measured");
    *profile = (tuned_profile){.power_w = json_reading_at(measured, "power_w"),
                               .throughput = json_reading_at(measured, "throughput"),
                               .energy_saved = json_reading_at(measured, "energy_saved"),
                               .throughput_lost = json_reading_at(measured, "throughput_lost")};
    TEXT_COPY(profile->gpu, json_text_at(document, "gpu", ""));
    TEXT_COPY(profile->workload, json_text_at(document, "workload", ""));
    TEXT_COPY(profile->objective, json_text_at(document, "objective", ""));
    if (!*profile->gpu) return FAIL(error, ERROR_INVALID, "\"gpu\" must name the model of card");
    return read_control(document, "power_limit_w", &profile->setting.cap_w, error) &&
           read_control(document, "core_mhz", &profile->setting.core_mhz, error) &&
           read_control(document, "mem_mhz", &profile->setting.memory_mhz, error);
}

bool tuned_profile_read(const char *path, tuned_profile *profile, part_error *error) {
    json_t *document = json_document_read(path, FORMAT, VERSION, error);
    if (!document) return false;
    bool read = decode(document, profile, error);
    if (!read) error_prefix(error, "%s: ", path);
    json_decref(document);
    return read;
}

bool tuned_profile_write(const char *path, const tuned_profile *profile, part_error *error) {
    json_t *measured = json_pack("{s:o, s:o, s:o, s:o}", "power_w", json_from_reading(profile->power_w),
                                 "throughput", json_from_reading(profile->throughput), "energy_saved",
                                 json_from_reading(profile->energy_saved), "throughput_lost",
                                 json_from_reading(profile->throughput_lost));
    const gpu_limits *setting = &profile->setting;
    return json_write_file(path,
                           json_pack("{s:s, s:i, s:o, s:o, s:s, s:o, s:o, s:o, s:o}", "format", FORMAT,
                                     "version", VERSION, "gpu", json_from_text(profile->gpu), "workload",
                                     json_from_text(profile->workload), "objective", profile->objective,
                                     "power_limit_w", json_from_reading(setting->cap_w), "core_mhz",
                                     json_from_reading(setting->core_mhz), "mem_mhz",
                                     json_from_reading(setting->memory_mhz), "measured", measured),
                           error);
}

/* The small files and streams: partd's config, profiles of programs, cards and tunings, and progress lines.
 */
#include "daemon/config.h"
#include "formats/tuned_profile.h"
#include "fuzz.h"
#include "govern/program_profiles.h"
#include "profile/profile.h"
#include "progress/progress.h"

static void read_profiles(const char *path, part_error *error) {
    tuned_profile tuned;
    card_profile card;
    if (fuzz_accepts(tuned_profile_read(path, &tuned, error), error))
        REQUIRE(!(tuned.setting.cap_w <= 0) && !(tuned.setting.core_mhz <= 0));
    if (fuzz_accepts(card_profile_read(path, &card, error), error))
        REQUIRE(card_curve_power_w(&card.curve, card.max_mhz) > 0 &&
                card_curve_speed(&card.curve, card.min_mhz) > 0);
}

static void read_config(const char *path, part_error *error) {
    daemon_config config;
    program_profiles profiles = {0};
    fuzz_accepts(program_profiles_read(&profiles, path, error), error);
    free(profiles.items);
    if (!fuzz_accepts(daemon_config_read(path, &config, error), error)) return;
    card_bounds bounds = daemon_config_bounds(&config, "GPU-1234", "0000:01:00.0");
    REQUIRE(config.budget_w >= 0 && !(bounds.floor.core_mhz > bounds.ceiling.core_mhz));
    json_decref(daemon_config_profiles(&config, "game"));
    daemon_config_free(&config);
}

static void read_progress(const char *preset, fuzz_input input, part_error *error) {
    progress_reader *reader = progress_open(preset, error);
    REQUIRE(reader);
    double work = 0;
    for (size_t at = 0, size; at < input.size; at += size) {
        size = input.size - at < 61 ? input.size - at : 61;
        progress_feed(reader, &(output_chunk){0, (double)at, (const char *)input.bytes + at, size, false});
        progress_flush(reader, at + size < input.size ? (double)at : INFINITY);
        for (progress_mark mark; progress_next(reader, &mark); work = mark.work)
            REQUIRE(mark.work >= work && isfinite(mark.work));
    }
    progress_close(reader);
}

void fuzz_one(fuzz_input input, part_error *error) {
    static const char *const PRESETS[] = {"tqdm", "ffmpeg", "blender", "vllm", "step (\\S+)"};
    const char *path = fuzz_file("settings.json", input.bytes, input.size);
    uint8_t first = input.size > 0 ? *input.bytes : 0;
    if (first == '{')
        read_profiles(path, error);
    else if (first == '[')
        read_config(path, error);
    else
        read_progress(PRESETS[first % COUNT_OF(PRESETS)], input, error);
}

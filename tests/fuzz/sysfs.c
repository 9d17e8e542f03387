/* What drivers write in sysfs and fdinfo. */
#include "fuzz.h"
#include "gpu/amd.h"
#include "gpu/drm_client.h"

static const char *const FILES[] = {"pp_od_clk_voltage", "pp_dpm_sclk",      "pp_dpm_mclk",
                                    "gpu_metrics",       "gpu_busy_percent", "product_name"};

static void check_card(fuzz_input input, part_error *error) {
    const char *level = input.size % 2 ? "auto" : "manual";
    for (int i = 0; i < COUNT_OF(FILES); i++) fuzz_file(FILES[i], input.bytes, input.size);
    fuzz_file("power_dpm_force_performance_level", level, strlen(level));
    fuzz_file("uevent", input.bytes, input.size);
    gpu *card = amd_create(fuzz_path("."));
    gpu_sample sample;
    REQUIRE(card && gpu_open(card, error) && gpu_read(card, READ_ALL, 1, &sample, error));
    REQUIRE(!(sample.utilization > 1) && !(sample.power_w <= 0) && !(sample.core_mhz < 0));
    for (int i = 0; i < card->clock_step_count; i++)
        REQUIRE(card->clock_steps_mhz[i] > 0 &&
                card->clock_steps_mhz[i] >= card->clock_steps_mhz[i ? i - 1 : 0]);
    double mhz = gpu_fit_limits(card, (gpu_limits){UNKNOWN, 1000, 500}).core_mhz;
    REQUIRE(is_known(mhz) == (card->clock_step_count > 0));
    gpu_close(card);
}

void fuzz_one(fuzz_input input, part_error *error) {
    char *text = fuzz_text(input);
    drm_client client;
    if (drm_parse_client(text, &client)) REQUIRE(!(client.work < 0) && !(client.memory_kib < 0));
    free(text);
    check_card(input, error);
}

/* Intel cards, through the sysfs files of i915 and xe. Neither driver reports power or utilisation,
 * so both come from the difference between two reads of a counter. */
#include "gpu/intel.h"

#include "base/text.h"
#include "gpu/sysfs.h"

#include <stdlib.h>
#include <string.h>

enum { STEP_MHZ = 50 };
static const double SHORTEST_SPAN_S = 0.05;

/* Paths under the card's class/drm folder. */
typedef struct {
    const char *minimum, *maximum, *boost, *lowest, *highest, *actual, *idle, *throttled, *reason_prefix;
} intel_files;

static const intel_files I915 = {
    "gt_min_freq_mhz",        "gt_max_freq_mhz", "gt_boost_freq_mhz",       "gt_RPn_freq_mhz",
    "gt_RP0_freq_mhz",        "gt_act_freq_mhz", "gt/gt0/rc6_residency_ms", "gt/gt0/throttle_reason_status",
    "gt/gt0/throttle_reason_"};
#define GT "device/tile0/gt0/"
static const intel_files XE = {
    GT "freq0/min_freq",           GT "freq0/max_freq",        "",
    GT "freq0/rpn_freq",           GT "freq0/rp0_freq",        GT "freq0/act_freq",
    GT "gtidle/idle_residency_ms", GT "freq0/throttle/status", GT "freq0/throttle/reason_"};

typedef struct {
    double value, time_s;
} counter;

typedef struct {
    gpu base;
    const intel_files *files;
    char drm[SYSFS_PATH_BYTES], hwmon[SYSFS_PATH_BYTES], temperature[32];
    const char *energy, *cap;
    counter energy_j, idle_s;
    bool energy_moves;
} intel_card;

static void read_settings(gpu *card, gpu_settings *settings) {
    const intel_card *intel = (intel_card *)card;
    settings->cap_w = sysfs_read_number(intel->hwmon, intel->cap) / 1e6;
    settings->ceiling_mhz = sysfs_read_number(intel->drm, intel->files->maximum);
    settings->boost_mhz = sysfs_read_number(intel->drm, intel->files->boost);
    if (settings->ceiling_mhz > 0) settings->method = CLOCKS_MAXIMUM;
}

static bool describe(gpu *card, part_error *error) {
    intel_card *intel = (intel_card *)card;
    const intel_files *files = intel->files;
    sysfs_name_card(card, "Intel");
    sysfs_find_temperature(intel->hwmon, (const char *const[]){"pkg", ""}, intel->temperature);
    card->cap_default_w =
        sysfs_read_number(intel->hwmon,
                          text_starts_with(intel->cap, "power2") ? "power2_rated_max" : "power1_rated_max") /
        1e6;
    card->max_mhz = sysfs_read_number(intel->drm, files->highest);
    double low_mhz =
        fmax(sysfs_read_number(intel->drm, files->lowest), sysfs_read_number(intel->drm, files->minimum));
    gpu_space_clock_steps(card, low_mhz, card->found.ceiling_mhz, STEP_MHZ);
    sysfs_describe_access(intel->drm, files->maximum, &card->clock_control);
    if (*intel->cap)
        sysfs_describe_access(intel->hwmon, intel->cap, &card->cap_control);
    else
        gpu_control_set(&card->cap_control, CONTROL_NO,
                        "only discrete cards have a power cap (under i915, from Linux 6.2); "
                        "the clock ceiling serves instead");
    return sysfs_check_present(card->folder, error);
}

/* How fast a counter has grown since it was last looked at. */
static double rate_of(counter *last, double value, double now_s) {
    if (now_s - last->time_s < SHORTEST_SPAN_S && is_known(last->value)) return UNKNOWN;
    double rate = (value - last->value) / (now_s - last->time_s);
    *last = (counter){value, now_s};
    return rate >= 0 ? rate : UNKNOWN;
}

static int read_throttle(const intel_card *intel) {
    static const struct {
        const char *name;
        int reason;
    } REASONS[] = {{"pl1", THROTTLE_POWER},       {"pl2", THROTTLE_POWER},
                   {"pl4", THROTTLE_POWER},       {"thermal", THROTTLE_THERMAL},
                   {"prochot", THROTTLE_THERMAL}, {"ratl", THROTTLE_THERMAL},
                   {"vr_tdc", THROTTLE_CURRENT},  {"vr_thermalert", THROTTLE_THERMAL}};
    double throttled = sysfs_read_number(intel->drm, intel->files->throttled);
    if (!(throttled > 0)) return is_known(throttled) ? 0 : THROTTLE_UNKNOWN;
    int reasons = 0;
    for (int i = 0; i < COUNT_OF(REASONS); i++) {
        char name[96];
        TEXT_FORMAT(name, "%s%s", intel->files->reason_prefix, REASONS[i].name);
        if (sysfs_read_number(intel->drm, name) > 0) reasons |= REASONS[i].reason;
    }
    return reasons ? reasons : THROTTLE_OTHER;
}

static bool read_card(gpu *card, unsigned what, gpu_sample *sample, part_error *error) {
    intel_card *intel = (intel_card *)card;
    if (what & (READ_ENERGY | READ_POWER)) {
        sample->energy_j = sysfs_read_number(intel->hwmon, intel->energy) / 1e6;
        sample->power_w = rate_of(&intel->energy_j, sample->energy_j, sample->time_s);
        intel->energy_moves |= sample->power_w > 0;
    }
    if (what & (READ_CORE_CLOCK | READ_UTILIZATION))
        sample->core_mhz = sysfs_read_number(intel->drm, intel->files->actual);
    if (what & READ_UTILIZATION) {
        double idle =
            rate_of(&intel->idle_s, sysfs_read_number(intel->drm, intel->files->idle) / 1e3, sample->time_s);
        /* An idle counter that stands still means a busy card only if there are other signs of life. */
        bool alive = sample->core_mhz > 0 && (intel->energy_moves || !*intel->energy);
        if (idle > 0 || (idle == 0 && alive)) sample->utilization = clamp(1 - idle, 0, 1);
    }
    if (what & READ_TEMPERATURE)
        sample->temperature_c = sysfs_read_number(intel->hwmon, intel->temperature) / 1e3;
    if (what & READ_THROTTLE) sample->throttle = read_throttle(intel);
    return is_known(sample->core_mhz) || sysfs_check_present(card->folder, error);
}

static bool set_cap(gpu *card, double cap_w, part_error *error) {
    const intel_card *intel = (intel_card *)card;
    return sysfs_write(intel->hwmon, intel->cap, error, "%.0f", cap_w * 1e6);
}

/* i915 jumps to the boost clock, past the maximum, whenever a program waits for the GPU. */
static bool write_limits(const intel_card *intel, double ceiling_mhz, double boost_mhz, part_error *error) {
    return sysfs_write(intel->drm, intel->files->maximum, error, "%.0f", ceiling_mhz) &&
           (!is_known(boost_mhz) || sysfs_write(intel->drm, intel->files->boost, error, "%.0f", boost_mhz));
}

static bool set_ceiling(gpu *card, const gpu_settings *owner, double mhz, part_error *error) {
    return write_limits((intel_card *)card, mhz, owner->boost_mhz > mhz ? mhz : owner->boost_mhz, error);
}

static bool restore_clocks(gpu *card, const gpu_settings *owner, part_error *error) {
    return write_limits((intel_card *)card, owner->ceiling_mhz, owner->boost_mhz, error);
}

static const char *first_existing(const char *folder, const char *const *names) {
    while (**names && !sysfs_exists(folder, *names)) names++;
    return *names;
}

gpu *intel_create(const char *drm, const char *driver) {
    static const gpu_backend BACKEND = {.describe = describe,
                                        .read = read_card,
                                        .read_settings = read_settings,
                                        .set_cap = set_cap,
                                        .set_ceiling = set_ceiling,
                                        .restore_clocks = restore_clocks};
    intel_card *intel = calloc(1, sizeof *intel);
    if (!intel) return NULL;
    gpu *card = &intel->base;
    gpu_init(card, &BACKEND, "intel");
    TEXT_COPY(intel->drm, drm);
    TEXT_FORMAT(card->folder, "%s/device", drm);
    card->cap_is_fragile = true; /* no minimum is published */
    card->power_window_s = 0.1;
    intel->files = strcmp(driver, "xe") == 0 ? &XE : &I915;
    intel->energy_j.value = intel->idle_s.value = UNKNOWN;
    sysfs_find_hwmon(card->folder, intel->hwmon);
    /* Channel 1 is the card and 2 the package; "max" is the sustained limit and "cap" the burst one. */
    intel->energy = first_existing(intel->hwmon, (const char *const[]){"energy1_input", "energy2_input", ""});
    intel->cap = first_existing(
        intel->hwmon, (const char *const[]){"power1_max", "power2_max", "power1_cap", "power2_cap", ""});
    return card;
}

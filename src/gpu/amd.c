/* AMD cards, through amdgpu's sysfs files. Nothing here writes a voltage of its own or the "r" command,
 * which would wipe the owner's undervolt and fan curve. */
#include "gpu/amd.h"

#include "base/text.h"
#include "gpu/amd_tables.h"
#include "gpu/sysfs.h"

#include <stdlib.h>
#include <string.h>

static const char LEVEL[] = "power_dpm_force_performance_level", OVERDRIVE[] = "pp_od_clk_voltage",
                  CORE_LEVELS[] = "pp_dpm_sclk", MEMORY_LEVELS[] = "pp_dpm_mclk", CAP[] = "power1_cap";
enum { STEP_MHZ = 20, DISCRETE_LEVELS = 8 };

typedef struct {
    gpu base;
    char hwmon[SYSFS_PATH_BYTES], temperature[32];
    const char *power;
    bool seen_manual; /* at the last reading of the settings */
    double seen_cap_w;
} amd_card;

static const char *hwmon_of(const gpu *card) { return ((const amd_card *)card)->hwmon; }

static amd_overdrive read_overdrive(const gpu *card) {
    char text[SYSFS_PAGE_BYTES + 1];
    sysfs_read_text(card->folder, OVERDRIVE, text, sizeof text);
    return amd_parse_overdrive(text);
}

static amd_levels read_levels(const gpu *card, const char *file) {
    char text[SYSFS_PAGE_BYTES + 1];
    sysfs_read_text(card->folder, file, text, sizeof text);
    return amd_parse_levels(text);
}

static bool keep_levels(gpu_settings *settings, const amd_levels *levels, bool with_voltages) {
    for (int i = 0; i < levels->count; i++)
        if (!(levels->mhz[i] > 0) || (with_voltages && !(levels->mv[i] > 0))) return false;
    settings->level_count = levels->count;
    memcpy(settings->level_mhz, levels->mhz, sizeof levels->mhz);
    memcpy(settings->level_mv, levels->mv, sizeof levels->mv);
    settings->ceiling_mhz = levels->mhz[levels->count - 1];
    return true;
}

static void read_settings(gpu *card, gpu_settings *settings) {
    settings->cap_w = sysfs_read_number(hwmon_of(card), CAP) / 1e6;
    sysfs_read_text(card->folder, LEVEL, settings->performance_level, sizeof settings->performance_level);
    bool automatic = strcmp(settings->performance_level, "auto") == 0;
    amd_card *amd = (amd_card *)card;
    amd->seen_manual = strcmp(settings->performance_level, "manual") == 0;
    amd->seen_cap_w = settings->cap_w;
    if (!automatic && !amd->seen_manual)
        return; /* leaving a level that the owner forced could raise the clock */
    amd_overdrive table = read_overdrive(card);
    if (is_known(table.offset_mhz)) {
        settings->method = CLOCKS_OFFSET;
        settings->ceiling_mhz = AMD_OFFSET_BASE_MHZ + table.offset_mhz;
    } else if (table.core.count == 2 && table.core.mhz[1] > 0) {
        settings->method = CLOCKS_MAXIMUM;
        settings->ceiling_mhz = table.core.mhz[1];
    } else if (automatic) {
        amd_levels levels = read_levels(card, CORE_LEVELS);
        if (levels.count == DISCRETE_LEVELS && keep_levels(settings, &levels, false))
            settings->method = CLOCKS_LEVEL_MASK;
    } else if (table.core.count > 2 && keep_levels(settings, &table.core, true)) {
        /* In manual mode the owner may have a level mask of their own, which cannot be read. */
        settings->method = CLOCKS_LEVEL_TABLE;
    }
}

static void explain_no_clocks(gpu *card) {
    const char *level = card->found.performance_level;
    if (!*level)
        gpu_control_set(
            &card->clock_control, CONTROL_NO,
            "%s cannot be read; power management may be off (amdgpu.dpm=0) or left to a VM's host", LEVEL);
    else if (gpu_level_is_forced(&card->found))
        gpu_control_set(&card->clock_control, CONTROL_NO,
                        "the clock is forced to '%s', which PART does not override; write 'auto' to %s",
                        level, LEVEL);
    else
        gpu_control_set(
            &card->clock_control, CONTROL_NO,
            "the driver offers no overdrive table (%s); boot with amdgpu.ppfeaturemask=0xfff7ffff "
            "to enable it (RDNA3 also needs Linux 6.7 or later)",
            OVERDRIVE);
}

static void describe_clocks(gpu *card) {
    const gpu_settings *found = &card->found;
    amd_overdrive table = read_overdrive(card);
    card->clock_step_count = found->level_count;
    memcpy(card->clock_steps_mhz, found->level_mhz, sizeof found->level_mhz);
    sort_ascending(card->clock_steps_mhz, (size_t)found->level_count);
    card->max_mhz = found->ceiling_mhz;
    if (found->method == CLOCKS_OFFSET)
        gpu_space_clock_steps(card, AMD_OFFSET_BASE_MHZ + table.range_low_mhz, found->ceiling_mhz, STEP_MHZ);
    if (found->method == CLOCKS_MAXIMUM) /* the maximum must stay above the owner's minimum */
        gpu_space_clock_steps(card, fmax(table.core.mhz[0], table.range_low_mhz) + 1, found->ceiling_mhz,
                              STEP_MHZ);
    if (found->method == CLOCKS_NONE) {
        explain_no_clocks(card);
        return;
    }
    sysfs_describe_access(card->folder, LEVEL, &card->clock_control);
    if (card->clock_control.state == CONTROL_YES)
        sysfs_describe_access(card->folder, found->method == CLOCKS_LEVEL_MASK ? CORE_LEVELS : OVERDRIVE,
                              &card->clock_control);
}

static void describe_memory(gpu *card) {
    amd_levels levels = read_levels(card, MEMORY_LEVELS);
    bool ascends = levels.count <= DISCRETE_LEVELS; /* an APU's list may run backwards, or repeat itself */
    for (int i = 0; i < levels.count; i++) ascends &= levels.mhz[i] > (i > 0 ? levels.mhz[i - 1] : 0);
    gpu_set_memory_steps(card, levels.mhz, ascends ? levels.count : 0);
    if (card->memory_step_count == 0)
        gpu_control_set(&card->memory_control, CONTROL_NO,
                        "the driver lists no memory levels to choose from");
    else if (strcmp(card->found.performance_level, "auto") != 0)
        gpu_control_set(&card->memory_control, CONTROL_NO,
                        "the owner may have chosen memory levels, which cannot be read; write 'auto' to %s",
                        LEVEL);
    else
        sysfs_describe_access(card->folder, MEMORY_LEVELS, &card->memory_control);
}

static void read_cap_range(gpu *card) {
    card->cap_min_w = known_or(sysfs_read_number(hwmon_of(card), "power1_cap_min") / 1e6, card->cap_min_w);
    card->cap_max_w = known_or(sysfs_read_number(hwmon_of(card), "power1_cap_max") / 1e6, card->cap_max_w);
}

static bool describe(gpu *card, part_error *error) {
    amd_card *amd = (amd_card *)card;
    sysfs_name_card(card, "AMD");
    amd->power = sysfs_exists(amd->hwmon, "power1_average") ? "power1_average" : "power1_input";
    sysfs_find_temperature(amd->hwmon, (const char *const[]){"edge", "junction"}, amd->temperature);
    card->cap_default_w = sysfs_read_number(amd->hwmon, "power1_cap_default") / 1e6;
    if (sysfs_exists(amd->hwmon, CAP))
        sysfs_describe_access(amd->hwmon, CAP, &card->cap_control);
    else
        gpu_control_set(&card->cap_control, CONTROL_NO,
                        "this card has no power cap, like most APUs; only the clock ceiling can be used");
    describe_clocks(card);
    describe_memory(card);
    return sysfs_check_present(card->folder, error);
}

static bool read_card(gpu *card, unsigned what, gpu_sample *sample, part_error *error) {
    const amd_card *amd = (amd_card *)card;
    if (what & READ_UTILIZATION)
        sample->utilization = sysfs_read_number(card->folder, "gpu_busy_percent") / 100;
    if (what & READ_POWER) sample->power_w = sysfs_read_number(amd->hwmon, amd->power) / 1e6;
    if ((what & READ_POWER) && !is_known(sample->power_w))
        sample->power_w = sysfs_read_number(amd->hwmon, "power1_input") / 1e6;
    if (what & READ_CORE_CLOCK) sample->core_mhz = sysfs_read_number(amd->hwmon, "freq1_input") / 1e6;
    if ((what & READ_CORE_CLOCK) && !is_known(sample->core_mhz))
        sample->core_mhz = read_levels(card, CORE_LEVELS).current_mhz;
    if (what & READ_MEMORY_CLOCK) sample->memory_mhz = sysfs_read_number(amd->hwmon, "freq2_input") / 1e6;
    if ((what & READ_MEMORY_CLOCK) && !is_known(sample->memory_mhz))
        sample->memory_mhz = read_levels(card, MEMORY_LEVELS).current_mhz;
    if (what & READ_TEMPERATURE)
        sample->temperature_c = sysfs_read_number(amd->hwmon, amd->temperature) / 1e3;
    if (what & READ_THROTTLE) {
        unsigned char bytes[SYSFS_PAGE_BYTES];
        gpu_sample metrics =
            amd_parse_metrics(bytes, sysfs_read_bytes(card->folder, "gpu_metrics", bytes, sizeof bytes));
        sample->throttle = metrics.throttle;
        sample->utilization = known_or(sample->utilization, metrics.utilization);
        sample->power_w = known_or(sample->power_w, metrics.power_w);
        sample->core_mhz = known_or(sample->core_mhz, metrics.core_mhz);
        sample->temperature_c = known_or(sample->temperature_c, metrics.temperature_c);
    }
    return is_known(sample->core_mhz) || sysfs_check_present(card->folder, error);
}

static bool set_cap(gpu *card, double cap_w, part_error *error) {
    return sysfs_write(hwmon_of(card), CAP, error, "%.0f", cap_w * 1e6);
}

/* Some cards show a cap without applying it after a clock change, until it is written again. */
static void reassert_cap(gpu *card) {
    double cap_w = ((amd_card *)card)->seen_cap_w;
    if (cap_w > 0) set_cap(card, cap_w, NULL);
}

static bool enable_levels(const gpu *card, const char *file, int top, part_error *error) {
    static const char ALL[] = "0 1 2 3 4 5 6 7";
    return sysfs_write(card->folder, file, error, "%.*s", 2 * top + 1, ALL);
}

static bool enter_manual(gpu *card, part_error *error) {
    return ((amd_card *)card)->seen_manual || sysfs_write(card->folder, LEVEL, error, "manual");
}

static bool stage_levels(gpu *card, const gpu_settings *owner, double mhz, part_error *error) {
    int top = owner->level_count - 1;
    while (top > 0 && owner->level_mhz[top] > mhz) top--;
    if (owner->method == CLOCKS_LEVEL_MASK) return enable_levels(card, CORE_LEVELS, top, error);
    /* Levels above the ceiling repeat the owner's own clock and voltage at the ceiling. */
    for (int level = 1; level < owner->level_count; level++) {
        int from = level < top ? level : top;
        if (!sysfs_write(card->folder, OVERDRIVE, error, "s %d %.0f %.0f", level, owner->level_mhz[from],
                         owner->level_mv[from]))
            return false;
    }
    return true;
}

static bool stage(gpu *card, const gpu_settings *owner, double mhz, part_error *error) {
    if (!enter_manual(card, error)) return false;
    if (owner->level_count > 0) return stage_levels(card, owner, mhz, error);
    return owner->method == CLOCKS_OFFSET
               ? sysfs_write(card->folder, OVERDRIVE, error, "s %.0f", mhz - AMD_OFFSET_BASE_MHZ)
               : sysfs_write(card->folder, OVERDRIVE, error, "s 1 %.0f", mhz);
}

static bool commit(gpu *card, const gpu_settings *owner, part_error *error) {
    return owner->method == CLOCKS_LEVEL_MASK || sysfs_write(card->folder, OVERDRIVE, error, "c");
}

static bool set_ceiling(gpu *card, const gpu_settings *owner, double mhz, part_error *error) {
    if (!stage(card, owner, mhz, error) || !commit(card, owner, error)) return false;
    reassert_cap(card);
    return true;
}

static bool restore_clocks(gpu *card, const gpu_settings *owner, part_error *error) {
    /* The table shows what is staged, not what is in force, so it can excuse only a card that refuses
     * to stage anything and so has kept the owner's value. Going back to auto lifts any mask. */
    bool untouched =
        gpu_read_settings(card).ceiling_mhz == owner->ceiling_mhz || owner->method == CLOCKS_LEVEL_MASK;
    part_error cause;
    bool restored = stage(card, owner, owner->level_count > 0 ? INFINITY : owner->ceiling_mhz, &cause)
                        ? commit(card, owner, &cause)
                        : untouched && !error_may_pass(cause.kind);
    if (!restored && error) *error = cause;
    if (strcmp(owner->performance_level, "manual") != 0)
        restored =
            sysfs_write(card->folder, LEVEL, restored ? error : NULL, "%s", owner->performance_level) &&
            restored;
    reassert_cap(card);
    return restored;
}

static bool set_memory(gpu *card, double mhz, part_error *error) {
    int top = card->memory_step_count - 1;
    while (top > 0 && card->memory_steps_mhz[top] > mhz) top--;
    if (!enter_manual(card, error) || !enable_levels(card, MEMORY_LEVELS, top, error)) return false;
    reassert_cap(card);
    return true;
}

/* Leaving manual mode lifts the mask. */
static bool restore_memory(gpu *card, const gpu_settings *owner, part_error *error) {
    gpu_read_settings(card);
    bool restored = sysfs_write(card->folder, LEVEL, error, "%s", owner->performance_level);
    reassert_cap(card);
    return restored;
}

gpu *amd_create(const char *device) {
    static const gpu_backend BACKEND = {.describe = describe,
                                        .read = read_card,
                                        .read_settings = read_settings,
                                        .set_cap = set_cap,
                                        .read_cap_range = read_cap_range,
                                        .set_ceiling = set_ceiling,
                                        .restore_clocks = restore_clocks,
                                        .set_memory = set_memory,
                                        .restore_memory = restore_memory};
    amd_card *amd = calloc(1, sizeof *amd);
    if (!amd) return NULL;
    gpu *card = &amd->base;
    gpu_init(card, &BACKEND, "amd");
    TEXT_COPY(card->folder, device);
    card->cap_is_fragile = true;
    sysfs_find_hwmon(device, amd->hwmon);
    char serial[32];
    if (sysfs_read_text(device, "unique_id", serial, sizeof serial))
        TEXT_FORMAT(card->alias, "GPU-%s", serial);
    return card;
}

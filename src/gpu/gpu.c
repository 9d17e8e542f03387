/* The checks that stand above every back end. */
#include "gpu/gpu.h"

#include "gpu/sysfs.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* A reported minimum can be 0 or absurd, and a very low cap has made cards ignore their limit. */
static const double FRAGILE_FLOOR_OF_DEFAULT = 0.5, FLOOR_OF_DEFAULT = 0.25;

/* No measured card has its knee below this, and a desktop on the same card must stay usable. */
static const double LOWEST_CLOCK_OF_MAX = 0.35;

bool gpu_writes_forbidden(void) {
    const char *value = getenv("PART_READ_ONLY");
    return value && *value && strcmp(value, "0") != 0;
}

gpu_sample gpu_sample_unknown(double time_s) {
    return (gpu_sample){time_s, UNKNOWN, UNKNOWN, UNKNOWN, UNKNOWN, UNKNOWN, UNKNOWN, THROTTLE_UNKNOWN};
}

static gpu_settings gpu_settings_unknown(void) {
    return (gpu_settings){.cap_w = UNKNOWN, .ceiling_mhz = UNKNOWN, .boost_mhz = UNKNOWN};
}

void gpu_init(gpu *card, const gpu_backend *backend, const char *vendor) {
    *card = (gpu){.backend = backend, .vendor = vendor, .found = gpu_settings_unknown(), .power_window_s = 1};
    card->writes_per_s = strcasecmp(vendor, "nvidia") == 0 ? NVML_WRITES_PER_S : SYSFS_WRITES_PER_S;
    card->enforced_cap_w = card->cap_min_w = card->cap_max_w = card->cap_default_w = card->max_mhz = UNKNOWN;
    gpu_control_set(&card->clock_control, CONTROL_UNTRIED, "the card is asleep, and asking would wake it");
    card->cap_control = card->memory_control = card->clock_control;
}

void gpu_control_set(gpu_control *control, control_state state, const char *format, ...) {
    *control = (gpu_control){.state = state};
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(control->reason, sizeof control->reason, format, arguments);
    va_end(arguments);
}

void gpu_space_clock_steps(gpu *card, double low_mhz, double high_mhz, double step_mhz) {
    card->clock_step_count = 0;
    if (!(low_mhz > 0 && high_mhz >= low_mhz)) return;
    int count = (int)fmin((high_mhz - low_mhz) / step_mhz + 1, GPU_MAX_CLOCK_STEPS);
    for (int i = 0; i < count; i++) card->clock_steps_mhz[i] = high_mhz - (count - 1 - i) * step_mhz;
    card->clock_step_count = count;
}

void gpu_set_memory_steps(gpu *card, double *listed_mhz, int count) {
    sort_ascending(listed_mhz, (size_t)count);
    card->memory_step_count = 0;
    for (int i = count > GPU_MAX_LEVELS ? count - GPU_MAX_LEVELS : 0; i < count; i++)
        if (listed_mhz[i] > 0 && (i == count - 1 || listed_mhz[i] < listed_mhz[i + 1]))
            card->memory_steps_mhz[card->memory_step_count++] = listed_mhz[i];
}

gpu_control *gpu_control_of(gpu *card, limit_kind kind) {
    return kind == LIMIT_CAP    ? &card->cap_control
           : kind == LIMIT_CORE ? &card->clock_control
                                : &card->memory_control;
}

bool gpu_is_asleep(const gpu *card) { return card->folder[0] && sysfs_is_asleep(card->folder); }

gpu_settings gpu_read_settings(gpu *card) {
    gpu_settings settings = gpu_settings_unknown();
    card->backend->read_settings(card, &settings);
    if (!(settings.cap_w > 0)) settings.cap_w = UNKNOWN; /* 0 means "no limit" or a failed read */
    return settings;
}

bool gpu_level_is_forced(const gpu_settings *settings) {
    const char *level = settings->performance_level;
    return *level && strcmp(level, "auto") != 0 && strcmp(level, "manual") != 0;
}

static int lowest_step(const double *steps_mhz, int count, double max_mhz) {
    int step = 0;
    while (step < count - 1 && steps_mhz[step] < LOWEST_CLOCK_OF_MAX * max_mhz) step++;
    return step;
}

int gpu_lowest_clock_step(const gpu *card) {
    return lowest_step(card->clock_steps_mhz, card->clock_step_count, card->max_mhz);
}

int gpu_lowest_memory_step(const gpu *card) {
    int count = card->memory_step_count;
    return count > 0 ? lowest_step(card->memory_steps_mhz, count, card->memory_steps_mhz[count - 1]) : 0;
}

double gpu_cap_floor_w(const gpu *card, double owner_cap_w) {
    double fraction = card->cap_is_fragile ? FRAGILE_FLOOR_OF_DEFAULT : FLOOR_OF_DEFAULT;
    double floor_w = fmax(fmax(card->cap_min_w, card->cap_trusted_w),
                          fraction * known_or(card->cap_default_w, owner_cap_w));
    return fmin(ceil(floor_w), owner_cap_w);
}

/* The highest step that is not above `mhz`, else the lowest that may be set. */
static double step_under(const double *steps_mhz, int lowest, int count, double mhz) {
    if (count == 0 || !is_known(mhz)) return UNKNOWN;
    int step = count - 1;
    while (step > lowest && steps_mhz[step] > mhz) step--;
    return steps_mhz[step];
}

gpu_limits gpu_fit_limits(const gpu *card, gpu_limits wanted) {
    double owner_w = card->found.cap_w;
    return (gpu_limits){is_known(owner_w) ? clamp(wanted.cap_w, gpu_cap_floor_w(card, owner_w), owner_w)
                                          : UNKNOWN,
                        step_under(card->clock_steps_mhz, gpu_lowest_clock_step(card), card->clock_step_count,
                                   wanted.core_mhz),
                        step_under(card->memory_steps_mhz, gpu_lowest_memory_step(card),
                                   card->memory_step_count, wanted.memory_mhz)};
}

static void check_memory_room(gpu *card) {
    gpu_control *memory = &card->memory_control;
    if (!card->backend->set_memory)
        gpu_control_set(memory, CONTROL_NO, "the driver offers no control of the memory clock");
    else if ((memory->state != CONTROL_NO || memory->needs_privilege) &&
             gpu_lowest_memory_step(card) >= card->memory_step_count - 1)
        gpu_control_set(memory, CONTROL_NO, "the card has no lower memory clock that is fit for work");
}

static void check_room(gpu *card) {
    gpu_control *cap = &card->cap_control, *clock = &card->clock_control;
    double cap_w = card->found.cap_w;
    if (cap->state != CONTROL_NO || cap->needs_privilege) {
        if (!is_known(cap_w))
            gpu_control_set(cap, CONTROL_NO,
                            "the driver gives no present cap, so PART could not put it back; "
                            "laptops often refuse caps, and the clock ceiling serves instead");
        else if (cap_w - gpu_cap_floor_w(card, cap_w) < 1)
            gpu_control_set(cap, CONTROL_NO,
                            "the cap of %.0f W is already as low as is allowed or safe; "
                            "only a clock ceiling can save more",
                            cap_w);
    }
    if ((clock->state != CONTROL_NO || clock->needs_privilege) && card->clock_step_count < 2)
        gpu_control_set(clock, CONTROL_NO,
                        "there is no clock range below the present ceiling; "
                        "if a minimum clock was raised, lower it again");
}

static void read_cap_range(gpu *card) {
    if (card->backend->read_cap_range) card->backend->read_cap_range(card);
    if (!(card->cap_max_w > 0)) card->cap_max_w = UNKNOWN;
}

bool gpu_open(gpu *card, part_error *error) {
    if (card->backend->attach && !card->backend->attach(card, error)) return false;
    card->found = gpu_read_settings(card);
    card->enforced_cap_w = card->found.cap_w;
    if (!card->backend->describe(card, error)) return false;
    if (!(card->cap_default_w > 0)) card->cap_default_w = UNKNOWN;
    read_cap_range(card);
    check_room(card);
    check_memory_room(card);
    return card->opened = true;
}

static double plausible(double value, double low, double high) {
    return value >= low && value <= high ? value : UNKNOWN;
}

bool gpu_read(gpu *card, unsigned what, double now_s, gpu_sample *sample, part_error *error) {
    *sample = gpu_sample_unknown(now_s);
    if (gpu_is_asleep(card)) return true;
    if (!card->backend->read(card, what, sample, error)) return false;
    /* Drivers answer 0 or all ones when they have nothing; a running card draws more than 0 W. */
    sample->utilization = plausible(sample->utilization, 0, 1);
    sample->power_w = plausible(sample->power_w, 1e-3, 5e3);
    sample->energy_j = plausible(sample->energy_j, 1e-6, 1e13);
    sample->core_mhz = plausible(sample->core_mhz, 0, 1e4);
    sample->memory_mhz = plausible(sample->memory_mhz, 0, 5e4);
    sample->temperature_c = plausible(sample->temperature_c, -60, 200);
    return true;
}

void gpu_close(gpu *card) {
    if (card && card->backend->close) card->backend->close(card);
    free(card);
}

static bool may_write(const gpu *card, part_error *error) {
    return card->simulated || !gpu_writes_forbidden() ||
           FAIL(error, ERROR_DENIED, "PART_READ_ONLY is set, which forbids changing any setting");
}

bool gpu_set_cap(gpu *card, const gpu_settings *owner, double cap_w, part_error *error) {
    if (!may_write(card, error)) return false;
    if (!is_known(owner->cap_w) || !is_known(cap_w))
        return FAIL(error, ERROR_UNSUPPORTED, "the present power cap is unknown");
    cap_w = clamp(cap_w, gpu_cap_floor_w(card, owner->cap_w), owner->cap_w);
    return card->backend->set_cap(card, cap_w, error);
}

bool gpu_restore_cap(gpu *card, const gpu_settings *owner, part_error *error) {
    if (!may_write(card, error)) return false;
    if (!(owner->cap_w > 0)) return FAIL(error, ERROR_INVALID, "no power cap was recorded");
    /* A driver update can move the range away from a recorded cap, and some drivers refuse its very ends. */
    read_cap_range(card);
    double cap_w = fmax(fmin(owner->cap_w, card->cap_max_w), card->cap_min_w);
    double inward_w = cap_w > owner->cap_w ? 1 : cap_w == card->cap_max_w ? -1 : 0;
    part_error cause;
    if (card->backend->set_cap(card, cap_w, &cause)) return true;
    if (error) *error = cause;
    return cause.kind == ERROR_INVALID && inward_w != 0 && gpu_read_settings(card).cap_w != owner->cap_w &&
           card->backend->set_cap(card, cap_w + inward_w, error);
}

bool gpu_raise_cap_floor(gpu *card, double refused_w, double accepted_w) {
    read_cap_range(card);
    if (!(refused_w < accepted_w)) return false;
    card->cap_trusted_w =
        card->cap_min_w > refused_w ? card->cap_min_w : fmin(ceil((refused_w + accepted_w) / 2), accepted_w);
    return card->cap_trusted_w < card->found.cap_w;
}

bool gpu_set_ceiling(gpu *card, const gpu_settings *owner, double mhz, part_error *error) {
    if (!may_write(card, error)) return false;
    mhz = fmin(mhz, owner->ceiling_mhz);
    if (card->clock_step_count == 0 || owner->method == CLOCKS_NONE || !is_known(mhz) ||
        card->clock_steps_mhz[0] > owner->ceiling_mhz)
        return FAIL(error, ERROR_UNSUPPORTED, "the card offers no clock ceiling");
    /* The owner's ceiling holds even where it is below the lowest step that PART would choose. */
    const double *steps_mhz = card->clock_steps_mhz;
    int count = card->clock_step_count;
    mhz = fmin(step_under(steps_mhz, gpu_lowest_clock_step(card), count, mhz),
               step_under(steps_mhz, 0, count, owner->ceiling_mhz));
    return card->backend->set_ceiling(card, owner, mhz, error);
}

bool gpu_set_memory(gpu *card, double mhz, part_error *error) {
    if (!may_write(card, error)) return false;
    mhz = gpu_fit_limits(card, (gpu_limits){UNKNOWN, UNKNOWN, mhz}).memory_mhz;
    if (!card->backend->set_memory || !is_known(mhz))
        return FAIL(error, ERROR_UNSUPPORTED, "the card offers no memory clock ceiling");
    return card->backend->set_memory(card, mhz, error);
}

bool gpu_restore_memory(gpu *card, const gpu_settings *owner, part_error *error) {
    return may_write(card, error) &&
           (!card->backend->restore_memory || card->backend->restore_memory(card, owner, error));
}

bool gpu_restore_clocks(gpu *card, const gpu_settings *owner, part_error *error) {
    return may_write(card, error) && card->backend->restore_clocks(card, owner, error);
}

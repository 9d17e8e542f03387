#include "attributes.h"

#include "base/clock.h"

#include <errno.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

static const char *const LEVELS[] = {[LEVEL_AUTO] = "auto", [LEVEL_MANUAL] = "manual", [LEVEL_LOW] = "low"};
static const double MEMORY_LEVELS_MHZ[] = {96, 456, 772, 1249};
enum {
    MEMORY_LEVEL_COUNT = 4,
    LOWEST_MHZ = 500,
    HIGHEST_MHZ = 5000,
    LOWEST_OFFSET = -500,
    HIGHEST_OFFSET = 1000,
    INTEL_LOWEST_MHZ = 300,
    INTEL_STEP_MHZ = 50
};

static bool is(const char *name, const char *other) { return strcmp(name, other) == 0; }
static bool is_intel_ceiling(const char *name) { return is(name, "gt_max_freq_mhz") || is(name, "max_freq"); }

/* As in the kernel, this shows what is staged, committed or not. */
static void show_overdrive(const standin_card *card, FILE *out) {
    if (card->kind == KIND_POLARIS) {
        fputs("OD_SCLK:\n", out);
        for (int i = 0; i < MACHINE_LEVELS; i++)
            fprintf(out, "%d: %10.0fMHz %10.0fmV\n", i, card->staged_level_mhz[i], card->staged_level_mv[i]);
    } else if (card->kind == KIND_RDNA4) {
        fprintf(out, "OD_SCLK_OFFSET:\n%.0fMhz\n", card->staged_mhz);
    } else {
        fprintf(out, "OD_SCLK:\n0: %dMhz\n1: %.0fMhz\n", LOWEST_MHZ, card->staged_mhz);
    }
    fprintf(out, "OD_MCLK:\n0: 97Mhz\n1: 1250MHz\n%c%cOD_VDDGFX_OFFSET:\n%.0fmV\n%cOD_RANGE:\n", 0, 0,
            card->undervolt_mv, 0);
    if (card->kind == KIND_RDNA4)
        fprintf(out, "SCLK_OFFSET: %7dMhz %10dMhz\n", LOWEST_OFFSET, HIGHEST_OFFSET);
    else
        fprintf(out, "SCLK: %7dMhz %10dMhz\n", LOWEST_MHZ, HIGHEST_MHZ);
}

static void show_levels(const standin_card *card, FILE *out) {
    if (card->kind != KIND_POLARIS)
        fprintf(out, "0: %dMhz\n1: %.0fMhz *\n2: %.0fMhz\n", LOWEST_MHZ, card_mhz(card), card->top_mhz);
    for (int i = 0; i < MACHINE_LEVELS && card->kind == KIND_POLARIS; i++)
        fprintf(out, "%d: %.0fMhz %s\n", i, card->level_mhz[i],
                card->level_mhz[i] == card_mhz(card) ? "*" : "");
}

static void show_memory_levels(const standin_card *card, FILE *out) {
    for (int i = 0; i < MEMORY_LEVEL_COUNT; i++)
        fprintf(out, "%d: %.0fMhz %s\n", i, MEMORY_LEVELS_MHZ[i],
                MEMORY_LEVELS_MHZ[i] == card_memory_mhz(card) ? "*" : "");
}

static double number_of(const standin_card *card, const char *name) {
    if (is(name, "power1_cap") || is(name, "power1_max")) return 1e6 * card->cap_w;
    if (is(name, "power1_average")) return 1e6 * round(card_power_w(card));
    if (is(name, "energy1_input")) return 1e6 * card_energy_j(card);
    if (is(name, "freq1_input")) return 1e6 * card_mhz(card);
    if (is(name, "freq2_input")) return 1e6 * card_memory_mhz(card);
    if (is(name, "gpu_busy_percent")) return 100 * card_utilization(card);
    if (is(name, "gt_act_freq_mhz") || is(name, "act_freq")) return card_mhz(card);
    if (is(name, "gt_boost_freq_mhz")) return card->boost_mhz;
    if (is(name, "rc6_residency_ms") || is(name, "idle_residency_ms"))
        return 1e3 * (clock_now_s() - card->busy_s);
    return is_intel_ceiling(name) ? card->ceiling_mhz : NAN;
}

bool attribute_show(const standin_card *card, const char *name, FILE *out) {
    double number = number_of(card, name);
    if (!isnan(number))
        fprintf(out, "%.0f\n", number);
    else if (is(name, "power_dpm_force_performance_level"))
        fprintf(out, "%s\n", LEVELS[(int)card->level]);
    else if (is(name, "pp_od_clk_voltage"))
        show_overdrive(card, out);
    else if (is(name, "pp_dpm_sclk"))
        show_levels(card, out);
    else if (is(name, "pp_dpm_mclk"))
        show_memory_levels(card, out);
    else
        return false;
    return true;
}

void attribute_show_client(const standin_card *card, const standin_process *process, FILE *out) {
    static const double XE_TIMER_HZ = 19.2e6;
    bool draws = process->use == USE_GRAPHICS;
    double gpu_s = draws || process->use == USE_COMPUTE ? process->gpu_s + 1e-6 : 0;
    fprintf(out, "pos:\t0\ndrm-client-id:\t%d\ndrm-pdev:\t0000:%02x:00.0\n", process->pid,
            machine_index(card) + 1);
    if (card->kind == KIND_XE) {
        const char *engine = draws ? "rcs" : "ccs";
        fprintf(out, "drm-cycles-%s:\t%.0f\ndrm-total-cycles-%s:\t%.0f\n", engine, gpu_s * XE_TIMER_HZ,
                engine, clock_now_s() * XE_TIMER_HZ);
    } else if (card->kind == KIND_I915) {
        fprintf(out, "drm-engine-%s:\t%.0f ns\ndrm-engine-video:\t0 ns\ndrm-engine-capacity-video:\t2\n",
                draws ? "render" : "compute", 1e9 * gpu_s);
    } else {
        fprintf(out, "drm-memory-vram:\t%d KiB\n", process->use == USE_OPEN_ONLY ? 12 : 500000);
        if (gpu_s > 0) fprintf(out, "drm-engine-%s:\t%.0f ns\n", draws ? "gfx" : "compute", 1e9 * gpu_s);
    }
}

/* Returns how many whole numbers the text holds, or -1 if it holds anything else. */
static int parse_numbers(const char *text, long numbers[MACHINE_LEVELS]) {
    int count = 0;
    for (char *end; count < MACHINE_LEVELS; text = end) {
        numbers[count] = strtol(text, &end, 10);
        if (end == text) break;
        count++;
    }
    return *text ? -1 : count;
}

static int stage(standin_card *card, const char *arguments) {
    long numbers[MACHINE_LEVELS];
    int count = parse_numbers(arguments, numbers);
    if (card->kind == KIND_RDNA4) {
        if (count != 1 || numbers[0] < LOWEST_OFFSET || numbers[0] > HIGHEST_OFFSET) return EINVAL;
        card->staged_mhz = (double)numbers[0];
    } else if (card->kind == KIND_POLARIS) {
        if (count != 3 || numbers[0] < 0 || numbers[0] >= MACHINE_LEVELS || numbers[2] < 750 ||
            numbers[2] > 1200)
            return EINVAL;
        card->staged_level_mhz[numbers[0]] = (double)numbers[1];
        card->staged_level_mv[numbers[0]] = (double)numbers[2];
    } else {
        if (count != 2 || numbers[0] != 1 || numbers[1] <= LOWEST_MHZ || numbers[1] > HIGHEST_MHZ)
            return EINVAL;
        card->staged_mhz = (double)numbers[1];
    }
    return 0;
}

static int store_overdrive(standin_card *card, const char *text) {
    if (card->lock_error) return (int)card->lock_error;
    if (card->level != LEVEL_MANUAL && (card->kind == KIND_APU || card->kind == KIND_POLARIS)) return EINVAL;
    if (*text == 's') return stage(card, text + 1);
    if (is(text, "r")) card->undervolt_mv = 0;
    if (!is(text, "c")) return is(text, "r") ? 0 : EINVAL;
    if (card->undo_error) return (int)card->undo_error;
    card->ceiling_mhz = card->staged_mhz;
    memcpy(card->level_mhz, card->staged_level_mhz, sizeof card->level_mhz);
    memcpy(card->level_mv, card->staged_level_mv, sizeof card->level_mv);
    return 0;
}

static int store_level(standin_card *card, const char *text) {
    for (int level = 0; level <= LEVEL_LOW; level++) {
        if (!is(text, LEVELS[level])) continue;
        if (level != card->level) card->mask_top = MACHINE_LEVELS - 1;
        if (level != card->level) card->memory_ceiling_mhz = 0;
        card->level = level;
        return 0;
    }
    return EINVAL;
}

int attribute_store(standin_card *card, const char *name, const char *text) {
    if (is(name, "pp_od_clk_voltage")) return store_overdrive(card, text);
    if (is(name, "power_dpm_force_performance_level")) return store_level(card, text);
    long numbers[MACHINE_LEVELS];
    int count = parse_numbers(text, numbers);
    if (count < 1) return EINVAL;
    double last = (double)numbers[count - 1];
    if (is(name, "pp_dpm_sclk")) {
        if (card->level != LEVEL_MANUAL || last >= MACHINE_LEVELS) return EINVAL;
        card->mask_top = last;
    } else if (is(name, "pp_dpm_mclk")) {
        if (card->level != LEVEL_MANUAL || last >= MEMORY_LEVEL_COUNT) return EINVAL;
        card->memory_ceiling_mhz = MEMORY_LEVELS_MHZ[(int)last];
    } else if (is(name, "power1_cap")) {
        double watts = floor(last / 1e6);
        if (card->cap_error || !card_takes_cap(card, watts))
            return card->cap_error ? (int)card->cap_error : EINVAL;
        card->cap_w = watts;
    } else if (is(name, "power1_max")) {
        card->cap_w = round(last / 125e3) / 8; /* any value is taken, and 0 turns the limit off */
    } else if (is_intel_ceiling(name) || is(name, "gt_boost_freq_mhz")) {
        if (last < INTEL_LOWEST_MHZ || last > card->top_mhz) return EINVAL;
        *(is_intel_ceiling(name) ? &card->ceiling_mhz : &card->boost_mhz) =
            round(last / INTEL_STEP_MHZ) * INTEL_STEP_MHZ;
    } else {
        return EACCES;
    }
    return 0;
}

#include "gpu/amd_tables.h"

#include "base/text.h"

#include <ctype.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

enum { METRICS_BYTES = 120, EDGE_AT = 4, ACTIVITY_AT = 16, POWER_AT = 22, CORE_AT = 54, THROTTLE_AT = 112 };

/* Takes a number and its unit from the front of `*text`. */
static double take(char **text, const char *unit) {
    char *end;
    long value = strtol(*text, &end, 10);
    if (end == *text || value < -100000 || value > 100000) return UNKNOWN;
    end += strspn(end, " \t");
    if (strncasecmp(end, unit, strlen(unit)) != 0) return UNKNOWN;
    *text = end + strlen(unit);
    return (double)value;
}

static amd_levels no_levels(void) {
    amd_levels levels = {.current_mhz = UNKNOWN};
    for (int i = 0; i < GPU_MAX_LEVELS; i++) levels.mhz[i] = levels.mv[i] = UNKNOWN;
    return levels;
}

static void add_level(amd_levels *levels, char *line) {
    char *rest = strchr(line, ':');
    if (!rest) return;
    rest++;
    double mhz = take(&rest, "mhz");
    if (strchr(rest, '*')) levels->current_mhz = mhz;
    long level = is_digit(*line) ? strtol(line, NULL, 10) : -1; /* "S:" is deep sleep */
    if (level < 0 || level >= GPU_MAX_LEVELS || !is_known(mhz)) return;
    levels->mhz[level] = mhz;
    levels->mv[level] = take(&rest, "mv");
    if (level >= levels->count) levels->count = (int)level + 1;
}

amd_levels amd_parse_levels(char *pp_dpm_sclk) {
    amd_levels levels = no_levels();
    for (char *line; (line = strsep(&pp_dpm_sclk, "\n"));) add_level(&levels, text_trim(line));
    return levels;
}

amd_overdrive amd_parse_overdrive(char *pp_od_clk_voltage) {
    amd_overdrive table = {no_levels(), UNKNOWN, UNKNOWN};
    const char *section = "";
    for (char *line; (line = strsep(&pp_od_clk_voltage, "\n"));) {
        line = text_trim(line);
        if (isalpha((unsigned char)*line) && line[strlen(line) - 1] == ':') {
            section = line;
        } else if (strcmp(section, "OD_SCLK:") == 0 || strcmp(section, "GFXCLK:") == 0) {
            add_level(&table.core, line);
        } else if (strcmp(section, "OD_SCLK_OFFSET:") == 0 && !is_known(table.offset_mhz)) {
            table.offset_mhz = take(&line, "mhz");
        } else if (strcmp(section, "OD_RANGE:") == 0 &&
                   (text_starts_with(line, "SCLK:") || text_starts_with(line, "SCLK_OFFSET:"))) {
            line = strchr(line, ':') + 1;
            table.range_low_mhz = take(&line, "mhz");
        }
    }
    return table;
}

static double field(const unsigned char *bytes, int offset) {
    uint16_t value;
    memcpy(&value, bytes + offset, sizeof value);
    return value == UINT16_MAX ? UNKNOWN : value;
}

gpu_sample amd_parse_metrics(const unsigned char *bytes, int size) {
    gpu_sample sample = gpu_sample_unknown(0);
    if (size < METRICS_BYTES || field(bytes, 0) != METRICS_BYTES || bytes[2] != 1 || bytes[3] != 3)
        return sample;
    sample.temperature_c = field(bytes, EDGE_AT);
    sample.utilization = field(bytes, ACTIVITY_AT) / 100;
    sample.power_w = field(bytes, POWER_AT);
    sample.core_mhz = field(bytes, CORE_AT);
    uint64_t bits; /* sixteen each for power, current, temperature and the rest */
    memcpy(&bits, bytes + THROTTLE_AT, sizeof bits);
    if (bits != UINT64_MAX)
        sample.throttle = (bits & 0xFFFF ? THROTTLE_POWER : 0) |
                          (bits >> 16 & 0xFFFF ? THROTTLE_CURRENT : 0) |
                          (bits >> 32 & 0xFFFF ? THROTTLE_THERMAL : 0) | (bits >> 48 ? THROTTLE_OTHER : 0);
    return sample;
}

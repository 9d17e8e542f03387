#include "gpu/effect.h"

static const double CLOCK_SETTLES_S = 0.7; /* the slowest published reaction, plus a stale reading */
static const double POWER_SETTLES_S = 2;   /* power is averaged too */
static const double IGNORED_CEILING_S = 3, IGNORED_CAP_S = 1, LONGEST_SPAN_S = 0.5;

void effect_note_write(effect_check *check, limit_kind kind, double before, double now_s) {
    int slot = check->writes = (check->writes + 1) % EFFECT_HISTORY;
    check->earlier[slot].value = before;
    check->earlier[slot].until_s = now_s + (kind == LIMIT_CAP ? POWER_SETTLES_S : CLOCK_SETTLES_S);
}

effect_verdict effect_judge(effect_check *check, gpu_setting applied, const gpu_sample *sample) {
    double reading =
               limit_of((gpu_limits){sample->power_w, sample->core_mhz, sample->memory_mhz}, applied.kind),
           limit = applied.value;
    if (!is_known(reading)) return EFFECT_HOLDS;
    double span_s = fmin(sample->time_s - check->read_s, LONGEST_SPAN_S);
    check->read_s = sample->time_s;
    for (int i = 0; i < EFFECT_HISTORY; i++)
        if (sample->time_s < check->earlier[i].until_s) limit = fmax(limit, check->earlier[i].value);
    if (applied.kind == LIMIT_CAP) {
        check->excess_s = reading > 1.1 * limit + 5 ? check->excess_s + span_s : 0;
        return check->excess_s >= IGNORED_CAP_S ? EFFECT_IGNORED : EFFECT_HOLDS;
    }
    if (reading <= applied.value) check->excess_s = fmax(0, check->excess_s - span_s / 4);
    if (reading <= 1.01 * limit + 15) return EFFECT_HOLDS;
    check->excess_s += CLOCK_SETTLES_S;
    return check->excess_s > IGNORED_CEILING_S ? EFFECT_IGNORED : EFFECT_LOST;
}

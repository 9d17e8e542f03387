#include "jobs.h"

static const double LENGTH_S = 300;

static const char *any_card(random_stream *chance) {
    static const char *const CARDS[] = {"a100", "h100", "rtx3090", "rtx4080", "rx7900xtx", "v100", "v100s"};
    return CARDS[random_below(chance, COUNT_OF(CARDS))];
}

/* Compute-bound, memory-bound in either of two ways, or held back by the host. */
static job_phase any_phase(random_stream *chance, double length_s, double unit_s) {
    job_phase phase = {.length_s = length_s, .unit_s = unit_s};
    uint64_t kind = random_below(chance, 5);
    if (kind == 0) phase.memory_bound = random_between(chance, 0.4, 0.95);
    if (kind == 1) phase.roofline = random_between(chance, 0.1, 0.45);
    if (kind == 2) phase.host_share = random_between(chance, 0.2, 0.7);
    phase.activity = random_between(chance, kind < 2 ? 0.6 : 0.85, 1);
    return phase;
}

static void add_phases(world_setup *job, random_stream *chance, double length_s, int repeats) {
    double unit_s = job->phases[0].unit_s;
    for (int i = 0; i < JOB_PHASES; i++)
        job->phases[i] = any_phase(chance, length_s * random_scale(chance, 0.6, 1.6),
                                   unit_s * random_scale(chance, 0.5, 2));
    job->repeats = repeats;
}

static void space_marks(world_setup *job, double unit_s) {
    job->phases[0].unit_s = unit_s;
    job->phases[0].length_s = fmax(LENGTH_S, 120 * unit_s);
}

enum {
    STEADY,
    SHORT,
    PHASES,
    BRIEF_PHASES,
    NOISY,
    BUFFERED,
    DRIFTING,
    FAST_MARKS,
    SLOW_MARKS,
    SLOW_PHASES,
    CAPS,
    CAPS_PHASES,
    COARSE,
    AVERAGED_POWER,
    NO_POWER,
    HOST,
    ALIKE,
    UNLIKE,
    FAMILIES
};

const char *jobs_family_name(int family) {
    static const char *const NAMES[] = {[STEADY] = "steady",
                                        [SHORT] = "short",
                                        [PHASES] = "phases",
                                        [BRIEF_PHASES] = "brief-phases",
                                        [NOISY] = "noisy",
                                        [BUFFERED] = "buffered",
                                        [DRIFTING] = "drifting",
                                        [FAST_MARKS] = "fast-marks",
                                        [SLOW_MARKS] = "slow-marks",
                                        [SLOW_PHASES] = "slow-phases",
                                        [CAPS] = "caps",
                                        [CAPS_PHASES] = "caps-phases",
                                        [COARSE] = "coarse",
                                        [AVERAGED_POWER] = "averaged-power",
                                        [NO_POWER] = "no-power",
                                        [HOST] = "host-watts",
                                        [ALIKE] = "alike-cards",
                                        [UNLIKE] = "unlike-cards"};
    return family < FAMILIES ? NAMES[family] : NULL;
}

static void specialise(world_setup *job, int family, random_stream *chance) {
    if (family == CAPS || family == CAPS_PHASES) job->control = USE_CAPS;
    if (family == SLOW_MARKS || family == SLOW_PHASES) space_marks(job, random_scale(chance, 2, 60));
    switch (family) {
    case SHORT: job->phases[0].length_s = 40; break;
    case PHASES:
    case CAPS_PHASES: add_phases(job, chance, 60, 1); break;
    case BRIEF_PHASES: add_phases(job, chance, random_scale(chance, 1, 10), 40); break;
    case SLOW_PHASES: add_phases(job, chance, 40 * job->phases[0].unit_s, 0); break;
    case NOISY: job->noise = random_between(chance, 0.1, 0.3); break;
    case BUFFERED: job->buffered = (int)(random_scale(chance, 0.3, 5) / job->phases[0].unit_s) + 2; break;
    case DRIFTING: job->drift = random_between(chance, -0.1, 0.1); break;
    case FAST_MARKS: space_marks(job, random_scale(chance, 0.001, 0.005)); break;
    case COARSE: job->rungs = 6 + (int)random_below(chance, 6); break;
    case AVERAGED_POWER: job->no_counter = true; break;
    case NO_POWER: job->no_power = true; break;
    case HOST: job->goal.host_w = random_scale(chance, 50, 600); break;
    case ALIKE:
    case UNLIKE:
        for (int i = 1 + (int)random_below(chance, WORLD_CARDS - 1); i > 0; i--)
            job->cards[i] = family == ALIKE ? job->cards[0] : any_card(chance);
        break;
    default: break;
    }
}

world_setup jobs_generate(int family, uint64_t seed) {
    random_stream chance = random_open(seed, (uint64_t)family);
    world_setup job = {.seed = seed};
    job.cards[0] = any_card(&chance);
    job.goal.slowdown = random_scale(&chance, 0.01, 0.5);
    job.delay_s = random_between(&chance, 0.005, 0.48);
    job.noise = random_between(&chance, 0, 0.02);
    job.jitter_s = random_scale(&chance, 0.0001, 0.004);
    job.phases[0] = any_phase(&chance, LENGTH_S, random_scale(&chance, 0.01, 0.5));
    specialise(&job, family, &chance);
    return job;
}

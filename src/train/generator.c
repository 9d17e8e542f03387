#include "train/generator.h"

#include "base/number.h"

enum { LONGEST_RHYTHM = 8 };

/* A random walk that is pulled back to zero. It has a spread of 1, and forgets in about `span` frames. */
typedef struct {
    double value, keep, renew;
} wanderer;

static wanderer start_wanderer(random_stream *chance, double span) {
    double keep = exp(-1 / span);
    return (wanderer){random_normal(chance), keep, sqrt(1 - keep * keep)};
}

static double wander(wanderer *walk, random_stream *chance) {
    return walk->value = walk->keep * walk->value + walk->renew * random_normal(chance);
}

static double random_wait(random_stream *chance) { return -log(1 - random_uniform(chance)); }

void generate_scene(random_stream *chance, double fps, double *log_cost, int frames) {
    double shot_frames = random_happens(chance, 0.4) ? INFINITY : fps * random_scale(chance, 6, 60);
    double cut_size = random_scale(chance, 0.05, 0.6), ramp_size = random_scale(chance, 0.002, 0.3);
    double ramp_frames = fps * random_scale(chance, 0.7, 10);
    wanderer path = start_wanderer(chance, ramp_frames);
    double shot = 0, eased = path.value, smooth = eased;
    for (int i = 0; i < frames; i++) {
        if (random_happens(chance, 1 / shot_frames)) {
            shot = cut_size * random_normal(chance);
            path = start_wanderer(chance, ramp_frames);
            eased = smooth = path.value;
        }
        eased += 3 / ramp_frames * (wander(&path, chance) - eased);
        smooth += 6 / ramp_frames * (eased - smooth);
        log_cost[i] += shot + ramp_size * smooth;
    }
}

static void add_drift(random_stream *chance, double noise, double *log_cost, int frames) {
    double span = random_scale(chance, 2, 300);
    double size = fmin(0.15, noise * random_scale(chance, 0.15, 1.5) * pow(span / 10, 0.3));
    wanderer drift = start_wanderer(chance, span);
    for (int i = 0; i < frames; i++) log_cost[i] += size * wander(&drift, chance);
}

/* Neighbours may agree or alternate, the size comes and goes, and slow frames stray further than quick ones.
 */
static void add_noise(random_stream *chance, double noise, double *log_cost, int frames) {
    double carry = random_between(chance, -0.5, 0.6);
    double moodiness = random_between(chance, 0, 0.5), skew = fmax(0, random_between(chance, -0.15, 0.3));
    wanderer mood = start_wanderer(chance, random_scale(chance, 10, 600));
    double value = 0;
    for (int i = 0; i < frames; i++) {
        double shock = random_normal(chance);
        shock = (shock + skew * (shock * shock - 1)) * exp(moodiness * wander(&mood, chance));
        value = carry * value + shock;
        log_cost[i] += noise * sqrt(1 - carry * carry) * value;
    }
}

/* Work that is done every few frames. */
static void add_rhythm(random_stream *chance, double noise, double *log_cost, int frames) {
    double beats[LONGEST_RHYTHM], size = noise * random_scale(chance, 0.3, 2);
    int period = 2 + (int)(square(random_uniform(chance)) * (LONGEST_RHYTHM - 1));
    for (int i = 0; i < LONGEST_RHYTHM; i++) beats[i] = size * random_normal(chance);
    double slips = random_happens(chance, 0.5) ? random_scale(chance, 0.005, 0.3) : 0;
    for (int i = 0, beat = 0; i < frames; i++, beat += 1 + random_happens(chance, slips))
        log_cost[i] += beats[beat % period];
}

/* Slow frames, alone or in bursts. */
static void add_hitches(random_stream *chance, double *log_cost, int frames) {
    double rate = random_scale(chance, 0.0005, 0.02), size = random_scale(chance, 0.04, 0.5);
    double goes_on = random_between(chance, 0, 0.6);
    double returns = fmax(0, random_between(chance, -0.1, 0.1)), unrest = 0, hitch = 0;
    for (int i = 0; i < frames; i++) {
        bool slow = random_happens(chance, hitch > 0 ? goes_on : rate + returns * unrest);
        hitch = slow ? log1p(size * random_wait(chance)) : 0;
        unrest = slow ? 1 : 0.85 * unrest;
        log_cost[i] += hitch;
    }
}

/* A capture times a frame from one present to the next. Time lost by a late present is then won back by the
 * frames that queued behind it. */
static void add_late_presents(random_stream *chance, double jitter, double *log_cost, int frames) {
    double carry = random_between(chance, -0.3, 0.7), shortest = random_between(chance, 0.15, 0.7);
    double stall_rate = random_happens(chance, 0.5) ? random_scale(chance, 0.001, 0.03) : 0;
    double stall_size = random_scale(chance, 0.05, 0.8), kept = fmax(0, random_between(chance, -0.5, 0.6));
    double delay = 0, owed = 0;
    for (int i = 0; i < frames; i++) {
        double last_delay = delay;
        delay = carry * delay + jitter * random_normal(chance);
        double stall = random_happens(chance, stall_rate) ? stall_size * random_wait(chance) : 0;
        double wanted = 1 + delay - last_delay + stall - owed, taken = fmax(wanted, shortest);
        owed = taken - wanted + (1 - kept) * stall;
        log_cost[i] += log(taken);
    }
}

/* An effect on screen, or another program on the card. */
static void add_spells(random_stream *chance, double *log_cost, int frames) {
    double apart = random_scale(chance, 100, 2000), length = random_scale(chance, 4, 200);
    double size = random_scale(chance, 0.015, 0.25), edge = fmin(1, random_scale(chance, 0.1, 3));
    double goal = 0, value = 0;
    for (int i = 0; i < frames; i++) {
        if (random_happens(chance, 1 / (goal != 0 ? length : apart)))
            goal = goal != 0 ? 0 : size * (1 + 0.8 * random_normal(chance));
        log_cost[i] += value += edge * (goal - value);
    }
}

void generate_roughness(random_stream *chance, double *log_cost, int frames) {
    double kind = random_uniform(chance);
    double noise = kind < 0.15  ? random_scale(chance, 0.003, 0.012)
                   : kind < 0.9 ? random_scale(chance, 0.012, 0.08)
                                : random_scale(chance, 0.08, 0.35);
    double own_noise = noise;
    if (random_happens(chance, 0.5)) {
        add_late_presents(chance, noise * random_scale(chance, 0.2, 0.9), log_cost, frames);
        own_noise *= random_scale(chance, 0.15, 1);
    }
    add_noise(chance, own_noise, log_cost, frames);
    if (random_happens(chance, 0.5)) add_drift(chance, own_noise, log_cost, frames);
    if (random_happens(chance, 0.5)) add_drift(chance, sqrt(noise * own_noise), log_cost, frames);
    if (random_happens(chance, 0.3)) add_rhythm(chance, fmin(1.5 * noise, 0.1), log_cost, frames);
    if (random_happens(chance, 0.55)) add_hitches(chance, log_cost, frames);
    if (random_happens(chance, 0.25)) add_spells(chance, log_cost, frames);
}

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

void generate_scene(random_stream *chance, double *log_cost, int frames) {
    double shot_frames = random_happens(chance, 0.4) ? INFINITY : random_scale(chance, 250, 2500);
    double cut_size = random_scale(chance, 0.05, 0.5), ramp_size = random_scale(chance, 0.01, 0.3);
    double ramp_frames = random_scale(chance, 25, 400);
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
    double carry = random_between(chance, -0.5, 0.6), echo = -fmax(0, random_between(chance, -1.2, 0.8));
    double moodiness = random_between(chance, 0, 0.5), skew = fmax(0, random_between(chance, -0.15, 0.3));
    wanderer mood = start_wanderer(chance, random_scale(chance, 10, 600));
    double value = 0, last_shock = 0;
    for (int i = 0; i < frames; i++) {
        double shock = random_normal(chance);
        shock = (shock + skew * (shock * shock - 1)) * exp(moodiness * wander(&mood, chance));
        value = carry * value + shock + echo * last_shock;
        last_shock = shock;
        log_cost[i] += noise * sqrt((1 - carry * carry) / (1 + echo * echo)) * value;
    }
}

/* Work that is done every few frames. */
static void add_rhythm(random_stream *chance, double noise, double *log_cost, int frames) {
    double beats[LONGEST_RHYTHM], size = noise * random_scale(chance, 0.3, 2);
    int period = 2 + (int)(square(random_uniform(chance)) * (LONGEST_RHYTHM - 1));
    for (int i = 0; i < LONGEST_RHYTHM; i++) beats[i] = size * random_normal(chance);
    for (int i = 0; i < frames; i++) log_cost[i] += beats[i % period];
}

/* Slow frames, alone or in bursts. In a capture, the frame after one is often quick. */
static void add_hitches(random_stream *chance, double *log_cost, int frames) {
    double rate = random_scale(chance, 0.0005, 0.02), size = random_scale(chance, 0.04, 0.5);
    double goes_on = random_between(chance, 0, 0.6), rebound = fmax(0, random_between(chance, -1, 0.6));
    double returns = fmax(0, random_between(chance, -0.1, 0.1)), unrest = 0, hitch = 0;
    for (int i = 0; i < frames; i++) {
        double last = hitch;
        bool slow = random_happens(chance, last > 0 ? goes_on : rate + returns * unrest);
        hitch = slow ? log1p(size * random_wait(chance)) : 0;
        unrest = slow ? 1 : 0.85 * unrest;
        log_cost[i] += slow ? hitch : -rebound * last;
    }
}

/* An effect on screen, or another program on the card. */
static void add_spells(random_stream *chance, double *log_cost, int frames) {
    double apart = random_scale(chance, 200, 2000), length = random_scale(chance, 4, 100);
    double size = random_scale(chance, 0.03, 0.25), edge = fmin(1, random_scale(chance, 0.1, 3));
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
    add_noise(chance, noise, log_cost, frames);
    for (int i = 0; i < 2; i++)
        if (random_happens(chance, 0.6)) add_drift(chance, noise, log_cost, frames);
    if (random_happens(chance, 0.25)) add_rhythm(chance, fmin(noise, 0.1), log_cost, frames);
    if (random_happens(chance, 0.7)) add_hitches(chance, log_cost, frames);
    if (random_happens(chance, 0.3)) add_spells(chance, log_cost, frames);
}

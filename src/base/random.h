/* Seeded pseudo-random numbers (SplitMix64): the same seed gives the same run on every machine. */
#ifndef PART_BASE_RANDOM_H
#define PART_BASE_RANDOM_H

#include <math.h>
#include <stdbool.h>
#include <stdint.h>

typedef struct {
    uint64_t state;
} random_stream;

static inline uint64_t random_bits(random_stream *stream) {
    uint64_t bits = stream->state += 0x9e3779b97f4a7c15U;
    bits = (bits ^ (bits >> 30)) * 0xbf58476d1ce4e5b9U;
    bits = (bits ^ (bits >> 27)) * 0x94d049bb133111ebU;
    return bits ^ (bits >> 31);
}

/* One of many independent streams under a seed. */
static inline random_stream random_open(uint64_t seed, uint64_t index) {
    random_stream mixer = {seed};
    mixer.state = random_bits(&mixer) ^ index;
    return (random_stream){random_bits(&mixer)};
}

/* In [0, 1). */
static inline double random_uniform(random_stream *stream) {
    return (double)(random_bits(stream) >> 11) * 0x1p-53;
}

static inline bool random_happens(random_stream *stream, double chance) {
    return random_uniform(stream) < chance;
}

static inline uint64_t random_below(random_stream *stream, uint64_t count) {
    return random_bits(stream) % count;
}

static inline double random_between(random_stream *stream, double low, double high) {
    return low + (high - low) * random_uniform(stream);
}

/* Each doubling between the two is equally likely. */
static inline double random_scale(random_stream *stream, double low, double high) {
    return low * pow(high / low, random_uniform(stream));
}

static inline double random_normal(random_stream *stream) {
    double radius = sqrt(-2 * log(1 - random_uniform(stream)));
    return radius * cos(2 * M_PI * random_uniform(stream));
}

#endif

/* Estimates another clock's offset and drift from round trips to it. */
#ifndef PART_CLUSTER_SYNC_CLOCK_FIT_H
#define PART_CLUSTER_SYNC_CLOCK_FIT_H

/* All zeros stands for the same clock. */
typedef struct {
    double at_s, offset_s, drift; /* at that time here, the other clock is so far ahead, and gains so fast */
    double doubt_s;               /* how far off it would be if all of a trip's delay were one way */
} clock_map;

static inline double clock_map_there_s(const clock_map *map, double here_s) {
    return here_s + map->offset_s + map->drift * (here_s - map->at_s);
}

static inline double clock_map_here_s(const clock_map *map, double there_s) {
    return map->at_s + (there_s - map->at_s - map->offset_s) / (1 + map->drift);
}

/* From the first's clock here to the second's clock there. */
clock_map clock_map_chain(const clock_map *first, const clock_map *second);

enum { CLOCK_FIT_TRIPS = 64 };

/* Starts as all zeros. */
typedef struct {
    struct {
        double at_s, offset_s, delay_s;
    } trips[CLOCK_FIT_TRIPS];
    long count;
} clock_fit;

/* The other clock read `there_s` at some time between the other two. */
void clock_fit_add(clock_fit *fit, double sent_s, double there_s, double received_s);
/* Needs at least one trip. */
clock_map clock_fit_solve(const clock_fit *fit);

#endif

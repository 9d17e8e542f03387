/* What `part top` makes of the cards' readings and partd's status together, and what it remembers of them. */
#ifndef PART_APPS_TOP_VIEW_H
#define PART_APPS_TOP_VIEW_H

#include "top_feed.h"

/* The card's entry in partd's status, or NULL. */
const json_t *view_card_in_partd(const top_view *view, const top_card *card);
const top_card *view_find_card(const top_view *view, const char *id);
/* A new array of the jobs to show: with --gpu, only those on its cards. */
json_t *view_jobs(const top_view *view);
/* Of the cards that give a reading; unknown if none does. */
double view_power_w(const top_view *view);
double view_job_rate(const json_t *job);
json_t *view_encode(const top_view *view);

enum { HISTORY_LENGTH = 256 };

typedef struct {
    float values[HISTORY_LENGTH]; /* the newest first */
    int count;
} top_series;

typedef enum { GRAPH_POWER, GRAPH_LOAD, GRAPH_CLOCK, GRAPH_HEAT, CARD_GRAPHS } card_graph;

typedef struct {
    double job, pid; /* a new partd numbers its jobs anew */
    top_series rate;
} job_history;

/* Starts as zeros; its owner frees `jobs`. */
typedef struct {
    top_series cards[GPU_LIST_MAX][CARD_GRAPHS];
    job_history *jobs;
    size_t job_count;
} top_history;

/* Adds one value to each series, and forgets the jobs that have ended. */
void history_record(top_history *history, const top_view *view);
/* NULL for a job that has none yet. */
const top_series *history_of_job(const top_history *history, const json_t *job);

#endif

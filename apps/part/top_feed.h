/* Reads the cards and asks partd, each in a thread of its own, so that nothing that blocks holds up the
 * screen or another card. */
#ifndef PART_APPS_TOP_FEED_H
#define PART_APPS_TOP_FEED_H

#include "formats/json.h"
#include "gpu/discover.h"

typedef enum { CARD_OPENING, CARD_READY, CARD_ASLEEP, CARD_RESTING, CARD_STUCK, CARD_FAILED } card_state;

typedef struct {
    int index;
    const char *vendor;
    char id[GPU_ID_BYTES], name[128];
    card_state state;
    gpu_sample sample;
    double cap_w, default_cap_w, max_mhz;
    double due_s; /* of the next reading */
    part_error fault;
} top_card;

typedef struct {
    bool listed;        /* the cards have been found */
    bool is_selection;  /* --gpu was given */
    int hidden;         /* cards that the environment hides */
    part_error refusal; /* of --gpu */
    part_error nvml_fault;
    top_card cards[GPU_LIST_MAX];
    int card_count;
    json_t *status; /* partd's, never changed once here; NULL without one */
    part_error partd_fault;
} top_view;

/* Once in a process. The selection's names must last. */
bool top_feed_start(const gpu_selection *selection, double interval_s, part_error *error);
/* Replaces `view`, which starts as zeros and whose `status` the caller releases in the end. */
void top_feed_look(top_view *view);
/* Looks until every card and partd have been heard from, or the deadline. */
void top_feed_await(top_view *view, double deadline_s);
/* Does not wait for long. False if a thread is still held up. */
bool top_feed_stop(void);

#endif

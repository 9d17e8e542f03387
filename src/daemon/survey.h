/* Who is working on a card, and how much, by the driver's word. */
#ifndef PART_DAEMON_SURVEY_H
#define PART_DAEMON_SURVEY_H

#include "base/array.h"
#include "gpu/gpu.h"

enum { SURVEY_ANCESTORS = 16 };
#define SURVEY_UNKNOWN_USER ((uid_t)-1)

typedef struct {
    uid_t uid;                       /* or SURVEY_UNKNOWN_USER */
    pid_t lineage[SURVEY_ANCESTORS]; /* the process, its parent, and so on; then zeros */
    bool is_furniture;               /* a display server or the like, which is nobody's job */
    double busy;                     /* the fraction of the time since the last survey; may be UNKNOWN */
} card_process;

typedef struct survey_memory survey_memory;

/* Starts as all zeros. */
typedef struct {
    ARRAY(card_process) processes;
    bool complete; /* if not, there may be processes that could not be seen */
    survey_memory *memory;
} card_survey;

/* Replaces the findings; call it about once a second. It may block, and may run beside the thread that has
 * the card, and beside the surveys of other cards. A sleeping card is left asleep. */
void survey_take(card_survey *survey, gpu *card, double now_s);
/* Leaves it all zeros. */
void survey_free(card_survey *survey);

#endif

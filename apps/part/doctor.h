/* What `part doctor` finds. No check changes anything, or wakes a card. */
#ifndef PART_APPS_DOCTOR_H
#define PART_APPS_DOCTOR_H

#include "formats/json.h"

typedef enum {
    FOUND_OK,
    FOUND_NOTE,    /* worth knowing */
    FOUND_UNKNOWN, /* finding out would change or wake something */
    FOUND_ABSENT,  /* not set up, or not on offer */
    FOUND_BROKEN,  /* set up, but failing */
    FOUND_STATES
} found_state;

/* Each adds its findings to the array. */
bool doctor_check_partd(json_t *findings); /* true if it admits this user */
void doctor_check_cards(json_t *findings);
void doctor_check_state(json_t *findings);
void doctor_check_installation(json_t *findings);
void doctor_check_profiles(json_t *findings);
void doctor_check_host(json_t *findings, bool has_partd);

typedef struct {
    json_t *findings;
    const char *check; /* its key in the JSON */
    const char *title;
    int card; /* its number, or -1 */
} doctor_topic;

/* `step` is what would enable or mend it, or NULL. */
void doctor_found(const doctor_topic *topic, found_state state, const char *step, const char *format, ...)
    __attribute__((format(printf, 4, 5)));
/* For the libraries' reasons, which give their step after the cause. `otherwise` serves where one does not.
 */
void doctor_found_reason(const doctor_topic *topic, found_state state, const char *reason,
                         const char *otherwise);

#endif

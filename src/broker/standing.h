/* How a card stands in partd's hands: the `card` event. */
#ifndef PART_BROKER_STANDING_H
#define PART_BROKER_STANDING_H

#include "formats/json.h"
#include "gpu/gpu.h"

typedef enum { IMPOSED_BY_NOTHING, IMPOSED_BY_BUDGET, IMPOSED_BY_HEAT, IMPOSED_CAUSES } imposed_cause;

/* What besides a job's own wish bears on its card. */
typedef struct {
    gpu_limits imposed; /* the most that the machine's limits allow */
    imposed_cause imposed_by;
    double max_temperature_c; /* the machine's; 0 for none */
    int other_jobs;
    bool other_users; /* someone works on it without partd, so no job may slow it */
    bool partd_gone;
} card_company;

#define NO_COMPANY ((card_company){.imposed = NO_LIMITS})

typedef struct {
    gpu_limits applied;
    gpu_limits owner; /* the owner's settings, or the administrator's ceilings where those are lower */
    double applied_at_s, reset_at_s; /* the second is 0 if never */
    int writes;
    bool lost;
    card_company company;
    gpu_control controls[LIMIT_KINDS];
} card_standing;

/* A JSON null for nothing. */
json_t *standing_encode_cause(imposed_cause cause);

bool standing_is_same(const card_standing *left, const card_standing *right);
bool standing_has_same_controls(const card_standing *left, const card_standing *right);

/* Times travel as ages, since the two sides may be in different time namespaces. */
json_t *standing_encode(const card_standing *standing, bool with_controls, double now_s);
/* Controls that the message leaves out stay as they are. */
void standing_decode(const json_t *message, double now_s, card_standing *standing);

#endif

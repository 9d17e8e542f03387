/* What config_file.c reads and config.c answers from. Names are numbers by now, so no answer waits on NSS. */
#ifndef PART_DAEMON_CONFIG_RULES_H
#define PART_DAEMON_CONFIG_RULES_H

#include "daemon/config.h"
#include "govern/program_profiles.h"

typedef struct {
    id_t id;
    double priority;
    int line;
} priority_rule;

typedef ARRAY(priority_rule) priority_rules;

typedef struct {
    char id[INI_TEXT_BYTES];
    card_bounds bounds;
} card_rule;

struct config_rules {
    ARRAY(id_t) admitted; /* groups */
    char admitted_names[INI_TEXT_BYTES];
    priority_rules user_priorities, group_priorities;
    card_bounds every_card;
    ARRAY(card_rule) cards;
    program_profiles profiles;
};

card_bounds bounds_override(card_bounds bounds, card_bounds stronger);

#endif

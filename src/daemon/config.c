#include "daemon/config.h"

#include "base/text.h"
#include "daemon/config_rules.h"
#include "gpu/selection.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

void daemon_config_free(daemon_config *config) {
    config_rules *rules = config->rules;
    if (!rules) return;
    free(rules->admitted.items);
    free(rules->user_priorities.items);
    free(rules->group_priorities.items);
    free(rules->cards.items);
    free(rules->profiles.items);
    free(rules);
    config->rules = NULL;
}

static bool is_member(const peer_identity *peer, id_t group) {
    for (int i = 0; i < peer->group_count; i++)
        if (peer->groups[i] == group) return true;
    return false;
}

bool daemon_config_admits(const daemon_config *config, const peer_identity *peer, part_error *error) {
    const config_rules *rules = config->rules;
    if (peer->uid == 0 || peer->uid == geteuid()) return true;
    for (size_t i = 0; i < rules->admitted.count; i++)
        if (is_member(peer, rules->admitted.items[i])) return true;
    if (rules->admitted.count == 0)
        return FAIL(error, ERROR_DENIED,
                    "partd admits no group; its administrator can name one with `group = part` under "
                    "[daemon] in its configuration");
    const char *list = rules->admitted_names;
    char first[INI_TEXT_BYTES];
    ini_next_item(&list, first);
    return FAIL(error, ERROR_DENIED,
                "partd admits only members of the group%s %s; join with `sudo usermod -aG %s $USER`, then "
                "log in again",
                list ? "s" : "", rules->admitted_names, first);
}

double daemon_config_priority(const daemon_config *config, const peer_identity *peer) {
    const config_rules *rules = config->rules;
    for (size_t i = 0; i < rules->user_priorities.count; i++)
        if (rules->user_priorities.items[i].id == peer->uid) return rules->user_priorities.items[i].priority;
    double highest = UNKNOWN;
    for (size_t i = 0; i < rules->group_priorities.count; i++)
        if (is_member(peer, rules->group_priorities.items[i].id))
            highest = fmax(highest, rules->group_priorities.items[i].priority);
    return known_or(highest, 1);
}

card_bounds bounds_override(card_bounds bounds, card_bounds stronger) {
    for (limit_kind kind = 0; kind < LIMIT_KINDS; kind++) {
        double *floor = limit_at(&bounds.floor, kind), *ceiling = limit_at(&bounds.ceiling, kind);
        *floor = known_or(limit_of(stronger.floor, kind), *floor);
        *ceiling = known_or(limit_of(stronger.ceiling, kind), *ceiling);
    }
    return bounds;
}

card_bounds daemon_config_bounds(const daemon_config *config, const char *card_id, const char *pci_address) {
    const config_rules *rules = config->rules;
    gpu card = {0};
    TEXT_COPY(card.id, card_id);
    TEXT_COPY(card.pci_address, pci_address ? pci_address : "");
    /* Only the last section that names the card counts: each was checked against [cards] alone. */
    for (size_t i = rules->cards.count; i-- > 0;)
        if (gpu_answers_to(&card, rules->cards.items[i].id))
            return bounds_override(rules->every_card, rules->cards.items[i].bounds);
    return rules->every_card;
}

json_t *daemon_config_profiles(const daemon_config *config, const char *program) {
    json_t *reply = json_object();
    for (power_source power = 0; power < POWER_SOURCES; power++) {
        run_goal goal = NO_GOAL;
        program_profiles_fill(&config->rules->profiles, program, power, &goal);
        json_object_set_new(reply, POWER_SOURCE_NAMES[power], goal_encode(&goal));
    }
    return reply;
}

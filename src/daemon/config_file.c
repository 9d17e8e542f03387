/* Reads partd's INI file. */
#include "base/text.h"
#include "daemon/config_rules.h"

#include <arpa/inet.h>
#include <fnmatch.h>
#include <grp.h>
#include <pwd.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <sys/stat.h>
#include <unistd.h>

enum { CONFIG_VERSION = 1 };
static const double HIGHEST_BOUND = 1e5;
/* A ceiling given in GHz or kW would hold every job at the card's lowest setting. */
static const double LOWEST_CEILING = 5;
static const char *const FLOOR_KEYS[LIMIT_KINDS] = {
    [LIMIT_MEMORY] = "min_mem_mhz", [LIMIT_CORE] = "min_core_mhz", [LIMIT_CAP] = "min_power_limit_w"};
static const char *const CEILING_KEYS[LIMIT_KINDS] = {
    [LIMIT_MEMORY] = "max_mem_mhz", [LIMIT_CORE] = "max_core_mhz", [LIMIT_CAP] = "max_power_limit_w"};

static bool resolve(const char *kind, const char *name, id_t *id, part_error *error) {
    long long number;
    if (text_to_integer(name, &number) && number >= 0 && number < UINT32_MAX) {
        *id = (id_t)number;
        return true;
    }
    bool is_user = strcmp(kind, "user") == 0;
    const struct passwd *user = is_user ? getpwnam(name) : NULL;
    const struct group *group = is_user ? NULL : getgrnam(name);
    if (!user && !group) return FAIL(error, ERROR_INVALID, "this machine has no %s named '%s'", kind, name);
    *id = user ? user->pw_uid : group->gr_gid;
    return true;
}

static bool check_version(const ini_section *section, part_error *error) {
    int version = CONFIG_VERSION;
    return ini_integer(section, "version", 1, INT32_MAX, &version, error) &&
           (version <= CONFIG_VERSION ||
            INI_FAIL(section, ini_find(section, "version")->line, error,
                     "version %d is for a newer partd; this one reads version %d", version, CONFIG_VERSION));
}

static bool read_daemon(const ini_section *section, daemon_config *config, part_error *error) {
    if (!check_version(section, error) || !ini_check_keys(section, "version, group", error)) return false;
    const ini_entry *entry = ini_find(section, "group");
    if (!entry) return true;
    TEXT_COPY(config->rules->admitted_names, entry->value);
    const char *list = entry->value;
    for (char name[INI_TEXT_BYTES]; ini_next_item(&list, name);) {
        id_t group;
        if (!resolve("group", name, &group, error)) return ini_blame(section, entry->line, error);
        if (!ARRAY_PUSH(config->rules->admitted, group)) return FAIL_MEMORY(error);
    }
    return true;
}

static bool read_metrics(const ini_section *section, daemon_config *config, part_error *error) {
    if (!ini_check_keys(section, "port, address", error) ||
        !ini_integer(section, "port", 0, UINT16_MAX, &config->metrics_port, error))
        return false;
    const ini_entry *entry = ini_find(section, "address");
    struct in6_addr address;
    if (!entry) return true;
    if (inet_pton(AF_INET, entry->value, &address) != 1 && inet_pton(AF_INET6, entry->value, &address) != 1)
        return INI_FAIL(section, entry->line, error,
                        "address takes a numeric IP address, such as 127.0.0.1 or ::1, not '%s'",
                        entry->value);
    TEXT_COPY(config->metrics_address, entry->value);
    return true;
}

static bool read_limits(const ini_section *section, daemon_config *config, part_error *error) {
    return ini_check_keys(section, "budget_w, max_temp_c", error) &&
           ini_number(section, "budget_w", MIN_BUDGET_W, MAX_BUDGET_W, &config->budget_w, error) &&
           ini_number(section, "max_temp_c", MIN_HEAT_LIMIT_C, MAX_HEAT_LIMIT_C, &config->max_temperature_c,
                      error);
}

/* `bounds` has those of [cards] beneath the section's own. */
static bool check_order(const ini_section *section, card_bounds bounds, limit_kind kind, part_error *error) {
    double floor = limit_of(bounds.floor, kind), ceiling = limit_of(bounds.ceiling, kind);
    const ini_entry *low = ini_find(section, FLOOR_KEYS[kind]), *high = ini_find(section, CEILING_KEYS[kind]);
    const ini_entry *later = !low || (high && high->line > low->line) ? high : low;
    return !later || !(floor > ceiling) ||
           INI_FAIL(section, later->line, error, "%s (%g%s) is above %s (%g%s)", FLOOR_KEYS[kind], floor,
                    low ? "" : ", from [cards]", CEILING_KEYS[kind], ceiling, high ? "" : ", from [cards]");
}

static bool read_bounds(const ini_section *section, const config_rules *rules, card_bounds *bounds,
                        part_error *error) {
    *bounds = (card_bounds){NO_LIMITS, NO_LIMITS};
    if (!ini_check_keys(section,
                        "min_core_mhz, max_core_mhz, min_power_limit_w, max_power_limit_w, min_mem_mhz, "
                        "max_mem_mhz",
                        error))
        return false;
    for (limit_kind kind = 0; kind < LIMIT_KINDS; kind++)
        if (!ini_number(section, FLOOR_KEYS[kind], 1, HIGHEST_BOUND, limit_at(&bounds->floor, kind), error) ||
            !ini_number(section, CEILING_KEYS[kind], LOWEST_CEILING, HIGHEST_BOUND,
                        limit_at(&bounds->ceiling, kind), error) ||
            !check_order(section, bounds_override(rules->every_card, *bounds), kind, error))
            return false;
    return true;
}

static bool read_cards(const ini_section *section, daemon_config *config, part_error *error) {
    return read_bounds(section, config->rules, &config->rules->every_card, error);
}

static bool is_card_id(const char *id) {
    static const char PCI_ADDRESS[] =
        "?(+([[:xdigit:]]):)[[:xdigit:]][[:xdigit:]]:[[:xdigit:]][[:xdigit:]].[0-7]";
    return (strncasecmp(id, "GPU-", 4) == 0 && id[4] && !strpbrk(id, " \t,")) ||
           fnmatch(PCI_ADDRESS, id, FNM_EXTMATCH) == 0;
}

static bool read_card(const ini_section *section, daemon_config *config, part_error *error) {
    if (!is_card_id(section->name))
        return INI_FAIL(section, section->line, error,
                        "'%s' is neither a card's UUID (GPU-...) nor a PCI address (0000:01:00.0); `part "
                        "devices` lists them",
                        section->name);
    card_rule rule;
    TEXT_COPY(rule.id, section->name);
    return read_bounds(section, config->rules, &rule.bounds, error) &&
           (ARRAY_PUSH(config->rules->cards, rule) || FAIL_MEMORY(error));
}

static bool read_priority(const ini_section *section, daemon_config *config, part_error *error) {
    priority_rules *rules = strcmp(section->kind, "user") == 0 ? &config->rules->user_priorities
                                                               : &config->rules->group_priorities;
    priority_rule rule = {.priority = UNKNOWN, .line = section->line};
    if (!resolve(section->kind, section->name, &rule.id, error))
        return ini_blame(section, section->line, error);
    for (size_t i = 0; i < rules->count; i++)
        if (rules->items[i].id == rule.id)
            return INI_FAIL(section, section->line, error, "line %d names the same %s", rules->items[i].line,
                            section->kind);
    return ini_check_keys(section, "priority", error) &&
           ini_number(section, "priority", MIN_PRIORITY, MAX_PRIORITY, &rule.priority, error) &&
           (!is_known(rule.priority) || ARRAY_PUSH(*rules, rule) || FAIL_MEMORY(error));
}

static bool read_profile(const ini_section *section, daemon_config *config, part_error *error) {
    return program_profiles_add(&config->rules->profiles, section, error);
}

static const struct {
    const char *kind, *name; /* what the heading has after the kind, if anything */
    int pass; /* the version comes first, as it explains all else, and [cards] before any [card ID] */
    bool (*read)(const ini_section *section, daemon_config *config, part_error *error);
} SECTIONS[] = {{"daemon", "", 0, read_daemon},       {"cards", "", 1, read_cards},
                {"metrics", "", 2, read_metrics},     {"limits", "", 2, read_limits},
                {"card", " ID", 2, read_card},        {"user", " NAME", 2, read_priority},
                {"group", " NAME", 2, read_priority}, {"profile", " NAME", 2, read_profile}};
enum { PASSES = 3 };

static bool read_section(const ini_section *section, int pass, daemon_config *config, part_error *error) {
    for (int i = 0; i < COUNT_OF(SECTIONS); i++) {
        if (strcmp(section->kind, SECTIONS[i].kind) != 0) continue;
        if (pass != SECTIONS[i].pass) return true;
        if (!*section->name != !*SECTIONS[i].name)
            return INI_FAIL(section, section->line, error, "write [%s%s]", section->kind, SECTIONS[i].name);
        return SECTIONS[i].read(section, config, error);
    }
    return pass < PASSES - 1 ||
           INI_FAIL(section, section->line, error,
                    "unknown section [%s]; there are [daemon], [metrics], [limits], [cards], [card ID], "
                    "[user NAME], [group NAME] and [profile NAME]",
                    section->kind);
}

static bool check_permissions(const char *path, part_error *error) {
    struct stat status;
    if (geteuid() != 0 || stat(path, &status) != 0 || !S_ISREG(status.st_mode)) return true;
    return !(status.st_mode & (S_IWGRP | S_IWOTH)) ||
           FAIL(error, ERROR_DENIED, "%s can be written by others than its owner; run `chmod go-w %s`", path,
                path);
}

static bool read_file(const char *path, daemon_config *config, part_error *error) {
    ini_document document;
    if (!check_permissions(path, error) || !ini_document_read(path, &document, error)) return false;
    bool good = true;
    for (int pass = 0; pass < PASSES; pass++)
        for (size_t i = 0; good && i < document.count; i++)
            good = read_section(&document.items[i], pass, config, error);
    ini_document_free(&document);
    return good;
}

bool daemon_config_read(const char *path, daemon_config *config, part_error *error) {
    *config = (daemon_config){.metrics_address = "127.0.0.1", .rules = calloc(1, sizeof(config_rules))};
    if (!config->rules) return FAIL_MEMORY(error);
    config->rules->every_card = (card_bounds){NO_LIMITS, NO_LIMITS};
    if (!path || read_file(path, config, error)) return true;
    daemon_config_free(config);
    return false;
}

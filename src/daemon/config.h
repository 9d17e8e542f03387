/* partd's INI file. docs/daemon.md describes it. */
#ifndef PART_DAEMON_CONFIG_H
#define PART_DAEMON_CONFIG_H

#include "formats/json.h"
#include "gpu/gpu.h"

#define DAEMON_DEFAULT_CONFIG "/etc/part/partd.conf"

/* Who is at the other end of a connection, by the kernel's word. */
typedef struct {
    pid_t pid;
    uid_t uid;
    gid_t *groups; /* the primary one included */
    int group_count;
} peer_identity;

/* What clients may ask of a card. UNKNOWN where the administrator has set none. */
typedef struct {
    gpu_limits floor, ceiling;
} card_bounds;

typedef struct config_rules config_rules;

typedef struct {
    double budget_w, max_temperature_c; /* of the machine; 0 for none */
    int metrics_port;                   /* 0 for none */
    char metrics_address[64];           /* numeric, IPv4 or IPv6 */
    config_rules *rules;                /* what the functions below answer from */
} daemon_config;

/* A NULL path gives the defaults. An error names the file and the line, and leaves nothing to free. */
bool daemon_config_read(const char *path, daemon_config *config, part_error *error);
void daemon_config_free(daemon_config *config);

/* Root and partd's own user always are. The error tells the outsider what would admit them. */
bool daemon_config_admits(const daemon_config *config, const peer_identity *peer, part_error *error);
/* The user's weight when a budget is divided; 1 unless the file says otherwise. */
double daemon_config_priority(const daemon_config *config, const peer_identity *peer);
card_bounds daemon_config_bounds(const daemon_config *config, const char *card_id, const char *pci_address);
/* The keys of the reply to a `profiles` request. */
json_t *daemon_config_profiles(const daemon_config *config, const char *program);

#endif

#include "daemon/settings.h"

#include "base/clock.h"
#include "daemon/arbiter.h"
#include "daemon/client.h"
#include "daemon/roll.h"
#include "daemon/status.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

bool settings_read(const daemon_options *options, daemon_config *config, part_error *error) {
    bool absent = options->config_is_optional && access(options->config_path, F_OK) != 0 && errno == ENOENT;
    if (!daemon_config_read(absent ? NULL : options->config_path, config, error)) return false;
    if (options->budget_w > 0) config->budget_w = options->budget_w;
    if (options->max_temperature_c > 0) config->max_temperature_c = options->max_temperature_c;
    if (options->metrics_port > 0) config->metrics_port = options->metrics_port;
    return true;
}

static double prepare_scrape_s(void *context) { return roll_ask_for_readings(context, clock_now_s()); }

static json_t *encode_status(void *context) { return status_encode(context, clock_now_s()); }

static bool serve_metrics(daemon_hall *hall, const daemon_config *config, part_error *error) {
    metrics_stop(hall->metrics);
    hall->metrics = config->metrics_port == 0
                        ? NULL
                        : metrics_start(&hall->loop, config->metrics_address, config->metrics_port,
                                        (metrics_source){prepare_scrape_s, encode_status, hall}, error);
    return hall->metrics || config->metrics_port == 0;
}

bool settings_adopt(daemon_hall *hall, daemon_config config, part_error *error) {
    bool metrics_move = config.metrics_port != hall->config.metrics_port ||
                        strcmp(config.metrics_address, hall->config.metrics_address) != 0;
    if (metrics_move && !serve_metrics(hall, &config, error)) {
        serve_metrics(hall, &hall->config, NULL);
        daemon_config_free(&config);
        return false;
    }
    if (hall->config.rules) daemon_config_free(&hall->config);
    hall->config = config;
    for (size_t i = 0; i < hall->clients.count; i++) {
        daemon_client *client = hall->clients.items[i];
        part_error cause;
        client->user_priority = daemon_config_priority(&config, &client->peer);
        if (!daemon_config_admits(&config, &client->peer, &cause)) client_drop(client, &cause);
    }
    for (size_t i = 0; i < hall->posts.count; i++)
        if (post_is_open(hall->posts.items[i])) arbiter_fit_bounds(hall->posts.items[i]);
    hall_wake(hall);
    return true;
}

typedef struct {
    daemon_hall *hall;
    daemon_config config;
    bool read;
    part_error fault;
} config_reload;

/* Looking up its users and groups may take long. */
static void read_again(void *context) {
    config_reload *reload = context;
    reload->read = settings_read(reload->hall->options, &reload->config, &reload->fault);
}

static void finish_reload(void *context) {
    config_reload *reload = context;
    daemon_hall *hall = reload->hall;
    if (reload->read && settings_adopt(hall, reload->config, &reload->fault))
        notify(&hall->options->log, "reloaded the config");
    else
        notify(&hall->options->log, "%s; the config from before stays in force", reload->fault.message);
    free(reload);
    hall->reloading = false;
    if (hall->reload_again) settings_reload(hall);
}

void settings_reload(daemon_hall *hall) {
    hall->reload_again = hall->reloading;
    if (hall->reloading || hall->ending) return;
    config_reload *reload = calloc(1, sizeof *reload);
    if (reload) reload->hall = hall;
    hall->reloading = reload && errand_send(&hall->errands, read_again, finish_reload, reload);
    if (hall->reloading) return;
    free(reload);
    notify(&hall->options->log, "cannot reload the config: out of memory or threads");
}

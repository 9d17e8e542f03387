/* Opens the devices that the command line asks for. */
#ifndef PART_APPS_RENDER_DEVICES_H
#define PART_APPS_RENDER_DEVICES_H

#include "settings.h"
#include "wattmeter.h"

#include "render/vulkan/vulkan.h"

/* Starts as all zeros, and is closed even after a failure. */
typedef struct {
    render_device *devices[SPLIT_MAX_WORKERS];
    int count;
    vulkan_system vulkan;
} device_set;

/* One that cannot hold the scene is left out with a warning; it is a failure if none is left. */
bool devices_open(device_set *set, const render_settings *settings, const render_scene *scene,
                  const notifier *warnings, part_error *error);
void devices_close(device_set *set);

wattmeter *devices_start_meter(const device_set *set);

void devices_print(const render_settings *settings, const notifier *warnings);

#endif

#include "base/text.h"
#include "render/vulkan/arrays.h"
#include "render/vulkan/instance.h"
#include "render/vulkan/launcher.h"
#include "render/vulkan/structures.h"

#include <stdlib.h>

typedef struct {
    render_device base;
    vulkan_instance *instance;
    vulkan_context context;
    card_arrays arrays;
    card_structures structures;
    card_launcher launcher;
} vulkan_device;

static bool draw(render_device *base, const tile_batch *batch, part_error *error) {
    vulkan_device *device = (vulkan_device *)base;
    double limit_s = device->context.adapter->card.is_software ? SETUP_LIMIT_S : LAUNCH_LIMIT_S;
    return launcher_draw(&device->context, &device->launcher, batch, limit_s, error);
}

static void close_device(render_device *base) {
    vulkan_device *device = (vulkan_device *)base;
    vulkan_context *context = &device->context;
    if (!context_settle(context)) {
        /* Destroying anything could wait for ever. The kernel takes it all back when the process ends. */
        device->instance->has_hung_device = true;
        structures_forget(&device->structures);
    } else if (context->device) {
        launcher_destroy(context, &device->launcher);
        structures_destroy(context, &device->structures);
        arrays_destroy(context, &device->arrays);
        context_close(context);
    }
    free(device);
}

/* Drivers leave some of their compiling to the first launch. No pixel lies in this frame. */
static bool warm_up(vulkan_device *device, part_error *error) {
    frame_data frame = {.width_px = 1, .height_px = 0, .samples_per_pixel = 1};
    vec3 unused;
    render_image image = {.width_px = 1, .pixels = &unused};
    tile_cost cost;
    tile_batch batch = {&frame, &(uint32_t){0}, 1, &image, &cost};
    return launcher_draw(&device->context, &device->launcher, &batch, SETUP_LIMIT_S, error);
}

static bool fill(vulkan_device *device, const render_scene *scene, part_error *error) {
    vulkan_context *context = &device->context;
    card_structures *structures = &device->structures;
    return arrays_upload(context, &device->arrays, scene, error) &&
           structures_build(context, structures, scene, device->arrays.vertices.address, error) &&
           launcher_create(context, &device->launcher, structures->all[structures->top].handle,
                           device->arrays.data.handle, error) &&
           warm_up(device, error);
}

/* The estimate comes first because a driver may grant more than the card holds, and then crawl. */
static bool load_scene(vulkan_device *device, const render_scene *scene, part_error *error) {
    vulkan_context *context = &device->context;
    if (!structures_plan(context, &device->structures, scene, error)) return false;
    VkDeviceSize needed_bytes = arrays_bytes(scene) + device->structures.peak_bytes;
    VkDeviceSize free_bytes = adapter_free_bytes(context->adapter);
    bool fits = needed_bytes <= free_bytes;
    if (fits && fill(device, scene, error)) return true;
    if (fits && !context->ran_out_of_memory) return false;
    return FAIL(error, ERROR_UNSUPPORTED,
                "its memory cannot hold the scene, which needs %.1f MiB; %.1f of its %.1f MiB %s",
                (double)needed_bytes / MEBIBYTE, (double)free_bytes / MEBIBYTE,
                (double)context->adapter->card.memory_bytes / MEBIBYTE,
                fits ? "seemed free, but an allocation failed" : "are free");
}

render_device *vulkan_open(vulkan_system *system, int card, const render_scene *scene, part_error *error) {
    if (card < 0 || card >= system->count) {
        error_set(error, ERROR_MISSING, "there is no Vulkan device %d", card);
        return NULL;
    }
    const vulkan_adapter *adapter = &system->instance->adapters[card];
    if (adapter->card.lacks) {
        error_set(error, ERROR_UNSUPPORTED, "it lacks %s", adapter->card.lacks);
        return NULL;
    }
    vulkan_device *device = calloc(1, sizeof *device);
    if (!device) {
        (void)FAIL_MEMORY(error);
        return NULL;
    }
    device->base =
        (render_device){.thread_count = 1, .wants_batches = true, .draw = draw, .close = close_device};
    device->instance = system->instance;
    TEXT_COPY(device->base.id, adapter->card.id);
    TEXT_COPY(device->base.label, adapter->card.name);
    if (context_open(&device->context, adapter, error) && load_scene(device, scene, error))
        return &device->base;
    close_device(&device->base);
    return NULL;
}

#include "devices.h"

#include "base/text.h"
#include "render/cpu/cpu.h"

#include <stdio.h>
#include <strings.h>

typedef struct {
    device_set *set;
    const render_scene *scene;
    const cluster_settings *cluster;
    const notifier *warnings;
    bool vulkan_is_started, card_is_taken[VULKAN_MAX_CARDS];
    int cpu_count;
} opening;

static void keep(opening *work, render_device *device, const char *name, const part_error *cause) {
    if (device)
        work->set->devices[work->set->count++] = device;
    else
        notify(work->warnings, "%s is left out: %s", name, cause->message);
}

static bool has_room(const opening *work, const char *name) {
    if (work->set->count < SPLIT_MAX_WORKERS) return true;
    notify(work->warnings, "%s is left out: the limit is %d devices", name, SPLIT_MAX_WORKERS);
    return false;
}

static void open_cpu(opening *work, int thread_count) {
    char id[DEVICE_TEXT_BYTES] = "cpu";
    if (++work->cpu_count > 1) TEXT_FORMAT(id, "cpu-%d", work->cpu_count);
    part_error cause;
    if (has_room(work, "the CPU"))
        keep(work, cpu_open(work->scene, id, thread_count, &cause), "the CPU", &cause);
}

static void open_card(opening *work, int index) {
    const vulkan_card *card = &work->set->vulkan.cards[index];
    part_error cause;
    if (work->card_is_taken[index] || !has_room(work, card->name)) return;
    work->card_is_taken[index] = true;
    keep(work, vulkan_open(&work->set->vulkan, index, work->scene, &cause), card->name, &cause);
}

static bool start_vulkan(opening *work, part_error *error) {
    if (!work->vulkan_is_started)
        work->vulkan_is_started = vulkan_start(&work->set->vulkan, work->warnings, error);
    return work->vulkan_is_started;
}

static int count_usable(const vulkan_system *vulkan, bool software) {
    int count = 0;
    for (int i = 0; i < vulkan->count; i++)
        count += vulkan->cards[i].is_software == software && !vulkan->cards[i].lacks;
    return count;
}

/* A host's ranks take its cards in turn. With more ranks than cards, each still gets one. */
static bool is_own_turn(const cluster_settings *cluster, int turn, int card_count) {
    if (card_count == 0) return true;
    return cluster->ranks_here > card_count ? turn == cluster->index_here % card_count
                                            : turn % cluster->ranks_here == cluster->index_here;
}

/* Cards that cannot trace rays, such as most built-in ones, are only worth a word when there is no other. */
static void open_every(opening *work, bool software) {
    const vulkan_system *vulkan = &work->set->vulkan;
    int usable = count_usable(vulkan, software);
    for (int i = 0, turn = 0; i < vulkan->count; i++)
        if (vulkan->cards[i].is_software == software && !(usable > 0 && vulkan->cards[i].lacks) &&
            is_own_turn(work->cluster, turn++, usable))
            open_card(work, i);
}

static bool open_vulkan(opening *work, const char *name, part_error *error) {
    if (!start_vulkan(work, error)) return false;
    const vulkan_system *vulkan = &work->set->vulkan;
    if (!name) {
        open_every(work, false);
        if (count_usable(vulkan, false) == 0) open_every(work, true);
        return vulkan->count > 0 || FAIL(error, ERROR_MISSING, "Vulkan lists no device");
    }
    long long number;
    if (!text_to_integer(name, &number)) number = -1;
    for (int i = 0; i < vulkan->count; i++) {
        if (i != number && strcasecmp(name, vulkan->cards[i].id) != 0 &&
            strcasecmp(name, vulkan->cards[i].pci_address) != 0)
            continue;
        open_card(work, i);
        return true;
    }
    return FAIL(error, ERROR_MISSING, "there is no Vulkan device '%.200s'; see --list-devices", name);
}

bool devices_open(device_set *set, const render_settings *settings, const render_scene *scene,
                  const notifier *warnings, part_error *error) {
    opening work = {.set = set, .scene = scene, .cluster = &settings->cluster, .warnings = warnings};
    for (const device_choice *choice = settings->devices; choice < settings->devices + settings->device_count;
         choice++) {
        if (!choice->is_vulkan) open_cpu(&work, choice->thread_count);
        if (choice->is_vulkan && !open_vulkan(&work, choice->card, error)) return false;
    }
    if (settings->device_count == 0 && start_vulkan(&work, NULL)) open_every(&work, false);
    if (settings->device_count == 0 && set->count == 0) open_cpu(&work, settings->thread_count);
    return set->count > 0 || FAIL(error, ERROR_UNSUPPORTED, "no device is left to render with");
}

void devices_close(device_set *set) {
    for (int i = 0; i < set->count; i++) set->devices[i]->close(set->devices[i]);
    vulkan_stop(&set->vulkan);
}

wattmeter *devices_start_meter(const device_set *set) {
    const char *ids[SPLIT_MAX_WORKERS];
    for (int i = 0; i < set->count; i++) ids[i] = set->devices[i]->id;
    return wattmeter_start(ids, set->count);
}

void devices_print(const render_settings *settings, const notifier *warnings) {
    printf("%-9s %d thread%s\n", "cpu", settings->thread_count, settings->thread_count == 1 ? "" : "s");
    vulkan_system vulkan = {0};
    part_error cause;
    if (!vulkan_start(&vulkan, warnings, &cause)) printf("%-9s none: %s\n", "vulkan", cause.message);
    for (int i = 0; i < vulkan.count; i++) {
        const vulkan_card *card = &vulkan.cards[i];
        printf("vulkan:%-2d %s, %s, %.1f GiB%s%s%s\n", i, card->name, card->id,
               (double)card->memory_bytes / (1 << 30), card->is_software ? ", software" : "",
               card->lacks ? "; unusable: it lacks " : "", card->lacks ? card->lacks : "");
    }
    vulkan_stop(&vulkan);
}

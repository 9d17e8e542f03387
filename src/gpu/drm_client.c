#include "gpu/drm_client.h"

#include "base/text.h"
#include "gpu/sysfs.h"

#include <dirent.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* A process gets the lowest free descriptor, so a card's is seldom far up, and a server may have a million.
 */
enum { MAX_ENGINES = 16, MOST_DESCRIPTORS_SEARCHED = 4096 };
static const double IN_USE_KIB = 32 * 1024;

typedef struct {
    const char *name;
    double work, capacity;
} engine;

typedef struct {
    engine items[MAX_ENGINES + 1]; /* the last takes any that find no room */
    int count;
} engine_list;

static bool is_refusal(int cause) { return cause != ENOENT && cause != ESRCH; }

bool drm_find_descriptors(pid_t pid, drm_descriptors *found) {
    *found = (drm_descriptors){0};
    char path[32];
    TEXT_FORMAT(path, "/proc/%d/fd", (int)pid);
    DIR *folder = opendir(path);
    if (!folder) return !is_refusal(errno);
    bool allowed = true;
    const struct dirent *entry;
    for (int i = 0; allowed && i < MOST_DESCRIPTORS_SEARCHED && (entry = readdir(folder)); i++) {
        if (entry->d_name[0] == '.') continue;
        char target[256] = "";
        if (readlinkat(dirfd(folder), entry->d_name, target, sizeof target - 1) < 0)
            allowed = !is_refusal(errno);
        /* A chroot puts its own path in front. */
        found->has_rocm |= strstr(target, "/dev/kfd") != NULL;
        if (strstr(target, "/dev/dri/") && found->count < DRM_MAX_DESCRIPTORS)
            found->fds[found->count++] = (int)strtol(entry->d_name, NULL, 10);
    }
    closedir(folder);
    return allowed;
}

static engine *engine_named(engine_list *engines, const char *name) {
    for (int i = 0; i < engines->count; i++)
        if (strcmp(engines->items[i].name, name) == 0) return &engines->items[i];
    engine *fresh = &engines->items[engines->count];
    *fresh = (engine){name, 0, 1};
    if (engines->count < MAX_ENGINES) engines->count++;
    return fresh;
}

static const char *after(const char *text, const char *prefix) {
    return text_starts_with(text, prefix) ? text + strlen(prefix) : NULL;
}

static void take_line(const char *key, char *value, drm_client *client, engine_list *engines) {
    static const char *const MEMORY[] = {"drm-memory-vram", "drm-resident-vram"};
    char *unit;
    const char *name;
    double number = (double)strtoull(value, &unit, 10);
    if (strcmp(key, "drm-pdev") == 0) {
        TEXT_COPY(client->pci_address, text_trim(value));
    } else if (unit == value || strchr(value, '-')) {
        return;
    } else if (strcmp(key, "drm-client-id") == 0) {
        client->id = number;
    } else if ((name = after(key, "drm-engine-capacity-"))) {
        engine_named(engines, name)->capacity = fmax(number, 1);
    } else if ((name = after(key, "drm-engine-"))) {
        engine_named(engines, name)->work = number / 1e9;
    } else if ((name = after(key, "drm-cycles-"))) {
        engine_named(engines, name)->work = number;
    } else if (after(key, "drm-total-cycles-")) {
        client->clock = fmax(client->clock, number);
    } else if (text_find(key, MEMORY, COUNT_OF(MEMORY)) >= 0) {
        client->memory_kib = number * (strstr(unit, "MiB") ? 1024 : strstr(unit, "KiB") ? 1 : 1.0 / 1024);
    }
}

bool drm_parse_client(char *fdinfo, drm_client *client) {
    static const char *const DRAWING[] = {"gfx", "render", "rcs"}, *const COMPUTING[] = {"compute", "ccs"};
    *client = (drm_client){.id = UNKNOWN, .clock = UNKNOWN};
    engine_list engines = {0};
    for (char *value; (value = strsep(&fdinfo, "\n"));) {
        const char *key = strsep(&value, ":");
        if (value) take_line(key, value, client, &engines);
    }
    for (const engine *each = engines.items; each < engines.items + engines.count; each++) {
        double work = each->work / each->capacity;
        client->work += work;
        if (text_find(each->name, DRAWING, COUNT_OF(DRAWING)) >= 0) client->drawing += work;
        if (text_find(each->name, COMPUTING, COUNT_OF(COMPUTING)) >= 0) client->computing += work;
    }
    return client->pci_address[0];
}

bool drm_read_client(pid_t pid, int fd, drm_client *client) {
    char folder[32], name[16], text[SYSFS_PAGE_BYTES];
    TEXT_FORMAT(folder, "/proc/%d/fdinfo", (int)pid);
    TEXT_FORMAT(name, "%d", fd);
    return sysfs_read_text(folder, name, text, sizeof text) && drm_parse_client(text, client);
}

bool drm_client_shows_use(const drm_client *client) {
    return client->work > 0 || client->memory_kib >= IN_USE_KIB;
}

#include "govern/hooks.h"

#include "base/file.h"
#include "base/text.h"

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define VULKAN_HOOK "libpart-vulkan.so"
#define OPENGL_HOOK "libpart-gl.so"

static bool fits_search_path(const hook_set *hooks) { return !strpbrk(hooks->folder, ":;"); }

static void look_where_installed(hook_set *hooks) {
    char path[PATH_MAX], folder[PATH_MAX];
    if (path_beside_executable("../lib/part/hooks", path, NULL) && realpath(path, folder))
        TEXT_COPY(hooks->folder, folder);
}

static bool is_usable(const hook_set *hooks, const char *library) {
    char path[PATH_MAX];
    return fits_search_path(hooks) && TEXT_FORMAT(path, "%s/" HOOK_PLATFORM "/%s", hooks->folder, library) &&
           faccessat(AT_FDCWD, path, R_OK, AT_EACCESS) == 0;
}

void hooks_find(hook_set *hooks, const invoking_user *user) {
    *hooks = (hook_set){0};
    if (!path_beside_executable("hooks", hooks->folder, NULL)) return;
    privilege_begin_user_files(user);
    if (access(hooks->folder, F_OK) != 0) look_where_installed(hooks);
    hooks->vulkan = is_usable(hooks, VULKAN_HOOK);
    hooks->opengl = is_usable(hooks, OPENGL_HOOK);
    privilege_end_user_files(user);
}

void hooks_explain_absence(const hook_set *hooks, const notifier *notes) {
    if (!fits_search_path(hooks)) {
        notify(notes, "the hooks were left out, since no search path can hold the ':' or ';' in %s",
               hooks->folder);
        return;
    }
    if (!hooks->vulkan)
        notify(notes, "Vulkan frames cannot be seen: %s has no readable " VULKAN_HOOK, hooks->folder);
    if (!hooks->opengl)
        notify(notes, "OpenGL frames cannot be seen: %s has no readable " OPENGL_HOOK, hooks->folder);
}

/* Sets a list to `first` and `second`, of which either may be missing. */
static bool set_list(const char *variable, const char *first, const char *second) {
    char *list;
    bool both = first && *first && second && *second;
    if (asprintf(&list, "%s%s%s", first ? first : "", both ? ":" : "", second ? second : "") < 0)
        return false;
    bool set = setenv(variable, list, 1) == 0;
    free(list);
    return set;
}

static bool append(const char *variable, const char *item) {
    return set_list(variable, getenv(variable), item);
}

/* Every loader looks for implicit layers under XDG_DATA_DIRS. Coming last puts the layer below overlays,
 * whose drawing it then times too. */
static bool enable_vulkan(const hook_set *hooks) {
    const char *folders = getenv("XDG_DATA_DIRS");
    return set_list("XDG_DATA_DIRS", folders && *folders ? folders : "/usr/local/share:/usr/share",
                    hooks->folder);
}

/* ld.so puts each program's own architecture for $PLATFORM. LD_PRELOAD cannot hold a space, but the search
 * path can; that is second best, since launcher scripts often replace it. */
static bool enable_opengl(const hook_set *hooks) {
    char path[PATH_MAX + sizeof "/$PLATFORM/" OPENGL_HOOK];
    bool spaced = strchr(hooks->folder, ' ');
    TEXT_FORMAT(path, "%s/$PLATFORM%s", hooks->folder, spaced ? "" : "/" OPENGL_HOOK);
    if (spaced && !append("LD_LIBRARY_PATH", path)) return false;
    /* The hook goes first, since MangoHud passes swaps straight to the driver. A program built with
     * AddressSanitizer would refuse to start behind it, unless told. */
    return set_list("LD_PRELOAD", spaced ? OPENGL_HOOK : path, getenv("LD_PRELOAD")) &&
           set_list("ASAN_OPTIONS", "verify_asan_link_order=0", getenv("ASAN_OPTIONS"));
}

bool hooks_enable(const hook_set *hooks) {
    if (!hooks->vulkan && !hooks->opengl) return true;
    /* Steam's container shows a game only the folders that it is told of. */
    return append("PRESSURE_VESSEL_FILESYSTEMS_RO", hooks->folder) &&
           (!hooks->vulkan || enable_vulkan(hooks)) && (!hooks->opengl || enable_opengl(hooks));
}

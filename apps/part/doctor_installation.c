/* The parts that lie beside `part`. */
#include "doctor.h"

#include "base/text.h"
#include "govern/hooks.h"
#include "renderer.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define REBUILD "`make setup && make` in PART's source folder, and `sudo make install` if you installed it"

static bool is_readable(const hook_set *hooks, const char *name) {
    char path[PATH_MAX];
    return TEXT_FORMAT(path, "%s/%s", hooks->folder, name) && access(path, R_OK) == 0;
}

static void check_hook(const doctor_topic *topic, const hook_set *hooks, bool found) {
    if (found)
        doctor_found(topic, FOUND_OK, NULL, "in %s", hooks->folder);
    else if (strpbrk(hooks->folder, ":;"))
        doctor_found(topic, FOUND_BROKEN, "move PART to a folder without them",
                     "no search path can hold the ':' or ';' in %s", hooks->folder);
    else
        doctor_found(topic, FOUND_ABSENT, "run " REBUILD, "%s has none that you can read", hooks->folder);
}

static void check_vulkan(json_t *findings, const hook_set *hooks) {
    doctor_topic topic = {findings, "vulkan_layer", "Vulkan layer", -1};
    if (hooks->vulkan && !is_readable(hooks, "vulkan/implicit_layer.d/part.json"))
        doctor_found(&topic, FOUND_BROKEN, "run " REBUILD, "%s lacks vulkan/implicit_layer.d/part.json",
                     hooks->folder);
    else if (hooks->vulkan && getenv("PART_NO_VULKAN_LAYER"))
        doctor_found(&topic, FOUND_ABSENT, "unset PART_NO_VULKAN_LAYER", "turned off by the environment");
    else
        check_hook(&topic, hooks, hooks->vulkan);
}

static void check_32_bits(json_t *findings, const hook_set *hooks) {
#ifdef __x86_64__
    doctor_topic topic = {findings, "hooks_32", "32-bit hooks", -1};
    bool vulkan = is_readable(hooks, "i686/libpart-vulkan.so"),
         opengl = is_readable(hooks, "i686/libpart-gl.so");
    if (vulkan && opengl)
        doctor_found(&topic, FOUND_OK, NULL, "Vulkan and OpenGL");
    else
        doctor_found(
            &topic, FOUND_ABSENT,
            "install the package part-hooks32; or run `sudo apt-get install gcc-multilib`, then " REBUILD,
            "the frames of 32-bit %s programs cannot be seen",
            vulkan   ? "OpenGL"
            : opengl ? "Vulkan"
                     : "Vulkan and OpenGL");
#else
    (void)findings;
    (void)hooks;
#endif
}

/* It is not started, since listing Vulkan's devices wakes them. */
static void check_renderer(json_t *findings) {
    doctor_topic topic = {findings, "renderer", "renderer", -1};
    char path[PATH_MAX];
    if (renderer_find(path, NULL))
        doctor_found(&topic, FOUND_OK, NULL, "%s; its --list-devices shows what can render", path);
    else
        doctor_found(&topic, FOUND_ABSENT, "install the package part-render; or run " REBUILD,
                     "part-render is not beside `part`; `part demo` needs it");
}

void doctor_check_installation(json_t *findings) {
    invoking_user user;
    if (!privilege_find_invoker(&user, NULL)) user = (invoking_user){.uid = geteuid()};
    hook_set hooks;
    hooks_find(&hooks, &user);
    check_vulkan(findings, &hooks);
    check_hook(&(doctor_topic){findings, "opengl_hook", "OpenGL hook", -1}, &hooks, hooks.opengl);
    check_32_bits(findings, &hooks);
    check_renderer(findings);
}

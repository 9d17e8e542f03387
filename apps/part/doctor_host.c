/* The machine around the cards. */
#include "doctor.h"

#include "base/text.h"
#include "gpu/rapl.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { COMM_LENGTH = 15 }; /* the kernel cuts a process's name to this */

static const struct {
    const char *program, *does, *step;
} RIVALS[] = {
    {"lact", "applies its own caps and clocks", "run `sudo systemctl stop lactd`"},
    {"corectrl", "applies its own caps and clocks", "quit CoreCtrl"},
    {"tuxclockerd", "applies its own caps and clocks", "quit TuxClocker"},
    {"power-profiles-daemon", "can overwrite an AMD card's performance level",
     "start it with --block-action=amdgpu_dpm"},
    {"gamemoded", "changes clocks if its apply_gpu_optimisations is on", "turn that off in gamemode.ini"},
    {"nvidia-powerd", "moves a laptop's power cap", "use --control clocks"},
};

static void check_rivals(json_t *findings) {
    doctor_topic topic = {findings, "rivals", "other tools", -1};
    bool runs[COUNT_OF(RIVALS)] = {false}, any = false;
    glob_t processes = sysfs_list("/proc", "[0-9]*");
    for (size_t i = 0; i < processes.gl_pathc; i++) {
        char name[COMM_LENGTH + 2];
        if (!sysfs_read_text(processes.gl_pathv[i], "comm", name, sizeof name)) continue;
        for (int k = 0; k < COUNT_OF(RIVALS); k++)
            runs[k] |= strncmp(name, RIVALS[k].program, COMM_LENGTH) == 0;
    }
    globfree(&processes);
    for (int k = 0; k < COUNT_OF(RIVALS); k++) {
        if (!runs[k]) continue;
        char step[160];
        TEXT_FORMAT(step, "if PART says that its settings are being changed, %s", RIVALS[k].step);
        doctor_found(&topic, FOUND_NOTE, step, "%s is running, and %s", RIVALS[k].program, RIVALS[k].does);
        any = true;
    }
    if (!any) doctor_found(&topic, FOUND_OK, NULL, "none seen that is known to change a card's settings");
}

static void check_rapl(json_t *findings) {
    doctor_topic topic = {findings, "rapl", "RAPL", -1};
    rapl_meter meter;
    part_error error;
    if (rapl_open(&meter, &error))
        doctor_found(&topic, FOUND_OK, NULL, "`part tune --whole-machine` can count the host's energy");
    else
        doctor_found(&topic, FOUND_ABSENT,
                     error.kind == ERROR_DENIED
                         ? "use sudo for `part tune --whole-machine`, or give --host-watts"
                         : "to count the host's energy, give `part tune` --host-watts",
                     "%s", error.message);
}

static bool is_in_container(void) {
    static const char *const MARKS[] = {"/.dockerenv", "/run/.containerenv", "/run/systemd/container",
                                        "/.flatpak-info", "/.singularity.d"};
    bool marked = getenv("container") || getenv("KUBERNETES_SERVICE_HOST");
    for (int i = 0; i < COUNT_OF(MARKS); i++) marked |= access(MARKS[i], F_OK) == 0;
    return marked;
}

void doctor_check_host(json_t *findings, bool has_partd) {
    check_rapl(findings);
    check_rivals(findings);
    if (!has_partd && is_in_container())
        doctor_found(&(doctor_topic){findings, "container", "container", -1}, FOUND_NOTE,
                     "run partd on the host, and mount its /run/part here",
                     "this is a container, where settings normally cannot be changed directly");
    if (gpu_writes_forbidden())
        doctor_found(&(doctor_topic){findings, "read_only", "PART_READ_ONLY", -1}, FOUND_NOTE,
                     "unset PART_READ_ONLY", "it is set, so no setting will be changed");
}

#include "gpu/rapl.h"

#include "base/text.h"

#include <string.h>

/* "core" and "uncore" lie inside a package, and "psys" may include the cards. */
static bool counts(const char *folder) {
    char name[64];
    return sysfs_read_text(folder, "name", name, sizeof name) &&
           (text_starts_with(name, "package-") || strcmp(name, "dram") == 0);
}

static double read_j(const char *folder, const char *name) { return sysfs_read_number(folder, name) / 1e6; }

static bool add_zone(rapl_meter *meter, const char *folder, part_error *error) {
    if (meter->zone_count == RAPL_MAX_ZONES)
        return FAIL(error, ERROR_UNSUPPORTED, "there are over %d RAPL zones", RAPL_MAX_ZONES);
    int zone = meter->zone_count++;
    TEXT_COPY(meter->zones[zone].folder, folder);
    meter->zones[zone].range_j = read_j(folder, "max_energy_range_uj");
    meter->zones[zone].counter_j = read_j(folder, "energy_uj");
    return is_known(meter->zones[zone].counter_j) ||
           FAIL(error, ERROR_DENIED, "cannot read %s/energy_uj, which normally takes root", folder);
}

bool rapl_open(rapl_meter *meter, part_error *error) {
    meter->zone_count = 0;
    meter->energy_j = 0;
    glob_t folders = sysfs_list(sysfs_root(), "class/powercap/intel-rapl:*");
    bool readable = true;
    for (size_t i = 0; i < folders.gl_pathc && readable; i++)
        if (counts(folders.gl_pathv[i])) readable = add_zone(meter, folders.gl_pathv[i], error);
    globfree(&folders);
    if (!readable) meter->zone_count = 0;
    return readable &&
           (meter->zone_count > 0 ||
            FAIL(error, ERROR_MISSING, "this machine has no RAPL zones, as is usual in a virtual one"));
}

double rapl_energy_j(rapl_meter *meter) {
    bool complete = meter->zone_count > 0;
    for (int i = 0; i < meter->zone_count; i++) {
        double counter_j = read_j(meter->zones[i].folder, "energy_uj");
        double step_j = counter_j - meter->zones[i].counter_j;
        complete &= is_known(counter_j);
        if (!is_known(counter_j)) continue;
        /* If a counter wraps at a range that is not published, the total is unknown from then on. */
        meter->energy_j += step_j < 0 ? step_j + meter->zones[i].range_j : step_j;
        meter->zones[i].counter_j = counter_j;
    }
    return complete ? meter->energy_j : UNKNOWN;
}

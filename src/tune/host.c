#include "tune/host.h"

#include "base/file.h"
#include "base/text.h"
#include "govern/monitor.h"
#include "gpu/sysfs.h"

#include <stdlib.h>
#include <string.h>
#include <sys/utsname.h>

enum { CPUINFO_LIMIT_BYTES = 16 << 20, IDLE_FIELD = 3, WAITING_FIELD = 4, TIME_FIELDS = 8 };

static char *read_cpuinfo(void) { return file_read("/proc/cpuinfo", CPUINFO_LIMIT_BYTES, NULL, NULL); }

/* Only x86 has a flag for it, so elsewhere the firmware's name must tell. */
static bool is_virtual(const char *product, bool *known) {
    char *cpuinfo = read_cpuinfo();
    *known = cpuinfo && strstr(cpuinfo, "\nflags");
    bool flagged = cpuinfo && strstr(cpuinfo, " hypervisor");
    free(cpuinfo);
    return *known ? flagged : strcasestr(product, "virtual") || strcasestr(product, "KVM");
}

host_facts host_describe(void) {
    host_facts host = {0};
    struct utsname system;
    if (uname(&system) == 0) {
        TEXT_COPY(host.name, system.nodename);
        TEXT_COPY(host.kernel, system.release);
    }
    char vendor[64], product[64];
    sysfs_read_text(sysfs_root(), "class/dmi/id/sys_vendor", vendor, sizeof vendor);
    sysfs_read_text(sysfs_root(), "class/dmi/id/product_name", product, sizeof product);
    bool known;
    if (is_virtual(product, &known))
        TEXT_FORMAT(host.platform, "virtual machine%s%s", *vendor ? ": " : "", vendor);
    else if (known)
        TEXT_COPY(host.platform, "bare metal");
    return host;
}

driver_text host_name_driver(const host_facts *host, const gpu *card) {
    driver_text driver;
    if (*card->driver_version)
        TEXT_FORMAT(driver.text, "%s %s", card->vendor, card->driver_version);
    else
        TEXT_FORMAT(driver.text, "%s, Linux %s", card->vendor, host->kernel);
    return driver;
}

cpu_ticks host_cpu_ticks(void) {
    char text[512], *at = text + strlen("cpu ");
    cpu_ticks ticks = {0};
    if (!sysfs_read_text("/proc", "stat", text, sizeof text) || !text_starts_with(text, "cpu ")) return ticks;
    for (int field = 0; field < TIME_FIELDS; field++) {
        double count = strtod(at, &at);
        ticks.total += count;
        if (field != IDLE_FIELD && field != WAITING_FIELD) ticks.busy += count;
    }
    return ticks;
}

double host_cpu_load(cpu_ticks before, cpu_ticks after) {
    double total = after.total - before.total;
    return total > 0 ? clamp((after.busy - before.busy) / total, 0, 1) : UNKNOWN;
}

double host_cpu_mhz(void) {
    running_mean mhz = {0};
    glob_t folders = sysfs_list(sysfs_root(), "devices/system/cpu/cpu[0-9]*/cpufreq");
    for (size_t i = 0; i < folders.gl_pathc; i++)
        mean_add(&mhz, sysfs_read_number(folders.gl_pathv[i], "scaling_cur_freq") / 1e3, 1);
    globfree(&folders);
    char *cpuinfo = mhz.weight > 0 ? NULL : read_cpuinfo(), *rest = cpuinfo;
    for (char *line; (line = strsep(&rest, "\n"));) {
        const char *colon = text_starts_with(line, "cpu MHz") ? strchr(line, ':') : NULL;
        if (colon) mean_add(&mhz, strtod(colon + 1, NULL), 1);
    }
    free(cpuinfo);
    return mean_value(&mhz) > 0 ? mean_value(&mhz) : UNKNOWN;
}

#include "gpu/sysfs.h"

#include "base/text.h"

#include <ctype.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <linux/magic.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/vfs.h>
#include <unistd.h>

enum { TEMPERATURE_CHANNELS = 4 };

const char *sysfs_root(void) {
    const char *root = getenv("PART_SYSFS_ROOT");
    return root && *root ? root : "/sys";
}

/* An empty folder stands for one that the card lacks. */
static bool join(char path[PATH_MAX], const char *folder, const char *name) {
    if (*folder && *name && text_format(path, PATH_MAX, "%s/%s", folder, name)) return true;
    errno = ENOENT;
    return false;
}

int sysfs_read_bytes(const char *folder, const char *name, void *bytes, int room) {
    char path[PATH_MAX];
    int fd = join(path, folder, name) ? open(path, O_RDONLY | O_CLOEXEC) : -1;
    if (fd < 0) return -1;
    ssize_t size = TEMP_FAILURE_RETRY(read(fd, bytes, (size_t)room));
    int cause = errno;
    close(fd);
    errno = cause;
    return (int)size;
}

bool sysfs_read_text(const char *folder, const char *name, char *text, int room) {
    int size = sysfs_read_bytes(folder, name, text, room - 1), length = 0;
    for (int i = 0; i < size; i++)
        if (text[i]) text[length++] = text[i];
    while (length > 0 && is_space(text[length - 1])) length--;
    text[length] = '\0';
    return length > 0;
}

double sysfs_read_number(const char *folder, const char *name) {
    char text[64];
    double value;
    return sysfs_read_text(folder, name, text, sizeof text) && text_to_number(text, &value) ? value : UNKNOWN;
}

bool sysfs_read_uevent(const char *device, const char *key, char *value, size_t size) {
    char text[SYSFS_PAGE_BYTES], *rest = text;
    sysfs_read_text(device, "uevent", text, sizeof text);
    size_t length = strlen(key);
    *value = '\0';
    for (const char *line; (line = strsep(&rest, "\n"));)
        if (text_starts_with(line, key) && line[length] == '=')
            return text_format(value, size, "%s", line + length + 1);
    return false;
}

bool sysfs_exists(const char *folder, const char *name) {
    char path[PATH_MAX];
    return join(path, folder, name) && access(path, F_OK) == 0;
}

bool sysfs_is_asleep(const char *device) {
    char status[32];
    return sysfs_read_text(device, "power/runtime_status", status, sizeof status) &&
           text_starts_with(status, "suspend");
}

bool sysfs_check_present(const char *device, part_error *error) {
    return sysfs_exists(device, "uevent") || FAIL(error, ERROR_LOST, "the card has left the system");
}

bool sysfs_write(const char *folder, const char *name, part_error *error, const char *format, ...) {
    char command[128], path[PATH_MAX];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(command, sizeof command - 1, format, arguments);
    va_end(arguments);
    size_t length = strlen(command);
    command[length] = '\n';
    int fd = join(path, folder, name) ? open(path, O_WRONLY | O_TRUNC | O_CLOEXEC) : -1;
    bool written = fd >= 0 && TEMP_FAILURE_RETRY(write(fd, command, length + 1)) == (ssize_t)length + 1;
    if (!written) {
        /* Once the file is open, EPERM is amdgpu's answer during a reset or a suspend. */
        if (fd >= 0 && errno == EPERM) errno = EBUSY;
        error_set_errno(error, "cannot write '%.*s' to %s/%s", (int)length, command, folder, name);
    }
    if (fd >= 0) close(fd);
    return written;
}

/* In sysfs proper, not even root can write a file that has no write bit. */
static bool is_read_only_attribute(const char *path) {
    struct statfs system;
    struct stat file;
    return statfs(path, &system) == 0 && system.f_type == SYSFS_MAGIC && stat(path, &file) == 0 &&
           !(file.st_mode & S_IWUSR);
}

void sysfs_describe_access(const char *folder, const char *name, gpu_control *control) {
    char path[PATH_MAX];
    if (join(path, folder, name) && is_read_only_attribute(path)) {
        gpu_control_set(control, CONTROL_NO,
                        "the driver makes %s read-only, as it does in a VM's guest; run PART on the host",
                        name);
    } else if (join(path, folder, name) && faccessat(AT_FDCWD, path, W_OK, AT_EACCESS) == 0) {
        gpu_control_set(control, CONTROL_YES, "through %s", name);
    } else if (errno == EROFS) {
        gpu_control_set(control, CONTROL_NO,
                        "sysfs is mounted read-only, as in a container; run PART on the host");
    } else if (errno == ENOENT) {
        gpu_control_set(control, CONTROL_NO, "the driver has no %s for this card; a newer kernel may add it",
                        name);
    } else {
        gpu_control_set(control, CONTROL_NO, "no permission to write %s; run PART with sudo", name);
        control->needs_privilege = true;
    }
}

glob_t sysfs_list(const char *folder, const char *pattern) {
    char escaped[2 * PATH_MAX];
    size_t length = 0;
    for (; *folder && length < PATH_MAX; folder++) {
        if (strchr("*?[\\", *folder)) escaped[length++] = '\\';
        escaped[length++] = *folder;
    }
    text_format(escaped + length, sizeof escaped - length, "/%s", pattern);
    glob_t found = {0};
    if (glob(escaped, 0, NULL, &found) != 0) found.gl_pathc = 0;
    return found;
}

void sysfs_find_hwmon(const char *device, char hwmon[SYSFS_PATH_BYTES]) {
    glob_t found = sysfs_list(device, "hwmon/hwmon*");
    if (found.gl_pathc == 0 || !text_format(hwmon, SYSFS_PATH_BYTES, "%s", found.gl_pathv[0])) *hwmon = '\0';
    globfree(&found);
}

void sysfs_find_temperature(const char *hwmon, const char *const labels[2], char name[32]) {
    int best_rank = 0;
    *name = '\0';
    for (int channel = 1; channel <= TEMPERATURE_CHANNELS; channel++) {
        char input[32], label_name[32], label[32];
        TEXT_FORMAT(input, "temp%d_input", channel);
        TEXT_FORMAT(label_name, "temp%d_label", channel);
        if (!sysfs_exists(hwmon, input)) continue;
        sysfs_read_text(hwmon, label_name, label, sizeof label);
        int rank = strcmp(label, labels[0]) == 0 ? 3 : strcmp(label, labels[1]) == 0 ? 2 : 1;
        if (rank > best_rank) memcpy(name, input, sizeof input);
        if (rank > best_rank) best_rank = rank;
    }
}

/* pci.ids lists each vendor at the margin and its devices one tab in. */
static bool look_up_pci_id(const char *pci_id, char *name, size_t size) {
    FILE *list = fopen("/usr/share/misc/pci.ids", "re");
    if (!list) list = fopen("/usr/share/hwdata/pci.ids", "re");
    if (!list) return false;
    bool in_vendor = false, found = false;
    for (char line[256]; !found && fgets(line, sizeof line, list);) {
        if (isxdigit((unsigned char)line[0])) in_vendor = strncasecmp(line, pci_id, 4) == 0;
        found = in_vendor && line[0] == '\t' && strncasecmp(line + 1, pci_id + 5, 4) == 0;
        if (found) text_format(name, size, "%s", text_trim(line + 5));
    }
    fclose(list);
    return found;
}

void sysfs_name_card(gpu *card, const char *vendor_name) {
    char pci_id[16], model[sizeof card->name];
    sysfs_read_uevent(card->folder, "PCI_ID", pci_id, sizeof pci_id);
    if (!gpu_is_asleep(card) && sysfs_read_text(card->folder, "product_name", model, sizeof model))
        TEXT_COPY(card->name, model);
    else if (strlen(pci_id) == strlen("1002:744C") && look_up_pci_id(pci_id, model, sizeof model))
        TEXT_FORMAT(card->name, "%s %s", vendor_name, model);
    else
        TEXT_FORMAT(card->name, "%s GPU %s", vendor_name, pci_id);
    text_make_printable(card->name);
}

#include "gpu/journal.h"

#include "base/file.h"
#include "base/text.h"
#include "formats/json.h"
#include "gpu/sysfs.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static const char FORMAT[] = "part-journal";
enum { VERSION = 1, BOOT_ID_BYTES = 48, NAME_ROOM_BYTES = 512 };
static const char *const METHODS[] = {[CLOCKS_NONE] = "none",
                                      [CLOCKS_LOCK] = "lock",
                                      [CLOCKS_MAXIMUM] = "maximum",
                                      [CLOCKS_OFFSET] = "offset",
                                      [CLOCKS_LEVEL_MASK] = "level-mask",
                                      [CLOCKS_LEVEL_TABLE] = "level-table"};

bool state_folder(char path[PATH_MAX], part_error *error) {
    const char *chosen = getenv("PART_STATE_DIR"), *xdg = getenv("XDG_STATE_HOME"), *home = getenv("HOME");
    const size_t room = PATH_MAX - NAME_ROOM_BYTES;
    bool fits;
    if (chosen && *chosen)
        fits = text_format(path, room, "%s", chosen);
    else if (geteuid() == 0)
        fits = text_format(path, room, ROOT_STATE_FOLDER);
    else if (xdg && *xdg == '/')
        fits = text_format(path, room, "%s/part", xdg);
    else
        fits = home && *home && text_format(path, room, "%s/.local/state/part", home);
    if (!fits) *path = '\0';
    return fits ||
           FAIL(error, ERROR_INVALID, "there is no usable folder for PART's state; set PART_STATE_DIR");
}

void state_card_path(const char *state, const char *folder, const char *card_id, const char *extension,
                     char path[PATH_MAX]) {
    char name[GPU_ID_BYTES];
    TEXT_COPY(name, card_id);
    text_make_file_name(name);
    text_format(path, PATH_MAX, "%s/%s/%s%s", state, folder, name, extension);
}

void journal_path(const char *state, const char *card_id, char path[PATH_MAX]) {
    state_card_path(state, "journal", card_id, ".json", path);
}

bool journal_has_entry(const char *state, const char *card_id) {
    char path[PATH_MAX];
    journal_path(state, card_id, path);
    return access(path, F_OK) == 0 || errno != ENOENT;
}

glob_t journal_list(const char *state) { return sysfs_list(state, "journal/*.json"); }

bool journal_check_readable(const char *state, part_error *error) {
    char folder[PATH_MAX];
    TEXT_FORMAT(folder, "%s/journal", state);
    if (access(folder, R_OK | X_OK) == 0 || errno == ENOENT) return true;
    error_set_errno(error, "cannot look into %s", folder);
    error_append(error, "; use sudo, or check PART_STATE_DIR");
    return false;
}

bool journal_check_room(const char *state, part_error *error) {
    int probe = open(state, O_TMPFILE | O_WRONLY | O_CLOEXEC, 0600);
    bool has_room = (probe >= 0 && write(probe, "", 1) == 1) ||
                    (errno != ENOSPC && errno != EDQUOT && errno != EROFS) ||
                    FAIL_ERRNO(error, "the journal cannot be kept in %s", state);
    if (probe >= 0) close(probe);
    return has_room;
}

static void read_boot_id(char id[BOOT_ID_BYTES]) {
    sysfs_read_text("/proc/sys/kernel/random", "boot_id", id, BOOT_ID_BYTES);
}

static json_t *encode_settings(const gpu_settings *settings) {
    json_t *levels = json_array();
    for (int i = 0; i < settings->level_count; i++)
        json_array_append_new(levels,
                              json_pack("{s:o, s:o}", "mhz", json_from_reading(settings->level_mhz[i]), "mv",
                                        json_from_reading(settings->level_mv[i])));
    return json_pack("{s:o, s:s, s:o, s:o, s:s, s:o}", "cap_w", json_from_reading(settings->cap_w),
                     "clock_method", METHODS[settings->method], "ceiling_mhz",
                     json_from_reading(settings->ceiling_mhz), "boost_mhz",
                     json_from_reading(settings->boost_mhz), "performance_level", settings->performance_level,
                     "levels", levels);
}

bool journal_write(const char *state, const journal_entry *entry, part_error *error) {
    char path[PATH_MAX], boot_id[BOOT_ID_BYTES];
    read_boot_id(boot_id);
    TEXT_FORMAT(path, "%s/journal", state);
    if (!folder_create(path, error)) return false;
    json_t *document =
        json_pack("{s:s, s:i, s:s, s:s, s:s, s:b, s:b, s:b, s:o}", "format", FORMAT, "version", VERSION,
                  "boot_id", boot_id, "card", entry->card_id, "writer", entry->writer, "cap_changed",
                  entry->cap_changed, "clocks_changed", entry->clocks_changed, "memory_changed",
                  entry->memory_changed, "owner", encode_settings(&entry->owner));
    journal_path(state, entry->card_id, path);
    return json_write_file(path, document, error);
}

static bool decode_settings(const json_t *object, gpu_settings *settings) {
    *settings = (gpu_settings){.cap_w = json_reading_at(object, "cap_w"),
                               .ceiling_mhz = json_reading_at(object, "ceiling_mhz"),
                               .boost_mhz = json_reading_at(object, "boost_mhz")};
    int method = text_find(json_text_at(object, "clock_method", ""), METHODS, COUNT_OF(METHODS));
    const json_t *levels = json_object_get(object, "levels");
    if (method < 0 || json_array_size(levels) > GPU_MAX_LEVELS) return false;
    settings->method = (clock_method)method;
    settings->level_count = (int)json_array_size(levels);
    for (int i = 0; i < settings->level_count; i++) {
        settings->level_mhz[i] = json_reading_at(json_array_get(levels, (size_t)i), "mhz");
        settings->level_mv[i] = json_reading_at(json_array_get(levels, (size_t)i), "mv");
        if (!(settings->level_mhz[i] > 0) || (method == CLOCKS_LEVEL_TABLE && !(settings->level_mv[i] > 0)))
            return false;
    }
    return (settings->level_count > 0) == (method == CLOCKS_LEVEL_MASK || method == CLOCKS_LEVEL_TABLE) &&
           TEXT_COPY(settings->performance_level, json_text_at(object, "performance_level", ""));
}

static bool decode(json_t *document, journal_entry *entry) {
    const char *boot_id, *card, *writer;
    int cap_changed, clocks_changed, memory_changed = 0;
    json_t *owner;
    if (json_unpack(document, "{s:s, s:s, s:s, s:b, s:b, s?b, s:o}", "boot_id", &boot_id, "card", &card,
                    "writer", &writer, "cap_changed", &cap_changed, "clocks_changed", &clocks_changed,
                    "memory_changed", &memory_changed, "owner", &owner) != 0)
        return false;
    char this_boot[BOOT_ID_BYTES];
    read_boot_id(this_boot);
    *entry = (journal_entry){.cap_changed = cap_changed,
                             .clocks_changed = clocks_changed,
                             .memory_changed = memory_changed,
                             .from_earlier_boot = *boot_id && *this_boot && strcmp(boot_id, this_boot) != 0};
    const gpu_settings *settings = &entry->owner;
    return *card && TEXT_COPY(entry->card_id, card) && TEXT_COPY(entry->writer, writer) &&
           decode_settings(owner, &entry->owner) &&
           (!cap_changed || (settings->cap_w > 0 && settings->cap_w < 1e5)) &&
           (!clocks_changed || settings->method == CLOCKS_LOCK ||
            (settings->method != CLOCKS_NONE && settings->ceiling_mhz > 0 && settings->ceiling_mhz < 1e5));
}

bool journal_read(const char *path, journal_entry *entry, part_error *error) {
    part_error cause = {0};
    json_t *document = json_document_read(path, FORMAT, VERSION, &cause);
    bool read = document && (decode(document, entry) ||
                             FAIL(&cause, ERROR_INVALID, "%s has a missing or impossible field", path));
    json_decref(document);
    if (cause.kind == ERROR_INVALID) {
        error_prefix(&cause, "the restore journal is corrupt: ");
        error_append(&cause,
                     ". Check that card's settings with `part devices`, put them right with the vendor's "
                     "tool or a reboot, then delete the file");
    }
    if (!read && error) *error = cause;
    return read;
}

bool journal_remove(const char *state, const char *card_id, part_error *error) {
    char path[PATH_MAX];
    journal_path(state, card_id, path);
    return unlink(path) == 0 || errno == ENOENT || FAIL_ERRNO(error, "cannot remove %s", path);
}

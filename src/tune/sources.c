#include "tune/sources.h"

#include "base/array.h"
#include "base/hash_index.h"
#include "formats/score.h"

#include <errno.h>
#include <fts.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <sys/stat.h>

typedef ARRAY(char *) path_list;

typedef struct {
    char *path;
    off_t size;
    uint64_t digest; /* 0 until it is needed */
} seen_sweep;
typedef ARRAY(seen_sweep) sweep_list;

bool has_extension(const char *path, const char *extension) {
    const char *dot = strrchr(path, '.');
    return dot && strcasecmp(dot, extension) == 0;
}

bool is_settings_file(const char *path) { return strcasecmp(basename(path), "settings.csv") == 0; }

static bool is_sweep(const char *path) {
    return (has_extension(path, ".csv") || has_extension(path, ".tsv")) && !is_settings_file(path);
}

bool looks_like_source(const char *path) {
    struct stat status;
    program_score score = {.kind = SCORE_BY_KEY};
    if (stat(path, &status) == 0 && S_ISREG(status.st_mode)) score_read(path, NULL, &score, NULL);
    return is_sweep(path) || is_settings_file(path) || score.kind != SCORE_BY_KEY;
}

static int by_name(const FTSENT **left, const FTSENT **right) {
    return strverscmp((*left)->fts_name, (*right)->fts_name);
}

static bool take_entry(FTS *walk, FTSENT *entry, path_list *files, part_error *error) {
    if (entry->fts_level > 0 && entry->fts_name[0] == '.') return fts_set(walk, entry, FTS_SKIP) == 0;
    if (entry->fts_info == FTS_DNR || entry->fts_info == FTS_ERR) {
        errno = entry->fts_errno;
        return FAIL_ERRNO(error, "cannot read %s", entry->fts_path);
    }
    /* A broken link is listed too, so that a report that is gone is not passed over in silence. */
    if (entry->fts_info != FTS_F && entry->fts_info != FTS_SLNONE && entry->fts_info != FTS_NS) return true;
    char *path = strdup(entry->fts_path);
    if (path && ARRAY_PUSH(*files, path)) return true;
    free(path);
    return FAIL_MEMORY(error);
}

static bool list_files(char *folder, path_list *files, part_error *error) {
    FTS *walk = fts_open((char *[]){folder, NULL}, FTS_LOGICAL, by_name);
    if (!walk) return FAIL_ERRNO(error, "cannot read %s", folder);
    bool listed = true;
    for (FTSENT *entry; listed && (entry = fts_read(walk));) listed = take_entry(walk, entry, files, error);
    fts_close(walk);
    return listed;
}

/* Worked out only once another file has the same size. */
static uint64_t digest_of(seen_sweep *sweep) {
    FILE *file = sweep->digest ? NULL : fopen(sweep->path, "rbe");
    if (!file) return sweep->digest;
    char block[1 << 14];
    for (size_t size = sizeof block; size == sizeof block;) {
        size = fread(block, 1, sizeof block, file);
        sweep->digest = hash_bytes(sweep->digest, block, size);
    }
    fclose(file);
    return sweep->digest;
}

static bool read_sweep(const char *path, sweep_list *seen, const source_reader *reader, part_error *error) {
    if (!reader->file(reader->context, path, error)) return false;
    struct stat status;
    if (stat(path, &status) == 0 && S_ISREG(status.st_mode)) {
        char *kept = ARRAY_RESERVE(*seen, 1) ? strdup(path) : NULL;
        if (!kept) return FAIL_MEMORY(error);
        seen_sweep *fresh = &seen->items[seen->count++];
        *fresh = (seen_sweep){kept, status.st_size, 0};
        for (seen_sweep *old = seen->items; old < fresh; old++) {
            if (old->size != fresh->size || digest_of(old) != digest_of(fresh)) continue;
            notify(reader->notes, "passed over %s: it is a copy of %s, not a repeat", path, old->path);
            return true;
        }
    }
    return sweep_file_read(path, reader->row, reader->context, reader->notes, error);
}

/* Beside reports, CSV files are logs of other tools; only a folder without reports is one of sweeps. */
static bool read_folder(char *folder, sweep_list *seen, const source_reader *reader, part_error *error) {
    path_list files = {0};
    int reports = 0, sweeps = 0;
    bool read = list_files(folder, &files, error) &&
                reports_read(files.items, files.count, false, reader, &reports, error);
    for (size_t i = 0; i < files.count; i++) {
        sweeps += is_sweep(files.items[i]);
        if (read && reports == 0 && is_sweep(files.items[i]))
            read = read_sweep(files.items[i], seen, reader, error);
        free(files.items[i]);
    }
    free(files.items);
    if (read && reports > 0 && sweeps > 0)
        notify(reader->notes,
               "%s holds reports, so its CSV files (%d) were passed over; name any that is a sweep", folder,
               sweeps);
    return read &&
           (reports + sweeps > 0 ||
            FAIL(error, ERROR_INVALID, "%s holds no sweep (.csv) and no HEPscore report (.json)", folder));
}

bool sources_read(char *const *paths, int count, const source_reader *reader, part_error *error) {
    path_list loose = {0}; /* reports that were named one by one, and their settings */
    sweep_list seen = {0};
    bool read = true;
    for (int i = 0; read && i < count; i++) {
        struct stat status;
        if (stat(paths[i], &status) == 0 && S_ISDIR(status.st_mode))
            read = read_folder(paths[i], &seen, reader, error);
        else if (has_extension(paths[i], ".json") || is_settings_file(paths[i]))
            read = ARRAY_PUSH(loose, paths[i]) || FAIL_MEMORY(error);
        else
            read = read_sweep(paths[i], &seen, reader, error);
    }
    int reports = 0;
    read = read && reports_read(loose.items, loose.count, true, reader, &reports, error);
    for (size_t i = 0; read && reports == 0 && i < loose.count; i++)
        if (is_settings_file(loose.items[i]))
            read = FAIL(error, ERROR_INVALID, "%s gives the settings of reports; name their folder",
                        loose.items[i]);
    if (read && reports == 0 && count > 0 && loose.count == (size_t)count)
        read = FAIL(error, ERROR_INVALID, "%s holds no trials; name the sweep (.csv)", paths[0]);
    if (read && reports == 0 && loose.count > 0)
        notify(reader->notes, "passed over JSON files of PART's own, which hold no trials (%zu)",
               loose.count);
    for (size_t i = 0; i < seen.count; i++) free(seen.items[i].path);
    free(seen.items);
    free(loose.items);
    return read;
}

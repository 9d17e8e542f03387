#include "analyze_input.h"

#include "base/array.h"
#include "base/file.h"
#include "base/text.h"
#include "output.h"
#include "tune/sources.h"

#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

typedef struct {
    dev_t device;
    ino_t inode;
} file_identity;

typedef struct {
    const char *option;
    const option_list *patterns;
    bool matched[OPTION_LIST_MAX];
    char seen[400]; /* the first few names, quoted */
} name_filter;

typedef struct {
    const analyze_request *request;
    series_set *set;
    name_filter filters[3];
    ARRAY(file_identity) files;
    ARRAY(part_error) gaps; /* a line for each file with empty cells */
    /* Of the file being read. */
    char path[PATH_MAX];
    int rows, gap_count, gap_line;
    const char *gap_column;
} input_reader;

static bool end_file(input_reader *reader, part_error *error) {
    if (reader->gap_count == 0) return true;
    part_error gap;
    error_set(
        &gap, ERROR_INVALID,
        "%s, line %d: %s is empty or N/A; %d of its %d rows lack a power or a throughput, and cannot be used",
        reader->path, reader->gap_line, reader->gap_column, reader->gap_count, reader->rows);
    return ARRAY_PUSH(reader->gaps, gap) || FAIL_MEMORY(error);
}

static bool begin_file(void *context, const char *path, part_error *error) {
    input_reader *reader = context;
    if (!end_file(reader, error)) return false;
    reader->rows = reader->gap_count = 0;
    TEXT_COPY(reader->path, path);
    for (int i = 0; i < COUNT_OF(reader->request->outputs); i++)
        if (reader->request->outputs[i] && file_is_same(reader->request->outputs[i], path))
            return FAIL(error, ERROR_INVALID,
                        "%s is an input, and would be overwritten; give the output another name", path);
    struct stat status;
    if (stat(path, &status) != 0) return FAIL_ERRNO(error, "cannot read %s", path);
    for (size_t i = 0; i < reader->files.count; i++)
        if (reader->files.items[i].inode == status.st_ino && reader->files.items[i].device == status.st_dev)
            return FAIL(error, ERROR_INVALID, "%s is given twice, which would pass for repeats", path);
    return ARRAY_PUSH(reader->files, (file_identity){status.st_dev, status.st_ino}) || FAIL_MEMORY(error);
}

static bool admits(name_filter *filter, const char *name) {
    bool admitted = filter->patterns->count == 0;
    for (int i = 0; i < filter->patterns->count; i++) {
        const char *pattern = filter->patterns->items[i];
        if (strcmp(pattern, name) == 0 || fnmatch(pattern, name, FNM_CASEFOLD) == 0)
            admitted = filter->matched[i] = true;
    }
    size_t used = strlen(filter->seen);
    char entry[80];
    if (filter->patterns->count > 0 && used + sizeof entry < sizeof filter->seen &&
        TEXT_FORMAT(entry, " '%.70s'", name) && !strstr(filter->seen, entry))
        memcpy(filter->seen + used, entry, strlen(entry) + 1);
    return admitted;
}

static bool take_row(void *context, const sweep_row *row, part_error *error) {
    input_reader *reader = context;
    const char *names[] = {row->gpu, row->workload, row->host};
    bool admitted = true;
    for (int i = 0; i < COUNT_OF(names); i++) admitted &= admits(&reader->filters[i], names[i]);
    if (!admitted) return true;
    reader->rows++;
    if (row->status == TRIAL_OK && !is_known(row->power_w + row->throughput) && reader->gap_count++ == 0) {
        reader->gap_line = row->line;
        reader->gap_column = is_known(row->power_w) ? "throughput" : "power_w";
    }
    if (!reader->request->merge_hosts) return series_set_add(reader->set, row, error);
    sweep_row merged = *row;
    merged.host = merged.driver = merged.platform = "";
    return series_set_add(reader->set, &merged, error);
}

static bool check_rows(const input_reader *reader, part_error *error) {
    bool is_filtered = false;
    for (const name_filter *filter = reader->filters; filter < reader->filters + COUNT_OF(reader->filters);
         filter++) {
        is_filtered |= *filter->seen != '\0';
        for (int i = 0; *filter->seen && i < filter->patterns->count; i++)
            if (!filter->matched[i])
                return FAIL(error, ERROR_INVALID, "%s '%.100s' matches no row; the names begin with%s",
                            filter->option, filter->patterns->items[i], filter->seen);
    }
    if (series_count(reader->set) > 0) return true;
    return is_filtered ? FAIL(error, ERROR_INVALID, "no row matches --gpu, --workload and --host together")
                       : FAIL(error, ERROR_INVALID, "%s has no rows under its header", reader->path);
}

static bool check_results(const input_reader *reader, part_error *error) {
    for (int i = 0; i < series_count(reader->set); i++)
        if (series_at(reader->set, i)->best >= 0) return true;
    const sweep_series *first = series_at(reader->set, 0);
    if (first->incomplete_rows == first->row_count && reader->gaps.count > 0)
        return FAIL(error, ERROR_INVALID, "%s", reader->gaps.items->message);
    error_set(error, ERROR_INVALID, "nothing can be recommended for %.100s on %.100s, as %s", first->workload,
              first->gpu, first->problem);
    if (reader->request->path_count == 1) error_prefix(error, "%s: ", *reader->request->paths);
    return false;
}

bool analyze_read(const analyze_request *request, series_set *set, part_error *error) {
    input_reader reader = {request, set,
                           .filters = {{"--gpu", .patterns = &request->gpus},
                                       {"--workload", .patterns = &request->workloads},
                                       {"--host", .patterns = &request->hosts}}};
    source_reader source = {
        begin_file, take_row, &reader, request->allow_failed, &NOTES, request->default_cap_w};
    bool read = sources_read(request->paths, request->path_count, &source, error) &&
                end_file(&reader, error) && check_rows(&reader, error) && series_judge(set, error) &&
                check_results(&reader, error);
    for (size_t i = 0; read && i < reader.gaps.count; i++) notify(&NOTES, "%s", reader.gaps.items[i].message);
    free(reader.files.items);
    free(reader.gaps.items);
    return read;
}

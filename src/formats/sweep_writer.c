#include "base/text.h"
#include "formats/sweep_columns.h"

#include <ctype.h>
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

enum { HEAD_BYTES = 512, TEXT_LIMIT_BYTES = 4096, LINE_LIMIT_BYTES = 1 << 18 };

static size_t make_head(char head[HEAD_BYTES]) {
    char *end = head + sprintf(head, SWEEP_TITLE ", version %d\n", SWEEP_VERSION);
    for (int i = 0; i < SWEEP_COLUMN_COUNT; i++) end = stpcpy(stpcpy(end, SWEEP_COLUMNS[i].name), ",");
    return (size_t)(stpcpy(end, "status\n") - head);
}

/* All of it, or nothing. */
static bool append(const sweep_writer *writer, const char *text, size_t size, part_error *error) {
    off_t before = lseek(writer->fd, 0, SEEK_END);
    for (ssize_t put; size > 0 && (put = TEMP_FAILURE_RETRY(write(writer->fd, text, size))) > 0; text += put)
        size -= (size_t)put;
    if (size == 0 && fsync(writer->fd) == 0) return true;
    error_set_errno(error, "cannot write %s", writer->path);
    if (ftruncate(writer->fd, before) != 0) error_append(error, "; its last line is cut short");
    return false;
}

static bool is_whole_row(const char *line) {
    int commas = 0;
    bool quoted = false;
    for (const char *at = line; *at; at++) {
        quoted ^= *at == '"';
        commas += !quoted && *at == ',';
    }
    for (trial_status status = TRIAL_OK; commas == SWEEP_COLUMN_COUNT && status < TRIAL_STATUSES; status++)
        if (strcmp(strrchr(line, ',') + 1, trial_status_name(status)) == 0) return true;
    return false;
}

/* Cuts off a torn last line, and ends a whole one that an editor left open. */
static bool mend_end(const sweep_writer *writer, off_t size, part_error *error) {
    size_t length = size < LINE_LIMIT_BYTES ? (size_t)size : LINE_LIMIT_BYTES;
    char *tail = calloc(length + 1, 1);
    if (!tail) return FAIL_MEMORY(error);
    bool read = pread(writer->fd, tail, length, size - (off_t)length) == (ssize_t)length;
    const char *line_end = read ? memrchr(tail, '\n', length) : NULL;
    off_t torn_bytes = line_end ? tail + length - (line_end + 1) : 0;
    bool is_whole = line_end && is_whole_row(line_end + 1);
    free(tail);
    if (!line_end) return FAIL(error, ERROR_INVALID, "cannot find the last line of %s", writer->path);
    if (is_whole) return append(writer, "\n", 1, error);
    return torn_bytes == 0 || ftruncate(writer->fd, size - torn_bytes) == 0 ||
           FAIL_ERRNO(error, "cannot write %s", writer->path);
}

static bool prepare(const sweep_writer *writer, part_error *error) {
    const char *path = writer->path;
    if (flock(writer->fd, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK)
        return FAIL(error, ERROR_BUSY, "another sweep is being written to %s", path);
    struct stat status;
    if (fstat(writer->fd, &status) != 0 || !S_ISREG(status.st_mode))
        return FAIL(error, ERROR_INVALID, "cannot keep a sweep in %s, which is not a plain file", path);
    char head[HEAD_BYTES], found[HEAD_BYTES] = "";
    size_t size = make_head(head);
    ssize_t got = pread(writer->fd, found, size, 0);
    if (got < 0) return FAIL_ERRNO(error, "cannot read %s", path);
    if (memcmp(found, head, (size_t)got) != 0)
        return FAIL(error, ERROR_INVALID, "cannot add to %s: %s; choose another name", path,
                    strstr(found, SWEEP_TITLE)
                        ? "a newer PART wrote it, or another program has saved it since"
                        : "it is not a sweep that PART wrote");
    return (size_t)got < size ? append(writer, head + got, size - (size_t)got, error)
                              : mend_end(writer, status.st_size, error);
}

bool sweep_writer_open(sweep_writer *writer, const char *path, part_error *error) {
    *writer = (sweep_writer){open(path, O_RDWR | O_CREAT | O_APPEND | O_CLOEXEC, 0666), path};
    if (writer->fd < 0) return FAIL_ERRNO(error, "cannot write %s", path);
    if (prepare(writer, error)) return true;
    close(writer->fd);
    writer->fd = -1;
    return false;
}

/* What a reader of tables would trim or replace is written as \xNN. */
static void put_text(FILE *line, const char *text) {
    bool quoted = strpbrk(text, ",;\"");
    if (quoted) fputc('"', line);
    if (*text && strchr("=+-@#'", *text)) fputc('\'', line);
    for (const char *at = text; *at && at < text + TEXT_LIMIT_BYTES; at++) {
        if (iscntrl((unsigned char)*at) || (*at == ' ' && (at == text || !at[1])) ||
            text_starts_with(at, "\\x") || (*at == '\xA0' && at > text && at[-1] == '\xC2'))
            fprintf(line, "\\x%02x", (unsigned char)*at);
        else if (*at == '"')
            fputs("\"\"", line);
        else
            fputc(*at, line);
    }
    if (quoted) fputc('"', line);
}

static bool put_number(FILE *line, const sweep_column *column, double value, trial_status status,
                       part_error *error) {
    bool matters = column->kind == COLUMN_SETTING || (column->kind == COLUMN_RESULT && status == TRIAL_OK);
    if (!sweep_column_check(column, value, matters ? error : NULL)) return !matters;
    if (!is_known(value)) return true;
    char text[32];
    TEXT_FORMAT(text, "%.*g", column->kind == COLUMN_CONDITION && value < 1e5 ? 6 : 13, value);
    /* A sweep that resumes must find the very settings that it tried. */
    if (column->kind == COLUMN_SETTING && strtod(text, NULL) != value) TEXT_FORMAT(text, "%.17g", value);
    fputs(text, line);
    return true;
}

bool sweep_writer_add(sweep_writer *writer, const sweep_row *row, part_error *error) {
    char *text = NULL;
    size_t size = 0;
    FILE *line = open_memstream(&text, &size);
    if (!line) return FAIL_MEMORY(error);
    bool made =
        (*row->gpu && *row->workload) || FAIL(error, ERROR_INVALID, "a trial needs a gpu and a workload");
    for (int i = 0; made && i < SWEEP_COLUMN_COUNT; i++) {
        const void *field = (const char *)row + SWEEP_COLUMNS[i].offset;
        if (SWEEP_COLUMNS[i].kind == COLUMN_TEXT)
            put_text(line, *(const char *const *)field);
        else
            made = put_number(line, &SWEEP_COLUMNS[i], *(const double *)field, row->status, error);
        fputc(',', line);
    }
    fprintf(line, "%s\n", trial_status_name(row->status));
    made = (fclose(line) == 0 || FAIL_MEMORY(error)) && made && append(writer, text, size, error);
    free(text);
    return made;
}

void sweep_writer_close(sweep_writer *writer) {
    if (!writer->path || writer->fd < 0) return;
    char head[HEAD_BYTES];
    if (lseek(writer->fd, 0, SEEK_END) == (off_t)make_head(head)) unlink(writer->path);
    close(writer->fd);
    writer->fd = -1;
}

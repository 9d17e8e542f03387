#include "capture/intake.h"

#include "base/text.h"
#include "formats/load.h"

#include <ctype.h>
#include <stdlib.h>
#include <time.h>

typedef struct {
    const capture *read;
    const char *id, *chain;
} stream_key;

static bool matches(const void *context, int item) {
    const stream_key *key = context;
    const capture_stream *stream = &key->read->streams.items[item];
    return strncmp(stream->id, key->id, sizeof stream->id - 1) == 0 &&
           strncmp(stream->chain, key->chain, sizeof stream->chain - 1) == 0;
}

bool intake_find_stream(capture_intake *intake, const char *name, const char *id, const char *chain,
                        capture_row *row, part_error *error) {
    capture *read = intake->read;
    stream_key key = {read, *id ? id : name, chain};
    if (!ARRAY_RESERVE(read->streams, 1)) return FAIL_MEMORY(error);
    uint64_t hash = hash_bytes(hash_bytes(0, key.id, strlen(key.id)), chain, strlen(chain));
    int fresh = (int)read->streams.count,
        found = hash_index_enter(&intake->streams, hash, matches, &key, fresh);
    if (found < 0) return FAIL_MEMORY(error);
    row->stream = (uint16_t)found;
    if (found < fresh) return true;
    capture_stream *stream = &read->streams.items[read->streams.count++];
    *stream = (capture_stream){0};
    TEXT_COPY(stream->name, name);
    TEXT_COPY(stream->id, key.id);
    TEXT_COPY(stream->chain, chain);
    return fresh < CAPTURE_MAX_STREAMS ||
           FAIL(error, ERROR_INVALID, "over the limit of %d swap chains or GPUs", CAPTURE_MAX_STREAMS);
}

static bool check_range(const char *what, double value, double low, double high, const char *unit,
                        part_error *error) {
    return !(value < low || value > high) ||
           FAIL(error, ERROR_INVALID, "%s is %g%s, which is not between %g and %g", what, value, unit, low,
                high);
}

bool intake_add(capture_intake *intake, const capture_row *row, part_error *error) {
    capture *read = intake->read;
    if (!capture_is_log(read) && !is_known(row->frame_ms)) {
        read->missing_rows++;
        return true;
    }
    if (!load_check_frame(row->frame_ms, error) ||
        !check_range("the GPU's time", row->gpu_ms, 0, 1e15, " ms", error) ||
        !check_range("the GPU's load", 100 * row->utilization, 0, 110, "%", error) ||
        !check_range("the power", row->power_w, 0, 1e6, " W", error) ||
        !check_range("the clock", row->core_mhz, 0, 1e6, " MHz", error) ||
        !check_range("the temperature", row->temperature_c, -273, 1e3, " C", error) ||
        !check_range("the time", row->time_s, -1e12, 1e12, " s", error))
        return false;
    if (read->rows.count == CAPTURE_MAX_ROWS)
        return FAIL(error, ERROR_INVALID, "over the limit of %d rows; cut the file", CAPTURE_MAX_ROWS);
    read->streams.items[row->stream].row_count++;
    return ARRAY_PUSH(read->rows, *row) || FAIL_MEMORY(error);
}

/* Steps over exactly so many digits, and one of the `marks` before them if it is there. */
static bool take_digits(const char **text, const char *marks, int count, int *value) {
    if (**text && strchr(marks, **text)) ++*text;
    *value = 0;
    for (; count > 0 && isdigit((unsigned char)**text); count--) *value = 10 * *value + *(*text)++ - '0';
    return count == 0;
}

static double days_since_epoch(int year, int month, int day) {
    static _Thread_local struct {
        int year, month, day;
        double days;
    } last; /* timegm is slow, and the date seldom changes */
    if (year != last.year || month != last.month || day != last.day) {
        time_t seconds = timegm(&(struct tm){.tm_year = year - 1900, .tm_mon = month - 1, .tm_mday = day});
        last.year = year, last.month = month, last.day = day, last.days = (double)seconds / 86400;
    }
    return last.days;
}

double intake_timestamp_s(const char *text) {
    int year, month, day, hour, minute, second;
    if (!take_digits(&text, "", 4, &year) || !take_digits(&text, "/-", 2, &month) ||
        !take_digits(&text, "/-", 2, &day) || !take_digits(&text, " T", 2, &hour) ||
        !take_digits(&text, ":", 2, &minute) || !take_digits(&text, ":", 2, &second) || month < 1 ||
        month > 12)
        return UNKNOWN;
    double fraction_s = 0, place_s = 0.1;
    for (text += *text == '.' || *text == ','; isdigit((unsigned char)*text); place_s /= 10)
        fraction_s += place_s * (*text++ - '0');
    return *text
               ? UNKNOWN
               : 86400 * days_since_epoch(year, month, day) + 3600 * hour + 60 * minute + second + fraction_s;
}

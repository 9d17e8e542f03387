#include "capture/stamp.h"

#include "base/number.h"
#include "base/text.h"

#include <string.h>
#include <strings.h>
#include <time.h>

enum { SAME_ROUND_S = 10, HOUR_S = 3600, DAY_S = 24 * HOUR_S };

/* -1 if there is no digit. */
static inline long take_number(const char **text, int most_digits) {
    long value = is_digit(**text) ? 0 : -1;
    for (; most_digits > 0 && is_digit(**text); most_digits--) value = 10 * value + *(*text)++ - '0';
    return value;
}

static double date_s(stamp_reader *reader, const char *text) {
    long parts[3];
    for (int i = 0; i < 3; i++) {
        parts[i] = take_number(&text, i == 0 ? 4 : 2);
        text += *text == '/' || *text == '-';
    }
    if (parts[0] < 1970 || parts[1] < 1 || parts[1] > 12 || parts[2] < 1) return UNKNOWN;
    long date = 10000 * parts[0] + 100 * parts[1] + parts[2];
    if (date != reader->date) /* timegm is slow */
        reader->date_s = (double)timegm(&(struct tm){
            .tm_year = (int)parts[0] - 1900, .tm_mon = (int)parts[1] - 1, .tm_mday = (int)parts[2]});
    reader->date = date;
    return reader->date_s;
}

double stamp_read_s(stamp_reader *reader, const char *text, bool is_new_gpu) {
    const char *at = strchr(text, ':');
    if (!at) return UNKNOWN;
    while (at > text && is_digit(at[-1])) at--;
    bool has_date = at - text > 1;
    int count = 0;
    double time_s = 0, place_s = 0.1;
    for (long part; count < 3 && (part = take_number(&at, 2)) >= 0; count++, at += *at == ':')
        time_s = 60 * time_s + (double)part;
    bool has_fraction = *at == '.' || *at == ',';
    for (at += has_fraction; is_digit(*at); at++) time_s += place_s * (*at - '0'), place_s *= 0.1;
    bool is_morning = *at && strcasecmp(at, " AM") == 0, is_afternoon = *at && strcasecmp(at, " PM") == 0;
    if (is_morning || is_afternoon)
        time_s = fmod(time_s, DAY_S / 2.0) + is_afternoon * DAY_S / 2.0;
    else if (*at || !(count == 3 || (count == 2 && has_fraction)))
        return UNKNOWN;
    double day_s = has_date ? date_s(reader, text) : UNKNOWN, period_s = count == 3 ? DAY_S : HOUR_S;
    if (count < 3 && (is_morning || is_afternoon)) return UNKNOWN;
    if (is_known(day_s)) return day_s + time_s;
    if (!reader->has_first) reader->first_s = time_s;
    reader->has_first = true;
    if (is_new_gpu && fabs(time_s - reader->first_s) < SAME_ROUND_S)
        reader->wrapped_s = 0;
    else if (time_s < reader->last_s - period_s / 2)
        reader->wrapped_s += period_s;
    reader->last_s = time_s;
    return reader->wrapped_s + time_s;
}

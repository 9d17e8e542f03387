#include "formats/cell.h"

#include "base/number.h"
#include "base/text.h"

#include <ctype.h>
#include <string.h>
#include <strings.h>

enum { EXACT_DIGITS = 15 };

bool cell_is_missing(const char *cell) {
    static const char *const SPELLINGS[] = {"", "-", "N/A", "#N/A", "NA", "NaN", "null"};
    if (*cell >= '0' && *cell <= '9') return false;
    if (*cell == '[' && isalpha((unsigned char)cell[1]) && cell[strlen(cell) - 1] == ']')
        return true; /* nvidia-smi gives its reason */
    for (int i = 0; i < COUNT_OF(SPELLINGS); i++)
        if (strcasecmp(cell, SPELLINGS[i]) == 0) return true;
    return false;
}

/* Most cells are a few digits and a point. Dividing two exact integers gives what strtod would, sooner. */
static bool read_plain_number(const cell_style *style, const char *cell, double *value) {
    long long digits = 0, scale = 0;
    int count = 0;
    for (; *cell; cell++) {
        if (*cell == '.' && !scale && style->decimal_mark == '.') {
            scale = 1;
            continue;
        }
        if (*cell < '0' || *cell > '9' || ++count > EXACT_DIGITS) return false;
        digits = 10 * digits + (*cell - '0');
        scale *= 10;
    }
    if (count > 0) *value = (double)digits / (double)(scale ? scale : 1);
    return count > 0;
}

bool cell_read_number(cell_style *style, const char *cell, const char *column, const char *unit,
                      double *value, part_error *error) {
    *value = UNKNOWN;
    if (read_plain_number(style, cell, value) || cell_is_missing(cell)) return true;
    char number[128];
    size_t length = strlen(cell), unit_length = unit ? strlen(unit) : 0;
    if (length >= sizeof number)
        return FAIL(error, ERROR_INVALID, "%s is '%.40s...', which is not a plain number", column, cell);
    memcpy(number, cell, length + 1);
    if (unit && length > unit_length && strcasecmp(number + length - unit_length, unit) == 0)
        number[length - unit_length] = '\0';
    char *comma = strchr(number, ',');
    char mark = comma ? ',' : strchr(number, '.') ? '.' : 0;
    bool may_group = comma && style->delimiter == ',' && strspn(comma + 1, "0123456789") == 3;
    if (may_group || (mark && style->decimal_mark && mark != style->decimal_mark))
        return FAIL(error, ERROR_INVALID,
                    "%s is '%s', where '%c' could mark decimals or thousands; write every number with a "
                    "decimal point and no grouping",
                    column, cell, mark);
    if (mark) style->decimal_mark = mark;
    if (comma) *comma = '.';
    return text_to_number(text_trim(number), value) ||
           FAIL(error, ERROR_INVALID, "%s is '%s', which is not a plain number", column, cell);
}

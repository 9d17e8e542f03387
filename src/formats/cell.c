#include "formats/cell.h"

#include "base/number.h"
#include "base/text.h"

#include <ctype.h>
#include <string.h>
#include <strings.h>

enum { EXACT_DIGITS = 15, DWARFS = 20, LEAST_MHZ = 20 };
static const char DIGITS[] = "0123456789";

bool cell_is_missing(const char *cell) {
    static const char *const SPELLINGS[] = {"-", "N/A", "#N/A", "NA", "NaN", "null"};
    if (!*cell || is_digit(*cell)) return !*cell;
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
        if (!is_digit(*cell) || ++count > EXACT_DIGITS) return false;
        digits = 10 * digits + (*cell - '0');
        scale *= 10;
    }
    if (count > 0) *value = (double)digits / (double)(scale ? scale : 1);
    return count > 0;
}

static bool read_number(cell_style *style, const char *cell, const char *column, const char *unit,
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
    char *degree = unit && strcmp(unit, "C") == 0 ? strstr(number, "\xC2\xB0") : NULL;
    if (degree && !degree[2]) *degree = '\0';
    char *comma = strchr(number, ',');
    char mark = comma ? ',' : strchr(number, '.') ? '.' : 0;
    bool may_group = comma && style->delimiter == ',' && strspn(comma + 1, DIGITS) == 3;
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

/* 16,667 is a usual frame time, so a mark before three digits is doubted only as a clock's, or beside whole
 * hundreds that would dwarf it. */
static void weigh_mark(cell_style *style, cell_column *column, const char *cell, const char *unit,
                       double value) {
    size_t whole = strspn(cell, DIGITS);
    bool is_marked = cell[whole] == ',' || cell[whole] == '.';
    if (is_marked && (whole == 0 || whole > 3 || *cell == '0' || strspn(cell + whole + 1, DIGITS) != 3))
        style->is_mark_proven = true;
    else if (is_marked)
        column->marked = value;
    else if (whole == 3)
        column->hundreds = value;
    bool is_clock = unit && strcmp(unit, "MHz") == 0;
    if (column->marked > 0 && style->doubt.kind == ERROR_NONE &&
        (column->hundreds > DWARFS * column->marked || (is_clock && column->marked < LEAST_MHZ)))
        error_set(&style->doubt, ERROR_INVALID,
                  "in %s, '%c' seems to mark thousands and not decimals; write every number with no grouping",
                  column->name, style->decimal_mark);
}

bool cell_read_number(cell_style *style, cell_column *column, const char *cell, const char *unit,
                      double *value, part_error *error) {
    if (!read_number(style, cell, column->name, unit, value, error)) return false;
    if (style->delimiter != ',' && !style->is_mark_proven && is_known(*value))
        weigh_mark(style, column, cell + (*cell == '-'), unit, fabs(*value));
    return true;
}

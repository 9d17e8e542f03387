#include "base/number.h"

#include <stdlib.h>

static int compare(const void *left, const void *right) {
    return compare_numbers(*(const double *)left, *(const double *)right);
}

void sort_ascending(double *values, size_t count) { qsort(values, count, sizeof *values, compare); }

double quantile(double *values, size_t count, double fraction) {
    if (count == 0) return UNKNOWN;
    sort_ascending(values, count);
    double position = fraction * (double)(count - 1);
    size_t below = (size_t)position;
    if (below + 1 >= count) return values[count - 1];
    return values[below] + (position - (double)below) * (values[below + 1] - values[below]);
}

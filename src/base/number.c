#include "base/number.h"

#include "base/random.h"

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

double select_quantile(double *values, size_t count, double fraction) {
    if (count == 0) return UNKNOWN;
    ptrdiff_t wanted = (ptrdiff_t)lround(fraction * (double)(count - 1)), low = 0,
              high = (ptrdiff_t)count - 1;
    for (random_stream dice = {count}; low < high;) {
        double pivot = values[low + (ptrdiff_t)random_below(&dice, (uint64_t)(high - low + 1))];
        ptrdiff_t left = low, right = high;
        while (left <= right) {
            while (values[left] < pivot) left++;
            while (values[right] > pivot) right--;
            if (left > right) break;
            double swapped = values[left];
            values[left++] = values[right];
            values[right--] = swapped;
        }
        if (right < wanted) low = left;
        if (wanted < left) high = right;
    }
    return values[wanted];
}

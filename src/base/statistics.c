#include "base/statistics.h"

#include "base/number.h"

static const double OUTSIDE_INTERVAL = 0.05;
enum { MAX_TERMS = 1000000, BISECTIONS = 60 };

/* With c = cos(angle) and angle = atan(t / sqrt(degrees)), the chance of lying within ±t is the first
 * degrees / 2 terms of a series in c² (Abramowitz and Stegun, 26.7.3 and 26.7.4). The whole series sums to 1,
 * so its later terms give the tails, and keep their precision however small those are. */
double student_tails(double t, int degrees) {
    if (!is_known(t) || degrees < 1) return UNKNOWN;
    int odd = degrees % 2, k = 0;
    double angle = atan2(fabs(t), sqrt(degrees)), cos_squared = degrees / (degrees + t * t);
    double term = odd ? sin(angle) * sqrt(cos_squared) * M_2_PI : sin(angle);
    double within = odd ? angle * M_2_PI : 0, tails = 0;
    for (; k < degrees / 2; k++) {
        within += term;
        term *= cos_squared * (2 * k + 1 + odd) / (2 * k + 2 + odd);
    }
    if (within < 0.999) return 1 - within; /* where the rest would converge slowly */
    for (; k < MAX_TERMS && tails + term > tails; k++) {
        tails += term;
        term *= cos_squared * (2 * k + 1 + odd) / (2 * k + 2 + odd);
    }
    return tails;
}

double student_critical(double tails, int degrees) {
    if (degrees < 1) return UNKNOWN;
    double low_rad = 0, high_rad = M_PI_2;
    for (int i = 0; i < BISECTIONS; i++) {
        double middle_rad = (low_rad + high_rad) / 2;
        *(student_tails(tan(middle_rad), degrees) > tails ? &low_rad : &high_rad) = middle_rad;
    }
    return tan(high_rad);
}

/* Of `left`, less `right` if there is one. Welford's method, under which equal values have no spread. */
static estimate estimate_difference(const double *left, const double *right, int count, double *t) {
    double mean = 0, squares = 0;
    for (int i = 0; i < count; i++) {
        double value = left[i] - (right ? right[i] : 0), step = value - mean;
        mean += step / (i + 1);
        squares += step * (value - mean);
    }
    double standard_error = count > 1 ? sqrt(squares / (count - 1) / count) : UNKNOWN;
    *t = mean / standard_error;
    return (estimate){count > 0 ? mean : UNKNOWN,
                      standard_error * student_critical(OUTSIDE_INTERVAL, count - 1)};
}

estimate estimate_mean(const double *values, int count) {
    double t;
    return estimate_difference(values, NULL, count, &t);
}

paired_test paired_t_test(const double *left, const double *right, int count) {
    paired_test test;
    test.difference = estimate_difference(left, right, count, &test.t);
    test.p = student_tails(test.t, count - 1);
    return test;
}

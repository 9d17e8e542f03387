/* Means, their confidence intervals, and t-tests. */
#ifndef PART_BASE_STATISTICS_H
#define PART_BASE_STATISTICS_H

/* The 95% confidence interval is mean ± margin. One value has an unknown margin; none, an unknown mean. */
typedef struct {
    double mean, margin;
} estimate;

estimate estimate_mean(const double *values, int count);

/* Two-sided. `p` is unknown for fewer than two pairs, and when no pair differs. */
typedef struct {
    estimate difference; /* left minus right */
    double t, p;
} paired_test;

paired_test paired_t_test(const double *left, const double *right, int count);

/* The chance that Student's t lies further from 0 than `t`, on either side. */
double student_tails(double t, int degrees);
/* The t that has this chance in both tails together. */
double student_critical(double tails, int degrees);

#endif

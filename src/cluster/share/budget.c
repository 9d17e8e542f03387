#include "cluster/share/budget.h"

#include "base/number.h"

static const double PLANNED = 0.99, LEAST_SPARE = 0.02; /* of the budget */
static const double MOST_CREDIT_S =
    0.004; /* savings cannot be kept: the second that spent them would be over */
/* A longer period lowers the clocks and so shortens the period that is needed. Following slowly lets that
 * settle. */
static const double FOLLOW_S = 2, MOST_GAIN = 0.2;

void budget_charge(cluster_budget *budget, double release_s, double work_j, double steady_w,
                   double target_period_s) {
    if (budget->budget_w == 0) return;
    double spare_w = PLANNED * budget->budget_w - steady_w, least_w = LEAST_SPARE * budget->budget_w;
    double needed_s = work_j / fmax(spare_w, least_w), period_s = fmax(budget->period_s, target_period_s);
    budget->is_under_idle = spare_w < least_w;
    budget->paid_s = fmax(budget->paid_s, release_s - MOST_CREDIT_S) + needed_s;
    double gain = fmin(fmax(needed_s, period_s) / FOLLOW_S, MOST_GAIN);
    budget->period_s = fmax(period_s * pow(clamp(needed_s / period_s, 0.5, 2), gain), target_period_s);
}

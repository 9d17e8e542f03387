#include "cluster/share/budget.h"

#include "base/number.h"

static const double PLANNED = 0.99, LEAST_SPARE = 0.02; /* of the budget */
static const double MOST_CREDIT_S =
    0.004; /* savings cannot be kept: the second that spent them would be over */
/* A longer period lowers the clocks and so shortens the period that is needed. Following slowly lets that
 * settle. */
static const double FOLLOW_S = 2, MOST_GAIN = 0.2;

static const double AWAKE_FOR_S = 1, UNDER_IDLE_PERIOD_S = 1;

static double time_to_pay_s(const frame_bill *bill, double allowed_w) {
    double awake_j = AWAKE_FOR_S * (bill->steady_w - bill->rest_w);
    double with_rest_s = (bill->work_j + awake_j) / (allowed_w - bill->rest_w);
    return with_rest_s > AWAKE_FOR_S || allowed_w <= bill->steady_w
               ? with_rest_s
               : bill->work_j / (allowed_w - bill->steady_w);
}

void budget_charge(cluster_budget *budget, const frame_bill *bill, double target_period_s) {
    if (budget->budget_w == 0) return;
    budget->is_under_idle = bill->rest_w > (PLANNED - LEAST_SPARE) * budget->budget_w;
    double needed_s =
        budget->is_under_idle ? UNDER_IDLE_PERIOD_S : time_to_pay_s(bill, PLANNED * budget->budget_w);
    double period_s = fmax(budget->period_s, target_period_s);
    budget->paid_s = fmax(budget->paid_s, bill->release_s - MOST_CREDIT_S) + needed_s;
    double gain = fmin(fmax(needed_s, period_s) / FOLLOW_S, MOST_GAIN);
    budget->period_s = fmax(period_s * pow(clamp(needed_s / period_s, 0.5, 2), gain), target_period_s);
}

/* What a late frame is worth, in frames' energy. The price moves until about 1.2% are avoidably late. */
#ifndef PART_CONTROL_LATE_PRICE_H
#define PART_CONTROL_LATE_PRICE_H

#include <stdbool.h>

typedef struct {
    double debt; /* avoidably late frames beyond the goal; negative when there are some in hand */
} late_account;

void late_account_count(late_account *account, bool avoidably_late);
/* `noise` is the load's, in log units. */
double late_account_price(const late_account *account, double noise);

/* How far a policy may still cut the margin: 1 until the debt is half its limit, and 0 at the limit. */
double late_account_leeway(const late_account *account);

#endif

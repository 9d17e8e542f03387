#include "batch/ledger.h"

void ledger_settle(batch_ledger *ledger, const batch_phase *phase, double fraction) {
    ledger_totals *totals = &ledger->settled;
    for (int stop = 0; stop < phase->route.count; stop++) {
        double time_s = fraction * ledger->open_s[stop];
        if (time_s <= 0) continue;
        double loss = phase_loss(phase, stop);
        ledger->open_s[stop] -= time_s;
        totals->working_s += time_s;
        totals->lost_s += time_s * loss;
        if (!curve_is_known(&phase->power)) continue;
        totals->metered_s += time_s;
        totals->saved_j +=
            time_s * ((1 - loss) * phase_power_w(phase, FULL_SPEED) - phase_power_w(phase, stop));
    }
}

ledger_totals ledger_total(const batch_ledger *ledger, const batch_phase *phase) {
    batch_ledger copy = *ledger;
    ledger_settle(&copy, phase, 1);
    return copy.settled;
}

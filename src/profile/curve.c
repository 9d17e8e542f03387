#include "profile/profile.h"

#include "base/number.h"

double card_curve_power_w(const card_curve *curve, double mhz) {
    double voltage = 1 + curve->voltage_rise * fmax(0, mhz - curve->knee_mhz) / curve->top_mhz;
    return curve->static_w + curve->dynamic_w * mhz / curve->top_mhz * square(voltage);
}

double card_curve_speed(const card_curve *curve, double mhz) {
    return 1 / (1 - curve->clock_bound + curve->clock_bound * curve->top_mhz / mhz);
}

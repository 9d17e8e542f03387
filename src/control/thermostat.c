/* A card's rise above the room goes with its power, and follows it tens of seconds late. The allowance is the
 * power that holds the present rise, plus a multiple of what is left to the goal. So it shrinks on the way
 * up, and the temperature meets the goal from below. */
#include "control/thermostat.h"

static const double ROOM_C = 25, LEAST_RISE_C = 10, RISE_AT_RATED_C = 55;
static const double UNDER_LIMIT_C = 1.5; /* readings are in whole degrees */
static const double GAIN = 3;
static const double SMOOTH_S = 2.5, TREND_S = 5, HOLDING_S = 35;
static const double FAR_BELOW_C = 3, SETTLING_S = 40;
static const double LONGEST_GAP_S = 5;
static const double AHEAD_S = 18, ROUNDING_C_PER_S = 0.1; /* the trend that one step of a degree shows as */

static double rise_c(double temperature_c) { return fmax(temperature_c - ROOM_C, LEAST_RISE_C); }

static double trend_c_per_s(const thermostat *heat) { return (heat->smooth_c - heat->earlier_c) / TREND_S; }

static void follow(double *average, double value, double elapsed_s, double memory_s) {
    *average += (value - *average) * (1 - exp(-elapsed_s / memory_s));
}

void thermostat_update(thermostat *heat, const heat_reading *reading, double max_c) {
    double now_c = reading->temperature_c, elapsed_s = reading->elapsed_s;
    /* A reading that fails now and then must not lift the limit, nor lose what is known of the cooling. */
    heat->unread_s = is_known(now_c) ? 0 : heat->unread_s + elapsed_s;
    if (!is_known(now_c) && heat->unread_s < LONGEST_GAP_S) return;
    if (!is_known(now_c) || !is_known(heat->smooth_c)) {
        double usual_w = reading->rated_w * fmin(1, rise_c(now_c) / RISE_AT_RATED_C);
        *heat = (thermostat){now_c, now_c, usual_w, usual_w, 0};
        return;
    }
    follow(&heat->smooth_c, now_c, elapsed_s, SMOOTH_S);
    follow(&heat->earlier_c, heat->smooth_c, elapsed_s, TREND_S);
    follow(&heat->recent_w, reading->power_w, elapsed_s, TREND_S);
    follow(&heat->holding_w, reading->power_w, elapsed_s, HOLDING_S);
    if (heat->smooth_c > max_c - UNDER_LIMIT_C - FAR_BELOW_C) return;
    /* A card that has levelled off early holds more than the slow average knows. Near the goal, whole degrees
     * make the trend too coarse to use. */
    double coming_c = heat->smooth_c + SETTLING_S * fmax(0, trend_c_per_s(heat));
    follow(&heat->holding_w, heat->recent_w * rise_c(heat->smooth_c) / rise_c(coming_c), elapsed_s, TREND_S);
}

double thermostat_allowed_w(const thermostat *heat, double max_c) {
    double left_c =
        max_c - UNDER_LIMIT_C - heat->smooth_c - AHEAD_S * fmax(0, trend_c_per_s(heat) - ROUNDING_C_PER_S);
    return known_or(heat->holding_w * (1 + GAIN * left_c / rise_c(heat->smooth_c)), INFINITY);
}

#include "control/power_check.h"

static const double WILD = 1.5; /* mean errors */
static const double LEAST_SCALE = 0.05, MOST_SCALE = 20;
static const double NEAR_CLOCK = 0.06, FAR_WEIGHT = 0.1, SURE_AFTER_S = 0.6, UNREAD_DOUBT = 0.2,
                    MOST_DOUBT = 2;
static const double FORGET_AFTER_S = 2.5; /* doubled each time */
static const double SECOND_CHANCE =
    0.8; /* a curve from the first, lightly loaded seconds tends to be too high */
enum { ROUNDS = 4 };

typedef struct {
    double expected_w, read_w, weight;
} comparison;

void power_check_add(power_check *check, power_point reading) {
    check->rested_s = reading.clock > 0 ? 0 : check->rested_s + reading.weight_s;
    /* Or a card that once read high would never be given work again. */
    if (check->count > 0 && check->rested_s > ldexp(FORGET_AFTER_S, check->forgotten)) {
        check->count = 0;
        check->forgotten++;
    }
    if (reading.clock > 0) check->readings[check->count++ % CHECK_READINGS] = reading;
}

/* A reading that spans two steps of the counter, or none, must not count for much. */
static double robust_scale(const comparison *rows, int count) {
    double scale = 1, bound_w = INFINITY;
    for (int round = 0; round < ROUNDS; round++) {
        double excess = 0, expected = 0, spread = 0, weights = 0;
        for (const comparison *row = rows; row < rows + count; row++) {
            excess += row->weight * clamp(row->read_w - scale * row->expected_w, -bound_w, bound_w);
            expected += row->weight * row->expected_w;
            weights += row->weight;
        }
        scale += excess / expected;
        for (const comparison *row = rows; row < rows + count; row++)
            spread += row->weight * fabs(row->read_w - scale * row->expected_w);
        bound_w = WILD * spread / weights;
    }
    return clamp(scale, LEAST_SCALE, MOST_SCALE);
}

power_verdict power_check_judge(const power_check *check, const power_model *model, power_point now,
                                double memory_s) {
    int count = check->count < CHECK_READINGS ? (int)check->count : CHECK_READINGS;
    if (count == 0) {
        double scale = check->forgotten == 1 ? SECOND_CHANCE : 1;
        return (power_verdict){scale, (1 + 2 * UNREAD_DOUBT) / scale};
    }
    comparison rows[CHECK_READINGS];
    double awake = power_model_awake_fraction(model), age_s = 0, near_s = 0, weights = 0, duty = 0;
    for (int i = 0; i < count; i++) {
        const power_point *reading = &check->readings[(check->count - 1 - i) % CHECK_READINGS];
        double busy_w, recent_s = reading->weight_s * exp(-age_s / memory_s);
        double nearness = exp(-square((reading->clock - now.clock) / NEAR_CLOCK));
        power_model_fill_busy_w(model, &reading->clock, 1, &busy_w);
        rows[i] =
            (comparison){busy_w * (awake + (1 - awake) * reading->duty),
                         reading->power_w - power_model_idle_w(model), recent_s * (FAR_WEIGHT + nearness)};
        near_s += recent_s * nearness;
        weights += rows[i].weight;
        duty += rows[i].weight * reading->duty;
        age_s += reading->weight_s;
    }
    /* At worst, none of what was read went on merely being awake, and all of it grows with the duty. */
    duty /= weights;
    double busier = now.duty * (awake + (1 - awake) * duty) / (duty * (awake + (1 - awake) * now.duty));
    /* A curve that is wrong where it was read may well be wrong in another way elsewhere. */
    double scale = robust_scale(rows, count);
    double elsewhere = (1 + UNREAD_DOUBT + clamp(log(scale), 0, UNREAD_DOUBT)) * fmax(1, 1 / scale);
    double unread = 1 + (elsewhere - 1) * fmax(0, 1 - near_s / SURE_AFTER_S);
    return (power_verdict){scale, unread * clamp(known_or(busier, 1), 1, MOST_DOUBT)};
}

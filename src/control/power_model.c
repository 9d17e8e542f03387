#include "control/power_model.h"

#include <cminpack.h>
#include <string.h>

static const double ASSUMED_RATED_W = 200, CORNER = 0.02, BIN_WIDTH = 0.028;
static const double BIN_MEMORY_S = 4, FADE_S = 300, ACTIVITY_MEMORY_S = 2;
static const double READING_ERROR = 0.012; /* of one second's readings */
static const double SHAPE_ERROR = 0.008;   /* no card follows the formula exactly */
static const double NOISE_BOUND = 0.04;    /* a known point that moves further shows a change of scene */
enum { RESIDUALS = POWER_BINS + POWER_PARAMETERS, MAX_EVALUATIONS = 40 };

static const double LOWEST[POWER_PARAMETERS] = {-3, 0, 0.3, 0, 0, 0};
static const double HIGHEST[POWER_PARAMETERS] = {9, 0.9, 1.05, 4, 0.6, 2000};

void power_model_init(power_model *model, double rated_w, double idle_w) {
    rated_w = rated_w > 0 ? rated_w : ASSUMED_RATED_W;
    bool idle_seen = idle_w > 0 && idle_w < 0.5 * rated_w;
    /* The priors span the measured cards in data/cards, in the order of the POWER_ constants. */
    *model = (power_model){
        .prior = {log(0.8 * rated_w), 0.2, 0.73, 1.0, 0.14, idle_seen ? idle_w : 0.08 * rated_w},
        .prior_spread = {0.7, 0.17, 0.1, 0.5, 0.12, idle_seen ? 0.1 * idle_w : 0.04 * rated_w},
        .activity = 1,
    };
    memcpy(model->fit, model->prior, sizeof model->fit);
}

static double voltage(const double *fit, double clock) {
    double past = clock - fit[POWER_KNEE];
    return 1 + fit[POWER_RISE] * (past + sqrt(past * past + CORNER * CORNER)) / 2;
}

/* The parts of Q(x) that do not depend on the clock. */
typedef struct {
    double static_w, dynamic_w;
} busy_terms;

static busy_terms terms_of(const double *fit) {
    double scale_w = exp(fit[POWER_LOG_SCALE]);
    return (busy_terms){scale_w * fit[POWER_STATIC],
                        scale_w * (1 - fit[POWER_STATIC]) / square(voltage(fit, 1))};
}

static double busy_w(const double *fit, busy_terms terms, double clock) {
    return terms.static_w + terms.dynamic_w * clock * square(voltage(fit, clock));
}

static double above_idle_w(const double *fit, busy_terms terms, const power_point *point) {
    double awake = fit[POWER_AWAKE];
    return point->duty > 0 ? busy_w(fit, terms, point->clock) * (awake + (1 - awake) * point->duty) : 0;
}

static power_point *bin_of(power_model *model, const power_point *point) {
    if (point->duty <= 0) return &model->bins[POWER_BINS - 1];
    int by_clock = (int)clamp(point->clock / BIN_WIDTH, 0, POWER_CLOCK_BINS - 1);
    return &model->bins[by_clock * POWER_DUTY_BINS + (point->duty > 0.45) + (point->duty > 0.75)];
}

void power_model_add(power_model *model, power_point point) {
    power_point *bin = bin_of(model, &point);
    double idle_w = model->fit[POWER_IDLE];
    if (point.duty > 0 && bin->weight_s > 1) {
        busy_terms terms = terms_of(model->fit);
        double usual_w = bin->power_w - idle_w + above_idle_w(model->fit, terms, &point) -
                         above_idle_w(model->fit, terms, bin);
        double ratio = clamp((point.power_w - idle_w) / fmax(usual_w * model->activity, 1e-3), 0.7, 1.4);
        model->activity =
            clamp(model->activity * pow(ratio, fmin(1, point.weight_s / ACTIVITY_MEMORY_S)), 0.2, 5);
        if (fabs(ratio - 1) > NOISE_BOUND) return;
    }
    if (point.duty > 0) point.power_w = fmax(idle_w + (point.power_w - idle_w) / model->activity, 0.1);
    double gain = point.weight_s / (bin->weight_s + point.weight_s);
    bin->clock += gain * (point.clock - bin->clock);
    bin->duty += gain * (point.duty - bin->duty);
    bin->power_w += gain * (point.power_w - bin->power_w);
    bin->weight_s = fmin(bin->weight_s + point.weight_s, BIN_MEMORY_S);
    model->stale = true;
}

void power_model_age(power_model *model, double elapsed_s) {
    double kept = exp(-elapsed_s / FADE_S);
    for (power_point *bin = model->bins; bin < model->bins + POWER_BINS; bin++)
        bin->weight_s = bin->weight_s > 0.02 ? bin->weight_s * kept : 0;
}

typedef struct {
    const power_model *model;
    const power_point *points[POWER_BINS];
    double per_w[POWER_BINS]; /* one over each point's error */
    int count;
} fit_problem;

static void bound(const double *free, double *fit) {
    for (int i = 0; i < POWER_PARAMETERS; i++) fit[i] = clamp(free[i], LOWEST[i], HIGHEST[i]);
}

/* The solver's step for derivatives is relative, so it works on parameters shifted away from zero. */
static void unshift(const double *shifted, double *free) {
    for (int i = 0; i < POWER_PARAMETERS; i++) free[i] = shifted[i] - 1;
}

static int residuals(void *context, int rows, int columns, const double *shifted, double *out, int flag) {
    (void)rows, (void)columns, (void)flag;
    const fit_problem *problem = context;
    const power_model *model = problem->model;
    double free[POWER_PARAMETERS], fit[POWER_PARAMETERS];
    unshift(shifted, free);
    bound(free, fit);
    busy_terms terms = terms_of(fit);
    for (int i = 0; i < problem->count; i++) {
        const power_point *point = problem->points[i];
        double error =
            (fit[POWER_IDLE] + above_idle_w(fit, terms, point) - point->power_w) * problem->per_w[i];
        out[i] = error / sqrt(sqrt(1 + error * error / 9)); /* one wild point must not bend the curve */
    }
    for (int i = 0; i < POWER_PARAMETERS; i++)
        out[problem->count + i] =
            (fit[i] - model->prior[i] + 20 * (free[i] - fit[i])) / model->prior_spread[i];
    return 0;
}

void power_model_fit(power_model *model) {
    fit_problem problem = {.model = model};
    for (const power_point *bin = model->bins; bin < model->bins + POWER_BINS; bin++) {
        if (bin->weight_s <= 0) continue;
        double error = sqrt(square(SHAPE_ERROR) + square(READING_ERROR) / bin->weight_s);
        problem.per_w[problem.count] = 1 / (error * bin->power_w + 0.2);
        problem.points[problem.count++] = bin;
    }
    enum { N = POWER_PARAMETERS };
    double shifted[N], errors[RESIDUALS], jacobian[RESIDUALS * N], scales[N], qtf[N], scratch[3][N],
        rows_scratch[RESIDUALS];
    int order[N], evaluations, rows = problem.count + N;
    for (int i = 0; i < N; i++) shifted[i] = model->fit[i] + 1;
    lmdif(residuals, &problem, rows, N, shifted, errors, 1e-2, 1e-4, 0, MAX_EVALUATIONS, 1e-10, scales, 1, 1,
          0, &evaluations, jacobian, rows, order, qtf, scratch[0], scratch[1], scratch[2], rows_scratch);
    double free[N], sum = 0;
    unshift(shifted, free);
    for (int i = 0; i < N; i++) sum += free[i];
    if (isfinite(sum)) bound(free, model->fit);
    model->stale = false;
}

void power_model_fill_busy_w(const power_model *model, const double *clocks, int count, double *out_w) {
    busy_terms terms = terms_of(model->fit);
    for (int i = 0; i < count; i++) out_w[i] = model->activity * busy_w(model->fit, terms, clocks[i]);
}

double power_model_awake_fraction(const power_model *model) { return model->fit[POWER_AWAKE]; }
double power_model_idle_w(const power_model *model) { return model->fit[POWER_IDLE]; }

double power_model_evidence_s(const power_model *model, double clock, double distance) {
    double evidence_s = 0;
    for (const power_point *bin = model->bins; bin < model->bins + POWER_BINS - 1; bin++)
        if (fabs(bin->clock - clock) <= distance) evidence_s += bin->weight_s;
    return evidence_s;
}

/* How a policy forecasts and decides. All zeros is the default. */
#ifndef PART_CONTROL_METHOD_H
#define PART_CONTROL_METHOD_H

typedef enum {
    FORECAST_DEFAULT,
    FORECAST_GRU,
    FORECAST_PLAIN,   /* a robust filter with a test for cuts */
    FORECAST_AVERAGE, /* an exponential moving average */
    FORECAST_NONE,    /* the last frame */
} forecast_kind;

typedef enum { MARGIN_DEFAULT, MARGIN_PPO, MARGIN_PLAIN } margin_kind;

extern const char *const FORECAST_NAMES[FORECAST_NONE + 1], *const MARGIN_NAMES[MARGIN_PLAIN + 1];

typedef struct learned_weights learned_weights;

/* Training puts this in the place of a learned policy. */
typedef struct {
    void (*act)(void *context, int agent, const float *observation, float *action);
    void *context;
} policy_explorer;

typedef struct {
    forecast_kind forecast;
    margin_kind margin;
    const learned_weights *weights; /* without them, the plain pieces stand in for the learned ones */
    const policy_explorer *explorer;
} control_method;

#endif

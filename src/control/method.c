#include "control/method.h"

const char *const FORECAST_NAMES[FORECAST_NONE + 1] = {[FORECAST_DEFAULT] = "default",
                                                       [FORECAST_GRU] = "gru",
                                                       [FORECAST_PLAIN] = "plain",
                                                       [FORECAST_AVERAGE] = "average",
                                                       [FORECAST_NONE] = "none"};
const char *const MARGIN_NAMES[MARGIN_PLAIN + 1] = {
    [MARGIN_DEFAULT] = "default", [MARGIN_PPO] = "ppo", [MARGIN_PLAIN] = "plain"};

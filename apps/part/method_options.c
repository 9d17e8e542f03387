#include "method_options.h"

#include "base/number.h"
#include "base/text.h"
#include "govern/weights_file.h"

bool method_choose(method_request *request, control_method *method, part_error *error) {
    static const char *const FORECASTS[] = {[FORECAST_DEFAULT] = "default",
                                            [FORECAST_GRU] = "gru",
                                            [FORECAST_PLAIN] = "plain",
                                            [FORECAST_AVERAGE] = "average",
                                            [FORECAST_NONE] = "none"};
    static const char *const MARGINS[] = {
        [MARGIN_DEFAULT] = "default", [MARGIN_PPO] = "ppo", [MARGIN_PLAIN] = "plain"};
    int forecast =
        request->forecast ? text_find(request->forecast, FORECASTS, COUNT_OF(FORECASTS)) : FORECAST_DEFAULT;
    int margin = request->margin ? text_find(request->margin, MARGINS, COUNT_OF(MARGINS)) : MARGIN_DEFAULT;
    if (forecast < 0)
        return FAIL(error, ERROR_INVALID, "--forecast takes gru, plain, average or none, not '%s'",
                    request->forecast);
    if (margin < 0)
        return FAIL(error, ERROR_INVALID, "--margin takes ppo or plain, not '%s'", request->margin);
    request->weights = weights_read(request->weights_path, error);
    *method = (control_method){(forecast_kind)forecast, (margin_kind)margin, request->weights, NULL};
    return request->weights;
}

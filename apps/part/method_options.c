#include "method_options.h"

#include "base/number.h"
#include "base/text.h"
#include "govern/weights_file.h"

bool method_choose(method_request *request, control_method *method, part_error *error) {
    int forecast = request->forecast ? text_find(request->forecast, FORECAST_NAMES, COUNT_OF(FORECAST_NAMES))
                                     : FORECAST_DEFAULT;
    int margin =
        request->margin ? text_find(request->margin, MARGIN_NAMES, COUNT_OF(MARGIN_NAMES)) : MARGIN_DEFAULT;
    if (forecast < 0)
        return FAIL(error, ERROR_INVALID, "--forecast takes gru, plain, average or none, not '%s'",
                    request->forecast);
    if (margin < 0)
        return FAIL(error, ERROR_INVALID, "--margin takes ppo or plain, not '%s'", request->margin);
    request->weights = weights_read(request->weights_path, error);
    *method = (control_method){(forecast_kind)forecast, (margin_kind)margin, request->weights, NULL};
    return request->weights;
}

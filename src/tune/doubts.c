#include "tune/doubts.h"

static const double SHORT_WORK_S = 0.9, CLEARLY_MORE = 1.15;

static void check_work(tune_doubts *doubts, const run_figures *figures) {
    if (doubts->told_of_work || !is_known(figures->power_w)) return;
    doubts->told_of_work = true;
    if (figures->looked_idle)
        notify(doubts->notes, "the card looked idle throughout; check that the program uses it, or the "
                              "result will mean nothing");
    else if (figures->working_s < SHORT_WORK_S)
        notify(doubts->notes,
               "the card worked for only %.1f s, so its power is rough; a few seconds or more measure better",
               figures->working_s);
}

void doubts_check(tune_doubts *doubts, gpu_limits setting, const attempt_result *result,
                  const run_figures *figures, default_figures usual) {
    check_work(doubts, figures);
    double ratio = result->throughput.rate / usual.throughput;
    if (limits_are_none(setting) && (ratio > CLEARLY_MORE || ratio < 1 / CLEARLY_MORE) &&
        !doubts->told_of_change) {
        doubts->told_of_change = true;
        notify(doubts->notes,
               "at the default settings the throughput is now %.4g, and was %.4g; if the program or its "
               "input has changed, begin again with --fresh",
               result->throughput.rate, usual.throughput);
    }
    if (!limits_are_none(setting) && ratio > CLEARLY_MORE &&
        span_s(result->run) > CLEARLY_MORE * usual.duration_s && !doubts->told_of_time) {
        doubts->told_of_time = true;
        notify(doubts->notes, "a slower run gave a higher throughput; if that figure is a time, the result "
                              "will be wrong without --lower-is-better");
    }
}

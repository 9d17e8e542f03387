#include "train_output.h"

#include "base/clock.h"
#include "base/number.h"

#include <stdio.h>
#include <unistd.h>

static const double LOG_EVERY_S = 10, TERMINAL_EVERY_S = 1;
static const char *const ENTRANTS[ENTRANT_COUNT][2] = {
    {"plain", "plain controller"}, {"gru", "with the GRU"}, {"gru_and_ppo", "with the GRU and PPO"}};

progress_meter progress_begin(const trainer *state) {
    return (progress_meter){clock_now_s(), trainer_fraction_done(state), -INFINITY, 0, 0};
}

void progress_show(progress_meter *meter, const trainer *state, const train_progress *progress) {
    bool terminal = isatty(STDERR_FILENO), last = progress->round == progress->rounds;
    double now_s = clock_now_s(), done = trainer_fraction_done(state);
    meter->figure_sum += progress->figure;
    meter->figure_count++;
    if (!last && now_s - meter->shown_s < (terminal ? TERMINAL_EVERY_S : LOG_EVERY_S)) return;
    long left_s = lround((now_s - meter->start_s) * (1 - done) / (done - meter->start_fraction));
    fprintf(stderr, "%s%3.0f%%  %-10s  round %d of %d  %s %.4f  %ld:%02ld left%s%s", terminal ? "\r" : "",
            100 * done, network_name(progress->network), progress->round, progress->rounds,
            progress->figure_name, meter->figure_sum / meter->figure_count, left_s / 60, left_s % 60,
            terminal ? "\033[K" : "", terminal && !last ? "" : "\n");
    *meter = (progress_meter){meter->start_s, meter->start_fraction, now_s, 0, 0};
}

void progress_break_line(void) {
    if (isatty(STDERR_FILENO)) fputc('\n', stderr);
}

void print_trial(const char *title, const trial_result *trial) {
    printf("%s, on %d simulated episode%s that training never saw:\n", title, trial->episodes,
           trial->episodes == 1 ? "" : "s");
    printf("  %-31s %8s %7s %14s %17s\n", "", "energy", "late", "over 1.5% late", "overall cost");
    for (trial_entrant entrant = 0; entrant < ENTRANT_COUNT; entrant++) {
        const trial_figures *figures = &trial->entrants[entrant];
        printf("  %-31s %+7.2f%% %6.2f%% %13.1f%% %+8.2f%%", ENTRANTS[entrant][1],
               100 * figures->energy_change, 100 * figures->late, 100 * figures->over_limit,
               100 * figures->cost_change);
        if (is_known(figures->cost_margin)) printf(" ± %.2f%%", 100 * figures->cost_margin);
        printf("\n");
    }
    printf("  Forecast error, in blocks of %d frames:\n", TRIAL_BLOCK_FRAMES);
    for (predictor_kind predictor = 0; predictor < PREDICTOR_COUNT; predictor++)
        printf("  %-31s %7.2f%%\n", predictor_label(predictor), 100 * trial->forecast_error[predictor]);
}

void print_verdict(const trial_result *after, const trial_result *before) {
    const trial_figures *fresh = &after->entrants[ENTRANT_GRU_AND_PPO];
    const trial_figures *old =
        before ? &before->entrants[ENTRANT_GRU_AND_PPO] : &after->entrants[ENTRANT_PLAIN];
    double change = fresh->cost_change - old->cost_change,
           margin = hypot(fresh->cost_margin, old->cost_margin);
    printf("The new weights do %s the %s.\n",
           change < -margin  ? "better than"
           : change > margin ? "worse than"
                             : "not clearly differ from",
           before ? "starting ones" : "plain controller");
}

json_t *encode_trial(const trial_result *trial) {
    json_t *controllers = json_object(), *errors = json_object();
    for (trial_entrant entrant = 0; entrant < ENTRANT_COUNT; entrant++) {
        const trial_figures *figures = &trial->entrants[entrant];
        json_object_set_new(controllers, ENTRANTS[entrant][0],
                            json_pack("{s:f, s:f, s:f, s:f, s:o}", "energy_change", figures->energy_change,
                                      "late", figures->late, "over_limit", figures->over_limit, "cost_change",
                                      figures->cost_change, "cost_margin",
                                      json_from_reading(figures->cost_margin)));
    }
    for (predictor_kind predictor = 0; predictor < PREDICTOR_COUNT; predictor++)
        json_object_set_new(errors, predictor_key(predictor),
                            json_from_reading(trial->forecast_error[predictor]));
    return json_pack("{s:b, s:i, s:o, s:o}", "simulated", true, "episodes", trial->episodes, "controllers",
                     controllers, "forecast_error", errors);
}

#include "report/study_words.h"

#include "study/published.h"

static const double SIGNIFICANT_P = 0.05, NOTHING_TO_SPARE = 0.5;

void describe_case(FILE *stream, study_view view) {
    fprintf(stream,
            "Loads are scaled so that static averages %.4g fps; the others aim at %g. Even at full speed, "
            "%.1f%% of frames are late.",
            study_estimate(view, ARM_STATIC, METRIC_FPS).mean, view.work->setup.fps,
            100 * study_estimate(view, ARM_LIMITER, METRIC_UNAVOIDABLY_LATE).mean);
    if (study_estimate(view, ARM_LIMITER, METRIC_UNAVOIDABLY_LATE).mean > NOTHING_TO_SPARE)
        fputs("\nThat leaves little to save, as always with one card or like ones: part compare can set a "
              "lighter demand.",
              stream);
    double late = study_estimate(view, ARM_PART, METRIC_LATE).mean;
    if (late > SIM_LATE_LIMIT)
        fprintf(stream,
                "\nHere part misses the limit that the rivals are tuned to: %.2f%% of frames are avoidably "
                "late, against %.1f%%.",
                100 * late, 100 * SIM_LATE_LIMIT);
}

void describe_published(FILE *stream) {
    fprintf(stream, "Published: static %g W at %g fps, simple dynamic %g W at %g, and PART %g W at %g.",
            PUBLISHED_STATIC.power_w, PUBLISHED_STATIC.fps, PUBLISHED_SIMPLE.power_w, PUBLISHED_SIMPLE.fps,
            PUBLISHED_PART.power_w, PUBLISHED_PART.fps);
}

void describe_forecast(FILE *stream, const study *work) {
    forecast_summary mean = study_forecast(work, UNSEEN_SCENES);
    bool unseen = mean.scene_count > 0;
    if (!unseen) mean = study_forecast(work, TRAINED_SCENES);
    fprintf(
        stream,
        "Published accuracy: %.0f%%. On the scenes that it %s on, the GRU is %.1f%% accurate;\nrepeating the "
        "last block is %.1f%% accurate, and the best naive baseline %.1f%%.",
        100 * PUBLISHED_ACCURACY, unseen ? "never trained" : "trained", 100 * (1 - mean.error[PREDICTOR_GRU]),
        100 * (1 - mean.error[PREDICTOR_LAST_BLOCK]), 100 * (1 - best_naive_error(mean.error)));
}

void describe_learning(FILE *stream, study_view view) {
    study_contrast energy = study_compare(view, ARM_FULL_METHOD, ARM_NEITHER_LEARNED, METRIC_ENERGY);
    if (is_known(energy.p_seeds) && energy.p_seeds >= SIGNIFICANT_P)
        fputs("The full method's energy a frame does not differ significantly from that with neither learned "
              "piece.",
              stream);
    else
        fprintf(stream, "The full method takes %.2f%% %s energy a frame than with neither learned piece.",
                100 * fabs(energy.ratio.mean - 1), energy.ratio.mean <= 1 ? "less" : "more");
    fprintf(stream, " It has %.2f%% of frames late, against %.2f%%.",
            100 * study_estimate(view, ARM_FULL_METHOD, METRIC_LATE).mean,
            100 * study_estimate(view, ARM_NEITHER_LEARNED, METRIC_LATE).mean);
}

#include "run_measured.h"

#include "output.h"

static const double SAME_RATE = 0.98;

static double late_percent(const counted_period *side) {
    return 100.0 * (double)side->late_frames / (double)side->frames;
}

static const char *verdict(const alternation_result *result) {
    measured_saving found = period_pairs_saving(&result->pairs);
    if (!is_known(found.saving)) return result->unmetered ? "unmetered" : "too_short";
    return found.low > 0 ? "saving" : found.high < 0 ? "loss" : "inconclusive";
}

static void print_sides(const period_pairs *pairs) {
    static const char *const NAMES[SIDES] = {"governed:", "limiter: "};
    for (int i = 0; i < SIDES; i++) {
        const counted_period *side = &pairs->sides[i];
        notify(&NOTES, "  %s %.1f W, %.1f fps, %.3f J a frame, %.1f%% late, over %.0f s", NAMES[i],
               side->power_w, side->fps, pairs->mean_j[i], late_percent(side), side->duration_s);
    }
    double rate = pairs->sides[SIDE_GOVERNED].fps / pairs->sides[SIDE_LIMITER].fps;
    if (rate < SAME_RATE) notify(&NOTES, "  the governed frame rate was %.0f%% lower", 100 * (1 - rate));
}

static void print_saving(const period_pairs *pairs) {
    measured_saving found = period_pairs_saving(pairs);
    double low_percent = floor(1000 * found.low) / 10, high_percent = ceil(1000 * found.high) / 10;
    if (!is_known(found.low))
        notify(&NOTES,
               "the saving cannot be told from zero: %d pairs of periods were too unlike; run for longer",
               pairs->count);
    else if (found.low <= 0 && found.high >= 0)
        notify(&NOTES,
               "the saving cannot be told from zero: with 95%% confidence it is between %.1f%% and %.1f%%, "
               "from %d pairs of periods; a longer run narrows that",
               low_percent, high_percent, pairs->count);
    else
        notify(&NOTES,
               "measured saving: %.1f%% of a frame limiter's energy for each frame (95%% confidence interval "
               "%.1f%% to %.1f%%, from %d pairs of periods)%s",
               100 * found.saving, low_percent, high_percent, pairs->count,
               found.high < 0 ? ", so governing used more" : "");
}

void print_measured(const alternation_result *result, double target_fps) {
    if (result->pairs.count >= FEWEST_PAIRS) {
        print_saving(&result->pairs);
        print_sides(&result->pairs);
    } else if (!result->unmetered) {
        notify(&NOTES,
               "too short to measure a saving: %d of the %d pairs of periods needed, which take %.0f s of "
               "unbroken frames",
               result->pairs.count, FEWEST_PAIRS,
               5 * ceil(alternation_needs_s(target_fps, FEWEST_PAIRS) / 5));
    }
    if (result->unmetered)
        notify(&NOTES, "%s measured: the energy of a card that the program uses is unknown",
               result->pairs.count >= FEWEST_PAIRS ? "the rest of the run was not" : "no saving was");
    if (result->overruled)
        notify(&NOTES, "  nothing is measured while the machine's budget or temperature limit holds a card "
                       "down, or partd is away");
    if (result->pairs_left_out > 0)
        notify(&NOTES, "  left out: %d %s disturbed by a pause, a signal, a limit or a change of cards",
               result->pairs_left_out, result->pairs_left_out == 1 ? "pair" : "pairs");
}

static json_t *encode_side(const period_pairs *pairs, period_side which) {
    const counted_period *side = &pairs->sides[which];
    if (pairs->count == 0) return json_null();
    return json_pack("{s:f, s:f, s:f, s:f, s:I, s:I}", "duration_s", side->duration_s, "power_w",
                     side->power_w, "fps", side->fps, "joules_per_frame", pairs->mean_j[which], "frames",
                     (json_int_t)side->frames, "late_frames", (json_int_t)side->late_frames);
}

json_t *encode_measured(const alternation_result *result) {
    measured_saving found = period_pairs_saving(&result->pairs);
    return json_pack("{s:s, s:o, s:o, s:o, s:f, s:i, s:i, s:o, s:o}", "verdict", verdict(result), "saving",
                     json_from_reading(found.saving), "saving_low", json_from_reading(found.low),
                     "saving_high", json_from_reading(found.high), "confidence", 0.95, "pairs",
                     result->pairs.count, "pairs_left_out", result->pairs_left_out, "governed",
                     encode_side(&result->pairs, SIDE_GOVERNED), "limiter",
                     encode_side(&result->pairs, SIDE_LIMITER));
}

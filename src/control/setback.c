#include "control/setback.h"

static const double GROSS = 0.3, FIRST_REST_S = 1, LONGEST_TRIAL_S = 1;
enum { LASTING_FRAMES = 3, MOST_DOUBLINGS = 5 };

static double judge(card_setback *card, double surprise) {
    int sign = (surprise > GROSS) - (surprise < -GROSS);
    card->surprises = sign * card->surprises > 0 ? card->surprises + sign : sign;
    if (sign * card->surprises < LASTING_FRAMES) return 0;
    card->surprises = 0;
    return surprise;
}

static void plan_trial(card_setback *card, double setback, double now_s) {
    if (setback <= GROSS) {
        card->trials = card->trial_frames_left = 0;
    } else if (now_s >= fmax(card->worked_s, card->trial_until_s) + ldexp(FIRST_REST_S, card->trials)) {
        card->trials += card->trials < MOST_DOUBLINGS;
        card->trial_frames_left = LASTING_FRAMES;
        card->trial_until_s = now_s + LONGEST_TRIAL_S;
    }
}

void setbacks_judge(card_setback *cards, int count, const frame_report *frame, const double *surprise,
                    double *shift) {
    double known[CONTROL_MAX_CARDS], most_shifted = -INFINITY;
    int known_count = 0;
    for (int i = 0; i < count; i++) {
        if (frame->share[i] > 0) cards[i].worked_s = frame->end_s;
        if (is_sliver(frame->share[i])) continue;
        most_shifted = fmax(most_shifted, cards[i].shifted);
        if (isfinite(surprise[i])) known[known_count++] = surprise[i];
    }
    /* The upper median, so that of two cards that disagree, only one is blamed. */
    sort_ascending(known, (size_t)known_count);
    double usual = known_count > 0 ? known[known_count / 2] : UNKNOWN;
    for (int i = 0; i < count; i++) {
        card_setback *card = &cards[i];
        double own = surprise[i] - usual;
        bool has_sliver = is_sliver(frame->share[i]);
        bool is_compared = isfinite(own) && (has_sliver || known_count > 1);
        shift[i] = is_compared ? judge(card, has_sliver ? fmax(own, 0) : own) : 0;
        card->trial_frames_left -= is_compared && card->trial_frames_left > 0;
        plan_trial(card, most_shifted - card->shifted, frame->end_s);
        card->shifted += shift[i];
    }
}

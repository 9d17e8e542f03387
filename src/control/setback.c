#include "control/setback.h"

static const double GROSS = 0.3, FIRST_RETRY_S = 1;
enum { LASTING_FRAMES = 3 };

static double judge(card_setback *card, double surprise) {
    int sign = (surprise > GROSS) - (surprise < -GROSS);
    card->surprises = sign * card->surprises > 0 ? card->surprises + sign : sign;
    if (sign * card->surprises < LASTING_FRAMES) return 0;
    card->surprises = 0;
    return surprise;
}

/* A card that rests because it slowed down cannot show that it has recovered. So at ever longer intervals it
 * is believed to have, until one slow frame says otherwise. */
static double retry(card_setback *card, double setback, double now_s) {
    if (setback <= GROSS || now_s < card->worked_s + ldexp(FIRST_RETRY_S, card->retries)) return 0;
    card->retries++;
    card->surprises = 1 - LASTING_FRAMES;
    return setback;
}

void setbacks_judge(card_setback *cards, int count, const frame_report *frame, const double *surprise,
                    double *shift) {
    double known[CONTROL_MAX_CARDS], most_shifted = -INFINITY;
    int known_count = 0;
    for (int i = 0; i < count; i++) {
        if (is_sliver(frame->share[i])) continue;
        cards[i].worked_s = frame->end_s;
        most_shifted = fmax(most_shifted, cards[i].shifted);
        if (isfinite(surprise[i])) known[known_count++] = surprise[i];
    }
    /* The upper median, so that of two cards that disagree, only one is blamed. */
    sort_ascending(known, (size_t)known_count);
    double usual = known_count > 0 ? known[known_count / 2] : UNKNOWN;
    for (int i = 0; i < count; i++) {
        card_setback *card = &cards[i];
        double own = surprise[i] - usual, setback = most_shifted - card->shifted;
        shift[i] = 0;
        if (is_sliver(frame->share[i])) {
            if (isfinite(own)) shift[i] = judge(card, fmax(own, 0));
            if (shift[i] == 0) shift[i] = retry(card, setback, frame->end_s);
        } else if (isfinite(own) && known_count > 1) {
            shift[i] = judge(card, own);
            if (fabs(own) <= GROSS && setback <= GROSS) card->retries = 0;
        }
        card->shifted += shift[i];
    }
}

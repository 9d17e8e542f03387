#include "oracle.h"

/* As in sim/card.c. */
static const double AMBIENT_C = 30, PROFILE_C = 65, AWAKE_FOR_S = 0.1;

typedef struct {
    double time_s, energy_j;
} unit_cost;

/* One past the ladder's last rung stands for the owner's settings. */
static const sim_step *step_of_rung(const sim_card *card, const card_ladder *ladder, int rung) {
    const sim_step *step = &card->steps[card->step_count - 1];
    while (rung < ladder->count && step > card->steps &&
           (ladder->knob == KNOB_CAP ? step->busy_w : step->mhz) > ladder->rungs[rung])
        step--;
    return step;
}

/* At the temperature at which the card would settle. */
static double card_energy_j(const sim_card *card, const sim_step *step, double work, double unit_s) {
    const card_profile *profile = &card->profile;
    double busy_s = work / step->speed, mean_w = step->busy_w;
    double duty = (busy_s + profile->awake_fraction * fmin(unit_s - busy_s, AWAKE_FOR_S)) / unit_s;
    for (int i = 0; i < 3; i++) {
        double heat =
            1 + profile->leakage_per_c * (AMBIENT_C + profile->heating_c_per_w * mean_w - PROFILE_C);
        mean_w = profile->idle_w + duty * fmax(0, step->busy_w * heat - profile->idle_w);
    }
    return mean_w * unit_s;
}

/* With each card at its cheapest rung that is done in `cards_s`. */
static unit_cost cost_within(const oracle_question *question, double cards_s, bool only_full_speed) {
    double unit_s = cards_s + question->host_s, energy_j = question->goal.host_w * unit_s;
    for (int i = 0; i < question->card_count; i++) {
        const card_ladder *ladder = &question->facts[i].ladder;
        double least_j = INFINITY;
        for (int rung = only_full_speed ? ladder->count : 0; rung <= ladder->count; rung++) {
            const sim_step *step = step_of_rung(question->cards[i], ladder, rung);
            if (question->work / step->speed <= cards_s)
                least_j = fmin(least_j, card_energy_j(question->cards[i], step, question->work, unit_s));
        }
        energy_j += least_j;
    }
    return (unit_cost){unit_s, energy_j};
}

oracle_answer oracle_ask(const oracle_question *question) {
    unit_cost options[WORLD_CARDS * (LADDER_MAX_RUNGS + 1)] = {0};
    int count = 0;
    double fastest_s = 0;
    for (int i = 0; i < question->card_count; i++) {
        const card_ladder *ladder = &question->facts[i].ladder;
        double cards_s = 0;
        for (int rung = 0; rung <= ladder->count; rung++) {
            cards_s = question->work / step_of_rung(question->cards[i], ladder, rung)->speed;
            options[count] = cost_within(question, cards_s, false);
            count += isfinite(options[count].energy_j);
        }
        fastest_s = fmax(fastest_s, cards_s);
    }
    unit_cost full = cost_within(question, fastest_s, true);
    double limit_s = full.time_s / (1 - question->goal.slowdown), least_j = full.energy_j;
    for (const unit_cost *fast = options; fast < options + count; fast++) {
        if (fast->time_s > limit_s) continue;
        least_j = fmin(least_j, fast->energy_j);
        for (const unit_cost *slow = options; slow < options + count; slow++) {
            if (slow->time_s <= limit_s) continue;
            double share = (limit_s - fast->time_s) / (slow->time_s - fast->time_s);
            least_j = fmin(least_j, fast->energy_j + share * (slow->energy_j - fast->energy_j));
        }
    }
    return (oracle_answer){full.energy_j, least_j};
}
